"""Resident identity numbers (GB 11643). Area codes are not checked: retired ones stay in use."""

import re
from collections.abc import Iterator
from datetime import date

from stdnum.cn import ric

from laya_core.values.literal import Literal, label_before

_CANDIDATE = re.compile(
    r"(?<![0-9A-Za-z])(?:[0-9]{6}[ -][0-9]{4} ?[0-9]{4}[ -][0-9]{3}[0-9Xx]|(?:[0-9]{4} ){4}[0-9][0-9Xx]"
    r"|[0-9]{3}[0-9*Xx×]{9,19})(?![0-9A-Za-z])"
)
_SHAPE = re.compile(r"[1-8][0-9]{5}(?:19|20)[0-9]{2}[01][0-9][0-3][0-9]{4}[0-9X]")
_MASKED = re.compile(r"[*×]|X.")
_LABEL = re.compile(r"身份[证号]")
_OTHER_LABEL = re.compile(r"账|卡号|代码|执照|注册号|税号|识别号|单号|编号|电话|手机")


def fault(number: str) -> str | None:
    if _MASKED.search(number):
        return None
    if len(number) not in (15, 18):
        return "length"
    born = number[6:14] if len(number) == 18 else "19" + number[6:12]  # first-generation cards have 15 digits
    try:
        if not 1850 < date.fromisoformat(born).year < 2100:
            return "birth_date"
    except ValueError:
        return "birth_date"
    return "checksum" if len(number) == 18 and ric.calc_check_digit(number) != number[-1] else None


def find(text: str) -> Iterator[Literal]:
    for match in _CANDIDATE.finditer(text):
        number = re.sub("[ -]", "", match[0]).upper()
        label = label_before(text, match.start())
        named, named_otherwise = _LABEL.search(label), _OTHER_LABEL.search(label)
        if _SHAPE.fullmatch(number):
            found = bool(named or "证件" in label or not named_otherwise)
        else:
            found = bool(named and not named_otherwise)
        if found:
            yield Literal("id_card", *match.span(), number, fault=fault(number))
