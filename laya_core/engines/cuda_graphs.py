"""Replay small batches as CUDA graphs. Launching their kernels one by one takes longer than running them."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from laya_core.model.batch import Batch, collate
from laya_core.model.inputs import ModelInput

Forward = Callable[..., list[Tensor]]

_ROWS = (1, 2, 4, 8, 16)
_QUERIES_PER_ROW, _SPARE_QUERIES = 2, 6
_WARM_UP_RUNS = 3


def fixed_shape(items: Sequence[ModelInput], length: int) -> tuple[list[ModelInput], Batch] | None:
    """The items and their batch, filled up to one of a few shapes; None if it is too large for any."""
    rows = next((rows for rows in _ROWS if rows >= len(items)), None)
    if rows is None:
        return None
    filler = ModelInput((items[0].ids[0], items[0].ids[-1]), 1)
    filled = [*items, *[filler] * (rows - len(items))]
    batch = collate(filled, length)
    if (spare := _QUERIES_PER_ROW * rows + _SPARE_QUERIES - len(batch.query_rows)) < 0:
        return None
    query_rows, query_columns = (np.pad(part, (0, spare)) for part in (batch.query_rows, batch.query_columns))
    return filled, batch._replace(query_rows=query_rows, query_columns=query_columns)


class Graphs:
    """One graph for each shape, captured when it is first met. They share their memory, so the caller must copy a
    run's results before the next run, on the same stream.
    """

    def __init__(self, forward: Forward) -> None:
        self._forward = forward
        self._pool = torch.cuda.graph_pool_handle()
        self._stream = torch.cuda.Stream()  # one for all, since cuBLAS keeps a workspace for each stream
        self._captured: dict[torch.Size, tuple[torch.cuda.CUDAGraph, list[Tensor], list[Tensor]]] = {}

    def _capture(self, arrays: Sequence[Tensor]) -> tuple[torch.cuda.CUDAGraph, list[Tensor], list[Tensor]]:
        inputs = [array.cuda() for array in arrays]
        self._stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(self._stream):
            for _ in range(_WARM_UP_RUNS):
                self._forward(*inputs)
        torch.cuda.current_stream().wait_stream(self._stream)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._pool, self._stream, capture_error_mode="thread_local"):
            outputs = self._forward(*inputs)
        return graph, inputs, outputs

    def run(self, arrays: Sequence[Tensor]) -> list[Tensor]:
        if (shape := arrays[0].shape) not in self._captured:
            self._captured[shape] = self._capture(arrays)
        graph, inputs, outputs = self._captured[shape]
        for target, array in zip(inputs, arrays, strict=True):
            target.copy_(array, non_blocking=True)
        graph.replay()
        return outputs
