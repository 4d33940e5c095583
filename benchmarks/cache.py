"""The clause cache's hit rate on one set of contracts after warming on another, and the cost of a hit and a miss.

python -m benchmarks.cache WARM.jsonl CONTRACTS.jsonl
"""

import argparse
import random
import statistics
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from benchmarks.figures import timed
from laya_core import Parser
from laya_core.parser import Job, Outcome
from laya_core.training.records import read_texts
from loadtest.texts import sample


def hit_rate(parser: Parser, texts: Sequence[str]) -> float:
    outcomes = [result for text in texts for result in parser.run([Job(text)]) if isinstance(result, Outcome)]
    return sum(o.cache_hits for o in outcomes) / sum(o.cache_hits + o.cache_misses for o in outcomes)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("sets", type=Path, nargs=2)
    warm, texts = ([record.text for record in read_texts([path])] for path in cli.parse_args().sets)
    parser, rng = Parser.load(), random.Random(0)
    for name in ("short", "contract"):
        fresh = [sample(name, rng).text for _ in range(100 if name == "short" else 5)]
        miss, hit = (statistics.median(timed(partial(parser.parse, text))[0] for text in fresh) for _ in range(2))
        print(f"{name}: miss {1000 * miss:.1f} ms, hit {1000 * hit:.2f} ms, {miss / hit:.0f}x")
    parser = Parser(parser.bundle, parser.engine)
    print(f"hit rate while warming: {hit_rate(parser, warm):.1%}, leaving {parser.cache.size / 2**20:.0f} MB")
    print(f"hit rate after warming: {hit_rate(parser, texts):.1%}")


if __name__ == "__main__":
    main()
