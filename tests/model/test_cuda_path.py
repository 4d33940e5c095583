"""What can be checked of the CUDA path without a GPU."""

import json
import random
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from benchmarks import gpu, gpu_handler, rig
from laya_core.engines.cuda import TorchEngine
from laya_core.model.network import RoutedBert

SMALL = replace(
    gpu.CONFIG, width=24, n_trunk_layers=1, n_upper_layers=1, feed_forward_width=48, slice_width=16, pruned=[[5, 20]]
)


def test_filling_a_batch_to_a_graphs_shape_changes_no_reading():
    class Recorder:
        def run(self, arrays):
            shapes.setdefault(arrays[0].shape, set()).add(tuple(array.shape for array in arrays))
            return filled._forward(*arrays)

    model, rng, shapes = RoutedBert(SMALL), random.Random(0), {}
    plain, filled = TorchEngine(model, "cpu"), TorchEngine(model, "cpu")
    filled._graphs = Recorder()
    for _ in range(40):
        windows = [gpu.window(rng.randrange(13, 21), rng) for _ in range(rng.randrange(1, 45))]
        for ours, theirs in zip(filled.read(windows), plain.read(windows), strict=True):
            for part in ("types", "roles", "tags"):
                np.testing.assert_allclose(getattr(ours, part), getattr(theirs, part), atol=2e-3)
    assert {shape[0] for shape in shapes} == {1, 2, 4, 8, 16}
    assert all(len(seen) == 1 for seen in shapes.values())


def test_attention_avoids_cudnn_and_leaves_it_on_for_other_models():
    model, seen = RoutedBert(SMALL), []
    model.trunk[0].register_forward_hook(lambda *_: seen.append(torch.backends.cuda.cudnn_sdp_enabled()))
    TorchEngine(model, "cpu").read([gpu.window(16, random.Random(0))])
    assert seen == [False]
    assert torch.backends.cuda.cudnn_sdp_enabled()


@pytest.mark.parametrize(
    "device",
    ["cpu", pytest.param("cuda:0", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU"))],
)
def test_the_gpu_check_runs(device, capsys):
    assert gpu.check_engine(SMALL, device, texts=4)
    assert "best stock" in capsys.readouterr().out


def test_the_handler_benchmark_runs(tiny_bert, lease, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tiny_bert.parent)  # the small bundle names its checkpoint `bert`
    monkeypatch.setattr(gpu, "_STOCK_BATCHES", (2,))
    (contracts := tmp_path / "contracts.jsonl").write_text(json.dumps({"text": lease * 2}))
    options = f"--model {rig.ROOT}/tests/formats/1/bundle --device cpu --workers 2 --seconds 0.05"
    monkeypatch.setattr(sys, "argv", ["gpu_handler", str(contracts), *options.split()])
    assert gpu_handler.main() == 0
    assert re.search(r"^\| 2( \| [\d,]+ \([\d.]+x\)){4} \|$", capsys.readouterr().out, re.MULTILINE)


def test_the_gpu_check_imports_nothing_beyond_torch_and_numpy():
    script = """
import sys, numpy, torch
before = set(sys.modules)
import benchmarks.gpu
added = {name.partition(".")[0] for name in set(sys.modules) - before}
print(*sorted(added - sys.stdlib_module_names - {"numpy", "torch"}))
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=rig.ROOT, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["benchmarks", "laya_core"]
