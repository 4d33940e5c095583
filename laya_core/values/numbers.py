"""Numbers without a unit in talk of money: 修车花了三千二. The model decides whether each is a sum, in yuan."""

import re
from collections.abc import Iterator
from dataclasses import replace

from laya_core.values.literal import Literal, label_before
from laya_core.values.money import amount
from laya_core.values.numerals import FIGURES, read_number

_NUMBER = re.compile(
    rf"""(?<![0-9A-Za-z第#/.-])(?P<number>{FIGURES}[千万]?|[一二两三四五六七八九十][零一二两三四五六七八九十百千万]{{1,12}})
    (?:块(?![0-9一二三四五六七八九])|(?![ _]*(?:[块0-9A-Za-z一二两三四五六七八九十百千万亿%‰#:*×~-]
      |[年月日号室个件台套只张份吨斤米平立公亩股人名次度辆栋条页字]|\.\d)))""",
    re.VERBOSE,
)
_MONEY_TALK = re.compile("[价款费钱块薪租赔损花付押扣]|工资|金额|定金|投资|货值|[大小]写")
_CODE_LABEL = re.compile(r"(?:[号码编真话]|数量|面积)\W*$")
_SMALLEST = 100


def find(text: str) -> Iterator[Literal]:
    for match in _NUMBER.finditer(text) if _MONEY_TALK.search(text) else ():
        value = read_number(match["number"])
        if (
            value
            and (value >= _SMALLEST or match[0].endswith("块"))
            and not _CODE_LABEL.search(label_before(text, match.start()))
        ):
            yield replace(amount(*match.span(), value), kind="number")
