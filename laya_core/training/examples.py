"""Align a document's labels with the windows that the model reads."""

import random
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from laya_core.markers import Tokeniser, Window
from laya_core.model.inputs import ModelInput
from laya_core.prepare import prepare
from laya_core.schema import Schema
from laya_core.text.clauses import Clause, Span
from laya_core.training.records import Document, Labelled

UNKNOWN = -100  # the label that losses skip

# In a contract without field labels, a clause with none of these is taken to have no tagged field.
_MAY_NAME = re.compile(
    r"公司|[厂局社院所校店行]\b|银行|法院|仲裁|中心|集团|大学|[省市区县镇村路街]|[×X某]|编号|字第|事故|先生|女士"
    r"|[A-Za-z]{3}|^[^,。;:]{0,30}(?:合\s*同|协\s*议|[书函约单])[^,。;:]{0,12}$"
    r"|(?:方|人|址|所|称|名|代表|地点|\)):[ _]*[^\s_(][^:]*$"
)


@dataclass(frozen=True, slots=True)
class Example:
    input: ModelInput
    type: int
    roles: tuple[int, ...]
    tags: tuple[int, ...]  # for the tokens between the prefix and the exit

    def without_prefix(self) -> "Example":
        ids = self.input.ids
        return replace(self, input=ModelInput((ids[0], *ids[self.input.text_start :]), 1))


def _overlap(span: Span, other: Labelled) -> int:
    return max(0, min(span[1], other[1]) - max(span[0], other[0]))


def _touching(span: Span, labels: Sequence[Labelled]) -> Sequence[Labelled]:
    first, last = (bisect_left(labels, edge, key=lambda label: label[0]) for edge in span)
    while first and labels[first - 1][1] > span[0]:
        first -= 1
    return labels[first:last]


def type_label(span: Span, document: Document, schema: Schema) -> int:
    """The labelled type that covers most of `span`."""
    cover: Counter[str] = Counter()
    for labelled in _touching(span, document.types):
        cover[labelled[2]] += _overlap(span, labelled)
    return schema.types.index(max(cover, key=cover.__getitem__)) if +cover else UNKNOWN


def _may_name(clause: Clause, fields: Sequence[Labelled]) -> bool:
    labelled = {at for start, end, _ in fields for at in range(start, end)}
    rest = (char for char, at in zip(clause.body.text, clause.body.offsets, strict=True) if at not in labelled)
    return bool(_MAY_NAME.search("".join(rest)))


def _field_labels(
    window: Window, clause: Clause, outside: int, document: Document, schema: Schema
) -> tuple[list[int], list[int]]:
    """`outside` is the tag of a token in no labelled field."""
    fields = _touching(clause.body.span(window.spans[0][0], window.spans[-1][1]), document.fields)
    roles = []
    for literal in window.literals:
        span = clause.body.span(literal.start, literal.end)
        field = max(fields, key=lambda field: _overlap(span, field), default=None)
        role = 0 if document.all_fields else UNKNOWN
        if field and _overlap(span, field) and literal.kind in schema.fields[field[2]].kinds:
            fills_field = 3 * _overlap(span, field) >= 2 * (field[1] - field[0])
            if fills_field or not schema.fields[field[2]].tagged:
                role = schema.roles.index(field[2])
                fields = [other for other in fields if other is not field]
        roles.append(role if role in schema.roles_of_kind[literal.kind] else UNKNOWN)

    spans = [clause.body.span(*span) for span in window.spans]
    tags = [outside] * len(spans)
    for field in fields:
        inside = [at for at, span in enumerate(spans) if _overlap(span, field)]
        if inside and field[2] in schema.tagged:
            for at in (inside[0] - 1, inside[-1] + 1):
                if 0 <= at < len(tags) and tags[at] == UNKNOWN:
                    tags[at] = 0
            for at in inside:
                tags[at] = 2 * schema.tagged.index(field[2]) + (1 if at == inside[0] else 2)
    return roles, tags


def examples(
    document: Document, tokeniser: Tokeniser, schema: Schema, rng: random.Random, every_window: bool = False
) -> Iterator[Example]:
    """One example a window. Of a long clause without field labels, only the first window and a few others."""
    later_share = 0.3 if schema.split else 0.1
    for marked in prepare(document.text, tokeniser, schema):
        in_clause = _touching(marked.clause.span, document.fields)
        is_known = document.all_fields or (schema.contract_kinds and not _may_name(marked.clause, in_clause))
        for number, window in enumerate(marked.windows):
            if number and not (every_window or document.all_fields) and rng.random() >= later_share:
                continue
            label = type_label(marked.clause.body.span(window.spans[0][0], window.spans[-1][1]), document, schema)
            roles, tags = _field_labels(window, marked.clause, 0 if is_known else UNKNOWN, document, schema)
            yield Example(window.input, label, tuple(roles), tuple(tags))
