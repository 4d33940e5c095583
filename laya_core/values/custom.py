"""A kind of value that a schema defines by a pattern."""

import re
from collections.abc import Callable, Iterator

from laya_core.values.literal import Literal, label_before


def find(kind: str, pattern: str, label: str, is_valid: Callable[[str], bool] | None, text: str) -> Iterator[Literal]:
    for match in re.finditer(pattern, text):
        value = "".join(match[0].split())
        if value and re.search(label, label_before(text, match.start())):
            yield Literal(kind, *match.span(), value, fault="validator" if is_valid and not is_valid(value) else None)
