"""Two models or servers over the same texts: what changed, what shifted, and how long each took."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from laya_core.bulk.answerers import Answerer, Body
from laya_core.bulk.inputs import Item
from laya_core.errors import SetupError
from laya_core.quality.scores import field_spans, verdicts
from laya_core.training.records import Document

CEILINGS = ("changed", "changed_share", "broken", "type_shift", "latency_ratio")  # figures where less is better
_QUOTED = 40  # characters


class Run(NamedTuple):
    answers: list[Body]
    seconds: list[float]


def timed_answers(documents: Sequence[Document], sides: Sequence[Answerer]) -> list[Run]:
    """Text by text, so that a busy spell on the host slows both sides alike. The first also warms them up."""
    runs = [Run([], []) for _ in sides]
    for document in tqdm([documents[0], *documents], unit="document", disable=None):
        for side, run in zip(sides, runs, strict=True):
            start = time.perf_counter()
            ((_, answer),) = side.answers([Item({}, document.text)])
            run.seconds.append(time.perf_counter() - start)
            run.answers.append(answer)
            if "error" in answer:
                raise SetupError(f"{document.place}: {answer['error']['message']}")
    return [Run(run.answers[1:], run.seconds[1:]) for run in runs]


def _parts(text: str, answer: Body) -> dict[tuple[str, str], Any]:
    """All that an answer asserts, by its kind and where."""

    def at(start: int, end: int) -> str:
        return f"{start}-{end} {text[start:end][:_QUOTED]}"

    several = answer["clauses"] if answer["clauses"][1:] else ()
    return {
        ("type", ""): answer["type"],
        **{("clause", at(clause["start"], clause["end"])): clause["type"] for clause in several},
        **{("field", at(one["start"], one["end"])): f"{one['name']}={one['value']}" for one in answer["fields"]},
        **{("summary", key): value for key, value in answer["summary"].items()},
        **{("finding", f"{one['code']} {at(*one['spans'][0])}"): one["severity"] for one in answer["findings"]},
    }


def _differences(text: str, old: Body, new: Body) -> Iterator[dict[str, Any]]:
    before, after = _parts(text, old), _parts(text, new)
    for key in before | after:
        if before.get(key) != after.get(key):
            yield {"what": key[0], "where": key[1], "old": before.get(key), "new": after.get(key)}


def _mistakes(document: Document, answer: Body) -> set[object]:
    wrong: set[object] = {
        at for at, verdict in enumerate(verdicts(document, answer)) if verdict.label != verdict.answer
    }
    return wrong | (field_spans(answer) ^ set(document.fields) if document.all_fields else set())


def _profile(run: Run) -> dict[str, Any]:
    answers = run.answers
    types = Counter(clause["type"] for answer in answers for clause in answer["clauses"])
    return {
        "model": answers[0]["model"],
        "confidence": float(np.mean([answer["confidence"] for answer in answers])),
        "review_share": float(np.mean([answer["needs_review"] for answer in answers])),
        "fallback_share": float(np.mean([answer["source"] != "model" for answer in answers])),
        "p50_ms": 1000 * float(np.median(run.seconds)),
        "p99_ms": 1000 * float(np.percentile(run.seconds, 99)),
        "types": {name: count / types.total() for name, count in types.most_common()},
        "fields": Counter(field["name"] for answer in answers for field in answer["fields"]),
        "findings": Counter(finding["code"] for answer in answers for finding in answer["findings"]),
    }


def compare(documents: Sequence[Document], old: Run, new: Run) -> dict[str, Any]:
    """With labels, `fixed` and `broken` count the types and field spans that became right, and wrong."""
    changes = []
    for document, before, after in zip(documents, old.answers, new.answers, strict=True):
        if differences := list(_differences(document.text, before, after)):
            was, now = _mistakes(document, before), _mistakes(document, after)
            changes.append(
                {"place": document.place, "fixed": len(was - now), "broken": len(now - was), "differences": differences}
            )
    first, second = _profile(old), _profile(new)
    shifts = (
        abs(first["types"].get(name, 0) - second["types"].get(name, 0)) for name in first["types"] | second["types"]
    )
    labelled = any(document.types or document.all_fields for document in documents)
    return {
        "documents": len(documents),
        "changed": len(changes),
        "changed_share": len(changes) / len(documents),
        **{key: sum(change[key] for change in changes) for key in ("fixed", "broken") if labelled},
        "type_shift": sum(shifts) / 2,
        "latency_ratio": sum(new.seconds) / sum(old.seconds),
        "old": first,
        "new": second,
        "changes": changes,
    }
