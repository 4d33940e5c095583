"""Fields: literals with the role the model gave them, and the spans it tagged."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from laya_core.context import log_softmax
from laya_core.lexicon import KEYS, known_spans
from laya_core.mentions import Mention
from laya_core.model.batch import Floats, Reading
from laya_core.prepare import MarkedClause
from laya_core.schema import Schema
from laya_core.tagging import tagged_spans
from laya_core.text.clauses import Span
from laya_core.text.normalise import View
from laya_core.values.literal import label_before

_EDGES = " \t_:,;。、|│/"
_BRACKETS = list(zip('(【[《〔"', ')】]》〕"', strict=True))
_SURE = 0.9  # one character is a field only at this confidence
_WORDLESS = re.compile(r"[\W_]*")


@dataclass(frozen=True, slots=True)
class Field:
    name: str
    span: Span
    clause: int
    value: str | None
    details: Mapping[str, str | bool]
    confidence: float


def _trim(text: str, start: int, end: int) -> Span:
    """Drop blanks, punctuation, and brackets that enclose the span or lack their other half."""
    while start < end:
        inside = text[start:end]
        first, last = inside[0] in _EDGES, inside[-1] in _EDGES
        for opening, closing in _BRACKETS:
            first |= inside[0] == closing or (inside[0] == opening and closing not in inside[1:-1])
            last |= inside[-1] == opening or (inside[-1] == closing and opening not in inside[:-1])
        if not (first or last):
            break
        start, end = start + first, end - last
    return start, end


def _as_written(text: str, index: int, body: View, name: str, span: Span, confidence: float) -> Field:
    value = "".join(text[at] for at in body.offsets[slice(*span)])  # less line wraps and invisible characters
    return Field(name, body.span(*span), index, value, {}, confidence)


def _tagged(
    text: str, index: int, item: MarkedClause, logits: Floats, calibration: Mapping[str, Floats], schema: Schema
) -> Iterator[Field]:
    body = item.clause.body
    spans = [span for window in item.windows for span in window.spans]
    floor = float(calibration["tag_floor"][0]) if "tag_floor" in calibration else 0.0
    if KEYS in calibration:
        found = known_spans(logits, [token for window in item.inputs for token in window.text_ids], calibration)
    else:
        found = tagged_spans(logits)
    for field, first, last, confidence in found:
        spec = schema.fields[name := schema.tagged[field]]
        start, end = spans[first][0], spans[last][1]
        start, end = (start, end) if spec.exact else _trim(body.text, start, end)
        if spec.tail and (rest := re.compile(spec.tail).match(body.text, end)):
            end = rest.end()
        words = body.text[start:end]
        is_stray = confidence < (_SURE if len(words) == 1 and not spec.exact else floor)
        if not (is_stray or _WORDLESS.fullmatch(words)) and re.search(spec.holds, words):
            yield _as_written(text, index, body, name, (start, end), confidence)


def _by_pattern(text: str, index: int, body: View, schema: Schema) -> Iterator[Field]:
    for name, spec in schema.fields.items():
        if spec.pattern and not (spec.once and index):
            for match in re.finditer(spec.pattern, body.text):
                yield _as_written(text, index, body, name, match.span(1), spec.pattern_confidence)


def _by_label(name: str, body: str, start: int, schema: Schema) -> str | None:
    """The model confuses the dates of a form, where each stands alone after its label."""
    if (veto := schema.fields[name].never_after) and re.search(veto, label_before(body, start)):
        return None
    rivals = ((other, spec.label or "") for other, spec in schema.fields.items() if name in spec.over)
    return next((other for other, label in rivals if re.search(label, label_before(body, start))), name)


def _with_roles(
    marked: Sequence[MarkedClause],
    found: Sequence[Mention],
    twins: Sequence[tuple[int, int]],
    logits: Floats,
    schema: Schema,
) -> Iterator[Field]:
    for pair in twins:  # one sum has one role
        logits[list(pair)] = logits[list(pair)].mean(0)
    for mention, row in zip(found, logits, strict=True):
        literal, roles = mention.literal, schema.roles_of_kind[mention.literal.kind]
        scores = log_softmax(row[roles])
        role = schema.roles[roles[scores.argmax()]]
        role = literal.kind if literal.kind in schema.slots else role
        if name := role and _by_label(role, marked[mention.clause].clause.body.text, literal.start, schema):
            yield Field(name, mention.span, mention.clause, literal.value, literal.details, float(np.exp(scores.max())))


def read_fields(
    text: str,
    marked: Sequence[MarkedClause],
    readings: Sequence[Sequence[Reading]],
    types: Sequence[str],
    found: Sequence[Mention],
    twins: Sequence[tuple[int, int]],
    schema: Schema,
    calibration: Mapping[str, Floats],
) -> list[Field]:
    """The document's fields, in order."""
    roles = np.concatenate([window.roles for windows in readings for window in windows]) * calibration["role_scale"]
    candidates = list(_with_roles(marked, found, twins, roles, schema))
    for index, (item, windows) in enumerate(zip(marked, readings, strict=True)):
        if windows[0].tags.shape[1] > 1:
            tags = np.concatenate([window.tags for window in windows], dtype=np.float32) * calibration["tag_scale"]
            candidates += _tagged(text, index, item, tags, calibration, schema)
        candidates += _by_pattern(text, index, item.clause.body, schema)

    # A span swallows what is inside it, such as the 三元 of 三元桥. Between equals, the literal has the better value.
    fields: list[Field] = []
    seen, covered = set(), 0
    for field in sorted(candidates, key=lambda field: (field.span[0], -field.span[1])):
        repeated = schema.fields[field.name].once and field.name in seen
        swallowed = field.span[0] < covered and not schema.fields[field.name].nests
        if field.name in schema.slots or not (repeated or swallowed or types[field.clause] in schema.off_topic):
            fields.append(field)
            seen.add(field.name)
            covered = covered if schema.fields[field.name].nests else max(covered, field.span[1])
    return fields
