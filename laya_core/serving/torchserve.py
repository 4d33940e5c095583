"""Own TorchServe's JVM. Its stock launcher exits 0 when the JVM fails, and leaves it running when signalled."""

import asyncio
import contextlib
import ctypes
import importlib.util
import os
import re
import signal
import socket
import subprocess
import sys
import threading
import zipfile
from collections.abc import Mapping
from pathlib import Path

import yaml

from laya_core.errors import SetupError
from laya_core.serving.archive import MODEL_CONFIG, deployment_file
from laya_core.serving.java import find_java
from laya_core.serving.lanes import LANES
from laya_core.serving.settings import ENV_PREFIX, FAILED, READY, Settings

LOOPBACK = "127.0.0.1"
_STOP_SECONDS = 10
_PR_SET_PDEATHSIG = 1
# Printed at every healthy start.
_NOISE = re.compile(
    r"getCallerClass|nvidia-smi not available|minWorkers:0|s_name_part|Listening on port|metrics\.yaml|\[PID]"
    r"|Torch worker started|Python runtime|Connection accepted|batchSize:|(?:ONNX|not) enabled|Model server started"
    r"|usable hardware address"
)


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        return [stack.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1] for _ in range(count)]


def _die_with_parent() -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _command(scratch: Path, overrides: dict[str, object]) -> list[str]:
    spec = importlib.util.find_spec("ts")
    if not spec or not spec.origin:
        raise SetupError("the torchserve package is not installed")
    package = Path(spec.origin).parent
    lines = deployment_file("config.properties").read_text("utf-8").splitlines()
    properties = dict(line.split("=", 1) for line in lines if "=" in line and not line.startswith("#"))
    config = scratch / "config.properties"
    config.write_text("".join(f"{name}={value}\n" for name, value in {**properties, **overrides}.items()))
    return [
        find_java(),
        *properties["vmargs"].split(),
        f"-Dlog4j.configurationFile={Path(__file__).with_name('log4j2.xml').as_uri()}",
        f"-Dmodel_server_home={package.parent}",
        f"-Djava.io.tmpdir={scratch}",
        *("-cp", str(package / "frontend" / "*"), "org.pytorch.serve.ModelServer"),
        *("--python", sys.executable, "-f", str(config), "-s", str(scratch / "store"), "-ncs"),
    ]


def _unpack(archive: Path, folder: Path, batch_size: int) -> None:
    """Once, where TorchServe would unpack it for each lane. Only this copy's YAML can set the batch size."""
    try:
        with zipfile.ZipFile(archive) as contents:
            contents.extractall(folder)
        config = folder / MODEL_CONFIG.name
        config.write_text(yaml.safe_dump(yaml.safe_load(config.read_bytes()) | {"batchSize": batch_size}))
    except (OSError, zipfile.BadZipFile) as error:
        raise SetupError(f"cannot unpack {archive}: {error}") from error


class TorchServe:
    """A running JVM, with all its ports on loopback. `scratch` is an empty folder for it."""

    def __init__(self, archives: Mapping[str, Path], scratch: Path, management_port: int, settings: Settings) -> None:
        for name, archive in archives.items():
            _unpack(archive, scratch / "store" / name, settings.batch_size)
        self._loading = len(archives) * len(LANES) * settings.workers
        inference, metrics, grpc, grpc_management = free_ports(4)  # gRPC cannot be turned off
        self.url = f"http://{LOOPBACK}:{inference}"
        self.failure: str | None = None  # why a worker could not load
        overrides: dict[str, object] = {
            "inference_address": self.url,
            "management_address": f"http://{LOOPBACK}:{management_port}",
            "metrics_address": f"http://{LOOPBACK}:{metrics}",
            "grpc_inference_port": grpc,
            "grpc_management_port": grpc_management,
            "load_models": ",".join(f"{name}{suffix}={name}" for name in archives for suffix, _ in LANES.values()),
            "default_workers_per_model": settings.workers,
        }
        # TorchServe would read TS_CONFIG_FILE in place of ours, and its workers have no use for the API key.
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("TS_", ENV_PREFIX))}
        one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")  # the engine has its own pool
        self._process = subprocess.Popen(
            _command(scratch, overrides),
            cwd=scratch,
            env=inherited | settings.environment() | one_thread | {"TMPDIR": str(scratch)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
            start_new_session=True,  # Ctrl-C reaches the launcher alone, which drains first
            preexec_fn=_die_with_parent,
        )
        self.pid = self._process.pid
        threading.Thread(target=self._relay, daemon=True).start()

    def _relay(self) -> None:
        for line in self._process.stdout or ():
            self._loading -= READY in line
            if FAILED in line:
                self.failure = line.partition(FAILED)[2].strip()
            elif not (self.failure or _NOISE.search(line)):
                sys.stderr.write(line)

    def check(self) -> None:
        if self.failure:
            raise SetupError(f"the model did not load: {self.failure}")
        if self._process.poll() is not None:
            raise SetupError(f"TorchServe stopped with status {self._process.returncode}")

    async def all_workers(self) -> None:
        """Wait until every worker has loaded."""
        while self._loading > 0:
            self.check()
            await asyncio.sleep(0.05)

    def stop(self) -> None:
        self._process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)  # a busy worker outlives the JVM
        self._process.wait()
