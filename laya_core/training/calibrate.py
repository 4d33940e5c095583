"""Fit the document pass, and the scales of role and tag logits, to documents that the network never saw."""

import random
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional

from laya_core.context import clause_logits, evidence
from laya_core.engines import Engine
from laya_core.markers import Tokeniser
from laya_core.model.batch import Floats
from laya_core.prepare import prepare
from laya_core.schema import Schema
from laya_core.training.documents import Document
from laya_core.training.examples import UNKNOWN, clause_type, examples

_PRIOR = 0.3  # the pull toward leaving each clause's own reading as it is, in nats per squared weight


def fit_weights(sources: Floats, traits: Floats, labels: Sequence[int]) -> Floats:
    """Weights (traits, sources) of most likelihood, for the arrays that `context.evidence` describes."""
    unchanged = torch.zeros(traits.shape[1], sources.shape[2])
    unchanged[0, 0] = 1
    weights = unchanged.clone().requires_grad_()
    optimiser = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")
    targets = torch.tensor(labels, dtype=torch.long)

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        logits = torch.einsum("cts,cs->ct", torch.from_numpy(sources), torch.from_numpy(traits) @ weights)
        total = (
            functional.cross_entropy(logits, targets, reduction="sum") + _PRIOR * (weights - unchanged).square().sum()
        )
        total.backward()
        return total

    optimiser.step(loss)
    return weights.detach().numpy()


def _fit_scale(logits: Sequence[NDArray[Any]], labels: Sequence[int]) -> Floats:
    if not logits or logits[0].shape[1] == 1:  # the fallback has no tags
        return np.ones(1, np.float32)
    stacked = np.concatenate(logits, dtype=np.float32)
    return fit_weights(stacked[..., None], np.ones((len(stacked), 1), np.float32), labels)[0]


def calibrate(documents: Sequence[Document], engine: Engine, tokeniser: Tokeniser, schema: Schema) -> dict[str, Floats]:
    sources, traits, types = [], [], []
    for document in documents:
        marked = prepare(document.text, tokeniser)
        read = iter(engine.read([window.input for item in marked for window in item.windows]))
        logits = np.stack([clause_logits([next(read) for _ in item.windows]) for item in marked])
        found, situations = evidence([item.clause for item in marked], logits)
        sources.append(found)
        traits.append(situations)
        names = [clause_type(item.clause.span, document) for item in marked]
        types += [schema.types.index(name) if name else UNKNOWN for name in names]

    labelled = [
        e
        for document in documents
        if document.all_fields
        for e in examples(document, tokeniser, schema, random.Random(0))
    ]
    readings = engine.read([example.input for example in labelled])
    return {
        "context": fit_weights(np.concatenate(sources), np.concatenate(traits), types),
        "role_scale": _fit_scale([reading.roles for reading in readings], [role for e in labelled for role in e.roles]),
        "tag_scale": _fit_scale([reading.tags for reading in readings], [tag for e in labelled for tag in e.tags]),
    }
