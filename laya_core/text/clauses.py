"""Place each paragraph in the document's outline."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from laya_core.text.normalise import View
from laya_core.text.numbering import leading_number
from laya_core.text.paragraphs import paragraphs

Span = tuple[int, int]

# The prefix costs model time in every clause that carries it.
_HEADING_CHARS = 10
_LEAD_IN_CHARS = 12
_ITEM_CHARS = 40  # a longer list item is read without its lead-in

_RANKS = {"annex": 0, "part": 1, "chapter": 2, "section": 3, "article": 4}
_UNRANKED = 5
_TITLE = re.compile(r"([^,。;:_\d\t|]{2,24}?)\s*(?:[:。]?$|:)|([^\W\d_]{2,12})\s+(?=[^\W_]{4})")
_PLAIN_HEADING = re.compile(r"[\u4e00-\u9fff、]{2,12}")
_SIGNING = re.compile(r"[^,。;]{0,16}?(?:\((?:[^()]{0,4}[章字]|签名)\)|[盖签公]章:)|[甲乙]\s*方\s*[:(][^,。;]*$")
_PREAMBLE = re.compile("达成|订立|签订|协商|共同遵守|条款如下")
_BREAK = re.compile("[\r\n]")
_NOT_WORDS = re.compile(r"[\W_]+")


@dataclass(frozen=True, slots=True)
class Clause:
    """One paragraph. Spans point into the text as sent."""

    span: Span
    number: Span | None
    numbering: tuple[str, str] | None  # the number's style and folded text
    heading: Span | None  # its own, or else the nearest above it
    body: View  # without the number
    prefix: str  # the heading and lead-in that the model reads first
    parent: int | None  # index of the clause it stands under


@dataclass(frozen=True, slots=True)
class _Level:
    style: str
    ordinal: int | None
    index: int
    heading: Span | None
    title: str
    lead_in: str


def _close_levels(outline: list[_Level], style: str, ordinal: int | None, index: int) -> None:
    """Drop the levels that a paragraph numbered in `style` ends."""
    if style == "lead_in" and outline and outline[-1].index == index - 1 and not outline[-1].lead_in:
        return  # it opens the passage under that heading
    if (
        style == "digit"
        and ordinal
        and (alike := [depth for depth, level in enumerate(outline) if level.style == style])
    ):
        # Some contracts number both their headings and the items under them 1, 2, 3.
        last = outline[alike[-1]]
        if ordinal == 1 and len(alike) == 1 and last.index == index - 1:
            return
        if last.ordinal == ordinal - 1:
            del outline[alike[-1] :]
            return
    rank = _RANKS.get(style, _UNRANKED)
    for depth, level in enumerate(outline):
        is_earlier_part = (style, level.style) == ("digit", "decimal1") and level.ordinal == (ordinal or 0) - 1
        is_unnumbered_heading = level.style == "plain" and level.index < index - 1 and style == "han"
        is_lower = _RANKS.get(level.style, _UNRANKED) > rank
        if level.style == style or is_lower or is_earlier_part or is_unnumbered_heading:
            del outline[depth:]
            return


def _prefix(above: _Level | None, body: str) -> str:
    if not above:
        return ""
    needs_lead_in = len(body) < _ITEM_CHARS or not above.title
    return ":".join(part for part in (above.title, above.lead_in if needs_lead_in else "") if part)


def split_clauses(view: View) -> list[Clause]:
    parts = paragraphs(view)
    numbers = [leading_number(part.text) for part in parts] + [None]
    clauses: list[Clause] = []
    outline: list[_Level] = []
    for index, (part, number) in enumerate(zip(parts, numbers, strict=False)):
        body = part.cut(number.body) if number and number.body < len(part.text) else part
        leads_in = body.text.endswith(":")
        following = parts[index + 1].text if index + 1 < len(parts) else ""
        style = None
        if number:
            style = number.style
        elif _SIGNING.match(body.text) and not (leads_in and numbers[index + 1]):
            outline.clear()
        elif leads_in and numbers[index + 1] and (outline or not _PREAMBLE.search(body.text)):
            style = "lead_in"
        elif index and _PLAIN_HEADING.fullmatch(body.text) and ("。" in following or numbers[index + 1]):
            style = "plain"
        if style:
            _close_levels(outline, style, number.ordinal if number else None, index)

        above = outline[-1] if outline else None
        heading, title = (above.heading, above.title) if above else (None, "")
        own = _TITLE.match(body.text) if style and (body is not part or not number) else None
        words = _NOT_WORDS.sub("", own[own.lastindex or 0]) if own else ""
        if own and words and len(words) <= (_HEADING_CHARS if leads_in or "。" in body.text else 2 * _HEADING_CHARS):
            if style in _RANKS or ("。" not in own[0] and (not heading or own.end() == len(body.text))):
                heading = body.span(*own.span(own.lastindex or 0))
            # 甲方: under 违约责任 says less than the heading above it.
            title = title + words if len(title + words) <= _HEADING_CHARS else words[-_HEADING_CHARS:]
            leads_in = leads_in and own.end() < len(body.text)
        clauses.append(
            Clause(
                span=part.span(0, len(part.text)),
                number=part.span(0, number.end) if number else None,
                numbering=(number.style, part.text[: number.end]) if number else None,
                heading=heading,
                body=body,
                prefix=_prefix(above, body.text),
                parent=above.index if above else None,
            )
        )
        if style:
            lead_in = _NOT_WORDS.sub("", body.text[-4 * _LEAD_IN_CHARS :])[-_LEAD_IN_CHARS:] if leads_in else ""
            outline.append(_Level(style, number.ordinal if number else None, index, heading, title, lead_in))
    return clauses


def one_clause(view: View) -> list[Clause]:
    body = view.strip()
    return [Clause(body.span(0, len(body.text)), None, None, None, body, "", None)] if body.text else []


def without_wraps(text: str, clauses: Sequence[Clause]) -> str:
    """`text` at the same offsets, with each line break inside a clause turned into a character that folding drops."""
    edges = [0, *(edge for clause in clauses for edge in clause.span), len(text)]
    parts = (text[start:end] for start, end in pairwise(edges))
    return "".join(_BREAK.sub("\u200b", part) if at % 2 else part for at, part in enumerate(parts))
