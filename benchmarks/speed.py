"""Time the parser against stock BERT-base, and through each interface. The clause cache is off throughout.

    python -m benchmarks.speed CONTRACTS.jsonl

Each line needs `text`. Lines that also have labelled `clauses` give the accuracy of int8 and of float32.
"""

import argparse
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch

from benchmarks import rig
from laya_core import Answer, Parser
from laya_core.engines.cuda import TorchEngine
from laya_core.model.checkpoint import Checkpoint
from laya_core.serving.archive import build_archive
from laya_core.training.documents import read_records
from loadtest.texts import sample

_STOCK_BATCH = 16


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result


def latencies(name: str, work: Iterable[Callable[[], Any]]) -> None:
    cuts = statistics.quantiles([1000 * timed(call)[0] for call in work], n=100)
    print(f"{name}: P50 {cuts[49]:.1f} ms, P99 {cuts[98]:.1f} ms")


def stock_seconds(texts: Sequence[str]) -> float:
    """The bare forward pass in float32, over all the texts' paragraphs sorted by length."""
    import transformers

    checkpoint = Checkpoint()
    tokeniser = transformers.AutoTokenizer.from_pretrained(checkpoint.name, revision=checkpoint.revision)
    model = transformers.AutoModel.from_pretrained(checkpoint.name, revision=checkpoint.revision).eval()
    lines = [line for text in texts for line in text.splitlines() if line.strip()]
    rows = sorted(tokeniser(lines, truncation=True, max_length=512)["input_ids"], key=len)
    batches = [
        tokeniser.pad({"input_ids": rows[at : at + _STOCK_BATCH]}, return_tensors="pt")
        for at in range(0, len(rows), _STOCK_BATCH)
    ]
    with torch.inference_mode():
        model(**batches[len(batches) // 2])
        return sum(timed(partial(model, **batch))[0] for batch in batches)


def accuracy(records: Sequence[dict[str, Any]], answers: Sequence[Answer]) -> str:
    right = []
    for record, answer in zip(records, answers, strict=True):
        for gold in (clause for clause in record.get("clauses", []) if clause.get("scored")):
            middle = (gold["start"] + gold["end"]) // 2
            right.append(any(c["start"] <= middle < c["end"] and c["type"] == gold["type"] for c in answer["clauses"]))
    return f", clause accuracy {statistics.mean(right):.4f}" if right else ""


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("contracts", type=Path)
    records = read_records(cli.parse_args().contracts)
    texts = [record["text"] for record in records]
    size = sum(map(len, texts))
    rng = random.Random(0)
    clauses = [(sample("short", rng).text + sample("short", rng).text)[:50] for _ in range(300)]

    stock = stock_seconds(texts)
    print(f"{len(texts)} texts, {size:,} characters\nstock BERT-base: {size / stock:,.0f} characters/s")

    def report(name: str, parse: Callable[[str], Answer]) -> list[Answer]:
        seconds, answers = timed(lambda: [parse(text) for text in texts])
        print(f"{name}: {size / seconds:,.0f} characters/s, {stock / seconds:.2f}x stock{accuracy(records, answers)}")
        return list(answers)

    parser = Parser.load(cache_mb=0)
    tuned = report(f"library on {parser.device}", parser.parse)
    plain = report(
        "library, plain float32 model", Parser(parser.bundle, TorchEngine.load(parser.bundle, "cpu"), 0).parse
    )
    same = [
        a["type"] == b["type"]
        for x, y in zip(tuned, plain, strict=True)
        for a, b in zip(x["clauses"], y["clauses"], strict=True)
    ]
    print(f"the two give the same type on {statistics.mean(same):.2%} of clauses")
    latencies("50 characters, library", (partial(parser.parse, clause) for clause in clauses))
    command = partial(subprocess.run, [rig.COMMAND, "parse", "--text", clauses[0]], capture_output=True, check=True)
    print(f"50 characters, command line: {min(timed(command)[0] for _ in range(3)):.1f} s")

    archive, start = build_archive(parser.bundle, rig.ROOT / "model_store"), time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch, rig.server(archive, Path(scratch)) as server:
        print(f"server ready after {time.perf_counter() - start:.1f} s")
        ask = partial(rig.ask, server.port, headers=rig.NO_CACHE)
        report("HTTP", lambda text: ask(text).json())
        latencies("50 characters, HTTP", (partial(ask, clause) for clause in clauses))
        print("workers' memory:", ", ".join(f"{worker.memory_info().rss / 1e6:.0f} MB" for worker in server.workers()))


if __name__ == "__main__":
    main()
