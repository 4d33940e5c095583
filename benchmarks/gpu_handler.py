"""Check and time the handler on a GPU, with all its text work: `python -m benchmarks.gpu_handler CONTRACTS.jsonl`.

Each worker is a process with the real handler, fed batches as TorchServe would feed it, with the cache off.
It exits with 1 if the clause types differ too often from those of the CPU reference.
"""

import argparse
import itertools
import json
import multiprocessing
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from functools import cache, partial
from multiprocessing.synchronize import Barrier
from pathlib import Path

import torch
from tokenizers import BertWordPieceTokenizer
from ts.context import Context, RequestProcessor

from benchmarks import gpu
from benchmarks.figures import print_table
from handler.contract_handler import ContractHandler
from laya_core import Parser
from laya_core.engines.cpu import available_cores
from laya_core.engines.cuda import TorchEngine
from laya_core.gate import ACCURATE, MODES
from laya_core.model.bundle import SHIPPED, VOCABULARY, Bundle
from laya_core.serving import wire
from laya_core.serving.settings import MODEL_NAME, WARM_UP
from laya_core.training.records import read_texts

_AGREEMENT = 0.995
_TEXT, _CLAUSE = 512, (WARM_UP[0] * 2)[:50]
_BATCH_SIZES = (16, 64)


class _Worker:
    def __init__(self, folder: str, device: str) -> None:
        settings = {"handler": {"device": device, "threads": 1, "cache_mb": 0}}
        self._context = Context(MODEL_NAME, folder, {}, 1, None, "", model_yaml_config=settings)
        self.handler = ContractHandler()
        self.handler.initialize(self._context)

    def handle(self, texts: Sequence[str]) -> list[bytes]:
        self._context.request_processor = [RequestProcessor({"Content-Type": wire.JSON}) for _ in texts]
        return self.handler.handle([{"body": {"text": text}} for text in texts], self._context)


_worker = cache(_Worker)


def _start(folder: str, device: str, started: Barrier) -> None:
    torch.set_num_threads(1)
    _worker(folder, device)
    started.wait()


def _latency(folder: str, device: str) -> str:
    return gpu.latency(gpu.seconds(partial(_worker(folder, device).handle, [_CLAUSE]), 500))


def _rate(folder: str, device: str, texts: Sequence[str], mode: str, size: int, ends: Sequence[float]) -> float:
    """Texts a second between two moments. All the workers run until the second, and warm up before the first."""
    worker, rng = _worker(folder, device), random.Random()
    worker.handler.parser = Parser(worker.handler.parser.bundle, worker.handler.parser.engine, 0, mode)
    finished: list[float] = []
    while (now := time.monotonic()) < ends[1] or len(finished) < 2:
        finished += [now] * (now > ends[0])
        if json.loads(worker.handle(rng.sample(texts, size))[0])["source"] != "model":
            raise RuntimeError("the model did not answer")
    return size * len(finished) / (now - finished[0])


def _agreement(bundle: Bundle, device: str, texts: Sequence[str]) -> float:
    parsers = (Parser(bundle, TorchEngine.load(bundle, one), 0, ACCURATE) for one in ("cpu", device))
    types = [[clause["type"] for text in texts for clause in parser.parse(text)["clauses"]] for parser in parsers]
    same = statistics.mean(one == other for one, other in zip(*types, strict=True))
    print(f"{same:.2%} of {len(types[0]):,} clauses get the type of the float32 reference on the CPU")
    return same


def _stock_rate(bundle: Bundle, device: str, texts: Sequence[str]) -> float:
    """Texts a second, if tokenising and padding cost nothing."""
    lines = [line for text in texts for line in dict.fromkeys(map(str.strip, text.splitlines())) if line]
    rows = BertWordPieceTokenizer(str(bundle.folder / VOCABULARY)).encode_batch(lines)
    return gpu.stock_tokens(bundle.config, device) * len(texts) / sum(map(len, rows))


def _used(device: str) -> int:
    free, total = torch.cuda.mem_get_info(device) if device != "cpu" else (0, 0)
    return total - free


def time_handler(bundle: Bundle, device: str, texts: Sequence[str], workers: int, seconds: float) -> None:
    stock, before, spawn = _stock_rate(bundle, device, texts), _used(device), multiprocessing.get_context("spawn")
    print(f"Best stock, bare forward pass: {stock:,.0f} texts of {_TEXT} characters a second")
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bundle").symlink_to(bundle.folder.resolve())
        with spawn.Pool(workers, _start, (folder, device, started := spawn.Barrier(workers + 1))) as pool:
            started.wait(300)
            print("One clause of 50 characters:", pool.apply(_latency, (folder, device)))

            def cell(count: int, mode: str, size: int) -> str:
                ends = [time.monotonic() + seconds * share for share in (0.5, 1.5)]
                task = folder, device, texts, mode, min(size, len(texts)), ends
                rate = sum(pool.starmap(_rate, [task] * count, chunksize=1))
                return f"{rate:,.0f} ({rate / stock:.2f}x)"

            columns = list(itertools.product(MODES, _BATCH_SIZES))
            counts = sorted({1, -(-workers // 2), workers}, reverse=True)  # all of them first, to warm them
            print_table(
                ["Workers", *(f"`{mode}`, batches of {size}" for mode, size in columns)],
                [[str(count), *(cell(count, *column) for column in columns)] for count in counts][::-1],
            )
            print(f"Device memory, with CUDA's own: {(_used(device) - before) / workers / 1e9:.2f} GB a worker")


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("contracts", type=Path, nargs="+")
    cli.add_argument("--model", type=Path, default=SHIPPED)
    cli.add_argument("--device", default="cuda:0")
    cli.add_argument("--workers", type=int, default=available_cores())
    cli.add_argument("--seconds", type=float, default=4.0, help="for each cell of the table")
    args = cli.parse_args()
    bundle, contracts = Bundle.open(args.model), [document.text for document in read_texts(args.contracts)]
    same = _agreement(bundle, args.device, contracts)
    texts = [text[at : at + _TEXT] for text in contracts for at in range(0, len(text) - _TEXT + 1, _TEXT)]
    time_handler(bundle, args.device, texts, args.workers, args.seconds)
    return same < _AGREEMENT


if __name__ == "__main__":
    sys.exit(main())
