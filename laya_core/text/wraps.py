"""Undo a hard wrap at one fixed width, as mail programs, terminals and text exports make."""

import re
from collections.abc import Callable, Sequence

from laya_core.text.normalise import View, join
from laya_core.text.numbering import leading_number

FINISHED = re.compile(r"(?:[。;!?:]|[\u4e00-\u9fff]\.)[\"')]?$")
LABELLED = re.compile(r"[^,。;:、\d]{1,14}:")
MIN_COLUMNS = 28

_LINE = re.compile(r"[^\n]+")
_RULED = re.compile("[│┃─━]")
_STOPS_SHORT = re.compile(r"(?:[\d,、¥(第的为按照见据在至到和或及]|\d\.|\([^()]*|合同|协议)$")
_OPENS = re.compile(r"[\u4e00-\u9fff]{1,6}(?: +[\u4e00-\u9fff]){0,3}(?:\([^()]*\))?:")
_MIN_FULL_LINES = 3


def columns(text: str) -> int:
    return 2 * len(text) - len(text.encode("latin-1", "ignore"))


def stops_short(line: str) -> bool:
    """Whether a line stops inside a number, a bracket or a reference, so that what follows is no outline number."""
    return bool(_STOPS_SHORT.search(line[-40:]))


def _full_lines(lines: Sequence[View], sent: str, measure: Callable[[str], int], slack: int) -> set[int]:
    """Those that reach a width which no line passes, if enough of them stop in mid-sentence."""
    written = [sent[slice(*line.span(0, len(line.text)))] for line in lines]
    widths = [0 if _RULED.search(text) else measure(text) for text in written]
    limit = max(widths)
    full = {at for at, width in enumerate(widths) if width and width >= limit - slack}
    cut = sum(not FINISHED.search(lines[at].text) and columns(written[at]) >= MIN_COLUMNS for at in full)
    return full if cut >= max(_MIN_FULL_LINES, len(full) // 2, len(lines) // 30) else set()


def _is_marked(line: str) -> bool:
    """As the start of a paragraph."""
    return bool(line[0].isspace() or leading_number(line) or _OPENS.match(line))


def _continues(line: str, following: str, starts_are_marked: bool) -> bool:
    if following.isspace() or following[0] in ",。;、)":
        return True
    if leading_number(following.lstrip()):
        return stops_short(line) and not following[0].isspace() and not re.match("第.{1,6}[章条] ", following)
    if line.endswith(("。", "!", "?")):
        return starts_are_marked and not _is_marked(following)
    if line.endswith((";", "_", ")", "公司")) or line[-1].isdecimal():
        return not _OPENS.match(following) and not (line[-1] == ";" and following[0].isspace())
    return True


def unwrapped_lines(view: View) -> list[View]:
    """The lines that are not blank, stripped."""
    lines = [view.cut(*line.span()) for line in _LINE.finditer(view.text)]
    full = set[int]()
    if len(lines) > _MIN_FULL_LINES:
        full = max(_full_lines(lines, view.sent, len, 0), _full_lines(lines, view.sent, columns, 1), key=len)
    starts = [line.text for at, line in enumerate(lines) if at - 1 not in full] if full else []
    starts_are_marked = 3 * sum(map(_is_marked, starts)) > 2 * len(starts)
    groups: list[list[View]] = []
    for at, line in enumerate(lines):
        if at - 1 in full and _continues(lines[at - 1].text, line.text, starts_are_marked):
            is_hanging = line.text[0].isspace() and "," in lines[at - 1].text and not line.text.isspace()
            groups[-1].append(line.cut(len(line.text) - len(line.text.lstrip())) if is_hanging else line)
        else:
            groups.append([line])
    return [line.strip() for line in map(join, groups) if not line.text.isspace()]
