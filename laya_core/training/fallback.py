"""Fit the n-gram model to the examples of the training documents."""

import random
import warnings
import zlib
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn
from torch.nn import functional

from laya_core.engines.ngrams import RARITY, TABLES, NgramEngine, counted_features, role_features, type_features
from laya_core.model.batch import Floats, Ints
from laya_core.model.inputs import ModelInput
from laya_core.schema import Schema
from laya_core.training.examples import UNKNOWN, Example
from laya_core.training.records import Document

_TYPE_ROWS = (16381, 65521, 262139, 524287)  # primes; the largest whose table stays within _TYPE_WEIGHTS is used
_TYPE_WEIGHTS, _NAME_ROWS, _ROLE_ROWS = 4_000_000, 65521, 16381
_PASSES, _BATCH, _LEARNING_RATE = 3, 64, 0.5
_SVM_STEPS, _SVM_SCALE, _SVM_BIAS = 40, 4.0, -0.6  # the bias is the same for every type, so it moves no logit
_USUAL_TEXTS, _LEAST_DIVERGENCE = 3, 0.02  # a row starts as if seen in so many texts of the usual mix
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


def _rarity(texts: Sequence[tuple[list[ModelInput], int]], n_rows: int, n_types: int) -> NDArray[np.float16]:
    """Each row's inverse document frequency, scaled by how far its texts' types are from the usual mix."""
    counts, unweighted = np.zeros((n_rows, n_types), np.float32), np.ones(n_rows, np.float32)
    for inputs, label in texts:
        counts[counted_features(inputs, unweighted)[0], label] += 1
    seen, usual = counts.sum(1), (counts.sum(0) + 1) / (counts.sum() + n_types)
    mix = (counts + _USUAL_TEXTS * usual) / (seen[:, None] + _USUAL_TEXTS)
    divergence = (mix * np.log(mix / usual)).sum(1)
    return ((1 + np.log((1 + len(texts)) / (1 + seen))) * (divergence + _LEAST_DIVERGENCE) ** 0.6).astype(np.float16)


def _fit_whole(
    texts: Sequence[tuple[list[ModelInput], int]], start: Floats, rarity: Floats | None
) -> dict[str, Floats]:
    """A linear SVM on TF-IDF, pulled toward `start`. The scale of its scores makes them fit for use as logits."""
    rarity = (_rarity(texts, *start.shape) if rarity is None else rarity).astype(np.float32)
    rows, weights = zip(*(counted_features(inputs, rarity) for inputs, _ in texts), strict=True)
    used, places = map(torch.from_numpy, np.unique(np.concatenate(rows), return_inverse=True))
    starts, values = map(torch.from_numpy, (np.cumsum([0, *map(len, rows)]), np.concatenate(weights)))
    with warnings.catch_warnings(action="ignore"):  # torch calls sparse matrices a beta
        features = torch.sparse_csr_tensor(starts, places, values, (len(texts), len(used)))
        transposed = features.t().to_sparse_csr()
    signs = 2.0 * functional.one_hot(torch.tensor([label for _, label in texts]), start.shape[1]) - 1
    table = torch.tensor(start).float()
    before = features @ table[used] / _SVM_SCALE + _SVM_BIAS
    change = torch.zeros(len(used), start.shape[1])
    optimiser = torch.optim.LBFGS([change], max_iter=_SVM_STEPS, history_size=6, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        short = (1 - signs * (before + features @ change)).relu()
        change.grad = change - 2 * (transposed @ (signs * short))
        return change.square().sum() / 2 + short.square().sum()

    optimiser.step(loss)
    table[used] += _SVM_SCALE * change
    return {"types": table.half().numpy(), RARITY: rarity.astype(np.float16)}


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
    pool: Mapping[Example, Document], schema: Schema, start: Mapping[str, Floats] | None = None
) -> dict[str, Floats]:
    """`start` holds tables to go on from."""
    examples = list(pool)
    tables = start or _empty_tables(examples, schema)
    type_rows, role_rows, name_rows = (len(tables[name]) for name in TABLES)
    typed = [example for example in examples if example.type != UNKNOWN]
    if RARITY in tables or (typed and not (start or schema.split)):
        texts = defaultdict(list)
        for example in typed:
            texts[pool[example].text, example.type].append(example.input)
        whole = [(inputs, label) for (_, label), inputs in texts.items()]
        kept = {name: tables[name] for name in ("types", RARITY) if name in tables}
        fitted = _fit_whole(whole, tables["types"], tables.get(RARITY)) if whole else kept
    else:
        features = type_features((example.input for example in typed), type_rows)
        fitted = {"types": _fit([(next(features), example.type) for example in typed], tables["types"])}
    roles = [
        (role_features(example.input, boundary, role_rows), role)
        for example in examples
        for boundary, role in zip(example.input.queries[1:], example.roles, strict=True)
        if role != UNKNOWN
    ]
    tagged = [example for example in examples if max(example.tags) > 0 or UNKNOWN not in example.tags]
    features = type_features((example.input for example in tagged), name_rows)
    names = [(next(features), int(max(example.tags) > 0)) for example in tagged]
    return fitted | {"roles": _fit(roles, tables["roles"]), "names": _fit(names, tables["names"])}


def cross_fitted(pool: Mapping[Example, Document], schema: Schema, folds: int) -> Callable[[Document], NgramEngine]:
    """For each document, an n-gram model that never saw it."""

    def fold(document: Document) -> int:
        return zlib.adler32(document.id.encode()) % folds

    engines = [
        NgramEngine(fit_fallback({one: source for one, source in pool.items() if fold(source) != left_out}, schema))
        for left_out in range(folds)
    ]
    return lambda document: engines[fold(document)]
