"""Calendar dates, in ISO 8601. A date without a year is `--06-30`; a monthly pay day is `---05`."""

import re
from collections.abc import Iterator
from datetime import date

from laya_core.values.literal import GAP, Literal, label_before
from laya_core.values.numerals import DIGITS, digit_string, read_number

_SMALL = rf"(?:(?<![0-9])[0-9]{{1,2}}|[{DIGITS}十拾]{{1,4}})"
_YEAR = rf"(?<![0-9])[12][0-9]{{3}}|[一二壹贰][{DIGITS}0Oo]{{3}}"
_DATE = re.compile(
    rf"""(?:(?:(?P<year>{_YEAR}){GAP}年|民国{GAP}(?P<roc_year>[0-9]{{2,3}}|[{DIGITS}十百]{{2,5}}){GAP}年
            |(?<![0-9])(?P<short_year>[0-9]{{2}})年)?{GAP}
        (?P<month>{_SMALL}|元){GAP}月(?:{GAP}(?P<day>{_SMALL}){GAP}(?:[日号]|(?=[至到~—-][0-9]{{1,2}}日))
        |(?P<month_end>[底末]))?
      |(?<![0-9A-Za-z])(?<![A-Za-z][-/])(?P<y>(?:19|20)[0-9]{{2}})\ ?(?P<mark>[-./、])\ ?
        (?P<m>[0-9]{{1,2}})\ ?(?P=mark)\ ?(?P<d>[0-9]{{1,2}})(?![0-9A-SU-Za-z])
      |(?<![0-9A-Za-z])(?P<compact>(?:19|20)[0-9]{{6}})(?![0-9A-Za-z])
      |(?:[每当次下本上]个?月的?|(?<=[至到~—-])(?=[0-9]{{1,2}}日(?![内起])))
        {GAP}(?P<pay_day>{_SMALL}){GAP}[日号])
    (?:[ T]?(?P<half>凌晨|清晨|早上|早晨|上午|中午|下午|傍晚|晚上|夜间|晚|早)?\ ?
      (?:(?P<hour>{_SMALL})\ ?(?:[时点](?:\ ?(?P<minute>{_SMALL})\ ?分|(?P<thirty>半))?
        |:(?P<mm>[0-9]{{2}})(?::[0-9]{{2}})?)(?:许|左右)?|(?(half)|(?!))))?""",
    re.VERBOSE,
)
_HINT = re.compile(r"月|[0-9]{4}")
_DATE_LABEL = re.compile(r"日期|时间|期限|[自从于至到]$")
_CODE_LABEL = re.compile(r"(?:号|编码|版本)\W*$")
_LEAP_YEAR = 2000
_ROC_EPOCH = 1911


def _count(text: str | None) -> int | None:
    number = read_number(text.replace("元", "一")) if text else None
    return None if number is None else int(number)


def _time_of_day(match: re.Match[str]) -> dict[str, str]:
    hour, minute = _count(match["hour"]), 30 if match["thirty"] else _count(match["minute"] or match["mm"]) or 0
    if hour is None or hour > 24 or minute > 59:
        return {}
    half = match["half"] or ""
    if half in ("下午", "傍晚", "晚上", "晚", "夜间") and hour <= 12 and (hour > 4 or half == "下午"):
        hour += 0 if (hour, half) == (12, "下午") else 12
    elif half == "中午" and hour < 3:
        hour += 12
    elif half == "凌晨" and hour == 12:
        hour = 0
    return {"time": f"{hour:02}:{minute:02}"}


def _parts(match: re.Match[str], label: str) -> tuple[int | None, int | None, int | None] | None:
    if compact := match["compact"]:
        return (int(compact[:4]), int(compact[4:6]), int(compact[6:])) if _DATE_LABEL.search(label[-8:]) else None
    if match["y"]:
        return None if _CODE_LABEL.search(label) else (int(match["y"]), int(match["m"]), int(match["d"]))
    if match["pay_day"]:
        return None, None, _count(match["pay_day"])
    year = int(digit_string(match["year"])) if match["year"] else None
    if roc := match["roc_year"]:
        year = _ROC_EPOCH + (_count(roc) or int(digit_string(roc).replace("十", "").replace("百", "") or 0))
    month, day = _count(match["month"]), _count(match["day"])
    return (year, month, day) if month is not None and (year or day is not None or match["month_end"]) else None


def _exists(year: int | None, month: int | None, day: int | None) -> bool:
    try:
        date(year or _LEAP_YEAR, 1 if month is None else month, 1 if day is None else day)
    except ValueError:
        return False
    return True


def find(text: str) -> Iterator[Literal]:
    last: tuple[int, int, int] | None = None
    last_end = 0
    for match in _DATE.finditer(text) if _HINT.search(text) else ():
        start = match.end() - len(match[0].lstrip(" _【】[]"))
        if not (parts := _parts(match, label_before(text, start))):
            continue
        year, month, day = parts
        between = text[last_end:start] if start - last_end < 12 else ""
        in_range = last and re.search("[至到~—-]|[同当次翌]年$", between)
        if last and in_range and year is None and (month is not None or "月" not in match[0]):
            # 2025年12月20日至1月5日 ends in the next year.
            month = last[1] if month is None else month
            year = last[0] + (between.endswith(("次年", "翌年")) or (month < last[1] and "年" not in between))
        elif month is None and "月" not in match[0]:
            continue
        exists = _exists(year, month, day)
        if match["pay_day"] and not exists:
            continue  # 每月40日 is a count of days
        value = "-".join(("-" if year is None else f"{year:04}", "" if month is None else f"{month:02}"))
        value += "" if day is None else f"-{day:02}"
        last, last_end = (year, month, day or 1) if year and month else None, match.end()
        yield Literal(
            "date", start, match.end(), value if exists else None, _time_of_day(match), None if exists else "calendar"
        )
