"""The best stock way to run BERT-base on a CPU. Only its bare forward pass is timed."""

import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

import numpy as np
import torch
import transformers
from onnx import TensorProto, helper, numpy_helper

from benchmarks.figures import timed
from laya_core.engines.cpu import available_cores, session
from laya_core.model.checkpoint import Checkpoint

Rows = Sequence[list[int]]
Feed = dict[str, Any]
Runtime = tuple[str, Callable[[Feed], object], int]  # its name, a forward pass, and how many run side by side

# Outside the import path, since TorchServe's workers would load OpenVINO if they could.
PEERS = Path(sys.prefix) / "peers"

_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_TOKEN_BUDGETS = (128, 512, 2048)
_TRIAL_ROWS, _FINALISTS, _FINAL_ROWS, _CALIBRATION_ROWS = 120, 3, 600, 16


def matrix_rate() -> float:
    """Operations a second in one large int8 product on all the cores, at its best."""
    weight = numpy_helper.from_array(np.ones((768, 3072), np.int8), "weight")
    rows, product = (
        helper.make_tensor_value_info(*io, None) for io in (("rows", TensorProto.UINT8), ("product", TensorProto.INT32))
    )
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["rows", "weight"], ["product"])], "rate", [rows], [product], [weight]
    )
    with tempfile.TemporaryDirectory() as scratch:
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)
        (path := Path(scratch) / "rate.onnx").write_bytes(model.SerializeToString())
        run = partial(session(path, available_cores()).run, None, {"rows": np.ones((1024, 768), np.uint8)})
    return 2 * 1024 * 768 * 3072 / min(timed(run)[0] for _ in range(50))


