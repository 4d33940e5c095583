"""Score answers against labelled documents."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from laya_core.training.records import Document, Labelled

Scores = dict[str, Any]

_BINS = 15
_REVIEW_SHARES = (0, 0.05, 0.1, 0.2, 0.3, 0.5)
_CONFUSIONS = 10


class Verdict(NamedTuple):
    label: str
    answer: str | None
    confidence: float


def verdicts(document: Document, answer: Mapping[str, Any], only_scored: bool = False) -> Iterator[Verdict]:
    """A labelled clause is compared with the answer's clause at its middle."""
    if document.whole_type:
        yield Verdict(document.whole_type, answer["type"], answer["confidence"])
        return
    starts = [clause["start"] for clause in answer["clauses"]]
    for start, end, label in sorted(document.scored) if only_scored else document.types:
        clause = answer["clauses"][bisect_right(starts, middle := (start + end) // 2) - 1]
        yield Verdict(
            label, clause["type"] if clause["start"] <= middle < clause["end"] else None, clause["confidence"]
        )


def field_spans(answer: Mapping[str, Any]) -> set[Labelled]:
    return {(field["start"], field["end"], field["name"]) for field in answer["fields"]}


def _f1(hits: int, found: int, true: int) -> dict[str, float]:
    return {
        "precision": hits / (found or 1),
        "recall": hits / (true or 1),
        "f1": 2 * hits / (found + true or 1),
        "count": true,
    }


def _by_name(hits: Counter[str], found: Counter[str], true: Counter[str]) -> dict[str, dict[str, float]]:
    return {
        name: _f1(hits[name], found[name], true[name]) for name in sorted({*true, *found}, key=lambda n: (-true[n], n))
    }


def _type_scores(judged: Sequence[Verdict]) -> Scores:
    ranked = sorted(judged, key=lambda verdict: verdict.confidence)
    right = np.array([verdict.label == verdict.answer for verdict in ranked])
    confidence = np.array([verdict.confidence for verdict in ranked])
    bins = np.minimum(confidence * _BINS, _BINS - 1).astype(int)
    types = _by_name(
        Counter(verdict.label for verdict in judged if verdict.label == verdict.answer),
        Counter(verdict.answer for verdict in judged if verdict.answer),
        Counter(verdict.label for verdict in judged),
    )
    confused = Counter(verdict[:2] for verdict in judged if verdict.label != verdict.answer).most_common(_CONFUSIONS)
    cuts = {share: int(share * len(ranked)) for share in _REVIEW_SHARES}
    return {
        "accuracy": float(right.mean()),
        "macro_f1": float(np.mean([row["f1"] for row in types.values() if row["count"]])),
        "ece": float(np.abs(np.bincount(bins, confidence - right)).sum() / len(ranked)),
        "types": types,
        "confusions": [{"label": label, "answer": given, "count": count} for (label, given), count in confused],
        "review": [
            {"share": share, "below": float(confidence[cut]), "accuracy": float(right[cut:].mean())}
            for share, cut in cuts.items()
        ],
    }


def _overlapping(true: set[Labelled], found: set[Labelled]) -> int:
    """How many pairs have one name, and share at least half of their union."""
    left, count = sorted(found), 0
    for start, end, name in sorted(true):
        last = bisect_right(left, (end,))
        for at in range(bisect_right(left, (2 * start - end,)), last):
            first, stop, other = left[at]
            if other == name and 2 * (min(end, stop) - max(start, first)) >= max(end, stop) - min(start, first):
                del left[at]
                count += 1
                break
    return count


def _field_scores(pairs: Sequence[tuple[set[Labelled], set[Labelled]]]) -> Scores:
    hits = Counter(name for true, found in pairs for *_, name in true & found)
    n_true, n_found = (Counter(name for pair in pairs for *_, name in pair[side]) for side in (0, 1))
    return {
        "field_f1": _f1(hits.total(), n_found.total(), n_true.total())["f1"],
        "field_overlap_f1": _f1(sum(_overlapping(*pair) for pair in pairs), n_found.total(), n_true.total())["f1"],
        "fields": _by_name(hits, n_found, n_true),
    }


def score(documents: Sequence[Document], answers: Sequence[Mapping[str, Any]]) -> Scores:
    """If any clause is marked `scored`, the others are left out."""
    only_scored, both = any(document.scored for document in documents), list(zip(documents, answers, strict=True))
    judged = [verdict for document, answer in both for verdict in verdicts(document, answer, only_scored)]
    pairs = [(set(document.fields), field_spans(answer)) for document, answer in both if document.all_fields]
    return {
        "documents": len(documents),
        "review_share": sum(answer["needs_review"] for answer in answers) / len(answers),
        **(_type_scores(judged) if judged else {}),
        **(_field_scores(pairs) if any(true for true, _ in pairs) else {}),
    }
