"""Time the parser against stock BERT-base on the CPU, through each interface, with the cache off.

    python -m benchmarks.speed CONTRACTS.jsonl [MORE.jsonl ...] [--chart FILE.svg]

The contenders take turns on each part of a workload, so that a slow spell of the host slows them alike.
"""

import argparse
import contextlib
import random
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from benchmarks import contenders, rig
from benchmarks.chart import bar_chart
from benchmarks.contenders import Contender
from benchmarks.figures import print_table
from benchmarks.stock import Stock, matrix_rate
from laya_core import Parser
from laya_core.gate import MODES
from laya_core.model.config import ModelConfig
from laya_core.serving.archive import build_archive
from laya_core.training.records import read_texts
from loadtest.texts import sample

BEST = "Best stock: int8, bare forward pass"
_PARTS, _CLAUSES, _SLICES = 3, 500, 9
_LONG = 60_000  # characters in about 100 pages
_SLOW_SHARE = 100  # a slow contender gets every so many of a workload's parts

Workload = list[list[str]]  # parts, each sent at once


def _race(field: Sequence[Contender], parts: Workload) -> dict[str, list[tuple[int, float]]]:
    """The characters and seconds of each part."""
    results: dict[str, list[tuple[int, float]]] = {contender.name: [] for contender in field}
    turn = max(1, len(parts) // 5)
    for first in range(0, len(parts), turn):
        for contender in field:
            for at, texts in enumerate(parts[first : first + turn], first):
                if not (contender.is_slow and at % _SLOW_SHARE):
                    results[contender.name].append((sum(map(len, texts)), contender.seconds(texts)))
    return results


def _rate(runs: Sequence[tuple[int, float]]) -> float:
    return sum(size for size, _ in runs) / sum(seconds for _, seconds in runs)


def _duration(seconds: float) -> str:
    return f"{1000 * seconds:.1f} ms" if seconds < 0.1 else f"{seconds:.2f} s"


def _per_token(layers: Sequence[Sequence[int]]) -> int:
    """The operations in the linear parts of layers with so many heads and neurons."""
    return sum(2 * 768 * (4 * 64 * heads + 2 * neurons) for heads, neurons in layers)


def _throughput(
    field: Sequence[Contender], stock: Stock, config: ModelConfig, sets: dict[str, list[str]]
) -> dict[str, float]:
    """The first set's rates."""
    operations, columns = matrix_rate(), []
    for texts in sets.values():
        rates = {
            name: _rate(runs)
            for name, runs in _race(field, [texts[at::_PARTS] for at in range(min(_PARTS, len(texts)))]).items()
        }
        characters_a_token = sum(map(len, texts)) / sum(map(len, stock.rows(texts)))
        limits = {
            f"The machine's limit for {name}": operations / _per_token(layers) * characters_a_token
            for name, layers in (("BERT-base", [[12, 3072]] * 12), ("our trunk", config.trunk_sizes))
        }
        columns.append(rates | limits)
    print(f"The machine's int8 matrix rate is {operations / 1e9:.0f} billion operations a second.\n")
    print_table(
        ["Characters a second", *(f"{name} ({sum(map(len, texts)):,})" for name, texts in sets.items())],
        (
            [name, *(f"{rates[name]:,.0f} ({rates[name] / rates[BEST]:.2f}x)" for rates in columns)]
            for name in columns[0]
        ),
    )
    return columns[0]


def _latency(field: Sequence[Contender], texts: Sequence[str]) -> None:
    rng, joined = random.Random(0), "\n".join(texts)
    clauses = [[(sample("short", rng).text + sample("short", rng).text)[:50]] for _ in range(_CLAUSES)]
    slices = [[joined[at : at + 512]] for at in rng.choices(range(max(1, len(joined) - 512)), k=_SLICES)]
    contract = sorted(texts, key=len)[len(texts) // 2]
    short, *others = (_race(field, parts) for parts in (clauses, slices, [[contract]] * 3, [[joined[:_LONG]]]))

    def cut(runs: Sequence[tuple[int, float]], percent: int) -> str:
        enough = percent == 50 or len(runs) >= 100
        return _duration(float(np.percentile([seconds for _, seconds in runs], percent))) if enough else ""

    print_table(
        [
            "One text at a time",
            "50 characters",
            "P99",
            "512",
            f"A contract of {len(contract):,}",
            f"{len(joined[:_LONG]):,}",
        ],
        (
            [name, cut(runs, 50), cut(runs, 99), *(cut(other[name], 50) for other in others)]
            for name, runs in short.items()
        ),
    )


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("contracts", type=Path, nargs="+")
    cli.add_argument("--chart", type=Path)
    args = cli.parse_args()
    sets = {f"File {at}": [one.text for one in read_texts([path])] for at, path in enumerate(args.contracts, 1)}
    stock = Stock(texts := sets["File 1"])
    print_table(
        ["Stock set-up", "Tokens a second"], ([name, f"{rate:,.0f}"] for name, rate in stock.tokens_per_second.items())
    )

    parser = Parser.load(device="cpu", cache_mb=0)
    archive = build_archive(parser.bundle, rig.ROOT / "model_store")
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        field = [stack.enter_context(contenders.served(archive, mode, scratch)) for mode in MODES]
        field += [Contender(BEST, stock.seconds)]
        field += [contenders.library(Parser(parser.bundle, parser.engine, 0, mode)) for mode in reversed(MODES)]
        field += [contenders.command_line(scratch), stack.enter_context(contenders.usual_recipe(scratch))]
        rates = _throughput(field, stock, parser.bundle.config, sets)
        _latency(field, texts)
        print_table(
            ["Server", "First answer", "Largest worker"],
            ([one.name, one.start_up, one.memory()] for one in field if one.start_up),
        )
    if args.chart:
        title = "Characters a second on contracts, and against the best stock set-up"
        args.chart.write_text(bar_chart(title, rates, BEST, ("HTTP", "Library", "Command")), "utf-8")


if __name__ == "__main__":
    main()
