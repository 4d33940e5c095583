"""Drills against real servers on loopback: `python -m benchmarks.resilience [DRILL ...]`. Exits 1 if one fails."""

import argparse
import contextlib
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks import rig
from laya_core.model.bundle import Bundle
from laya_core.serving.archive import build_archive
from loadtest.texts import Sample, contract, sample


class Tally:
    def __init__(self) -> None:
        self.outcomes: Counter[str] = Counter()  # model, fallback, refused (rightly), or what went wrong
        self.seconds: list[float] = []
        self._lock = threading.Lock()

    def send(self, port: int, request: Sample, cached: bool = True, expected: bytes | None = None) -> None:
        start = time.perf_counter()
        try:
            response = rig.send(port, request.body, None if cached else rig.NO_CACHE)
            outcome = request.fault(response.status, response.body) or response.headers.get("X-Source", "refused")
            if outcome == "fallback" and not response.json()["needs_review"]:
                outcome = "an unmarked fallback"
            elif outcome == "model" and expected not in (None, response.body):
                outcome = "differs from its lone answer"
        except OSError as error:
            outcome = type(error).__name__
        with self._lock:
            self.outcomes[outcome] += 1
            self.seconds.append(time.perf_counter() - start)

    def only(self, *outcomes: str) -> bool:
        return bool(self.outcomes) and self.outcomes.keys() <= set(outcomes)

    def p99(self) -> float:
        return statistics.quantiles(self.seconds, n=100, method="inclusive")[98]

    def __str__(self) -> str:
        return f"{dict(self.outcomes)}, P99 {self.p99():.3f} s, slowest {max(self.seconds):.1f} s"


@contextlib.contextmanager
def load(port: int, profile: str, connections: int) -> Iterator[Tally]:
    """Closed-loop load for as long as the block lasts, and 20 minutes at most."""
    tally, stop, deadline = Tally(), threading.Event(), time.monotonic() + 1200

    def client() -> None:
        rng = random.Random()
        while not stop.is_set() and time.monotonic() < deadline:
            tally.send(port, sample(profile, rng))

    with ThreadPoolExecutor(connections) as pool:
        clients = [pool.submit(client) for _ in range(connections)]
        try:
            yield tally
        finally:
            stop.set()
    for finished in clients:
        finished.result()


def mixed(server: rig.Server, *_: Path) -> tuple[bool, str]:
    """10,000 requests drawn from 500 texts, a tenth bad, at 32 connections. Half bypass the cache."""
    rng, tally, workers = random.Random(0), Tally(), server.workers()
    lone = [(s, rig.send(server.port, s.body, rig.NO_CACHE).body) for s in (sample("mix", rng) for _ in range(500))]
    good, bad = ([pair for pair in lone if bool(pair[0].error) == wanted] for wanted in (False, True))
    picks = [(rng.choice(bad if number % 10 == 0 else good), rng.random() < 0.5) for number in range(10_000)]
    with ThreadPoolExecutor(32) as pool:
        list(pool.map(lambda pick: tally.send(server.port, pick[0][0], pick[1], pick[0][1]), picks))
    restarted = server.workers() != workers
    return tally.only("model", "refused") and not restarted, f"{tally}, workers restarted: {restarted}"


def long_text(server: rig.Server, *_: Path) -> tuple[bool, str]:
    """Short requests at 4 connections while a 100,000-character contract is parsed."""
    long = Tally()
    with load(server.port, "short", 4) as short:
        long.send(server.port, contract(random.Random(), 100_000))
    return short.only("model") and long.only(
        "model"
    ) and short.p99() < 0.5, f"{short}; the contract took {long.seconds[0]:.0f} s"


def model_fails(server: rig.Server, *_: Path) -> tuple[bool, str]:
    server.fault_file.write_text("made to fail")
    with load(server.port, "mix", 16) as tally:
        time.sleep(15)
    server.fault_file.unlink()
    # A text whose clauses are all cached needs no model.
    return tally.only("fallback", "refused", "model") and tally.outcomes["fallback"] > 0, str(tally)


def kill_workers(server: rig.Server, *_: Path) -> tuple[bool, str]:
    with load(server.port, "mix", 16) as tally:
        time.sleep(5)
        for worker in server.workers():
            worker.kill()
        time.sleep(20)
    back = rig.ask(server.port, "双方应当保密。", rig.NO_CACHE).headers["X-Source"] == "model"
    return tally.only("model", "fallback", "refused") and back, str(tally)


def stop_replica(server: rig.Server, archive: Path, scratch: Path) -> tuple[bool, str]:
    with (
        rig.server(archive, scratch) as other,
        rig.nginx([server.port, other.port], scratch) as port,
        load(port, "mix", 16) as tally,
    ):
        time.sleep(8)
        other.process.terminate()
        status = other.process.wait(120)
        time.sleep(4)
    return tally.only("model", "refused") and status == 0, f"{tally}, exit status {status}"


def soak(server: rig.Server, *_: Path) -> tuple[bool, str]:
    """Ten minutes of new texts. Memory is flat if the second half adds under 5%."""
    processes, megabytes = [psutil.Process(server.process.pid), *server.family()], []
    with load(server.port, "mix", 8) as tally:
        for _minute in range(10):
            time.sleep(60)
            megabytes.append(round(sum(process.memory_info().rss for process in processes) / 1e6))
    return tally.only("model", "refused") and megabytes[-1] < 1.05 * megabytes[
        4
    ], f"{tally}, MB each minute: {megabytes}"


DRILLS: dict[str, Callable[[rig.Server, Path, Path], tuple[bool, str]]] = {
    drill.__name__: drill for drill in (mixed, long_text, model_fails, kill_workers, stop_replica, soak)
}


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("drills", nargs="*", help=", ".join(DRILLS))
    archive, failed = build_archive(Bundle.open(), rig.ROOT / "model_store"), False
    for name in cli.parse_args().drills or DRILLS:
        with tempfile.TemporaryDirectory() as scratch, rig.server(archive, Path(scratch)) as server:
            passed, figures = DRILLS[name](server, archive, Path(scratch))
        print(f"{name}: {'passed' if passed else 'FAILED'}: {figures}", flush=True)
        failed |= not passed
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
