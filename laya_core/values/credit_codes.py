"""Unified social credit codes (GB 32100)."""

import re
from collections.abc import Iterator

from stdnum.cn import uscc

from laya_core.values.literal import Literal, label_before

_CANDIDATE = re.compile(
    r"(?<![0-9A-Za-z])(?:[0-9A-Z]{2}[0-9]{2}(?: [0-9A-Z]{4}){3} [0-9A-Z]{2}|[0-9A-Za-z]{2}[0-9]{2}[0-9A-Za-z*×]{8,18})"
    r"(?![0-9A-Za-z])"
)
_ALPHABET = re.compile(r"[0-9A-HJ-NPQRTUWXY]+")
_SHAPE = re.compile(r"(?:9[123]|[15][1239]|N[123]|Y1)[0-9]{6}[0-9A-Z]{10}")
_MASKED = re.compile(r"[*×]|XXXX")
_LABEL = re.compile(r"信用代码")
_OTHER_LABEL = re.compile(r"号\W*$")
# These labels also stand before the older 15-digit registration and tax numbers.
_LOOSE_LABEL = re.compile(r"执照|注册号|税号|识别号|证件|身份证|机构代码")


def fault(code: str) -> str | None:
    if _MASKED.search(code):
        return None
    if len(code) != 18:
        return "length"
    if not _ALPHABET.fullmatch(code):
        return "alphabet"
    return "checksum" if uscc.calc_check_digit(code) != code[-1] else None


def find(text: str) -> Iterator[Literal]:
    for match in _CANDIDATE.finditer(text):
        code = match[0].replace(" ", "").upper()
        label = label_before(text, match.start())
        named, loosely = _LABEL.search(label), _LOOSE_LABEL.search(label)
        if _SHAPE.fullmatch(code):
            found = bool(named or loosely or not (code.isdecimal() or (fault(code) and _OTHER_LABEL.search(label))))
        else:
            found = bool(named and (not loosely or len(code) == 18))
        if found:
            yield Literal("credit_code", *match.span(), code, fault=fault(code))
