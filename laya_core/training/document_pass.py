"""Fit the network of the document pass.

It must learn from readings of documents that their reader never saw, and the held-out ones are too few.
Cross-fitted n-gram models give such readings for every training document, and err in much the same places.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch.nn import functional

from laya_core.context import correction, evidence
from laya_core.markers import Tokeniser
from laya_core.model.batch import Floats
from laya_core.prepare import prepare
from laya_core.schema import Schema
from laya_core.training.examples import UNKNOWN, Example, type_label
from laya_core.training.fallback import cross_fitted
from laya_core.training.records import Document

_ALIKE_WIDTH, _ACROSS_WIDTH = 32, 96
_BATCH, _PASSES, _LEARNING_RATE, _DECAY, _DROPOUT = 256, 6, 1e-2, 0.1, 0.15


def fit_correction(
    documents: Sequence[Document], pool: Mapping[Example, Document], tokeniser: Tokeniser, schema: Schema
) -> dict[str, Floats]:
    """The weights of `context.correction`. Without labelled documents of several clauses, it corrects nothing."""
    if not schema.split:
        return {}
    arrays, reader = [], cross_fitted(pool, schema, folds=3)
    for document in documents:
        marked = prepare(document.text, tokeniser, schema)
        logits = reader(document).type_logits([item.inputs for item in marked])
        labels = [type_label(item.clause.span, document, schema) if marked[1:] else UNKNOWN for item in marked]
        arrays.append((logits, *evidence([item.clause for item in marked], logits), np.array(labels)))
    own, sources, traits, targets = (torch.from_numpy(np.concatenate(parts)) for parts in zip(*arrays, strict=True))

    (n_types, n_sources), n_traits = sources.shape[1:], traits.shape[1]
    shapes = {
        "alike_sources": (n_sources, _ALIKE_WIDTH),
        "alike_traits": (n_traits, _ALIKE_WIDTH),
        "alike_bias": (n_types, _ALIKE_WIDTH),
        "across_sources": (n_types * n_sources, _ACROSS_WIDTH),
        "across_traits": (n_traits, _ACROSS_WIDTH),
        "across_bias": (_ACROSS_WIDTH,),
    }
    seeded = torch.Generator().manual_seed(0)
    weights = {name: 0.05 * torch.randn(shape, generator=seeded) for name, shape in shapes.items()}
    weights |= {"alike_out": torch.zeros(_ALIKE_WIDTH), "across_out": torch.zeros(_ACROSS_WIDTH, n_types)}
    optimiser = torch.optim.AdamW([weight.requires_grad_() for weight in weights.values()], weight_decay=_DECAY)
    labelled = (targets != UNKNOWN).nonzero()[:, 0]
    steps = _PASSES * len(labelled) // _BATCH
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = _LEARNING_RATE * (1 - step / steps)
        rows = labelled[torch.randint(len(labelled), (_BATCH,), generator=seeded)]
        kept = (torch.rand(_ACROSS_WIDTH, 1, generator=seeded) > _DROPOUT) / (1 - _DROPOUT)
        change = correction(sources[rows], traits[rows], weights | {"across_out": weights["across_out"] * kept})
        functional.cross_entropy(own[rows] + change, targets[rows]).backward()
        optimiser.step()
        optimiser.zero_grad()
    return {name: weight.detach().numpy() for name, weight in weights.items()}
