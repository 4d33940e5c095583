"""Taking figures, and printing them."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def print_table(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(
        "\n".join(f"| {' | '.join(row)} |" for row in (heading, ["---"] * len(heading), *rows)), end="\n\n", flush=True
    )
