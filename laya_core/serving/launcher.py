"""Run TorchServe in the foreground.

Its own launcher exits 0 when the JVM fails and leaves it running when signalled, so this one owns the JVM.
"""

import contextlib
import ctypes
import http.client
import importlib.util
import os
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from laya_core.engines.cpu import available_cores
from laya_core.errors import SetupError
from laya_core.serving.archive import deployment_file
from laya_core.serving.java import find_java
from laya_core.serving.settings import ENV_PREFIX, FAILED, MODEL_NAME, WARM_UP

HOST = "127.0.0.1"
_START_SECONDS = 300
_STOP_SECONDS = 10
_PR_SET_PDEATHSIG = 1


@dataclass(frozen=True)
class Deployment:
    archive: Path
    port: int = 8080  # management is on the next port, and metrics on the one after
    workers: int = 1
    device: str | None = None
    format: str | None = None


def _bind(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except (OSError, OverflowError) as error:
        reason = os.strerror(error.errno).lower() if isinstance(error, OSError) and error.errno else "no such port"
        raise SetupError(
            f"cannot listen on port {port}: {reason}. "
            "The server needs three free ports in a row; choose the first with --port (or PORT= for make)."
        ) from None


def check_ports(port: int) -> None:
    for offset in range(3):
        _bind(port + offset).close()


def _properties(deployment: Deployment) -> dict[str, str]:
    lines = deployment_file("config.properties").read_text("utf-8").splitlines()
    properties = dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
    for offset, name in enumerate(("inference", "management", "metrics")):
        properties[f"{name}_address"] = f"http://{HOST}:{deployment.port + offset}"
    with _bind(0) as first, _bind(0) as second:  # gRPC cannot be turned off
        properties["grpc_inference_port"], properties["grpc_management_port"] = (
            str(s.getsockname()[1]) for s in (first, second)
        )
    return properties | {"default_workers_per_model": str(deployment.workers)}


def _command(deployment: Deployment, scratch: Path) -> list[str]:
    spec = importlib.util.find_spec("ts")
    if not spec or not spec.origin:
        raise SetupError("the torchserve package is not installed")
    torchserve = Path(spec.origin).parent
    properties = _properties(deployment)
    config = scratch / "config.properties"
    config.write_text("".join(f"{name}={value}\n" for name, value in properties.items()))
    return [
        find_java(),
        *properties["vmargs"].split(),
        f"-Dlog4j.configurationFile={Path(__file__).with_name('log4j2.xml').as_uri()}",
        f"-Dmodel_server_home={torchserve.parent}",
        f"-Djava.io.tmpdir={scratch}",
        *("-cp", str(torchserve / "frontend" / "*"), "org.pytorch.serve.ModelServer"),
        *("--python", sys.executable, "-f", str(config), "-s", str(deployment.archive.parent.resolve()), "-ncs"),
    ]


def _environment(deployment: Deployment, scratch: Path) -> Mapping[str, str]:
    threads = os.environ.get(f"{ENV_PREFIX}THREADS") or str(max(1, available_cores() // deployment.workers))
    chosen = {"DEVICE": deployment.device, "FORMAT": deployment.format, "THREADS": threads}
    settings = {ENV_PREFIX + name: value for name, value in chosen.items() if value}
    # TorchServe reads TS_CONFIG_FILE in place of the file it is given.
    inherited = {name: value for name, value in os.environ.items() if name != "TS_CONFIG_FILE"}
    return inherited | settings | {"TMPDIR": str(scratch), "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _relay(lines: Iterable[str], failures: list[str]) -> None:
    for line in lines:
        sys.stderr.write(line)
        if FAILED in line:
            failures.append(line.partition(FAILED)[2].strip())


def _answers(port: int) -> bool:
    """/ping is 200 even with no model loaded, so ask for a prediction."""
    with contextlib.closing(http.client.HTTPConnection(HOST, port, timeout=2)) as connection:
        try:
            connection.request(
                "POST", f"/predictions/{MODEL_NAME}", WARM_UP[0].encode(), {"Content-Type": "text/plain"}
            )
            return connection.getresponse().status == 200
        except (OSError, http.client.HTTPException):
            return False


def _stop(jvm: subprocess.Popen[str]) -> None:
    jvm.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        jvm.wait(_STOP_SECONDS)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(jvm.pid, signal.SIGKILL)  # a busy worker outlives the JVM
    jvm.wait()


def serve(deployment: Deployment) -> None:
    """Return after Ctrl-C or SIGTERM. Raise `SetupError` if the server cannot start, or dies."""
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stopping.set())
    failures: list[str] = []
    with tempfile.TemporaryDirectory(prefix="laya-") as scratch:
        jvm = subprocess.Popen(
            _command(deployment, Path(scratch)),
            cwd=scratch,
            env=_environment(deployment, Path(scratch)),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,
            preexec_fn=_die_with_parent,
        )
        try:
            threading.Thread(target=_relay, args=(jvm.stdout, failures), daemon=True).start()
            ready, deadline = False, time.monotonic() + _START_SECONDS
            while not stopping.wait(0.1):
                if jvm.poll() is not None:
                    raise SetupError(f"TorchServe stopped with status {jvm.returncode}")
                if not ready and (failures or time.monotonic() > deadline):
                    raise SetupError(f"the model did not load: {failures[0] if failures else 'timed out'}")
                if not ready and (ready := _answers(deployment.port)):
                    print(
                        f"Serving at http://{HOST}:{deployment.port}/predictions/{MODEL_NAME} (Ctrl-C stops it)",
                        flush=True,
                    )
        finally:
            _stop(jvm)
