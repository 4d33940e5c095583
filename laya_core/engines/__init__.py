"""Engines run the model. Each gives the readings of `model.network.RoutedBert`, faster."""

import ctypes
import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

from laya_core.errors import SetupError
from laya_core.model.batch import Reading
from laya_core.model.inputs import ModelInput

if TYPE_CHECKING:
    from laya_core.model.bundle import Bundle


class Engine(Protocol):
    description: str  # of the device
    precision: str

    def read(self, inputs: Sequence[ModelInput]) -> list[Reading]: ...


def _has_cuda_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def choose_device(device: str = "auto") -> str:
    """`cpu` or `cuda:N`. Only `auto` ever settles for the CPU."""
    if device == "cpu":
        return device
    kind, _, index = device.partition(":")
    if device != "auto" and not (kind == "cuda" and (index or "0").isdecimal()):
        raise SetupError(f"unknown device {device!r}; use auto, cpu, cuda or cuda:N")
    if device == "auto" and not _has_cuda_driver():
        return "cpu"
    import torch  # slow to import, and the CPU engine does without it

    if int(index or 0) < torch.cuda.device_count() and torch.cuda.is_available():
        return f"cuda:{index or 0}"
    if device == "auto":
        return "cpu"
    raise SetupError(f"{device} was asked for, but torch {torch.__version__} finds no such CUDA device")


def load_engine(bundle: "Bundle", device: str, threads: int | None = None) -> Engine:
    """`device` comes from `choose_device`."""
    if device == "cpu":
        from laya_core.engines.cpu import CpuEngine

        return CpuEngine(bundle, threads)
    from laya_core.engines.cuda import TorchEngine

    return TorchEngine.load(bundle, device)
