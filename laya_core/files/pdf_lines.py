"""The visual lines of a PDF page, from the places of its characters."""

import ctypes
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import pypdfium2
import pypdfium2.raw as pdfium

_PROSE = re.compile("[。，；]")
_MOST_LINES = 300  # that one block is compared with
_HAIR = 0.02  # points
_OPEN_END = ":：_＿"


class Glyph(NamedTuple):
    left: float
    right: float
    middle: float  # from the top of the page
    size: float
    char: str


@dataclass(frozen=True, slots=True)
class Line:
    text: str
    left: float
    right: float
    middle: float
    size: float


def text_page(page: pypdfium2.PdfPage) -> pypdfium2.PdfTextPage:
    """PDFium leaves out text of no width, as Chinese can be if neither the file nor the host has its font.

    An outline gives it a width.
    """
    for item in page.get_objects([pdfium.FPDF_PAGEOBJ_TEXT]):
        left, _, right, _ = item.get_bounds()
        if right - left < _HAIR:
            pdfium.FPDFTextObj_SetTextRenderMode(item, pdfium.FPDF_TEXTRENDERMODE_STROKE)
            pdfium.FPDFPageObj_SetStrokeWidth(item, 1)
            item.transform(pypdfium2.PdfMatrix())  # measures it again
    return page.get_textpage()


def glyphs(page: pypdfium2.PdfPage) -> list[Glyph]:
    """In drawing order, turned upright. Slanted text is a watermark or a seal, and is left out."""
    text, box = text_page(page), pdfium.FS_RECTF()
    handle, found, turns = text.raw, [], Counter[int]()
    matrix = pdfium.FS_MATRIX()
    for at in range(text.count_chars()):
        code = pdfium.FPDFText_GetUnicode(handle, at)
        if pdfium.FPDFText_IsGenerated(handle, at) or not pdfium.FPDFText_GetLooseCharBox(
            handle, at, ctypes.byref(box)
        ):
            continue
        pdfium.FPDFText_GetMatrix(handle, at, ctypes.byref(matrix))
        quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)  # of the baseline, which italics leave level
        if abs(quarters - round(quarters)) > 0.1:
            continue
        unmapped = code == 0 or code > 0x10FFFF or pdfium.FPDFText_HasUnicodeMapError(handle, at)
        char = "\ufffd" if unmapped else "-" if code == 2 else chr(code)  # PDFium writes a line's last hyphen as 2
        turns[round(quarters) % 4] += 1
        found.append((box.left, box.right, box.bottom, box.top, char))
    text.close()

    turn = max(turns, key=turns.__getitem__, default=0)
    upright = []
    for left, right, bottom, top, char in found:
        for _ in range(turn):
            left, right, bottom, top = bottom, top, -right, -left
        upright.append(Glyph(left, right, -(top + bottom) / 2, max(top - bottom, 1.0), char))
    return upright


def _level(first: Glyph, second: Glyph) -> bool:
    return abs(first.middle - second.middle) < 0.5 * max(first.size, second.size)


class _Row:
    def __init__(self, run: list[Glyph]) -> None:
        self.glyphs, self._left, self._last = run, run[0].left, run[-1]

    def takes(self, run: list[Glyph]) -> bool:
        """Add `run`, drawn later, if it belongs in this line: a form's value, or a second stroke of bold text."""
        last = self._last
        reach = (3 if last.char in _OPEN_END else 0.3) * last.size
        if not _level(last, run[0]) or run[-1].right < self._left - 0.3 * last.size or run[0].left > last.right + reach:
            return False
        self.glyphs += run
        self._left, self._last = min(self._left, run[0].left), max(last, run[-1], key=lambda glyph: glyph.right)
        return True


def _is_filler(glyph: Glyph) -> bool:
    return glyph.char in "_＿" or glyph.char.isspace()


def _line(run: list[Glyph]) -> Line | None:
    run = sorted(run, key=lambda glyph: glyph.left)
    inked = [glyph for glyph in run if not glyph.char.isspace()]
    kept: list[Glyph] = []
    for at, glyph in enumerate(run):
        width = glyph.right - glyph.left
        doubled = any(glyph.char == other.char and glyph.left - other.left < 0.3 * width for other in kept[-3:])
        beside = run[max(0, at - 3) : at + 4] if _is_filler(glyph) else ()
        covered = any(o.left < glyph.left + width / 2 < o.right + 0.1 and not _is_filler(o) for o in beside)
        if not (doubled or covered):
            kept.append(glyph)
    if not inked:
        return None
    wide_gap = "  " if _PROSE.search("".join(glyph.char for glyph in kept)) else "\t"
    parts = [kept[0].char]
    for before, glyph in pairwise(kept):
        gap = (glyph.left - before.right) / max(before.size, glyph.size)
        between_words = before.char.isascii() and glyph.char.isascii() and gap > 0.15
        parts += [wide_gap if gap > 1.3 else " " if between_words or gap > 0.6 else "", glyph.char]
    size = sorted(glyph.size for glyph in inked)[len(inked) // 2]
    left, right = min(glyph.left for glyph in inked), max(glyph.right for glyph in inked)
    return Line("".join(parts).strip(), left, right, inked[0].middle, size)


def _blocks(drawn: Iterable[Line]) -> Iterator[list[Line]]:
    """Lines drawn one under the other."""
    block: list[Line] = []
    for line in drawn:
        if block and not 0 < line.middle - block[-1].middle < 2.6 * line.size:
            yield block
            block = []
        block.append(line)
    yield from [block] * bool(block)


def _reading_order(drawn: Iterable[Line]) -> list[Line]:
    """Drawing order keeps a column or a table's cell together. A block only moves ahead of lines straight under it."""
    ordered: list[Line] = []
    for block in _blocks(drawn):
        left, right, place = min(line.left for line in block), max(line.right for line in block), len(ordered)
        for at in reversed(range(max(0, len(ordered) - _MOST_LINES), len(ordered))):
            if ordered[at].left < right and left < ordered[at].right:
                if ordered[at].middle < block[-1].middle:
                    break
                place = at
        ordered[place:place] = block
    return ordered


def lines(drawn: list[Glyph]) -> list[Line]:
    runs: list[list[Glyph]] = []
    for glyph in drawn:
        if runs and _level(runs[-1][-1], glyph) and glyph.left > runs[-1][-1].left - glyph.size:
            runs[-1].append(glyph)
        else:
            runs.append([glyph])
    rows: list[_Row] = []
    by_height: dict[int, list[_Row]] = defaultdict(list)
    for run in runs:
        band = round(run[0].middle / 8)
        if not any(row.takes(run) for step in (0, -1, 1) for row in by_height[band + step][-20:]):
            rows.append(_Row(run))
            by_height[band].append(rows[-1])
    return _reading_order(line for row in rows if (line := _line(row.glyphs)))