class Stock:
    """int8, in length-sorted batches, on the runtime, batch size and use of the cores that prove fastest."""

    def __init__(self, texts: Sequence[str]) -> None:
        source = Checkpoint()
        transformers.logging.set_verbosity_error()
        self._tokeniser = transformers.AutoTokenizer.from_pretrained(source.name, revision=source.revision)
        rows = self.rows(texts)
        sample = rows[:: max(1, len(rows) // _TRIAL_ROWS)]
        with tempfile.TemporaryDirectory() as scratch:
            plain = self._export(
                transformers.AutoModel.from_pretrained(source.name, revision=source.revision), Path(scratch)
            )
            runtimes = [*self._onnx_runtime(plain), *self._openvino(plain, sample)]
        trials = {}
        for name, forward, side_by_side in runtimes:
            for budget in _TOKEN_BUDGETS:
                run = partial(self._time, forward, side_by_side, budget)
                run(sample)  # OpenVINO compiles for each shape when it first meets it
                trials[f"{name}, {side_by_side} side by side, {budget} tokens a batch"] = run(sample), run
        self.tokens_per_second = {name: sum(map(len, sample)) / seconds for name, (seconds, _) in trials.items()}
        # So short a trial can be a tenth off, so the best few run again on more.
        finalists = [run for _, run in sorted(trials.values(), key=lambda trial: trial[0])[:_FINALISTS]]
        self._for_many = min(finalists, key=lambda run: run(rows[:: max(1, len(rows) // _FINAL_ROWS)]))
        alone = [partial(self._time, forward, 1, 512) for _, forward, side_by_side in runtimes if side_by_side == 1]
        self._for_few = min(alone, key=lambda run: sum(run([row]) for row in sample[::10]))

    def rows(self, texts: Sequence[str]) -> Rows:
        """Each different paragraph once, sorted by length and cut at 512 tokens."""
        lines = dict.fromkeys(line.strip() for text in texts for line in text.splitlines() if line.strip())
        return sorted(self._tokeniser(list(lines), truncation=True, max_length=512)["input_ids"], key=len)

    def seconds(self, texts: Sequence[str]) -> float:
        rows = self.rows(texts)
        return (self._for_many if sum(map(len, rows)) > 1024 else self._for_few)(rows)

    def _padded(self, rows: Rows) -> Feed:
        batch = self._tokeniser.pad({"input_ids": list(rows)}, return_tensors="np")
        return {**batch, "token_type_ids": np.zeros_like(batch["input_ids"])}

    def _time(self, forward: Callable[[Feed], object], side_by_side: int, budget: int, rows: Rows) -> float:
        groups: list[list[list[int]]] = [[]]
        for row in rows:
            groups += [[]] * bool(groups[-1] and (len(groups[-1]) + 1) * len(row) > budget)
            groups[-1].append(row)
        batches = [self._padded(group) for group in reversed(groups)]
        with ThreadPoolExecutor(side_by_side) as pool:
            start = time.perf_counter()
            list((pool.map if side_by_side > 1 else map)(forward, batches))
            return time.perf_counter() - start

    def _export(self, model: Any, folder: Path) -> Path:
        example = self._padded([[101, 102], [101]])
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                _Exportable(model.eval()),
                tuple(torch.from_numpy(example[name]) for name in _INPUTS),
                str(path := folder / "plain.onnx"),
                input_names=list(_INPUTS),
                dynamic_axes={name: {0: "batch", 1: "length"} for name in _INPUTS},
                opset_version=17,
                dynamo=False,
            )
        return path

    def _onnx_runtime(self, plain: Path) -> Iterator[Runtime]:
        """Its layers fused and its weights in int8, by ONNX Runtime's own tools."""
        from onnxruntime.quantization import quantize_dynamic
        from onnxruntime.transformers.optimizer import optimize_model

        fused, small = plain.with_stem("fused"), plain.with_stem("int8")
        optimize_model(str(plain), "bert", num_heads=12, hidden_size=768).save_model_to_file(str(fused))
        quantize_dynamic(fused, small, extra_options={"DefaultTensorType": 1})
        for threads in sorted({1, available_cores()}):
            yield "ONNX Runtime", partial(session(small, threads).run, None), available_cores() // threads

    def _openvino(self, plain: Path, sample: Rows) -> Iterator[Runtime]:
        """Static int8, by NNCF's preset for transformers."""
        os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", NNCF_CI="1", CI="true")  # each turns off some telemetry
        sys.path.append(str(PEERS))
        import nncf
        import openvino

        core, cores = openvino.Core(), available_cores()
        examples = [self._padded([row]) for row in sample[:: max(1, len(sample) // _CALIBRATION_ROWS)]]
        model = nncf.quantize(
            core.read_model(plain),
            nncf.Dataset(examples),
            subset_size=len(examples),
            model_type=nncf.ModelType.TRANSFORMER,
            advanced_parameters=nncf.AdvancedQuantizationParameters(disable_bias_correction=True),
        )
        for streams in sorted({1, cores}):
            options = {
                "NUM_STREAMS": streams,
                "INFERENCE_NUM_THREADS": cores,
                "ENABLE_HYPER_THREADING": True,
                "ENABLE_CPU_PINNING": False,
            }
            compiled, requests = core.compile_model(model, "CPU", options), SimpleQueue[Any]()
            for _ in range(streams):
                requests.put(compiled.create_infer_request())
            yield "OpenVINO", partial(_infer, requests), streams


def _infer(requests: SimpleQueue[Any], feed: Feed) -> None:
    (request := requests.get()).infer(feed, share_outputs=True)
    requests.put(request)


def _by_head(rows: torch.Tensor) -> torch.Tensor:
    return rows.view(*rows.shape[:2], 12, 64)


class _Exportable(torch.nn.Module):
    """BERT's own layers, with attention spelt in the form that ONNX Runtime's fusion knows."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: torch.Tensor, mask: torch.Tensor, segments: torch.Tensor) -> torch.Tensor:
        additive = (1.0 - mask[:, None, None, :].float()) * -10000.0
        states = self.model.embeddings(input_ids=ids, token_type_ids=segments)
        for layer in self.model.encoder.layer:
            parts = layer.attention.self
            query, key, value = (_by_head(part(states)) for part in (parts.query, parts.key, parts.value))
            scores = query.permute(0, 2, 1, 3) @ key.permute(0, 2, 3, 1) / 8.0 + additive
            attended = (scores.softmax(-1) @ value.permute(0, 2, 1, 3)).permute(0, 2, 1, 3)
            attended = attended.reshape(*attended.shape[:2], 768)
            states = layer.feed_forward_chunk(layer.attention.output(attended, states))
        return states
