"""Vehicle number plates (GA 36), also when partly masked."""

import re
from collections.abc import Iterator

from laya_core.values.literal import Literal

_PLATE = re.compile(
    r"[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼] ?[A-Za-z][ ·.-]?"
    r"(?:[0-9A-Za-z*×]{5,6}|[0-9A-Za-z*×]{4}[挂学警港澳])(?![0-9A-Za-z])"
)
_WORD = re.compile(r". ?[A-Za-z][a-z]+$")


def find(text: str) -> Iterator[Literal]:
    for match in _PLATE.finditer(text):
        if not _WORD.match(match[0].rstrip("x")) or match[0].endswith("xx"):  # 新iPhone
            yield Literal("plate", *match.span(), re.sub("[ ·.-]", "", match[0]).upper())
