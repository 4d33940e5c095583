"""Percentages and their kin, as decimal fractions: 万分之五 is 0.0005, and 三成 0.3."""

import re
from collections.abc import Iterator
from decimal import Decimal

from laya_core.values.literal import GAP, Literal, label_before
from laya_core.values.numerals import DIGITS, FIGURES, WORDS, read_number

_PARTS = {"%": 100, "‰": 1000, "‱": 10000, "百": 100, "佰": 100, "千": 1000, "仟": 1000, "万": 10000, None: 10}
_RATE = re.compile(
    rf"""(?P<figures>{FIGURES}|{WORDS}){GAP}(?P<sign>[%‰‱])
    |(?P<parts>[百千万佰仟])分之{GAP}(?P<words>{FIGURES}|百|{WORDS})
    |(?<=[的付])(?P<tenths>[一二两三四五六七八九])成(?=作为|[定订]金|[货价房]?款|[,。;(]|$)
    |(?P<interest>{FIGURES}|[{DIGITS}])(?:分(?![之钟期别])(?:(?P<li>[0-9{DIGITS}])厘?)?|(?P<only_li>厘))""",
    re.VERBOSE,
)
_HINT = re.compile("[%‰‱分成厘]")
_MONTHLY_INTEREST = re.compile("月利?[息率利]")


def find(text: str) -> Iterator[Literal]:
    for match in _RATE.finditer(text) if _HINT.search(text) else ():
        if match["interest"]:  # 月息一分五 is 1.5% a month
            if not _MONTHLY_INTEREST.search(label_before(text, match.start(), 8)):
                continue
            count = (read_number(match["interest"]) or Decimal(0)) + (
                read_number(match["li"] or "0") or Decimal(0)
            ) / 10
            number, parts = count, 1000 if match["only_li"] else 100
        else:
            read = read_number(
                "100" if match["words"] == "百" else match["figures"] or match["words"] or match["tenths"]
            )
            if read is None:
                continue
            number, parts = read, _PARTS[match["sign"] or match["parts"]]
        yield Literal("rate", *match.span(), f"{(number / parts).normalize():f}")
