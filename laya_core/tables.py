"""Decisions that a schema's tables draw from a text's type and words, each with its evidence."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from laya_core.engines.ngrams import NgramEngine
from laya_core.prepare import MarkedClause
from laya_core.schema import Schema
from laya_core.text.clauses import Span

_PHRASES, _PHRASE_TOKENS = 3, 4


def telling_phrases(marked: Sequence[MarkedClause], type_index: int, ngrams: NgramEngine) -> list[Span]:
    """The few stretches that the n-gram model weighs most toward a type."""
    scored = []
    for item in marked:
        for window in item.windows:
            size = min(_PHRASE_TOKENS, len(window.spans))
            sums = np.convolve(ngrams.token_weights(window.input, type_index), np.ones(size), "valid")
            for at in np.argsort(-sums)[: 2 * _PHRASES * size]:
                scored.append((-sums[at], item.clause.body.span(window.spans[at][0], window.spans[at + size - 1][1])))
    chosen: list[Span] = []
    for score, (start, end) in sorted(scored):
        if score < 0 and len(chosen) < _PHRASES and all(end <= first or last <= start for first, last in chosen):
            chosen.append((start, end))
    return sorted(chosen)


def _first_match(pattern: str, marked: Sequence[MarkedClause]) -> list[Span]:
    for body in (item.clause.body for item in marked):
        if (match := re.search(pattern, body.text)) and match[0]:
            return [body.span(*match.span())]
    return []


def decisions(
    text: str, marked: Sequence[MarkedClause], overall: str, ngrams: NgramEngine, schema: Schema
) -> Iterator[dict[str, Any]]:
    """The type, then each table's first row that fits. A table with no such row gives null."""

    def step(name: str, value: object, row: int | None, given: dict[str, Any], spans: list[Span]) -> dict[str, Any]:
        evidence = [{"start": start, "end": end, "text": text[start:end]} for start, end in spans]
        return {"name": name, "value": value, "row": row, "given": given, "evidence": evidence}

    phrases = telling_phrases(marked, schema.types.index(overall), ngrams) if overall in schema.types else []
    yield step("type", overall, None, {}, phrases)
    known: dict[str, str | None] = {"type": overall}
    for name, rows in schema.tables.items():
        decided = step(name, None, None, {}, [])
        for number, row in enumerate(rows, 1):
            given = {key: str(row[key]) for key in known if key in row}
            if given.items() <= known.items():
                spans = _first_match(row["words"], marked) if row.get("words") else []
                if spans or not row.get("words"):
                    decided = step(name, str(row["value"]), number, given, spans)
                    break
        known[name] = decided["value"]
        yield decided
