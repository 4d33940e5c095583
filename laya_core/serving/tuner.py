"""Find the workers, threads and batch size that serve most on this host, by loading real servers on loopback."""

import asyncio
import itertools
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import aiohttp
import numpy as np

from laya_core.engines import choose_device
from laya_core.engines.cpu import available_cores
from laya_core.errors import SetupError
from laya_core.serving import wire
from laya_core.serving.lanes import Lane, is_short, lanes_of
from laya_core.serving.launcher import first_answers
from laya_core.serving.settings import MODEL_NAME, WARM_UP, Settings
from laya_core.serving.torchserve import TorchServe, free_ports

_MAX_WORKERS = 8  # in each lane; a worker holds about 1 GB
_BATCH_SIZES = (1, 4, 16, 64)
_CLEAR_GAIN = 1.05  # a smaller one may be noise, and more workers cost memory
_HEADERS = {"Content-Type": wire.JSON, "Cache-Control": "no-store"}
# They differ in their words, since a batch reads equal clauses once.
_OPENINGS = ("验收后，", "交货后，", "签约后，", "到期前，", "如有迟延，", "除另有约定外，", "经书面通知，", "")
_CLAUSES = ["".join(parts) + WARM_UP[0] for parts in itertools.product("甲乙丙丁", "方人", _OPENINGS)]


@dataclass(frozen=True)
class Trial:
    settings: Settings
    characters: float  # a second
    p99_ms: float


async def _load(
    backend: TorchServe, settings: Settings, texts: Sequence[str], connections: int, seconds: float
) -> Trial:
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout()
    ) as session:
        short, long = lanes = lanes_of(MODEL_NAME, session, backend.url, settings.deadline)
        await first_answers(lanes, backend, lambda: False)
        await backend.all_workers()
        waiting, times, size, start = itertools.cycle(texts), [], 0, time.monotonic()

        async def connection() -> None:
            nonlocal size
            while (sent := time.monotonic()) < start + seconds:
                body = wire.encode({"text": (text := next(waiting))})
                lane: Lane = short if is_short(body) else long
                if (reply := await lane.predict(body, _HEADERS, time.time())).status != 200:
                    raise SetupError(f"a text was refused with {reply.status}: {reply.report['error']}")
                times.append(time.monotonic() - sent)
                size += len(text)

        await asyncio.gather(*(connection() for _ in range(connections)))
        return Trial(settings, size / (time.monotonic() - start), 1000 * float(np.percentile(times, 99)))


def tune(
    archive: Path, settings: Settings, texts: Sequence[str], connections: int, seconds: float, max_p99_ms: float | None
) -> Settings:
    """First the split of the cores between workers and threads, then the batch size for the best split."""
    cores, on_cpu = available_cores(), choose_device(settings.device) == "cpu"
    # No answer may come from the fallback, which would look fast.
    base = replace(settings, deadline=3600.0, queue="", warm_file="")

    def trial(**changes: int) -> Trial:
        with tempfile.TemporaryDirectory(prefix="laya-") as scratch:
            tried = replace(base, **changes)  # type: ignore[arg-type]
            backend = TorchServe({MODEL_NAME: archive}, Path(scratch), free_ports(1)[0], tried)
            try:
                result = asyncio.run(_load(backend, tried, texts or _CLAUSES, connections, seconds))
            finally:
                backend.stop()
        shape = f"{tried.workers} workers, {tried.threads} threads, batches of {tried.batch_size}"
        print(f"{shape}: {result.characters:,.0f} characters/s, P99 {result.p99_ms:,.0f} ms", file=sys.stderr)
        return result

    def best(trials: Sequence[Trial]) -> Trial:
        quick = [one for one in trials if one.p99_ms <= (max_p99_ms or np.inf)]
        top = max((one.characters for one in quick), default=0)
        near = (one for one in quick if one.characters * _CLEAR_GAIN >= top)
        return next(near, min(trials, key=lambda one: one.p99_ms))

    counts = [count for count in (1, 2, 4, _MAX_WORKERS) if count <= cores]
    trials = [trial(workers=count, threads=cores // count if on_cpu else 1) for count in counts]
    base = best(trials).settings
    trials += [trial(batch_size=size) for size in _BATCH_SIZES if size != base.batch_size and size <= connections]
    if (chosen := best(trials)).p99_ms > (max_p99_ms or np.inf):
        raise SetupError(f"no setting keeps P99 under {max_p99_ms} ms with {connections} connections")
    return chosen.settings
