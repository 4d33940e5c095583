"""Run TorchServe behind the gateway, in the foreground, until told to stop."""

import asyncio
import contextlib
import gc
import logging
import os
import signal
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import aiohttp
from aiohttp import web

from laya_core.errors import SetupError
from laya_core.serving import tracing
from laya_core.serving.access import Access
from laya_core.serving.gateway import Gateway
from laya_core.serving.lanes import Lane, lanes_of
from laya_core.serving.settings import Settings
from laya_core.serving.torchserve import LOOPBACK, TorchServe

_START_SECONDS = 300
_TICK_SECONDS = 0.05


@dataclass(frozen=True)
class Deployment:
    host: str
    port: int  # TorchServe's management is on the next port, on loopback, and metrics on the one after
    drain_seconds: float
    access: Access
    settings: Settings


def _bind(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=1024
        )
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno).lower() if isinstance(error, OSError) and error.errno else "no such port"
        raise SetupError(
            f"cannot listen on port {port}: {reason}. "
            "The server needs three free ports in a row; choose the first with --port (or PORT= for make)."
        ) from None


def check_ports(host: str, port: int) -> None:
    for offset, address in enumerate((host, LOOPBACK, host)):
        _bind(address, port + offset).close()


async def _until(done: Callable[[], bool], backend: TorchServe, seconds: float = float("inf")) -> bool:
    """Wait for `done`, watching the JVM meanwhile."""
    deadline = time.monotonic() + seconds
    while not done() and time.monotonic() < deadline:
        backend.check()
        await asyncio.sleep(_TICK_SECONDS)
    return done()


async def first_answers(lanes: Sequence[Lane], backend: TorchServe, is_stopped: Callable[[], bool]) -> None:
    """Wait until each lane has answered, or `is_stopped`."""

    async def probe() -> None:
        for lane in lanes:
            while not await lane.probe():
                await asyncio.sleep(_TICK_SECONDS)

    starting = asyncio.create_task(probe())
    try:
        if not await _until(lambda: starting.done() or is_stopped(), backend, _START_SECONDS):
            raise SetupError(f"the model did not answer within {_START_SECONDS} s")
        if starting.done():
            starting.result()
    finally:
        starting.cancel()


async def _run(
    deployment: Deployment,
    names: Sequence[str],
    backend: TorchServe,
    tracer: tracing.Tracing | None,
    signals: list[int],
) -> None:
    async with contextlib.AsyncExitStack() as stack:
        session = aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0), timeout=aiohttp.ClientTimeout())
        await stack.enter_async_context(session)
        models = {name: lanes_of(name, session, backend.url, deployment.settings.deadline) for name in names}
        gateway = Gateway(models, deployment.access, tracer)
        await first_answers([lane for lanes in models.values() for lane in lanes], backend, lambda: bool(signals))
        if signals:
            return

        gc.freeze()  # no later collection then stalls a request for long
        # The port opens only now, so that a load balancer tries another replica until this one can answer.
        sites = []
        for app, port in ((gateway.app(), deployment.port), (gateway.metrics_app(), deployment.port + 2)):
            runner = web.AppRunner(app, access_log=None, shutdown_timeout=2)
            await runner.setup()
            stack.push_async_callback(runner.cleanup)
            sites.append(web.SockSite(runner, _bind(deployment.host, port)))
            await sites[-1].start()
        host = f"[{deployment.host}]" if ":" in deployment.host else deployment.host
        for name in names:
            print(f"Serving at http://{host}:{deployment.port}/predictions/{name} (Ctrl-C stops it)", flush=True)
        await _until(lambda: bool(signals), backend)

        gateway.draining = True
        await sites[0].stop()
        if gateway.active:
            print(f"Finishing {gateway.active} requests. Ctrl-C again stops at once.", file=sys.stderr)
        await _until(lambda: not gateway.active or signals.count(signal.SIGINT) > 1, backend, deployment.drain_seconds)


def serve(deployment: Deployment, archives: Mapping[str, Path]) -> None:
    """Return after Ctrl-C or SIGTERM, once open requests are answered. Raise `SetupError` if the server dies."""
    logging.getLogger("aiohttp").setLevel(logging.CRITICAL)  # its complaints about a malformed request quote it
    tracer = tracing.Tracing() if tracing.is_wanted() else None
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # respect nohup
            signal.signal(number, lambda received, _: signals.append(received))
    with tempfile.TemporaryDirectory(prefix="laya-") as scratch:
        backend = TorchServe(archives, Path(scratch), deployment.port + 1, deployment.settings)
        try:
            asyncio.run(_run(deployment, list(archives), backend, tracer, signals))
        finally:
            backend.stop()
            if tracer:
                tracer.close()
