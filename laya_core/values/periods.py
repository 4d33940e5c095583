"""Lengths of time, as ISO 8601 durations."""

import re
from collections.abc import Iterator

from laya_core.values.literal import GAP, Literal
from laya_core.values.numerals import DIGITS, read_number

_WORDS = rf"(?<![{DIGITS}十百千万拾佰仟])[{DIGITS}十拾][{DIGITS}十百拾佰]{{0,5}}"
_COUNT = rf"(?<![0-9])(?<![0-9]\.)(?![0-9]{{4}}{GAP}年)[0-9]{{1,4}}(?:\.[0-9]{{1,2}})?|{_WORDS}"
_PERIOD = re.compile(
    rf"""(?:(?P<count>{_COUNT})(?:\ ?\((?:{_COUNT})\))?|半){GAP}
    (?:(?P<Y>个?周?年)(?![级度代底初末])(?:(?P<and_half>半)|{GAP}[零又]?(?P<months>{_COUNT}){GAP}个?月)?
      |个?(?P<half>半)?(?P<M>(?<=[个半])(?:日历|自然)?月)(?:[零又](?P<days>{_COUNT})[日天])?
      |(?P<Q>个季度)
      |(?P<W>个?星期|周(?![岁边围转]))
      |个?\ ?(?P<business>工作|营业|交易|银行工作)[日天]
      |(?:个\ ?)?(?:日历|自然|公历)?(?P<D>[日天])(?![元期常币圆])
      |个?(?P<H>小时)
      |(?P<minutes>分钟))""",
    re.VERBOSE,
)
_HINT = re.compile("[年月季星周日天时钟]")


def _iso(match: re.Match[str]) -> str | None:
    count = read_number(match["count"] or "0.5")
    if count is None:
        return None
    if match["Y"]:
        months = count % 1 * 12 + (6 if match["and_half"] else read_number(match["months"] or "0") or 0)
        return (
            "P"
            + (f"{int(count)}Y" if count >= 1 or not months else "")
            + (f"{months.normalize():f}M" if months else "")
        )
    if match["M"] or match["Q"]:
        days = read_number(match["days"] or "0")
        return f"P{count * 3 if match['Q'] else count}{'.5' * bool(match['half'])}M" + (f"{days}D" if days else "")
    if match["H"] or match["minutes"]:
        return f"PT{count}{'H' if match['H'] else 'M'}"
    return f"P{count}{'W' if match['W'] else 'D'}"


def find(text: str) -> Iterator[Literal]:
    for match in _PERIOD.finditer(text) if _HINT.search(text) else ():
        yield Literal("period", *match.span(), _iso(match), {"business_days": True} if match["business"] else {})
