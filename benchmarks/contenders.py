"""The ways to get texts through BERT that `benchmarks.speed` times. Each takes texts, and gives its seconds."""

import contextlib
import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import yaml

from benchmarks import rig
from benchmarks.figures import timed
from laya_core import Parser
from laya_core.model.checkpoint import Checkpoint
from laya_core.serving.settings import MODEL_NAME, Settings
from laya_core.serving.torchserve import TorchServe

CONNECTIONS = 4


@dataclass(frozen=True)
class Contender:
    name: str
    seconds: Callable[[Sequence[str]], float]
    is_slow: bool = False  # so it gets a share of each workload
    start_up: str = ""
    memory: Callable[[], str] = str


def _timed(work: Callable[[Sequence[str]], object]) -> Callable[[Sequence[str]], float]:
    return lambda texts: timed(partial(work, texts))[0]


def _posting(ask: Callable[[str], rig.Response]) -> Callable[[Sequence[str]], float]:
    def checked(text: str) -> None:
        if (response := ask(text)).status != 200 or response.json().get("source", "model") != "model":
            raise RuntimeError(f"the model did not answer: {response.status}")

    def post(texts: Sequence[str]) -> None:
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            list((pool.map if texts[1:] else map)(checked, texts))

    return _timed(post)


def _memory(workers: Sequence[psutil.Process]) -> str:
    return f"{max(worker.memory_info().rss for worker in workers) / 1e6:,.0f} MB"


def library(parser: Parser) -> Contender:
    return Contender(f"Library, `{parser.mode}`", _timed(lambda texts: list(parser.parse_many(texts))))


def command_line(scratch: Path) -> Contender:
    def parse(texts: Sequence[str]) -> None:
        (path := scratch / "texts.jsonl").write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
        command = ["env", "CONTRACT_PARSER_CACHE_MB=0", rig.COMMAND, "parse", "--device", "cpu", str(path)]
        subprocess.run(command, capture_output=True, check=True)

    return Contender("Command line, `fast`, with loading", _timed(parse), is_slow=True)


@contextlib.contextmanager
def served(archive: Path, mode: str, scratch: Path) -> Iterator[Contender]:
    start = time.perf_counter()
    with rig.server(archive, scratch, "--device", "cpu", "--mode", mode) as server:
        seconds = _posting(lambda text: rig.ask(server.port, text, rig.NO_CACHE))
        seconds(["甲方：张三"])
        start_up = f"{time.perf_counter() - start:.1f} s"
        yield Contender(f"HTTP, `{mode}`", seconds, False, start_up, partial(_memory, server.workers()))


@contextlib.contextmanager
def usual_recipe(scratch: Path) -> Iterator[Contender]:
    (config := scratch / "model-config.yaml").write_text(
        yaml.safe_dump({"handler": asdict(Checkpoint()), "responseTimeout": 900})
    )
    options = ["--model-name=plain", "--version=1", f"--handler={Path(__file__).with_name('plain_handler.py')}"]
    options += [f"--config-file={config}", f"--export-path={scratch}"]
    subprocess.run([sys.executable, "-m", "model_archiver.model_packaging", *options], check=True)
    (home := scratch / "plain").mkdir()
    start = time.perf_counter()
    backend = TorchServe({MODEL_NAME: scratch / "plain.mar"}, home, rig.free_port(), Settings(batch_size=1))
    try:
        port = urlsplit(backend.url).port or 0
        rig.wait_until(lambda: rig.is_listening(port))
        seconds = _posting(lambda text: rig.send(port, text.encode(), {"Content-Type": "text/plain"}))
        seconds(["甲方：张三"])
        start_up = f"{time.perf_counter() - start:.1f} s"
        workers = psutil.Process(backend.pid).children()
        yield Contender("Usual recipe: float32 in a plain handler", seconds, True, start_up, partial(_memory, workers))
    finally:
        backend.stop()
