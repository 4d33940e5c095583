"""Weigh the opinions on a type, and scale role and tag logits, on documents that training never saw."""

import random
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from laya_core.context import clause_logits, opinions
from laya_core.engines import Engine
from laya_core.engines.ngrams import NgramEngine
from laya_core.markers import Tokeniser
from laya_core.model.batch import Floats
from laya_core.prepare import prepare
from laya_core.schema import Schema
from laya_core.tagging import spans_of, tagged_spans
from laya_core.text.clauses import Clause
from laya_core.training.examples import examples, type_label
from laya_core.training.records import Document

_PULL = 3.0  # toward the weights before, in nats per squared weight
_MIN_SPANS = 100  # fewer say too little about which spans to drop

# Before any evidence, the network and the n-gram model count alike, and the document pass for nothing.
UNCALIBRATED = {
    name: np.array(weights, np.float32)
    for name, weights in {
        "mix_alone": [0.6, 0.6],
        "mix": [0.6, 0.6],
        "mix_corrected": [0.6, 0.6, 0, 0, 0, 0],
        "role_scale": [1],
        "tag_scale": [1],
        "tag_floor": [0],
    }.items()
}


def _fit_mix(parts: Sequence[NDArray[Any]], labels: Sequence[int], before: Floats) -> Floats:
    """The weights of most likelihood for several opinions. Each part is (rows, classes, opinions)."""
    if not parts or parts[0].shape[1] == 1:  # the fallback has no tags
        return before
    logits, targets = torch.from_numpy(np.concatenate(parts, dtype=np.float32)), torch.tensor(labels, dtype=torch.long)
    unchanged = torch.tensor(before)
    weights = unchanged.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        total = functional.cross_entropy(logits @ weights, targets, reduction="sum")
        (total := total + _PULL * (weights - unchanged).square().sum()).backward()
        return total

    optimiser.step(loss)
    return weights.detach().numpy()


def _tag_floor(logits: Sequence[Floats], labels: Sequence[Sequence[int]], before: Floats) -> Floats:
    """The confidence below which dropping spans gives the best F1."""
    found, n_true = [], 0
    for own, tags in zip(logits, labels, strict=True):
        true = set(spans_of(tags))
        found += [(span[3], span[:3] in true) for span in tagged_spans(own)]
        n_true += len(true)
    if len(found) < _MIN_SPANS:
        return before

    def f1(floor: float) -> float:
        kept = [right for confidence, right in found if confidence >= floor]
        return 2 * sum(kept) / (len(kept) + n_true or 1)

    return np.array([max(np.arange(0, 0.55, 0.05).tolist(), key=f1)], np.float32)


class _Read(NamedTuple):
    clauses: list[Clause]
    own: Floats
    second: Floats
    labels: list[int]


def _read(document: Document, engine: Engine, ngrams: NgramEngine, tokeniser: Tokeniser, schema: Schema) -> _Read:
    marked = prepare(document.text, tokeniser, schema)
    readings = iter(engine.read([item for clause in marked for item in clause.inputs]))
    return _Read(
        [item.clause for item in marked],
        np.stack([clause_logits([next(readings) for _ in item.windows]) for item in marked]),
        ngrams.type_logits([item.inputs for item in marked]),
        [type_label(item.clause.span, document, schema) for item in marked],
    )


def _type_weights(read: Sequence[_Read], before: Mapping[str, Floats]) -> dict[str, Floats]:
    def labels(group: Sequence[_Read]) -> list[int]:
        return [label for entry in group for label in entry.labels]

    def mix(name: str, group: Sequence[_Read]) -> dict[str, Floats]:
        both = [np.stack([entry.own, entry.second], -1) for entry in group]
        return {name: _fit_mix(both, labels(group), before[name])}

    alone = [entry for entry in read if len(entry.clauses) == 1]
    several = [entry for entry in read if len(entry.clauses) > 1]
    weights = {**before, **mix("mix_alone", alone), **mix("mix", several)}
    corrected = [opinions(entry.clauses, entry.own, entry.second, weights) for entry in several]
    return weights | {"mix_corrected": _fit_mix(corrected, labels(several), before["mix_corrected"])}


def calibrate(
    documents: Sequence[Document],
    engine: Engine,
    ngrams: NgramEngine,
    before: Mapping[str, Floats],
    tokeniser: Tokeniser,
    schema: Schema,
) -> dict[str, Floats]:
    """All that a tier needs beside its engine's readings. What `documents` say nothing of stays as `before`."""
    with_fields = (document for document in documents if document.all_fields)
    labelled = [
        example for document in with_fields for example in examples(document, tokeniser, schema, random.Random(0))
    ]
    readings = engine.read([example.input for example in labelled])
    roles, tags = [role for e in labelled for role in e.roles], [tag for e in labelled for tag in e.tags]
    tag_scale = _fit_mix([reading.tags[..., None] for reading in readings], tags, before["tag_scale"])
    scaled = [reading.tags * tag_scale for reading in readings]
    read = [_read(document, engine, ngrams, tokeniser, schema) for document in documents]
    return _type_weights(read, before) | {
        "role_scale": _fit_mix([reading.roles[..., None] for reading in readings], roles, before["role_scale"]),
        "tag_scale": tag_scale,
        "tag_floor": _tag_floor(scaled, [example.tags for example in labelled], before["tag_floor"]),
    }
