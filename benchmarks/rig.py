"""Real servers on loopback, for benchmarks and tests."""

import contextlib
import http.client
import json
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

ROOT = Path(__file__).parents[1]
COMMAND = str(Path(sys.executable).with_name("contract-parser"))
PATH = "/predictions/contract_parser"
NO_CACHE = {"Cache-Control": "no-cache"}


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes
    headers: http.client.HTTPMessage

    def json(self) -> Any:
        return json.loads(self.body)


def send(port: int, body: bytes | None, headers: Mapping[str, str] | None = None, path: str = PATH) -> Response:
    """POST JSON, or GET without a body."""
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=600)) as connection:
        connection.request(
            "GET" if body is None else "POST", path, body, {"Content-Type": "application/json", **(headers or {})}
        )
        response = connection.getresponse()
        return Response(response.status, response.read(), response.headers)


def ask(port: int, text: str, headers: Mapping[str, str] | None = None) -> Response:
    return send(port, json.dumps({"text": text}, ensure_ascii=False).encode("utf-8", "backslashreplace"), headers)


def free_port() -> int:
    """The first of three free ports, below those that the system deals out."""
    while True:
        port = random.SystemRandom().randrange(12000, 30000)
        with contextlib.suppress(OSError):
            for offset in range(3):
                socket.create_server(("127.0.0.1", port + offset)).close()
            return port


def wait_until(condition: Callable[[], object], seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(0.05)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextlib.contextmanager
def running(
    command: Sequence[object], port: int, log: Path, env: Mapping[str, str] | None = None
) -> Iterator[subprocess.Popen[bytes]]:
    """A process that has opened `port`."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=output, env={**os.environ, **(env or {})}
        )
    try:
        wait_until(lambda: process.poll() is not None or is_listening(port))
        if process.poll() is not None:
            raise RuntimeError(f"{command[0]} exited with {process.returncode}: {log.read_text()}")
        yield process
    finally:
        process.send_signal(signal.SIGTERM)
        try:
            process.wait(30)
        except subprocess.TimeoutExpired:
            process.kill()


@dataclass(frozen=True)
class Server:
    port: int
    process: subprocess.Popen[bytes]
    log: Path
    fault_file: Path

    def family(self, name: str = "") -> list[psutil.Process]:
        """The launcher's descendants whose command line has `name`."""
        found = []
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with contextlib.suppress(psutil.Error):
                found += [child] * (name in " ".join(child.cmdline()))
        return found

    def workers(self) -> list[psutil.Process]:
        return self.family("model_service_worker")


@contextlib.contextmanager
def server(archive: Path, scratch: Path, *options: str, env: Mapping[str, str] | None = None) -> Iterator[Server]:
    port = free_port()
    log, fault_file = scratch / f"server-{port}.log", scratch / f"fault-{port}"
    faults = {"PYTHONPATH": str(Path(__file__).with_name("faults")), "MODEL_FAULT_FILE": str(fault_file)}
    with running(
        [COMMAND, "serve", "--archive", archive, "--port", port, *options], port, log, {**faults, **(env or {})}
    ) as process:
        yield Server(port, process, log, fault_file)


@contextlib.contextmanager
def nginx(ports: Sequence[int], scratch: Path) -> Iterator[int]:
    """docker/nginx.conf, over replicas on loopback. Yields its port."""
    port = free_port()
    config = (ROOT / "docker/nginx.conf").read_text().replace("listen 8080", f"listen 127.0.0.1:{port}")
    (scratch / "nginx.conf").write_text(config.replace("/tmp/", f"{scratch}/"))
    (scratch / "upstream.conf").write_text("".join(f"server 127.0.0.1:{replica} max_fails=0;\n" for replica in ports))
    with running(
        ["nginx", "-e", "stderr", "-c", scratch / "nginx.conf", "-g", "daemon off;"], port, scratch / "nginx.log"
    ):
        yield port
