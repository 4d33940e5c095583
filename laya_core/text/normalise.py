"""Fold text for the rules and the model, remembering where each character came from."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

from opencc import OpenCC

# Unicode gives these look-alikes no decomposition. PDF extractors produce the radicals.
_LOOK_ALIKES = dict(
    zip(
        "⺠⻓⻅⻆⻉⻋⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻄⻁○◯帐“”„‘’〝〞‐‑–−•・",
        '民长见角贝车门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙西虎〇〇账"""\'\'""----··',
        strict=True,
    )
)
# Superscripts and circled digits are left out: folded, they would join the number beside them.
_WIDTH_FORMS = ("<wide>", "<narrow>", "<small>", "<font>", "<vertical>")
_BREAKS = "\n\r\v\f\x85\u2028\u2029"
# Other private-use characters are bullets or markers, but registries keep rare characters of names here.
_RARE_HAN = "\ue004", "\uefff"
_LETTER_SPACED = re.compile(r"(?<![\u4e00-\u9fff])[\u4e00-\u9fff](?: +[\u4e00-\u9fff](?![\u4e00-\u9fff]))+")
_DATE_BLANKS = re.compile("[年月日]")
_DROP = "\0"
_KEPT = re.compile(f"[^{_DROP}]+")


@dataclass(frozen=True, slots=True)
class View:
    """Folded text. `text[i]` came from position `offsets[i]` of the text as sent."""

    text: str
    offsets: Sequence[int]
    sent: str = ""  # the text as sent; only the view of a whole text keeps it

    def cut(self, start: int, end: int | None = None) -> "View":
        return View(self.text[start:end], self.offsets[start:end])

    def strip(self) -> "View":
        return self.cut(len(self.text) - len(self.text.lstrip()), len(self.text.rstrip()))

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The original span of the non-empty `text[start:end]`."""
        return self.offsets[start], self.offsets[end - 1] + 1


def join(views: Iterable[View]) -> View:
    if len(parts := list(views)) == 1:
        return parts[0]
    return View("".join(part.text for part in parts), [*chain.from_iterable(part.offsets for part in parts)])


def letter_spaced(text: str) -> Iterator[re.Match[str]]:
    """Words set with spaces between their characters, such as 甲  方. In 年  月  日 the spaces are blanks."""
    runs = _LETTER_SPACED.finditer(text) if " " in text else ()
    return (run for run in runs if not _DATE_BLANKS.search(run[0]))


@cache
def _simplifier() -> OpenCC:
    # t2s, not tw2sp, which also rewrites vocabulary: 法定程序 would become 法定进程.
    return OpenCC("t2s")


def _fold(char: str) -> str:
    category = unicodedata.category(char)
    if char in _BREAKS:
        return "\n"
    if category == "Zs":
        return " "
    if (category in ("Cc", "Cf", "Cs", "Mn") and char != "\t") or (
        category == "Co" and not _RARE_HAN[0] <= char <= _RARE_HAN[1]
    ):
        return _DROP
    is_han = category == "Lo" or "⺀" <= char <= "⿕"
    if is_han or unicodedata.decomposition(char).startswith(_WIDTH_FORMS):
        plain = unicodedata.normalize("NFKC", char)
        char = plain if len(plain) == 1 else char
    if is_han:
        char = _simplifier().convert(char)[0]
    return _LOOK_ALIKES.get(char, char)


class _FoldTable(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = _fold(chr(code))
        if code < 0x10000:  # bounds the table
            self[code] = folded
        return folded


_TABLE = _FoldTable()


def normalise(text: str) -> View:
    """Fold widths and Traditional script one character for one, and drop invisible characters."""
    folded = text.replace("\r\n", "\n" + _DROP).translate(_TABLE)
    whole = View(folded, range(len(folded)), text)
    if _DROP not in folded:
        return whole
    return replace(join(whole.cut(*kept.span()) for kept in _KEPT.finditer(folded)), sent=text)
