"""The seeded sequence of training batches."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from laya_core.context import log_softmax
from laya_core.engines.ngrams import NgramEngine
from laya_core.markers import Tokeniser
from laya_core.model.inputs import ROW, ModelInput
from laya_core.schema import Schema
from laya_core.training.examples import UNKNOWN, Example, examples
from laya_core.training.fallback import cross_fitted
from laya_core.training.records import Document
from laya_core.training.templates import TemplateFiller

_BATCH_TOKENS, _SMALL_BATCH_TOKENS = 1200, 600
_SMALL_RUN = 1_000_000  # tokens; a shorter run gains more from steps than from large batches
_EPOCHS, _MAX_EPOCHS, _ENOUGH_TOKENS = 2, 12, 150_000
_BATCH_EXAMPLES = 64
_FILLED_SHARE = 0.6
_BARE_SHARE = 0.15  # of clauses, read without their heading
_MASKED_SHARE = 0.08  # of the tokens of a clause without fields
# The chance that an epoch keeps a clause: what n-grams find easy teaches the network little.
_KEPT_EASY, _KEPT_OTHER, _KEPT_PER_DOUBT = 0.15, 0.45, 2.0


def pack(pool: Sequence[Example], batch_tokens: int, rng: random.Random) -> list[list[Example]]:
    """Batches of similar length, so that little work goes into padding."""
    batches: list[list[Example]] = [[]]
    for example in sorted(pool, key=lambda example: (len(example.input.ids), rng.random())):
        if batches[-1] and len(batches[-1]) >= min(_BATCH_EXAMPLES, batch_tokens // len(example.input.ids)):
            batches.append([])
        batches[-1].append(example)
    rng.shuffle(batches)
    return batches


def example_pool(
    documents: Sequence[Document], tokeniser: Tokeniser, schema: Schema, rng: random.Random, every_window: bool = False
) -> dict[Example, Document]:
    """The examples of one epoch, each with its document. Boilerplate counts once."""
    filler = TemplateFiller(documents, rng)
    pool = {}
    for document in documents:
        filled = filler.fill(document, _FILLED_SHARE) if schema.contract_kinds and not document.all_fields else document
        for example in examples(filled, tokeniser, schema, rng, every_window):
            if example.type != UNKNOWN or example.roles or any(example.tags) or document.all_fields:
                pool[example.without_prefix() if rng.random() < _BARE_SHARE else example] = document
    return pool


def _has_fields(example: Example) -> bool:
    return max((0, *example.roles, *example.tags)) > 0


def _worth_reading(
    pool: dict[Example, Document], judge: Callable[[Document], NgramEngine], split: bool, rng: random.Random
) -> Iterator[Example]:
    # A whole text is judged as one. Many of its later windows say nothing of its type, and would all seem hard.
    together = defaultdict(list)
    for example, document in pool.items() if not split else ():
        together[document.text].append(example.input)
    for example, document in pool.items():
        if document.queue_id or (document.all_fields and (example.roles or any(example.tags))):
            yield example
            continue
        (logits,) = judge(document).type_logits([together.get(document.text, [example.input])])
        doubt = 0 if example.type == UNKNOWN else 1 - np.exp(log_softmax(logits)[example.type])
        floor = _KEPT_OTHER if document.all_fields or _has_fields(example) or not split else _KEPT_EASY
        if rng.random() < floor + _KEPT_PER_DOUBT * doubt:
            yield example


def _masked(example: Example, mask: int, rng: random.Random) -> Example:
    if _has_fields(example):
        return example
    ids = [mask if token > len(ROW) and rng.random() < _MASKED_SHARE else token for token in example.input.ids]
    return replace(example, input=ModelInput(tuple(ids), example.input.text_start))


def training_batches(
    documents: Sequence[Document], tokeniser: Tokeniser, schema: Schema, epochs: float | None, seed: int
) -> list[list[Example]]:
    """Two epochs by default, and more where the data is little."""
    rng = random.Random(seed)
    judge = cross_fitted(example_pool(documents, tokeniser, schema, rng), schema, folds=2)

    def epoch() -> list[Example]:
        kept = _worth_reading(example_pool(documents, tokeniser, schema, rng), judge, schema.split, rng)
        return [_masked(example, tokeniser.ids["[MASK]"], rng) for example in kept]

    first = epoch()
    tokens = sum(len(example.input.ids) for example in first)
    left = epochs or min(max(_EPOCHS, _ENOUGH_TOKENS / max(tokens, 1)), _MAX_EPOCHS)
    batch_tokens = _SMALL_BATCH_TOKENS if left * tokens < _SMALL_RUN else _BATCH_TOKENS
    batches: list[list[Example]] = []
    while left > 0:
        packed = pack(epoch() if batches else first, batch_tokens, rng)
        batches += packed[: max(1, round(len(packed) * min(left, 1)))]
        left -= 1
    return [batch for batch in batches if batch]
