"""Email addresses. Only the domain is case-insensitive."""

import re
from collections.abc import Iterator

from laya_core.values.literal import Literal

_EMAIL = re.compile(r"([A-Za-z0-9][\w.+-]{0,63})@((?:[A-Za-z0-9-]{1,63}\.){1,6}[A-Za-z]{2,24})", re.ASCII)


def find(text: str) -> Iterator[Literal]:
    for match in _EMAIL.finditer(text) if "@" in text else ():
        yield Literal("email", *match.span(), f"{match[1]}@{match[2].lower()}")
