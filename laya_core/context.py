"""The document pass: settle each clause's type from its own readings and those around it.

The network's and the n-gram model's logits are mixed. A small network then corrects the mix, from the probabilities
of the clause's neighbours and relatives in the outline, and from its layout.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from laya_core.model.batch import Floats, Reading
from laya_core.text.clauses import Clause

_FLOOR = -8.0  # log-probabilities below this say no more
_BLOCK = 1024  # clauses corrected at a time, which bounds memory
_REACH = 10  # clauses on each side


def log_softmax(logits: Floats) -> Floats:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def clause_logits(windows: Sequence[Reading]) -> Floats:
    """A long clause's windows vote by their length."""
    if len(windows) == 1:
        return windows[0].types
    return np.average([window.types for window in windows], 0, [len(window.tags) for window in windows]).astype(
        np.float32
    )


def _length(clause: Clause) -> float:
    return math.log(min(max(len(clause.body.text), 3), 200) / 30)


def _layout(clause: Clause, index: int) -> tuple[float, ...]:
    text = clause.body.text
    return (
        _length(clause),
        clause.number is not None,
        clause.parent is not None,
        clause.parent == index - 1,
        bool(clause.heading and clause.heading[0] >= clause.span[0]),
        text.endswith(":"),
        text.endswith("。"),
        ":" in text[:12],
        "\t" in text or "│" in text,
        text.count("_") / len(text),
    )


def _padded(rows: Any, before: int, after: int) -> Any:
    """With rows of zeros. On a short text, np.pad would take a third of the pass's time."""
    padded = np.zeros((before + len(rows) + after, rows.shape[1]), rows.dtype)
    padded[before : before + len(rows)] = rows
    return padded


def evidence(clauses: Sequence[Clause], logits: Floats) -> tuple[Floats, Floats]:
    """What speaks for each type (clauses, types, sources), and each clause's situation (clauses, traits)."""
    count, places = len(clauses), np.arange(len(clauses))
    own = log_softmax(logits)
    chance = np.exp(own)
    running = np.cumsum(_padded(chance, _REACH + 1, _REACH), 0, np.float64)

    def around(first: int, last: int) -> Any:
        """The mean over the clauses from `first` to `last` places away."""
        return (running[_REACH + 1 + last :][:count] - running[_REACH + first :][:count]) / (last - first + 1)

    # Row -1 stands for the top of the outline.
    parents = np.array([-1 if clause.parent is None else clause.parent for clause in clauses])
    nested, above = (parents >= 0)[:, None], _padded(chance, 0, 1)
    under = np.zeros_like(above)
    np.add.at(under, parents, chance)
    n_under = np.bincount(parents % (count + 1), minlength=count + 1)[:, None]
    sources = [
        np.maximum(own, _FLOOR) / 4,
        chance,
        *(around(*reach) for reach in ((-1, -1), (1, 1), (-3, -2), (2, 3), (-_REACH, -4), (4, _REACH))),
        above[parents],
        above[np.append(parents, -1)[parents]],
        (under[parents] - chance) / np.maximum(n_under[parents] - 1, 1) * nested,
        under[:-1] / np.maximum(n_under[:-1], 1),
        (chance.sum(0) - chance) / max(count - 1, 10),
    ]

    layout = _padded(np.array([_layout(clause, index) for index, clause in enumerate(clauses)]), 1, 1)
    position = places / count, np.minimum(places, 6) / 6, np.minimum(count - places, 12) / 12, chance.max(1) - 0.8
    traits = [layout[:-2], layout[1:-1], layout[2:], layout[parents + 1], np.stack(position, -1)]
    return np.stack(sources, -1, dtype=np.float32), np.concatenate(traits, -1, dtype=np.float32)


def correction(sources: Any, traits: Any, weights: Mapping[str, Any]) -> Any:
    """Logits (clauses, types). It takes NumPy arrays, or in training torch tensors."""
    # One part weighs each type's own evidence, alike for all types. The other lets any type speak for any other.
    # Each clause has its own small products. A large one wakes BLAS threads, which spin on the engine's cores.
    flat, traits = sources.reshape(len(sources), 1, -1), traits[:, None]
    alike = sources @ weights["alike_sources"] + traits @ weights["alike_traits"] + weights["alike_bias"]
    across = flat @ weights["across_sources"] + traits @ weights["across_traits"] + weights["across_bias"]
    return alike.clip(0) @ weights["alike_out"] + (across.clip(0) @ weights["across_out"])[:, 0]


def opinions(clauses: Sequence[Clause], model: Floats, ngrams: Floats, weights: Mapping[str, Floats]) -> Floats:
    """(clauses, types, 6): the network's logits, the n-gram model's, and the correction of their mix.

    Each comes again scaled by the clause's length, since a long clause says more for itself.
    """
    both = np.stack([model, ngrams], -1)
    sources, traits = evidence(clauses, both @ weights["mix"])
    blocks = (slice(at, at + _BLOCK) for at in range(0, len(clauses), _BLOCK))
    three = np.dstack([both, np.concatenate([correction(sources[rows], traits[rows], weights) for rows in blocks])])
    return np.dstack([three, three * np.array(list(map(_length, clauses)), np.float32)[:, None, None]])


def settle_types(clauses: Sequence[Clause], model: Floats, ngrams: Floats, weights: Mapping[str, Floats]) -> Floats:
    """Calibrated probabilities (clauses, types)."""
    if len(clauses) == 1 or "across_out" not in weights:  # a model trained on whole texts has no document pass
        return np.exp(log_softmax(np.stack([model, ngrams], -1) @ weights["mix_alone"]))
    return np.exp(log_softmax(opinions(clauses, model, ngrams, weights) @ weights["mix_corrected"]))
