"""A linear model over hashed character n-grams: a second opinion on types, and the fallback. It tags nothing.

A clause is the set of its 1- to 3-grams. A text that is read whole is long enough for counts to matter, and is the
TF-IDF of its 1- and 2-grams.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import batched, chain, islice, pairwise

import numpy as np

from laya_core.model.batch import Floats, Ints, Reading
from laya_core.model.inputs import ModelInput

TABLES = ("types", "roles", "names")
RARITY = "rarity"  # the weight of each type row in TF-IDF, under a schema that reads texts whole
_MIX, _MODULUS = 1_000_003, 2**31 - 1
_BEFORE, _AFTER = 10, 8  # tokens around a literal that tell its role
_AT_ONCE = 256  # windows hashed together, since NumPy's cost is mostly per call


def hashed_grams(ids: Sequence[int], salt: int | Ints, longest: int) -> list[Ints]:
    """For each length from 1, the hash of the n-gram at each position."""
    tokens = np.array(ids, np.int64)
    grams = [(tokens + salt * _MIX) * _MIX % _MODULUS]
    for length in range(1, longest):
        grams.append((grams[-1][:-1] + tokens[length:]) * _MIX % _MODULUS)
    return grams


def _text_grams(item: ModelInput, longest: int) -> list[Ints]:
    return hashed_grams(item.ids[item.text_start :], 2, longest)


def _distinct(numbers: Ints) -> Ints:
    """Each once, in order. On so few, np.unique takes three times as long."""
    numbers = np.sort(numbers)
    return np.concatenate([numbers[:1], numbers[1:][numbers[1:] != numbers[:-1]]])


def type_features(items: Iterable[ModelInput], n_rows: int) -> Iterator[Ints]:
    """Each window's rows: of the 1- and 2-grams of its prefix, under salt 1, and the 1- to 3-grams of its text."""
    for group in batched(items, _AT_ONCE):
        sizes = [size for item in group for size in (item.text_start, len(item.ids) - item.text_start)]
        parts = np.arange(len(sizes)).repeat(sizes)
        by_length = hashed_grams([*chain.from_iterable(item.ids for item in group)], 1 + parts % 2, 3)
        keys = []  # a row, raised by its window's place, so that one sort serves all the windows
        for extra, grams in enumerate(by_length):
            own = parts[extra:]
            is_kept = own == parts[: len(own)] if extra < 2 else (own == parts[: len(own)]) & (own % 2 == 1)
            keys.append((own // 2 * n_rows + grams % n_rows)[is_kept])
        found = _distinct(np.concatenate(keys))
        rows, edges = found % n_rows, found.searchsorted(n_rows * np.arange(len(group) + 1))
        yield from (rows[first:last] for first, last in pairwise(edges.tolist()))


def counted_features(inputs: Sequence[ModelInput], rarity: Floats) -> tuple[Ints, Floats]:
    """The rows of a whole text, and their weights."""
    grams = np.concatenate([grams for item in inputs for grams in _text_grams(item, 2)])
    rows, counts = np.unique(grams % len(rarity), return_counts=True)
    weights = (1 + np.log(counts, dtype=np.float32)) * rarity[rows]
    return rows, weights / (np.linalg.norm(weights) or 1)


def role_features(item: ModelInput, boundary: int, n_rows: int) -> Ints:
    ids, end = item.ids, boundary + 3
    parts = (ids[: item.text_start], ids[max(0, boundary - _BEFORE) : boundary], ids[end : end + _AFTER])
    grams = [gram for salt, part in enumerate(parts) for gram in hashed_grams(part, salt, 2)]
    return _distinct(np.concatenate(grams + hashed_grams(ids[max(0, boundary - 2) : end + 2], 3, 5)) % n_rows)


def _logits(table: Floats, rows: Ints) -> Floats:
    return table.take(rows, 0).sum(0) * np.float32(len(rows) ** -0.5)


class NgramEngine:
    description = "character n-grams"
    precision = "float16"

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._types, self._roles, self._names = (weights[name].astype(np.float32) for name in TABLES)
        self._rarity = weights[RARITY].astype(np.float32) if RARITY in weights else None

    def type_logits(self, clauses: Sequence[Sequence[ModelInput]]) -> Floats:
        """(clauses, types), from each clause's windows."""
        if self._rarity is not None:
            counted = (counted_features(inputs, self._rarity) for inputs in clauses)
            return np.array([np.einsum("r,rt->t", weights, self._types.take(rows, 0)) for rows, weights in counted])
        each = (_logits(self._types, rows) for rows in type_features(chain.from_iterable(clauses), len(self._types)))
        return np.array([np.mean([*islice(each, len(own))], 0) if own[1:] else next(each) for own in clauses])

    def name_chances(self, inputs: Sequence[ModelInput]) -> Floats:
        """That each window holds a name, an address or another tagged field."""
        logits = [_logits(self._names, rows) for rows in type_features(inputs, len(self._names))]
        without, holding = np.reshape(logits, (-1, 2)).T
        return 0.5 + 0.5 * np.tanh((holding - without) / 2)

    def role_logits(self, item: ModelInput) -> Floats:
        rows = (role_features(item, boundary, len(self._roles)) for boundary in item.queries[1:])
        return np.array([_logits(self._roles, own) for own in rows], np.float32).reshape(-1, self._roles.shape[1])

    def token_weights(self, item: ModelInput, type_index: int) -> Floats:
        """How much each token after the prefix speaks for a type. An n-gram's weight is shared among its tokens."""
        weights = np.zeros(len(item.ids) - item.text_start, np.float32)
        for length, grams in enumerate(_text_grams(item, 3 if self._rarity is None else 2), 1):
            rows = grams % len(self._types)
            own = self._types[rows, type_index] * (1 if self._rarity is None else self._rarity[rows])
            for offset in range(length):
                weights[offset : offset + len(rows)] += own / length
        return weights[:-1]

    def read_clause(self, inputs: Sequence[ModelInput], types: Floats) -> list[Reading]:
        """A reading for each of its windows. `types` comes from `type_logits`."""
        return [Reading.untagged(item, types, self.role_logits(item)) for item in inputs]

    def read(self, inputs: Sequence[ModelInput]) -> list[Reading]:
        types = self.type_logits([[item] for item in inputs])
        return [self.read_clause([item], own)[0] for item, own in zip(inputs, types, strict=True)]
