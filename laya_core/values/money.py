"""Sums of money."""

import re
from collections.abc import Iterator
from decimal import Decimal

from laya_core.values.literal import GAP, Literal, label_before
from laya_core.values.numerals import CAPITALS, DECIMAL_COMMA, DIGITS, FIGURES, read_number

_CURRENCIES = {
    name: code
    for code, names in {
        "CNY": "人民币 RMB CNY ¥",
        "USD": "美元 美金 USD U.S.D. US$ $",
        "HKD": "港元 港币 HKD HK$",
        "TWD": "新台币 台币 TWD NTD NT$",
        "MOP": "澳门元 澳门币 MOP",
        "EUR": "欧元 EUR €",
        "GBP": "英镑 GBP £",
        "JPY": "日元 日币 日圆 JPY",
        "KRW": "韩元 KRW",
        "SGD": "新加坡元 SGD S$",
        "AUD": "澳元 澳大利亚元 AUD A$",
        "CAD": "加元 加拿大元 CAD C$",
        "CHF": "瑞士法郎 CHF",
        "RUB": "卢布 RUB",
        "THB": "泰铢 THB",
    }.items()
    for name in names.split()
}
_NAMES = sorted(_CURRENCIES, key=len, reverse=True)
_ANY_CURRENCY = "|".join(map(re.escape, _NAMES))
_SUFFIX = "|".join(re.escape(name) for name in _NAMES if name.replace(".", "").isalpha())
_CURRENCY = re.compile(_ANY_CURRENCY)
_PLACES = "十百千万亿拾佰仟"
_SPACED_WORDS = rf"[{DIGITS}十拾](?:[ _]{{0,4}}[{DIGITS}{_PLACES}]){{0,30}}(?:点[{DIGITS}]{{1,4}}[万亿]?)?"
# 1 280 and 12,3456 could each be two numbers, unless a price word leads up to them or a group starts with 0.
_AFTER_PRICE = (
    "(?:(?<=[价款额金费为计币:¥$])|(?<=[价款额金费为计币:¥$][ ])"
    "|(?<![0-9.,])(?=[0-9]{1,4}(?:(?:,[ ]?|[ ])[0-9]{3})?(?:,[ ]?|[ ])0))"
)
_LOOSE = rf"{_AFTER_PRICE}[1-9][0-9]{{0,3}}(?:(?:,[ ]?|[ ])[0-9]{{3,4}}){{1,4}}(?:\.[0-9]{{1,4}})?(?=\ ?[元万])"
_LATIN_SCALES = {"k": 10**3, "m": 10**6, "million": 10**6, "billion": 10**9}
_MIXED = rf"(?:{_LOOSE}|{DECIMAL_COMMA}|{FIGURES})(?:{GAP}[百千万亿]{{1,2}}(?:[0-9]{{1,4}}(?:[百千万]|(?=[元块])))*)?"
_SUM = re.compile(
    rf"""(?P<before>(?:(?:{_ANY_CURRENCY})[ _:【\[]{{0,12}}){{1,2}})?
    (?P<number>{_MIXED}|{_SPACED_WORDS})
    (?:\ ?(?P<scale>(?i:million|billion|[km]))(?![A-Za-z]))?
    (?:{GAP}[多余]?(?P<unit>{_SUFFIX}|[元圆](?![旦月化件素器])|块钱?)
      (?:[ _]{{0,4}}零?(?P<jiao>[{DIGITS}0-9])[ _]{{0,4}}[角毛])?
      (?:[ _]{{0,4}}零?(?P<fen>[{DIGITS}0-9])[ _]{{0,4}}分(?![期别之批配成摊不两三钟]))?
      (?:\ ?整(?![个体改理车套])|正(?![\u4e00-\u9fff]))?
      (?P<after>人民币|美金|港币)?
    |(?P<small>[角毛])(?:(?P<small_fen>[{DIGITS}0-9])分)?
    |(?P<exactly>整))?""",
    re.VERBOSE,
)
PRICE_WORD = r"价|款|费|金|额|工资|薪|报酬|资本|租|合计|总计|小计|损失"
_PRICE_LABEL = re.compile(
    rf"(?:{PRICE_WORD}|[大小]写)[格用值]?(?:\([^()]{{1,10}}\)){{0,2}}(?:[:为是]|共计|合计){{1,2}}[_【\[]*$"
)
_MONEY_TALK = re.compile(rf"{PRICE_WORD}|[赔付花损借贷欠偿还修垫]")
LABEL_UNIT = re.compile(rf"(?:[(/,]|单位:)(?:单位:)?(?:人民币[,:/]?)?(?P<scale>[千百万亿]{{0,2}})(?:元|{_SUFFIX})")
_LABEL_CURRENCY = re.compile(rf"(?:[(,:][万亿]?(?:{_SUFFIX})[,)]|(?:{_SUFFIX})\(?[大小]写).{{0,6}}$")
_BARE_END = re.compile(r"[_】\]]*(?:$|[,。;)(]|\s+(?![年月日天个%‰倍次期人])\D|/[月年天日])")
_SCALED_END = re.compile(r"$|[\W_]|[的左以余多了给作和及就]")
_FIRST = re.compile(rf"[0-9{DIGITS}十拾]")


