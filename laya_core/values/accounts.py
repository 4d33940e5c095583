"""Bank account numbers. Company accounts have no common check digit, so none is tested."""

import re
from collections.abc import Iterator

from laya_core.values.literal import Literal, label_before

_ACCOUNT = re.compile(
    r"(?<![0-9A-Za-z.-])(?:[0-9]{3,6}(?:[ -][0-9*]{3,6}){1,6}(?:[ -][0-9]{1,2}(?![0-9.、年月日]))?"
    r"|(?:[0-9]{2,6}-){0,3}[0-9]{4}[0-9*]{3,28}(?:-[0-9]{1,4})?)"
    r"(?![0-9A-Za-z])"
)
_LABEL = re.compile(r"账|卡|户")


def find(text: str) -> Iterator[Literal]:
    for match in _ACCOUNT.finditer(text):
        number = re.sub("[ -]", "", match[0])
        if len(number) >= (7 if _LABEL.search(label_before(text, match.start())) else 12):
            yield Literal("account", *match.span(), number)
