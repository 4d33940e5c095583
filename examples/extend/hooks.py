from collections.abc import Iterator, Sequence

from laya_core import Field, Finding

_VALUES = dict(zip("0123456789ABCDEFGHJKLMNPRSTUVWXYZ", map(int, "012345678912345678123457923456789"), strict=True))
_WEIGHTS = (8, 7, 6, 5, 4, 3, 2, 10, 0, 9, 8, 7, 6, 5, 4, 3, 2)


def vin_is_valid(value: str) -> bool:
    """The ninth character checks the others (GB 16735)."""
    total = sum(_VALUES.get(char, 0) * weight for char, weight in zip(value, _WEIGHTS, strict=True))
    return set(value) <= _VALUES.keys() and value[8] == "0123456789X"[total % 11]


def check_one_vehicle(text: str, fields: Sequence[Field]) -> Iterator[Finding]:
    vins = [field for field in fields if field.name == "vin"]
    if len({field.value for field in vins}) > 1:
        yield Finding("vin_mismatch", "文中的车架号不一致", tuple(field.span for field in vins))
