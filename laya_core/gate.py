"""The gate: the clauses of a document that n-grams can settle, so that the network need not read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from laya_core.context import log_softmax, settle_types
from laya_core.engines.ngrams import NgramEngine
from laya_core.model.batch import Floats, Reading
from laya_core.prepare import MarkedClause
from laya_core.schema import Schema

MODES = FAST, ACCURATE = "fast", "accurate"

_MIN_CLAUSES = 8  # in fewer, context says little and there is little to save
_UPPER_TOKENS = 10  # what a window costs the network beyond its own tokens
_MAX_TOKENS = 170  # a longer clause counts as this long, so that one in real doubt is always read


@dataclass(frozen=True)
class Gate:
    """The defaults are those of `fast` mode."""

    doubt_per_token: float = 0.003  # the chance of a wrong type that is worth one token of the network's time
    sure_of_role: float = 0.9
    may_name: float = 0.1

    def _readings(
        self, item: MarkedClause, types: Floats, ngrams: NgramEngine, scale: Floats, schema: Schema
    ) -> list[Reading] | None:
        """None if a literal's role is in doubt."""
        # What a rate is of, or for, is often said beyond the n-grams' reach, and they are then sure and wrong.
        if any(literal.kind == "rate" for literal in item.literals):
            return None
        readings = ngrams.read_clause(item.inputs, types)
        rows = (row for reading in readings for row in reading.roles * scale)
        chances = (
            np.exp(log_softmax(row[schema.roles_of_kind[one.kind]]).max())
            for one, row in zip(item.literals, rows, strict=True)
        )
        return readings if all(chance > self.sure_of_role for chance in chances) else None

    def settled(
        self,
        marked: Sequence[MarkedClause],
        logits: Floats,
        ngrams: NgramEngine,
        weights: Mapping[str, Floats],
        schema: Schema,
    ) -> dict[int, list[Reading]]:
        """The readings of each settled clause, by its index. `logits` and `weights` are the n-gram model's."""
        if len(marked) < _MIN_CLAUSES:
            return {}
        doubts = 1 - settle_types([item.clause for item in marked], logits, logits, weights).max(1)
        costs = [sum(len(window.input.ids) + _UPPER_TOKENS for window in item.windows) for item in marked]
        sure = np.flatnonzero(doubts < self.doubt_per_token * np.minimum(costs, _MAX_TOKENS)).tolist()
        if schema.tagged:
            may_name = iter(ngrams.name_chances([one for at in sure for one in marked[at].inputs]) > self.may_name)
            sure = [at for at in sure if not sum(islice(may_name, len(marked[at].windows)))]
        found = ((at, self._readings(marked[at], logits[at], ngrams, weights["role_scale"], schema)) for at in sure)
        return {at: readings for at, readings in found if readings}
