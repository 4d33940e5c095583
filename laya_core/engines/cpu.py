"""The CPU engine: int8 on ONNX Runtime."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from laya_core.engines.buckets import buckets, in_order
from laya_core.model.batch import Reading, collate, readings
from laya_core.model.bundle import Bundle, digest
from laya_core.model.inputs import ModelInput

os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
import onnxruntime

_BATCH_TOKENS = 512  # keeps a batch's activations in the processor's cache


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def graph_file(bundle: Bundle) -> Path:
    """The bundle's int8 graph, built on first use and again when its builder changes."""
    path = bundle.folder / f"cpu-{digest(Path(__file__).with_name('onnx_graph.py').read_bytes())}.onnx"
    if not path.exists():
        from laya_core.engines.onnx_graph import build_graph

        with tempfile.TemporaryDirectory(dir=bundle.folder) as scratch:
            draft = Path(scratch) / path.name
            draft.write_bytes(build_graph(bundle.tensors(), bundle.config).SerializeToString())
            draft.replace(path)
    return path


def session(graph: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # leave the cores to the server between runs
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class CpuEngine:
    """Many batches run side by side, one to a core. A few run one at a time, on all the cores."""

    precision = "int8"

    def __init__(self, bundle: Bundle, threads: int | None = None) -> None:
        self._threads = threads or available_cores()
        graph = graph_file(bundle)
        self._narrow = session(graph, 1)
        self._wide = session(graph, self._threads) if self._threads > 1 else self._narrow
        self._pool = ThreadPoolExecutor(self._threads)
        self.description = f"cpu, {self._threads} thread{'s' * (self._threads > 1)}"

    def read(self, inputs: Sequence[ModelInput]) -> list[Reading]:
        batches = sorted(buckets(inputs, _BATCH_TOKENS), key=lambda batch: -batch[0] * len(batch[1]))
        side_by_side = len(batches) >= 2 * self._threads
        chosen = self._narrow if side_by_side else self._wide

        def run(batch: tuple[int, list[ModelInput]]) -> Iterable[tuple[ModelInput, Reading]]:
            length, items = batch
            paths, types, roles, tags = chosen.run(None, collate(items, length)._asdict())
            return zip(items, readings(items, paths, types, roles[len(items) :], tags), strict=True)

        return in_order(inputs, (self._pool.map if side_by_side else map)(run, batches))
