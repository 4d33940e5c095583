"""The answer for one text, in the wire format of docs/api.md."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any, NotRequired, TypedDict

import numpy as np

from laya_core.checks import check_contract, check_custom, check_literals
from laya_core.context import clause_logits, settle_types
from laya_core.contract import read_contract
from laya_core.fields import read_fields
from laya_core.mentions import mentions, twins
from laya_core.model.batch import Floats, Reading
from laya_core.prepare import MarkedClause
from laya_core.schema import Schema
from laya_core.summary import summarise
from laya_core.text.clauses import Span, without_wraps

_PLACES = 4


class Answer(TypedDict):
    type: str
    valid: bool
    confidence: float
    result: str
    needs_review: bool
    source: str
    model: str
    summary: dict[str, str | None]
    kind: str | None
    parties: list[dict[str, Any]]
    payment_schedule: list[dict[str, Any]]
    clauses: list[dict[str, Any]]
    fields: list[dict[str, Any]]
    findings: list[dict[str, Any]]
    decisions: NotRequired[list[dict[str, Any]]]  # under a schema with tables
    text: NotRequired[str]  # of a Word or PDF file


@dataclass(frozen=True)
class Tier:
    """Who answers: the model, or the fallback."""

    source: str
    model: str
    calibration: Mapping[str, Floats]


def _overall_type(types: Sequence[str], chances: Floats, lengths: Sequence[int], schema: Schema) -> tuple[str, float]:
    cover: Counter[str] = Counter()
    for name, length in zip(types, lengths, strict=True):
        cover[name] += length
    if (
        (rule := schema.document)
        and len(cover.keys() - rule.unlike) >= rule.min_types
        and cover.keys() & rule.marks
        and 2 * sum(cover[name] for name in rule.unlike) < cover.total()
    ):
        return rule.type, float(np.average(chances.max(1), weights=lengths))
    name = cover.most_common(1)[0][0]
    own = [length * (other == name) for other, length in zip(types, lengths, strict=True)]
    return name, float(np.average(chances.max(1), weights=own))


def answer(
    text: str,
    marked: Sequence[MarkedClause],
    readings: Sequence[Sequence[Reading]],
    second: Floats,
    schema: Schema,
    tier: Tier,
) -> Answer:
    """`readings` holds those of each clause's windows, and `second` the n-gram model's logits of its type."""
    clauses = [item.clause for item in marked]
    own = np.stack([clause_logits(windows) for windows in readings])
    chances = settle_types(clauses, own, second, tier.calibration)
    types = [schema.types[at] for at in chances.argmax(1)]
    overall, confidence = _overall_type(types, chances, [len(clause.body.text) for clause in clauses], schema)

    found, joined = mentions(marked), without_wraps(text, clauses)
    pairs = list(twins(joined, found))
    fields = read_fields(text, marked, readings, types, found, pairs, schema, tier.calibration)
    findings = check_literals(text, found, pairs, schema)
    # A term that ends before it starts still states both dates; only a value that is wrong in itself is withheld.
    summary = summarise(joined, fields, types, {span for finding in findings for span in finding.spans}, schema)
    whole = not schema.document or overall == schema.document.type
    contract = read_contract(joined, marked, types, fields, found, pairs, summary, schema, whole)
    findings += [
        *(check_contract(contract) if contract else ()),
        *check_custom(text, fields, schema, clauses[0].span, whole),
    ]
    findings.sort(key=lambda finding: finding.spans)
    if len(schema.types) == 1 and fields:  # with no type to be unsure of, the answer is as sure as its fields
        confidence = fmean(field.confidence for field in fields)
    faulty = {span for finding in findings if finding.severity == "error" for span in finding.spans}
    faulty_starts, faulty_ends = {start for start, _ in faulty}, {end for _, end in faulty}
    starts = [clause.span[0] for clause in clauses]
    faulty_clauses = {bisect_right(starts, start) - 1 for start in faulty_starts}

    def written(span: Span | None) -> str | None:
        return text[slice(*span)] if span else None

    return {
        "type": overall,
        "valid": not faulty,
        "confidence": round(confidence, _PLACES),
        "result": overall,
        "needs_review": confidence < schema.review_below or bool(findings) or tier.source != "model",
        "source": tier.source,
        "model": tier.model,
        "summary": summary,
        "kind": contract.kind if contract else None,
        "parties": [party.describe() for party in contract.parties] if contract else [],
        "payment_schedule": [payment.describe() for payment in contract.schedule] if contract else [],
        "clauses": [
            {
                "start": clause.span[0],
                "end": clause.span[1],
                "number": written(clause.number),
                "heading": written(clause.heading),
                "type": types[index],
                "confidence": round(chance, _PLACES),
                "valid": index not in faulty_clauses,
            }
            for index, (clause, chance) in enumerate(zip(clauses, chances.max(1).tolist(), strict=True))
        ],
        "fields": [
            {
                "name": field.name,
                "text": written(field.span),
                "start": field.span[0],
                "end": field.span[1],
                "clause": field.clause,
                "value": field.value,
                **field.details,
                "valid": field.span[0] not in faulty_starts and field.span[1] not in faulty_ends,
                "confidence": round(field.confidence, _PLACES),
            }
            for field in fields
        ],
        "findings": [
            {
                "code": finding.code,
                "severity": finding.severity,
                "message": finding.message,
                "spans": [list(span) for span in finding.spans],
                "basis": finding.basis,
            }
            for finding in findings
        ],
    }
