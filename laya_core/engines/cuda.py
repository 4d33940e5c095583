"""The plain model in torch: float16 on a GPU, and float32 on the CPU as the reference for other engines."""

import contextlib
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from laya_core.engines.buckets import buckets, in_order
from laya_core.engines.cuda_graphs import Graphs, fixed_shape
from laya_core.model.batch import Reading, collate, readings
from laya_core.model.inputs import ModelInput
from laya_core.model.network import RoutedBert

if TYPE_CHECKING:
    from laya_core.model.bundle import Bundle

# The tokens in a batch, and the step of its padded length. A GPU pays per launch, and a CPU per token.
_GPU_BATCHES, _CPU_BATCHES = (32768, 32), (2048, 4)


class TorchEngine:
    def __init__(self, model: RoutedBert, device: str, dtype: torch.dtype | None = None, graphs: bool = True) -> None:
        self._device = torch.device(device)
        self._on_gpu = self._device.type == "cuda"
        dtype = dtype or (torch.float16 if self._on_gpu else torch.float32)
        self.model = model.to(self._device, dtype).eval()
        name = f" ({torch.cuda.get_device_name(self._device)})" if self._on_gpu else ""
        self.description = device + name
        self.precision = str(dtype).removeprefix("torch.")
        self._lock = threading.Lock()  # the graphs' buffers are shared
        with self._selected():
            self._graphs = Graphs(self._forward) if self._on_gpu and graphs else None

    @classmethod
    def load(cls, bundle: "Bundle", device: str, dtype: torch.dtype | None = None) -> "TorchEngine":
        with torch.device("meta"):
            model = RoutedBert(bundle.config)
        model.load_state_dict(
            {name: torch.from_numpy(tensor) for name, tensor in bundle.tensors().items()}, assign=True
        )
        return cls(model, device, dtype)

    def _selected(self) -> contextlib.AbstractContextManager[object]:
        return torch.cuda.device(self._device) if self._on_gpu else contextlib.nullcontext()

    def _forward(self, *arrays: Tensor) -> list[Tensor]:
        paths, types, roles, tags, _ = self.model(*arrays)
        return [paths, types.float(), roles.float(), tags.half()]

    def _launch(self, items: list[ModelInput], length: int) -> tuple[list[ModelInput], list[Tensor]]:
        """Queue one batch and the copy of its results. Nothing here waits for the device."""
        fixed = self._graphs and fixed_shape(items, length)
        items, batch = fixed or (items, collate(items, length))
        arrays = [torch.from_numpy(array).pin_memory() if self._on_gpu else torch.from_numpy(array) for array in batch]
        if self._graphs and fixed:
            results = self._graphs.run(arrays)
        else:
            results = self._forward(*(array.to(self._device, non_blocking=True) for array in arrays))
        return items, [result.to("cpu", non_blocking=True) for result in results]

    @torch.inference_mode()
    def read(self, inputs: Sequence[ModelInput]) -> list[Reading]:
        with self._lock, self._selected():
            batches = buckets(inputs, *(_GPU_BATCHES if self._on_gpu else _CPU_BATCHES))
            launched = [self._launch(items, length) for length, items in batches]
            if self._on_gpu:
                torch.cuda.synchronize()
        done = ((items, readings(items, *(result.numpy() for result in results))) for items, results in launched)
        return in_order(inputs, (zip(*batch, strict=True) for batch in done))
