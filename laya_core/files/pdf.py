"""The text of a PDF: its lines joined into paragraphs, without the headers and footers between them."""

import re
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import accumulate

import pypdfium2
import pypdfium2.raw as pdfium

from laya_core.files.margins import without_page_number
from laya_core.files.pdf_lines import Glyph, Line, glyphs, lines, text_page
from laya_core.files.refusals import MAX_PAGE_LINES, MAX_PAGES, locked, scanned, too_large
from laya_core.prepare import MAX_CHARACTERS
from laya_core.text.normalise import normalise
from laya_core.text.numbering import leading_number
from laya_core.text.wraps import FINISHED, LABELLED, stops_short

_PDFIUM = threading.Lock()  # it is not thread-safe, even across documents
_FEW_CHARACTERS = 40  # a scanner's app may stamp this many on a page
_MANY_SHAPES = 300  # of a page whose letters were turned into outlines


def _is_scan(page: pypdfium2.PdfPage) -> bool:
    pictured = shapes = 0.0
    for item in page.get_objects():
        left, bottom, right, top = item.get_bounds()
        pictured += (
            (right - left) * (top - bottom) * (item.type in (pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_FORM))
        )
        shapes += item.type == pdfium.FPDF_PAGEOBJ_PATH
    return bool(pictured > 0.4 * page.get_width() * page.get_height()) or shapes > _MANY_SHAPES


def _flatten(document: pypdfium2.PdfDocument, number: int) -> int:
    """Draw the values of a page's form fields on it, and count its own characters."""
    with closing(document[number]) as page, closing(text_page(page)) as text:
        if pdfium.FPDFPage_GetAnnotCount(page):
            pdfium.FPDFPage_Flatten(page, pdfium.FLAT_NORMALDISPLAY)
        return int(text.count_chars())


def _page_glyphs(document: pypdfium2.PdfDocument, number: int) -> list[Glyph] | None:
    """None for a scan."""
    with closing(document[number]) as page:
        drawn = glyphs(page)
        return None if len(drawn) < _FEW_CHARACTERS and _is_scan(page) else drawn


def _pages(document: pypdfium2.PdfDocument) -> Iterator[list[Line]]:
    if len(document) > MAX_PAGES:
        raise too_large(f"has over {MAX_PAGES} pages")
    document.init_forms()
    if any(size > MAX_CHARACTERS for size in accumulate(_flatten(document, number) for number in range(len(document)))):
        raise too_large(f"holds over {MAX_CHARACTERS:,} characters")
    scans = []
    for number in range(len(document)):
        if (drawn := _page_glyphs(document, number)) is None:
            scans.append(str(number + 1))
            continue
        if sum(glyph.char == "\ufffd" for glyph in drawn) > max(5, len(drawn) // 10):
            raise scanned(f"page {number + 1} of the PDF has fonts that only draw shapes")
        if len(page := lines(drawn)) > MAX_PAGE_LINES:
            raise too_large(f"has over {MAX_PAGE_LINES:,} lines on page {number + 1}")
        yield page
    if len(scans) == len(document):
        raise scanned("the PDF is a scan")
    if scans:
        raise scanned(f"the PDF has a scan on page {', '.join(scans[:20])}")


def _without_margins(pages: Sequence[list[Line]]) -> tuple[list[list[Line]], list[str]]:
    """The pages' bodies, and each text that repeats at one height above or below them."""

    def place(line: Line) -> tuple[str, int]:
        return without_page_number(line.text), round(line.middle / 4)

    def edges(page: list[Line]) -> list[Line]:
        heights = sorted({round(line.middle) for line in page})
        return [line for line in page if round(line.middle) in (*heights[:2], *heights[-2:])]

    def is_page_number(line: Line, page: list[Line]) -> bool:
        """Unlike a number that ends a paragraph, it stands apart."""
        apart = all(abs(other.middle - line.middle) > 1.5 * line.size for other in page if other is not line)
        return apart and not without_page_number(line.text) and any(map(str.isdecimal, line.text))

    seen = Counter(found for page in pages for found in {place(line) for line in edges(page)})
    bodies, margins = [], dict[str, None]()
    for page in pages:
        dropped = [
            line for line in edges(page) if seen[place(line)] >= max(2, len(pages) // 3) or is_page_number(line, page)
        ]
        margins |= dict.fromkeys(place(line)[0] for line in dropped)
        bodies.append([line for line in page if line not in dropped])
    return bodies, list(filter(None, margins))


def _wraps(line: Line, following: Line, left: float, right: float) -> bool:
    """Whether `line` ended only because it reached the right margin."""
    text, next_text = normalise(line.text).text, normalise(following.text).text
    # A word moves to the next line whole, and so does a character with the punctuation after it.
    unbreakable = re.match(r"[!-~¥]*(?:.[,。;、:)]+)?", next_text)
    room = (1.6 + 0.6 * len(unbreakable[0] if unbreakable else "")) * line.size
    if right - line.right > room or line.right - line.left < max(0.5 * (right - left), 10 * line.size):
        return False
    if "\t" in text + next_text and not (re.search(r"\t.*[:(]", text) and following.left < left + line.size):
        return False  # a table's row, rather than side-by-side labels
    if abs(following.size - line.size) > 0.2 * line.size or following.middle - line.middle > 3.5 * line.size:
        return False
    finished, number = FINISHED.search(text), leading_number(next_text)
    if following.left > line.left + line.size and (finished or number):
        return False
    if number:
        return not finished and (following.left < line.left - line.size or stops_short(text))
    if LABELLED.match(next_text):
        return not (finished or text.endswith("_")) and bool(re.search("[,。]", text))
    return not finished or following.left < line.left - line.size or not text.endswith("。")


def _right_margin(found: Sequence[Line]) -> float:
    """Punctuation hangs past it, and so may a table."""
    return sorted(line.right for line in found)[-1 - len(found) // 12] if found else 0.0


def _paragraphs(pages: Sequence[list[Line]]) -> Iterator[str]:
    paragraph, last, margins = "", None, (0.0, 0.0)
    usual = _right_margin([line for page in pages for line in page])
    for page in filter(None, pages):
        own = min(line.left for line in page), max(usual, _right_margin(page))
        for line in page:
            if last and _wraps(last, line, *margins):
                spaced = re.fullmatch("[A-Za-z,.;][A-Za-z]", paragraph[-1] + line.text[0]) and " " in last.text
                paragraph += " " * bool(spaced) + line.text
            else:
                yield paragraph
                paragraph = line.text
            last, margins = line, own
    yield paragraph


def pdf_text(data: bytes) -> str:
    """The body, then each different header and footer."""
    try:
        with _PDFIUM, closing(pypdfium2.PdfDocument(data)) as document:
            pages = list(_pages(document))
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pdfium.FPDF_ERR_PASSWORD, pdfium.FPDF_ERR_SECURITY):
            raise locked() from None
        raise
    bodies, margins = _without_margins(pages)
    return "\n".join(filter(None, [*_paragraphs(bodies), *margins]))