def amount(start: int, end: int, value: Decimal | None, currency: str | None = None) -> Literal:
    """Two decimals, or more where a unit price has them."""
    places = max(2, -int(value.normalize().as_tuple().exponent)) if value is not None else 0
    text = None if value is None else f"{value:.{places}f}"
    return Literal("money", start, end, text, {"currency": currency or "CNY"})


def label_scale(label: str) -> Decimal:
    """10000 for 合同价款(万元)."""
    unit = LABEL_UNIT.search(label)
    return (read_number("1" + unit["scale"]) if unit else None) or Decimal(1)


def currency_in(*texts: str | None) -> str | None:
    """The first currency named. A sign yields to a name: 港币$100, ¥100日元."""
    names = [name for text in texts for name in _CURRENCY.findall(text or "")]
    return _CURRENCIES[min(names, key=lambda name: name in "$¥")] if names else None


def _is_money(match: re.Match[str], text: str, label: str) -> bool:
    number = match["number"]
    if match["before"] or match["unit"] not in (None, "块"):
        return bool(match["unit"] or len(number) > 1 or number.isdecimal())
    if match["small"]:
        return number[0] in CAPITALS or text.startswith("钱", match.end()) or bool(_MONEY_TALK.search(label[-6:]))
    if match["unit"] or number[-1] in "万亿":
        ends = _SCALED_END.match(text, match.end())
        return bool(_MONEY_TALK.search(label) and ends) and number != "一"
    labelled = _PRICE_LABEL.search(label) or (LABEL_UNIT.search(label) and label.endswith(":"))
    return bool(labelled and _BARE_END.match(text, match.end())) and (len(number) > 1 or "元" in label)


def find(text: str) -> Iterator[Literal]:
    for match in _SUM.finditer(text) if _FIRST.search(text) else ():
        label = label_before(text, match.start())
        if not _is_money(match, text, label):
            continue
        number = match["number"]
        value = read_number(number)
        if value is not None:
            if not match["unit"] and number[-1].isdecimal():
                value *= label_scale(label)
            value *= _LATIN_SCALES.get((match["scale"] or "").lower(), 1)
            if match["small"]:
                value /= 10
            for digit, worth in ((match["jiao"], 10), (match["fen"] or match["small_fen"], 100)):
                value += (read_number(digit) or Decimal(0)) / worth if digit else 0
        stated = _LABEL_CURRENCY.search(label)
        currency = currency_in(match["before"], match["unit"], match["after"]) or currency_in(stated and stated[0])
        yield amount(*match.span(), value, currency)
