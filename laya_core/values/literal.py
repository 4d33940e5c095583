"""What every kind of value has in common."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field

# What may stand between a number and its unit in a filled-in form: ＿＿5＿＿年, 【30】日.
GAP = r"[ _【】\[\]]{0,12}"
_LABEL = re.compile(r"(?:\)[^()]*\(|(?!\d{4})[^,。;])*")  # matched backwards; a comma in brackets ends nothing
_EARLIER_LABEL = re.compile(r"^.*:[ _]+(?=[^:()]+:)")  # one left blank: 身份证号:____ 账号:


@dataclass(frozen=True, slots=True)
class Literal:
    """A value that rules found. `start` and `end` index the folded text that was searched."""

    kind: str
    start: int
    end: int
    value: str | None  # canonical form; None when the text cannot be read as one
    details: Mapping[str, str | bool] = field(default_factory=dict)  # such as a sum's currency
    fault: str | None = (
        None  # why the value cannot be true: length, alphabet, birth_date, checksum, calendar, validator
    )


def label_before(text: str, start: int, reach: int = 24) -> str:
    """The words that lead up to `start`, back to the previous phrase or long number, without spaces."""
    label = _LABEL.match(text[max(0, start - reach) : start][::-1])
    return _EARLIER_LABEL.sub("", label[0][::-1]).replace(" ", "") if label else ""
