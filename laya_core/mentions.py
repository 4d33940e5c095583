"""Literals placed in the whole document, and the sums among them that are written twice."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from laya_core.prepare import MarkedClause
from laya_core.text.clauses import Span
from laya_core.text.normalise import normalise
from laya_core.values import Literal
from laya_core.values.numerals import DIGITS

_SUM_KINDS = ("money", "number")
_MAX_GAP = 40
# What may stand between the two forms of one sum. It must also show that they belong together.
_BETWEEN = re.compile(r"(?:[\W_]|[大小]\s*写|人民币|金额|数字|合?计|[即为整正]|元)*")
_LINK = re.compile(r"[大小]\s*写|即|[(〔]|^[ _\t|]*$")
_NAMED_AFTER = re.compile(r"[ _】]*\([大小]写\)")  # ¥100,壹佰元整(大写)
_NEW_SUM = re.compile(r"合计|[;。/、]")
_WORDS = re.compile(f"[{DIGITS}十拾]")


@dataclass(frozen=True, slots=True)
class Mention:
    literal: Literal
    span: Span  # in the text as sent
    clause: int
    in_words: bool


def mentions(marked: Sequence[MarkedClause]) -> list[Mention]:
    return [
        Mention(
            literal,
            item.clause.body.span(literal.start, literal.end),
            index,
            bool(_WORDS.search(item.clause.body.text, literal.start, literal.end)),
        )
        for index, item in enumerate(marked)
        for literal in item.literals
    ]


def _same_sum(text: str, first: Mention, second: Mention) -> bool:
    if (
        first.literal.kind not in _SUM_KINDS
        or second.literal.kind not in _SUM_KINDS
        or first.in_words == second.in_words
    ):
        return False
    if second.span[0] - first.span[1] > _MAX_GAP:
        return False
    between = normalise(text[first.span[1] : second.span[0]]).text
    if not _BETWEEN.fullmatch(between) or ("\n" in between and "写" not in between and first.clause != second.clause):
        return False
    if first.literal.value == second.literal.value:
        return True
    if "number" in (first.literal.kind, second.literal.kind) and "写" not in between:
        return False
    # 人民币柒万元(USD 10,000) is a conversion. A bare ¥ or 元 is too weak a sign of one.
    converted = first.literal.details != second.literal.details and "写" not in between
    after = normalise(text[second.span[1] : second.span[1] + 8]).text
    return bool(_LINK.search(between) or _NAMED_AFTER.match(after)) and not (converted or _NEW_SUM.search(between))


def twins(text: str, found: Sequence[Mention]) -> Iterator[tuple[int, int]]:
    """The indexes of each sum in words and the same sum in figures, in order of appearance."""
    at = 0
    while at + 1 < len(found):
        paired = _same_sum(text, found[at], found[at + 1])
        # In `45000元 90000元(玖万元)` the middle sum belongs with the one it equals.
        if paired and at + 2 < len(found) and found[at].literal.value != found[at + 1].literal.value:
            equal_next = found[at + 1].literal.value == found[at + 2].literal.value
            paired = not (equal_next and _same_sum(text, found[at + 1], found[at + 2]))
        if paired:
            yield at, at + 1
        at += 2 if paired else 1
