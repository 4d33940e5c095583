"""A linear model over hashed character n-grams: a second opinion on types, and the fallback. It tags nothing.

A clause is the set of its 1- to 3-grams. A text that is read whole is long enough for counts to matter, and is the
TF-IDF of its 1- and 2-grams.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from laya_core.model.batch import Floats, Ints, Reading
from laya_core.model.inputs import ModelInput

TABLES = ("types", "roles", "names")
RARITY = "rarity"  # the weight of each type row in TF-IDF, under a schema that reads texts whole
_MIX, _MODULUS = 1_000_003, 2**31 - 1
_BEFORE, _AFTER = 10, 8  # tokens around a literal that tell its role


def hashed_grams(ids: Sequence[int], salt: int, longest: int) -> list[Ints]:
    """For each length from 1, the hash of the n-gram at each position."""
    tokens = np.array(ids, np.int64)
    grams = [(tokens + salt * _MIX) * _MIX % _MODULUS]
    for length in range(1, longest):
        grams.append((grams[-1][:-1] + tokens[length:]) * _MIX % _MODULUS)
    return grams


def _text_grams(item: ModelInput, longest: int = 3) -> list[Ints]:
    return hashed_grams(item.ids[item.text_start :], 2, longest)


def _rows(grams: list[Ints], n_rows: int) -> Ints:
    """Each row once, in order. On so few, np.unique takes three times as long."""
    rows = np.sort(np.concatenate(grams) % n_rows)
    return rows[np.append(True, rows[1:] != rows[:-1])]


def type_features(item: ModelInput, n_rows: int) -> Ints:
    return _rows(hashed_grams(item.ids[: item.text_start], 1, 2) + _text_grams(item), n_rows)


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
    return _rows(grams + hashed_grams(ids[max(0, boundary - 2) : end + 2], 3, 5), n_rows)


def _logits(table: Floats, rows: Ints) -> Floats:
    return table.take(rows, 0).sum(0) * np.float32(len(rows) ** -0.5)


class NgramEngine:
    description = "character n-grams"
    precision = "float16"

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._types, self._roles, self._names = (weights[name].astype(np.float32) for name in TABLES)
        self._rarity = weights[RARITY].astype(np.float32) if RARITY in weights else None

    def _type_logits(self, item: ModelInput) -> Floats:
        return _logits(self._types, type_features(item, len(self._types)))

    def clause_logits(self, inputs: Sequence[ModelInput]) -> Floats:
        """Of a clause's types, from its windows."""
        if self._rarity is not None:
            rows, weights = counted_features(inputs, self._rarity)
            return np.einsum("r,rt->t", weights, self._types.take(rows, 0))
        return np.mean([self._type_logits(item) for item in inputs], 0) if inputs[1:] else self._type_logits(inputs[0])

    def name_chance(self, item: ModelInput) -> float:
        """That the window holds a name, an address or another tagged field."""
        without, holding = _logits(self._names, type_features(item, len(self._names)))
        return float(0.5 + 0.5 * np.tanh((holding - without) / 2))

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
        """A reading for each of its windows. `types` comes from `clause_logits`."""
        return [Reading.untagged(item, types, self.role_logits(item)) for item in inputs]

    def read(self, inputs: Sequence[ModelInput]) -> list[Reading]:
        return [self.read_clause([item], self.clause_logits([item]))[0] for item in inputs]
