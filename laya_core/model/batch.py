"""Arrays in and out of the model, the same for every engine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from laya_core.model.inputs import ModelInput

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]


class Batch(NamedTuple):
    """B windows padded to L tokens, with Q queries in all. The first B queries are the exits."""

    ids: Ints  # (B, L); 0 is padding
    segments: Ints  # (B, L); 1 in the prefix
    pooling: Floats  # (B, L); averages the tokens after the prefix
    query_rows: Ints  # (Q,)
    query_columns: Ints  # (Q,)


@dataclass(frozen=True, slots=True)
class Reading:
    """The model's logits for one window."""

    path: int | None  # None from the n-gram model
    types: Floats  # (types,)
    roles: Floats  # (literals, roles)
    tags: NDArray[np.float16]  # (text tokens, tags); most of what the cache holds

    @classmethod
    def untagged(cls, item: ModelInput, types: Floats, roles: Floats) -> "Reading":
        return cls(None, types, roles, np.zeros((len(item.text_ids), 1), np.float16))


def collate(inputs: Sequence[ModelInput], length: int | None = None) -> Batch:
    shape = len(inputs), length or max(len(item.ids) for item in inputs)
    ids, segments, pooling = np.zeros(shape, np.int64), np.zeros(shape, np.int64), np.zeros(shape, np.float32)
    for row, item in enumerate(inputs):
        ids[row, : len(item.ids)] = item.ids
        segments[row, 1 : item.text_start] = 1
        pooling[row, item.text_start : len(item.ids)] = 1 / (len(item.ids) - item.text_start)
    queries = [item.queries for item in inputs]
    exits = [(row, columns[0]) for row, columns in enumerate(queries)]
    boundaries = [(row, column) for row, columns in enumerate(queries) for column in columns[1:]]
    rows, columns = np.array(exits + boundaries, np.int64).T.copy()
    return Batch(ids, segments, pooling, rows, columns)


def readings(inputs: Sequence[ModelInput], paths: Ints, types: Floats, roles: Floats, tags: Floats) -> list[Reading]:
    """Split a batch's outputs: paths (B,), types (B, types), roles (Q - B, roles) and tags (B, L, tags)."""
    result, first, halves = [], 0, tags.astype(np.float16)
    for row, item in enumerate(inputs):
        last = first + len(item.queries) - 1
        result.append(
            Reading(int(paths[row]), types[row], roles[first:last], halves[row, item.text_start : len(item.ids) - 1])
        )
        first = last
    return result
