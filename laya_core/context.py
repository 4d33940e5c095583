"""The document pass: settle each clause's type from its own reading and those around it.

A type's score is a weighted sum of evidence for it: the clause's own log-probability, and the probabilities of its
neighbours, parent, siblings and children. The weights depend linearly on the clause's situation. They are fitted to
held-out documents by likelihood, which also calibrates the result.
"""

from collections.abc import Sequence

import numpy as np

from laya_core.model.batch import Floats, Reading
from laya_core.text.clauses import Clause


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


def evidence(clauses: Sequence[Clause], logits: Floats) -> tuple[Floats, Floats]:
    """The evidence (clauses, types, sources) and the situations (clauses, traits). Source 0 is the clause itself."""
    count = len(clauses)
    own = log_softmax(logits)
    chance = np.exp(own)
    padded = np.pad(chance, ((3, 3), (0, 0)))
    before, after = padded[2:-4], padded[4:-2]
    nearby = (padded[:-6] + padded[1:-5] + padded[5:-1] + padded[6:]) / 4

    # Row -1 stands for the top of the outline.
    parents = np.array([-1 if clause.parent is None else clause.parent for clause in clauses])
    nested = parents >= 0
    under = np.zeros((count + 1, chance.shape[1]), np.float32)
    np.add.at(under, parents, chance)
    n_under = np.bincount(parents % (count + 1), minlength=count + 1)[:, None]
    sources = [
        own,
        chance,
        before,
        after,
        nearby,
        chance[parents] * nested[:, None],
        (under[parents] - chance) / np.maximum(n_under[parents] - 1, 1) * nested[:, None],
        under[:-1] / np.maximum(n_under[:-1], 1),
        (chance.sum(0) - chance) / max(count - 1, 10),
    ]

    leads_in = np.array([clause.body.text.endswith(":") for clause in clauses])
    numbered = np.array([clause.number is not None for clause in clauses])
    traits = [
        np.ones(count),
        np.full(count, count == 1),
        np.log(np.clip([len(clause.body.text) for clause in clauses], 4, 200) / 30),
        chance.max(1) - 0.8,
        numbered,
        np.append(numbered[1:], False),
        nested,
        leads_in[parents] & nested,
    ]
    return np.stack(sources, -1).astype(np.float32), np.stack(traits, -1).astype(np.float32)


def settle_types(clauses: Sequence[Clause], logits: Floats, weights: Floats) -> Floats:
    """Calibrated probabilities (clauses, types). `weights` is (traits, sources)."""
    sources, traits = evidence(clauses, logits)
    return np.exp(log_softmax(np.einsum("cts,cs->ct", sources, traits @ weights)))
