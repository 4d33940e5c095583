"""The seeded sequence of training batches."""

import random
from collections.abc import Sequence

from laya_core.markers import Tokeniser
from laya_core.schema import Schema
from laya_core.training.documents import Document
from laya_core.training.examples import UNKNOWN, Example, examples
from laya_core.training.templates import TemplateFiller

BATCH_TOKENS = 1200
_BATCH_EXAMPLES = 64
_FILLED_SHARE = 0.6
_BARE_SHARE = 0.15  # of clauses, read without their heading
_REPEATED_SHARE = 0.5  # of clauses with field labels, which are scarce


def pack(pool: Sequence[Example], rng: random.Random) -> list[list[Example]]:
    """Batches of similar length, so that little work goes into padding."""
    batches: list[list[Example]] = [[]]
    for example in sorted(pool, key=lambda example: (len(example.input.ids), rng.random())):
        if len(batches[-1]) >= min(_BATCH_EXAMPLES, BATCH_TOKENS // len(example.input.ids)):
            batches.append([])
        batches[-1].append(example)
    rng.shuffle(batches)
    return batches


def training_batches(
    documents: Sequence[Document], tokeniser: Tokeniser, schema: Schema, epochs: float, seed: int
) -> list[list[Example]]:
    rng = random.Random(seed)
    filler = TemplateFiller(documents, rng)
    batches: list[list[Example]] = []
    while epochs > 0:
        pool: dict[Example, None] = {}  # boilerplate counts once an epoch
        scarce = []
        for document in documents:
            filled = document if document.all_fields else filler.fill(document, _FILLED_SHARE)
            for example in examples(filled, tokeniser, schema, rng):
                pool[example] = None
                if document.all_fields:
                    scarce.append(example)
        mixed = [example.without_prefix() if rng.random() < _BARE_SHARE else example for example in pool]
        mixed += [example.without_prefix() for example in scarce if rng.random() < _REPEATED_SHARE]
        epoch = pack(
            [example for example in mixed if example.type != UNKNOWN or example.roles or any(example.tags)], rng
        )
        batches += epoch[: max(1, round(len(epoch) * min(epochs, 1)))]
        epochs -= 1
    return batches
