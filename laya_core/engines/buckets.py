"""Group windows by length."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from laya_core.model.batch import Reading
from laya_core.model.inputs import ModelInput

STEP = 16


def buckets(inputs: Sequence[ModelInput], max_tokens: int, step: int = STEP) -> Iterator[tuple[int, list[ModelInput]]]:
    """A padded length and the windows that share it, longest first.

    A window's padded length depends on that window alone, so its neighbours cannot change its arithmetic.
    """
    by_length = defaultdict(list)
    for item in inputs:
        by_length[-(-len(item.ids) // step) * step].append(item)
    for length, items in sorted(by_length.items(), reverse=True):
        # Each query holds a copy of its window's states, which costs about an eighth of the window.
        cost = sum(length + length * len(item.queries) // 8 for item in items)
        parts = min(len(items), -(-cost // max_tokens))
        for part in range(parts):
            yield length, items[part::parts]


def in_order(inputs: Sequence[ModelInput], batches: Iterable[Iterable[tuple[ModelInput, Reading]]]) -> list[Reading]:
    found = {item: reading for batch in batches for item, reading in batch}
    return [found[item] for item in inputs]
