"""Fit the n-gram model to the examples of the training documents."""

import random
import zlib
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from laya_core.engines.ngrams import TABLES, NgramEngine, role_features, type_features
from laya_core.model.batch import Floats, Ints
from laya_core.schema import Schema
from laya_core.training.examples import UNKNOWN, Example
from laya_core.training.records import Document

_TYPE_ROWS = (16381, 65521, 262139, 524287)  # primes; the largest whose table stays within _TYPE_WEIGHTS is used
_TYPE_WEIGHTS, _NAME_ROWS, _ROLE_ROWS = 4_000_000, 65521, 16381
_PASSES, _BATCH, _LEARNING_RATE = 3, 64, 0.5
_FRESH, _SETTLED = 0.01, 0.1  # Adagrad's starting sums: a table that is already fitted takes smaller steps


def _fit(samples: list[tuple[Ints, int]], start: Floats) -> Floats:
    table = nn.EmbeddingBag.from_pretrained(torch.tensor(start).float(), freeze=False, mode="sum", sparse=True)
    resistance = _SETTLED if start.any() else _FRESH
    optimiser = torch.optim.Adagrad(table.parameters(), _LEARNING_RATE, initial_accumulator_value=resistance)
    rng = random.Random(0)
    for _ in range(_PASSES):
        rng.shuffle(samples)
        for first in range(0, len(samples), _BATCH):
            rows, labels = zip(*samples[first : first + _BATCH], strict=True)
            counts = torch.tensor([len(features) for features in rows])
            logits = table(torch.from_numpy(np.concatenate(rows)), counts.cumsum(0) - counts) * counts[:, None] ** -0.5
            functional.cross_entropy(logits, torch.tensor(labels), reduction="sum").backward()
            with torch.sparse.check_sparse_tensor_invariants(False):
                optimiser.step()
            optimiser.zero_grad()
    return table.weight.detach().half().numpy()


def _empty_tables(examples: Sequence[Example], schema: Schema) -> dict[str, Floats]:
    most = min(_TYPE_WEIGHTS // len(schema.types), sum(len(example.input.ids) for example in examples))
    type_rows = max(rows for rows in _TYPE_ROWS if rows <= max(most, _TYPE_ROWS[0]))
    shapes = {
        "types": (type_rows if schema.types[1:] else 1, len(schema.types)),
        "roles": (_ROLE_ROWS if schema.roles[1:] else 1, len(schema.roles)),
        "names": (_NAME_ROWS if schema.tagged else 1, 2),
    }
    return {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}


def fit_fallback(
    examples: Sequence[Example], schema: Schema, start: Mapping[str, Floats] | None = None
) -> dict[str, Floats]:
    """`start` holds tables to go on from."""
    tables = start or _empty_tables(examples, schema)
    type_rows, role_rows, name_rows = (len(tables[name]) for name in TABLES)
    types = [(type_features(one.input, type_rows), one.type) for one in examples if one.type != UNKNOWN]
    roles = [
        (role_features(example.input, boundary, role_rows), role)
        for example in examples
        for boundary, role in zip(example.input.queries[1:], example.roles, strict=True)
        if role != UNKNOWN
    ]
    tagged = (example for example in examples if max(example.tags) > 0 or UNKNOWN not in example.tags)
    names = [(type_features(example.input, name_rows), int(max(example.tags) > 0)) for example in tagged]
    return {name: _fit(own, tables[name]) for name, own in zip(TABLES, (types, roles, names), strict=True)}


def cross_fitted(pool: Mapping[Example, Document], schema: Schema, folds: int) -> Callable[[Document], NgramEngine]:
    """For each document, an n-gram model that never saw it."""

    def fold(document: Document) -> int:
        return zlib.adler32(document.id.encode()) % folds

    engines = [
        NgramEngine(fit_fallback([example for example in pool if fold(pool[example]) != left_out], schema))
        for left_out in range(folds)
    ]
    return lambda document: engines[fold(document)]
