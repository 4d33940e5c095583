"""Decode per-token tags into spans."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np

from laya_core.context import log_softmax
from laya_core.model.batch import Floats

Tagged = tuple[int, int, int, float]  # a span's field, first and last token, and the probability of its least sure tag


@cache
def _transitions(n_tags: int) -> Floats:
    """(from, to): a field's continuing tag may follow only that field."""
    allowed = np.zeros((n_tags, n_tags), np.float32)
    for inside in range(2, n_tags, 2):
        allowed[:, inside] = -np.inf
        allowed[inside - 1 : inside + 1, inside] = 0
    return allowed


def _best_tags(scores: Floats) -> list[int]:
    transitions = _transitions(scores.shape[1])
    tags = scores.argmax(1)
    if not transitions[np.append(0, tags[:-1]), tags].any():
        return list(tags)
    best, trail = transitions[0] + scores[0], []
    for row in scores[1:]:
        reach = best[:, None] + transitions
        trail.append(reach.argmax(0))
        best = reach.max(0) + row
    path = [int(best.argmax())]
    for step in reversed(trail):
        path.append(int(step[path[-1]]))
    return path[::-1]


def spans_of(tags: Sequence[int]) -> Iterator[tuple[int, int, int]]:
    """Each span's field, and its first and last token. Only an odd tag begins one, so training's UNKNOWN does not."""
    for first, tag in enumerate(tags):
        if tag % 2:
            last = first
            while last + 1 < len(tags) and tags[last + 1] == tag + 1:
                last += 1
            yield int(tag) // 2, first, last


def tagged_spans(logits: Floats) -> Iterator[Tagged]:
    if not logits.argmax(1).any():
        return
    scores = log_softmax(logits)
    tags = _best_tags(scores)
    for field, first, last in spans_of(tags):
        yield field, first, last, float(np.exp(min(scores[at, tags[at]] for at in range(first, last + 1))))
