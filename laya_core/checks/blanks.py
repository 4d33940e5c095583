"""Blanks for a party, a sum or a date that were not filled in."""

import re
from collections.abc import Iterator
from itertools import dropwhile, zip_longest

from laya_core.checks.finding import Finding
from laya_core.contract import Contract
from laya_core.contract.parties import ROLE
from laya_core.contract.passages import FRAME, Passage
from laya_core.text.clauses import Span
from laya_core.values.numerals import DIGITS

_LINE = r"(?:_[_ ]{0,80}+|[【\[(][ ]{0,12}(?:待填写?|待定|待补充|请填写|[●•*])?[】\])]|[X×*]{2,8}+)"
_GAP = rf"(?:[ ]?{_LINE}[ ]?|[ ]{{2,80}}+)"
_EMPTY = rf"(?<![\d_ /X×*{DIGITS}十拾佰仟万亿.】\]])(?<![^写币]\))"
_DATE = re.compile(
    rf"""{_EMPTY}(?:20|19|二〇)?{_GAP}年[_ \d【】X×]{{1,40}}月(?:[_ \d【】X×]{{1,40}}日)?
    |(?<=年){_GAP}月(?:[_ \d【】X×]{{1,40}}日)?|(?<=月){_GAP}日(?![内起])|(?<=[自从至到于在:])\ 年\ 月\ 日""",
    re.VERBOSE,
)
_SUM = re.compile(
    rf"{_EMPTY}{_GAP}(?:[万亿]?(?:元|美元|圆)|万(?![\u4e00-\u9fff]))"
    rf"|(?:(?<=¥)|(?<=人民币)|(?<=[大小]写))\)?:? ?{_LINE}(?=[,。;()]|$)"
)
_ROLE = f"(?:{ROLE.pattern})"
_PARTY = re.compile(
    rf"""(?:^|(?<=\s)){_ROLE}(?:\([^()章字签]{{1,12}}\))?(?:名称|姓名)?\ ?:
      (?:\ *+{_LINE}(?=$|[,;。(]|[^\s_:]{{2,8}}:|\ {_ROLE})|\ *+(?=$|\((?:以下)?简?称|{_ROLE}[:(]))
    |(?:^|(?<=[:与和])){_LINE}(?=,?\(?(?:以下)?简?称为?"?{_ROLE})""",
    re.VERBOSE,
)
_LABELLED_DATE = re.compile(rf"(?:日期|[订署约]时间):\ ?{_LINE}(?=$|[,;。])")
_HINT = re.compile(r"[_ X×*]|[【\[(][待请●•】\])]")  # every blank holds one
_ANNEX = re.compile(r"附[件录表]")


def _found(pattern: re.Pattern[str], passage: Passage) -> list[Span]:
    """Not the space around a value that is there."""
    if not (blanks := [blank.span() for blank in pattern.finditer(passage.text)]):
        return []
    edges = {edge for value in passage.values if value.kind != "period" for edge in range(value.start, value.end)}
    return [passage.clause.body.span(start, end) for start, end in blanks if start not in edges]


def _may_lack_name(passage: Passage, following: Passage | None, named: set[str | None]) -> bool:
    """Not a role that is named elsewhere, unless it has a blank; nor a heading, with the name on the next line."""
    roles = set(ROLE.findall(passage.text.replace(" ", "")))
    is_heading = passage.text.endswith(":") and following and re.match("[^:]{0,4}(?:名称|姓名)", following.text)
    return (not roles <= named or "_" in passage.text) and not is_heading


def blank_left(contract: Contract) -> Iterator[Finding]:
    """A line for a signature is not a blank. Nor is a form in an annex, which is filled in later."""
    from_parties = list(dropwhile(lambda passage: passage.type != "party", contract.passages))
    opens_with_parties = 2 * len(from_parties) > len(contract.passages)
    terms = [p.index for p in (from_parties if opens_with_parties else contract.passages) if p.type not in FRAME]
    named = {role for party in contract.parties if party.name for role in (party.side, party.capacity)}
    spans: dict[str, list[Span]] = {"当事人": [], "金额": [], "日期": []}
    signed = False
    for passage, following in zip_longest(contract.passages, contract.passages[1:]):
        is_head = not terms or passage.index < terms[0]
        signed |= passage.type == "party" and not is_head and bool(re.search("[盖签公]章|签[字名]", passage.text))
        if signed and (_ANNEX.match(passage.text) or "annex" in (passage.clause.numbering or ())):
            break
        if is_head and contract.whole and _may_lack_name(passage, following, named):
            spans["当事人"] += _found(_PARTY, passage)
        if not _HINT.search(passage.text):
            continue
        spans["金额"] += _found(_SUM, passage)
        if not (passage.type == "party" and (contract.summary.get("sign_date") or "出生" in passage.text)):
            spans["日期"] += _found(_DATE, passage) + _found(_LABELLED_DATE, passage)
    for what, found in spans.items():
        if found:
            yield Finding("blank_left", f"有 {len(found)} 处{what}空白未填写", tuple(found), severity="warning")
