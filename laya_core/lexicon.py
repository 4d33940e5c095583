"""Phrases that training saw labelled. They settle a span's edges, which the tagger often misses by a character.

The lexicon is three arrays: each phrase's hash, in order; its field; and how often it is labelled where it occurs.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from laya_core.context import log_softmax
from laya_core.engines.ngrams import hashed_grams
from laya_core.model.batch import Floats
from laya_core.tagging import Tagged, spans_of, tagged_spans

KEYS, FIELDS, SHARES = PARTS = "lexicon_keys", "lexicon_fields", "lexicon_shares"
_LONGEST = 12  # tokens
_KNOWN, _PER_SHARE, _PER_SPAN = 1.2, 3.0, -2.0  # nats


def fit_lexicon(texts: Iterable[tuple[Sequence[int], Sequence[int]]], before: Mapping[str, Any]) -> dict[str, Any]:
    """`texts` are token ids with their tags. Phrases of an earlier lexicon in `before` stay, unless labelled anew."""
    labelled: Counter[tuple[int, int]] = Counter()
    seen = [np.zeros(0, np.int64)]
    for ids, tags in texts:
        seen += (grams := hashed_grams(ids, 0, _LONGEST))
        spans = spans_of(tags)
        labelled.update(
            (int(grams[last - first][first]), field) for field, first, last in spans if last - first < _LONGEST
        )
    every = np.sort(np.concatenate(seen))
    entries = {key: rest for key, *rest in zip(*(before.get(part, ()) for part in PARTS), strict=True)}
    for (key, field), count in reversed(labelled.most_common()):
        entries[key] = [field, count / (every.searchsorted(key, "right") - every.searchsorted(key) + 0.5)]
    rows = sorted((key, *rest) for key, rest in entries.items())
    kinds = zip(PARTS, (np.int64, np.int64, np.float32), strict=True)
    return {part: np.array([row[at] for row in rows], kind) for at, (part, kind) in enumerate(kinds) if rows}


def _known(ids: Sequence[int], lexicon: Mapping[str, Any]) -> Iterator[tuple[tuple[int, int, int], float]]:
    for extra, grams in enumerate(hashed_grams(ids, 0, _LONGEST)):
        places = lexicon[KEYS].searchsorted(grams).clip(max=len(lexicon[KEYS]) - 1)
        for first in np.flatnonzero(lexicon[KEYS][places] == grams).tolist():
            yield (int(lexicon[FIELDS][places[first]]), first, first + extra), float(lexicon[SHARES][places[first]])


def known_spans(logits: Floats, ids: Sequence[int], lexicon: Mapping[str, Any]) -> Iterator[Tagged]:
    """Of the tagger's spans and the known phrases, those that together score best without overlapping."""
    scores, known = log_softmax(logits), dict(_known(ids, lexicon))
    ending: dict[int, list[tuple[int, int]]] = {}
    for field, first, last in sorted({*known, *(span[:3] for span in tagged_spans(logits))}):
        ending.setdefault(last, []).append((field, first))
    best, chosen = [0.0], dict[int, Tagged]()
    for last in range(len(ids)):
        best.append(best[-1])
        for field, first in ending.get(last, ()):
            own = np.append(scores[first, 2 * field + 1], scores[first + 1 : last + 1, 2 * field + 2])
            share = known.get((field, first, last), 0.0)
            gain = own.sum() - scores[first : last + 1, 0].sum() + _PER_SPAN + _KNOWN * bool(share) + _PER_SHARE * share
            if best[first] + gain > best[-1]:
                best[-1], chosen[last] = best[first] + gain, (field, first, last, max(float(np.exp(own.min())), share))
    edge = len(ids)
    for last in sorted(chosen, reverse=True):
        if last < edge:
            edge = chosen[last][1]
            yield chosen[last]
