"""Fill the blanks of real contract templates, where the words around a blank settle its field."""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from laya_core.text.normalise import normalise
from laya_core.training.records import Document, Labelled

_RUN = r"[_ ]*_[_ ]*| {2,}"
_DATE = rf"(?P<blank>(?:19|20|一九|二〇)?(?:{_RUN})?年[_ ]+月[_ ]+日)"
_SUM = rf"(?P<blank>(?:人民币)?(?:{_RUN})万?元整?)"
_RATE = rf"(?P<blank>(?:{_RUN})[%‰]|[百千万]分之(?:{_RUN}))"
_PERIOD = rf"(?P<blank>(?:{_RUN})(?:个工作日|个月|[日天年]))"
_SEAL = r"(?:\([^()]{1,8}\))?"
# A label's blank runs to the next label, a seal or the end of the line.
_AFTER_LABEL = rf"{_SEAL} ?:(?P<blank>_+|(?= {{2}}| *$| _))(?=[_ ]*(?:$|\(|[,;。])|[_ ]* [^:\d]{{1,12}}:)"
_ROLES = (
    "[甲乙丙供需买卖]|出租|承租|出卖|买受|发包|承包|委托|受托|转让|受让|借款|贷款|保证|抵押权?|定作|承揽|托运|承运|许可"
)

# The field, the clause types it is filled in, and its blank.
_BLANKS = [
    (field, types.split(), re.compile(pattern))
    for field, types, pattern in [
        ("party", "party", rf"(?:^|(?<=[ _]))(?:{_ROLES}) *(?:方|人|单位){_SEAL}(?:名称|姓名)?{_AFTER_LABEL}"),
        ("party", "party general", r"(?:^|(?<=[:与和]))(?P<blank>_+)(?=,?\(?(?:以下)?简?称为?\"?[甲乙丙]方)"),
        ("representative", "party", rf"(?:代 *表 *人?|代理人|负责人){_AFTER_LABEL}"),
        ("address", "party", rf"(?<![子箱件])(?:地 *址|住 *[所址]){_AFTER_LABEL}"),
        ("address", "subject delivery", rf"(?:工程|交货)地[点址]{_AFTER_LABEL}"),
        ("address", "subject", r"[坐座]落[于在](?P<blank>_+)(?=[的,。])"),
        ("phone", "party", rf"电 *话{_AFTER_LABEL}"),
        ("id_card", "party", rf"身份证号码?{_AFTER_LABEL}"),
        ("bank_name", "party payment", rf"开 *户 *银? *行{_AFTER_LABEL}"),
        ("bank_account", "party payment", rf"账 *号{_AFTER_LABEL}"),
        ("contract_no", "general", rf"合同编?号{_AFTER_LABEL}"),
        ("forum", "dispute", r"(?:向|提交|由)(?P<blank>_+(?:仲裁委员会|人民法院))"),
        ("sign_date", "party", rf"(?:^|(?<=[ _])|(?:签[订约字署]|^)(?:日期|时间):){_DATE}(?=[ _订]|$)"),
        ("start_date", "term", rf"期[^。;]{{0,16}}[自从]{_DATE}"),
        ("end_date", "term", rf"日起?,?[至到]{_DATE}"),
        ("duration", "term", rf"(?:合同|租赁|有效|借款|承包|合[营作])期限?为?{_PERIOD}(?=[,。;(])"),
        ("deadline", "payment delivery", rf"{_DATE}(?=[以之]?前)"),
        ("deadline", "payment delivery obligation warranty termination", rf"(?<![年月_ ]){_PERIOD}(?=[以之]?内)"),
        ("deposit", "payment", rf"(?:[定订押]金|保证金)(?:为|:|计)?{_SUM}"),
        ("total_amount", "payment", rf"(?:合同总?(?:价款?|金额)|总造?价款?|借款金额)(?:为|:)?{_SUM}"),
        ("amount", "payment", rf"(?:月租金?|工资|单价|每[月日天年])(?:为|:)?{_SUM}"),
        ("penalty", "breach", rf"违约金(?:为|:)?{_SUM}"),
        ("penalty", "breach", rf"{_SUM}(?=的?违约金)"),
        ("penalty", "breach", rf"{_RATE}(?=[^,。;]{{0,10}}(?:违约金|滞纳金))"),
        ("interest_rate", "payment", rf"(?:利率|[月年]息)(?:为|:)?{_RATE}"),
    ]
]
_SPLICED = ("party", "representative", "address", "bank_name")
_RATE_SIGN = re.compile("[%％‰]|分之")
_SHAPES = {
    "date": re.compile(r"\S{4}年.+日$"),
    "sum": re.compile(".*元"),
    "rate": re.compile(f".*(?:{_RATE_SIGN.pattern})"),
}


def _shape(text: str) -> str:
    return next((name for name, pattern in _SHAPES.items() if pattern.match(text)), "")


class TemplateFiller:
    """Makes values from those labelled in `documents`; names and addresses are spliced from two."""

    def __init__(self, documents: Iterable[Document], rng: random.Random) -> None:
        self._rng = rng
        self._values: dict[tuple[str, str], list[str]] = defaultdict(list)
        for document in documents:
            for start, end, name in document.fields:
                value = document.text[start:end]
                self._values[name, _shape(value)].append(value)

    def _value(self, field: str, pattern: str) -> str | None:
        shape = next((name for name, part in (("date", _DATE), ("sum", _SUM), ("rate", _RATE)) if part in pattern), "")
        if not (values := self._values[field, shape]):
            return None
        value, other = self._rng.choices(values, k=2)
        if field in _SPLICED and (len(value) > 4) == (len(other) > 4):
            cut = 1 if len(value) <= 4 else min(len(value), len(other)) // 2
            return other[:cut] + value[cut:]
        return value

    def _edits(self, text: str, clause_type: str) -> list[tuple[int, int, str, str]]:
        view = normalise(text)
        edits: list[tuple[int, int, str, str]] = []
        for field, types, pattern in _BLANKS:
            for match in pattern.finditer(view.text) if clause_type in types else ():
                first, last = match.span("blank")
                start, end = view.span(first, last) if last > first else (view.offsets[first - 1] + 1,) * 2
                value = self._value(field, pattern.pattern)
                if value and all(end < other[0] or other[1] < start for other in edits):
                    edits.append((start, end, field, value))
        return sorted(edits)

    def fill(self, template: Document, share: float) -> Document:
        """A copy of `template` in which about `share` of the paragraphs are filled in."""
        text, position = "", 0
        types: list[Labelled] = []
        fields: list[Labelled] = []
        for start, end, clause_type in template.types:
            text += template.text[position:start]
            paragraph, position, begins, done = template.text[start:end], end, len(text), 0
            for first, last, field, value in self._edits(paragraph, clause_type) if self._rng.random() < share else ():
                margin = self._rng.choice(["", "", "", "", "", " ", "__"])
                gap = "  " if paragraph[first:last].startswith((" ", "\u3000")) and field == "sign_date" else ""
                text += paragraph[done:first] + gap + margin
                fields.append((len(text), len(text) + len(value), field))
                text, done = text + value + margin, last
            text += paragraph[done:]
            types.append((begins, len(text), clause_type))
        return replace(template, text=text + template.text[position:], types=types, fields=fields)
