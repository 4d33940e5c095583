"""Whole contracts: what script and line ends change, how cost grows with length, and how fast files are read.

    python -m benchmarks.documents CONTRACTS.jsonl [MORE.jsonl ...] [--files a.docx b.pdf ...]

Each line of a JSONL file needs `text`.
"""

import argparse
import subprocess
import tempfile
import threading
from bisect import bisect_right
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import accumulate
from multiprocessing import get_context
from pathlib import Path

import psutil
from opencc import OpenCC

from benchmarks import rig
from benchmarks.figures import timed
from laya_core import Answer, Parser
from laya_core.files import file_text
from laya_core.serving.archive import build_archive
from laya_core.text.normalise import normalise
from laya_core.text.wraps import columns
from laya_core.training.records import read_texts

_LENGTHS = (10_000, 100_000)


def wrapped(text: str, width: int, measure: Callable[[str], int] = len) -> str:
    parts, used = [], 0
    for char in text:
        if char != "\n" and used + measure(char) > width:
            parts.append("\n")
            used = 0
        parts.append(char)
        used = 0 if char == "\n" else used + measure(char)
    return "".join(parts)


def _types_by_place(text: str, answer: Answer) -> tuple[list[int], list[int], list[str]]:
    """Each clause's start, middle and type. Places count only what is not white space, which a wrap leaves alone."""
    ink = [0, *accumulate(not char.isspace() for char in text)]
    clauses = answer["clauses"]
    middles = [(ink[clause["start"]] + ink[clause["end"]]) // 2 for clause in clauses]
    return [ink[clause["start"]] for clause in clauses], middles, [clause["type"] for clause in clauses]


def invariance(parser: Parser, texts: Sequence[str]) -> None:
    changes: dict[str, Callable[[str], str]] = {
        "CRLF": lambda text: text.replace("\n", "\r\n"),
        "Traditional": OpenCC("s2t").convert,
        "wrapped at 30 characters": partial(wrapped, width=30),
        "wrapped at 40 characters": partial(wrapped, width=40),
        "wrapped at 72 columns": partial(wrapped, width=72, measure=columns),
    }
    plain = [parser.parse(text) for text in texts]
    for name, change in changes.items():
        types, values = [], []
        for text, before in zip(texts, plain, strict=True):
            after = parser.parse(changed := change(text))
            (_, middles, was), (starts, _, now) = _types_by_place(text, before), _types_by_place(changed, after)
            types += [old != now[bisect_right(starts, at) - 1] for at, old in zip(middles, was, strict=True)]
            pairs = zip(before["summary"].values(), after["summary"].values(), strict=True)
            values += [normalise(old or "").text != normalise(new or "").text for old, new in pairs if old or new]
        print(f"{name}: {sum(types) / len(types):.2%} of {len(types)} types, {sum(values)} of {len(values)} values")


def _cost(text: str) -> tuple[float, float, float]:
    """Seconds, the megabytes held before, and at the peak."""
    parser, process, done = Parser.load(cache_mb=0), psutil.Process(), threading.Event()
    parser.parse(text[:2000])
    held = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            held.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    seconds, _ = timed(partial(parser.parse, text))
    done.set()
    return seconds, held[0] / 1e6, max(held) / 1e6


def growth(texts: Sequence[str]) -> None:
    """The short text is a like part of each contract in the long one. Each is parsed in a new process."""
    for length in _LENGTHS:
        share = length / sum(map(len, texts))
        text = "\n".join(text[len(text) // 3 * (share < 0.5) :][: int(share * len(text))] for text in texts)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, before, peak = pool.submit(_cost, text).result()
        print(f"{len(text):,} characters: {seconds:.1f} s, from {before:.0f} MB to {peak:.0f} MB")


def files(parser: Parser, paths: Sequence[Path]) -> None:
    archive = build_archive(parser.bundle, rig.ROOT / "model_store")
    with tempfile.TemporaryDirectory() as scratch, rig.server(archive, Path(scratch)) as server:
        for path in paths:
            data, review = path.read_bytes(), [rig.COMMAND, "review", str(path), "--out", f"{scratch}/page.html"]
            ways: dict[str, Callable[[], object]] = {
                "its text alone": partial(file_text, data),
                "library": partial(parser.parse_file, data),
                "HTTP": partial(rig.send, server.port, data, rig.NO_CACHE),
                "review": partial(subprocess.run, review, capture_output=True, check=True),
            }
            size = len(file_text(data))
            print(
                f"{path.name}, {size:,} characters:",
                ", ".join(f"{way} {timed(work)[0]:.2f} s" for way, work in ways.items()),
            )


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("contracts", type=Path, nargs="+")
    cli.add_argument("--files", type=Path, nargs="+", default=[])
    args = cli.parse_args()
    texts = [record.text for path in args.contracts for record in read_texts([path])]
    invariance(Parser.load(), texts)
    growth(texts)
    if args.files:
        files(Parser.load(cache_mb=0), args.files)


if __name__ == "__main__":
    main()
