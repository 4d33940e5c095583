"""Numbers in figures, Chinese numerals, 大写, or a mix such as 1亿2000万."""

import re
from decimal import Decimal

import cn2an

CAPITALS = "壹贰叁参肆伍陆柒捌玖拾佰仟"  # t2s turns 參 into 参
DIGITS = "零〇一二两三四五六七八九壹贰叁参肆伍陆柒捌玖廿卅"
FIGURES = r"(?<![0-9])(?<![0-9]\.)(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}(?![0-9])|[0-9]{1,16})(?:\.[0-9]{1,6})?(?![0-9])"
DECIMAL_COMMA = r"[0-9]{1,3}(?:\.[0-9]{3}){1,4},[0-9]{2}(?![0-9])"  # 1.200,50
WORDS = rf"[{DIGITS}十拾][{DIGITS}十百千万亿拾佰仟]{{0,30}}(?:点[{DIGITS}]{{1,6}})?"

_PLAIN = str.maketrans("〇两壹贰叁参肆伍陆柒捌玖拾佰仟", "零二一二三三四五六七八九十百千", " _,【】[]")
_TO_FIGURES = str.maketrans("零一二三四五六七八九Oo", "012345678900")
_SCALES = {"亿": 10**8, "万": 10**4, "千": 1000, "百": 100}
_FIGURES = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_DECIMAL_COMMA = re.compile(DECIMAL_COMMA)
_EMPTY_PLACES = re.compile(r"(?:零[十百千]?)+")
_IDLE_ZEROS = re.compile(r"^(?:零[万亿]?)+(?=.)|零(?=[万亿])|(?<=.)零$")
_RANGE = re.compile(r"[一二三四五六七八九]{2}")


def digit_string(text: str) -> str:
    """二〇二五 as 2025."""
    return text.translate(_PLAIN).translate(_TO_FIGURES)


def read_number(text: str) -> Decimal | None:
    """None for what is not one number, such as 三四百 or 壹仟壹仟."""
    if _DECIMAL_COMMA.fullmatch(text):
        text = text.replace(".", "").replace(",", ".")
    text = text.translate(_PLAIN).replace("廿", "二十").replace("卅", "三十")
    if _FIGURES.fullmatch(text):
        return Decimal(text)
    if "点" in text or _FIGURES.search(text):
        return _read_mixed(text)
    # Printed forms spell out empty places: 零拾壹万零仟伍佰零拾零元.
    text = _IDLE_ZEROS.sub("", _EMPTY_PLACES.sub("零", text))
    if not text or _RANGE.search(text):
        return None
    try:
        return Decimal(int(cn2an.cn2an(text, "normal")))
    except (ValueError, KeyError, IndexError):
        return None


def _read_mixed(text: str) -> Decimal | None:
    for unit, scale in _SCALES.items():
        head, found, tail = text.partition(unit)
        if found and "点" not in tail:
            high, low = read_number(head), read_number(tail) if tail else Decimal(0)
            if high is None or low is None:
                return None
            return high * scale + (low * scale / 10 if len(tail) == 1 else low)  # 3万5 is 35000
    whole, found, fraction = text.partition("点")
    units, fraction = read_number(whole) if found else None, digit_string(fraction)
    return units + Decimal(f"0.{fraction}") if units is not None and fraction.isdecimal() else None
