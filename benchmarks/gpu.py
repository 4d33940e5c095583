"""Check and time the CUDA path: `python -m benchmarks.gpu`. It needs only torch, NumPy and this tree.

It runs the shipped sizes on random weights, against stock BERT-base in float16 with `torch.compile` and CUDA graphs.
It exits with 1 if the GPU and the CPU reference disagree.
"""

import argparse
import copy
import json
import random
import statistics
import sys
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from laya_core.engines.cuda import TorchEngine
from laya_core.model.config import ModelConfig
from laya_core.model.encoder import Embeddings, TrunkLayer
from laya_core.model.inputs import ROW, ModelInput
from laya_core.model.network import RoutedBert

_MANIFEST = Path(__file__).parents[1] / "laya_core/weights/contract_parser/manifest.json"
CONFIG = ModelConfig(**json.loads(_MANIFEST.read_bytes())["config"])
_TOLERANCE = 0.03  # of the logits' spread
_LENGTHS = (16, 24, 32, 40, 48, 64, 72, 88, 128)  # the clauses of a text of 512 characters
_STOCK_BATCHES = (32, 128, 512)


def window(length: int, rng: random.Random) -> ModelInput:
    ids = [rng.randrange(670, 8000) for _ in range(length - 2)]
    if length > 12 and rng.random() < 0.3:
        ids[5:8] = ROW["boundary"], ROW["money"], ROW["boundary"]
    return ModelInput((ROW["anchor"], *ids, ROW["exit"]), 1)


def seconds(work: Callable[[], object], repeats: int) -> list[float]:
    times = []
    for _ in range(repeats + 3):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return sorted(times[3:])


def latency(times: Sequence[float]) -> str:
    return f"P50 {1000 * statistics.median(times):.2f} ms, P99 {1000 * times[len(times) * 99 // 100]:.2f} ms"


class _Stock(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.embeddings = Embeddings(config)
        depth = config.n_trunk_layers + config.n_upper_layers
        self.layers = nn.ModuleList(TrunkLayer(config, config.n_heads, config.feed_forward_width) for _ in range(depth))

    def forward(self, ids: Tensor) -> Tensor:
        states = self.embeddings(ids, torch.zeros_like(ids))
        for layer in self.layers:
            states = layer(states, None)  # equal lengths need no mask, which allows flash attention
        return states[:, 0]


@torch.inference_mode()
def stock_tokens(config: ModelConfig, device: str) -> float:
    """Tokens a second, with no padding, at the best batch size."""
    on_gpu, model, rates = device != "cpu", _Stock(config).eval().to(device), []
    forward = torch.compile(model.half(), mode="reduce-overhead", dynamic=False) if on_gpu else model
    for rows in _STOCK_BATCHES:
        ids = torch.randint(670, 8000, (rows, 64), device=device)
        rates.append(ids.numel() / statistics.median(seconds(partial(lambda ids: forward(ids).cpu(), ids), 10)))
    return max(rates)


def check_engine(config: ModelConfig, device: str, texts: int) -> bool:
    torch.manual_seed(0)
    rng, model = random.Random(0), RoutedBert(config)
    reference, engine = TorchEngine(copy.deepcopy(model), "cpu"), TorchEngine(model, device)
    print(f"{engine.description}, {engine.precision}, torch {torch.__version__}, random weights")

    # Alone and in fours they run as CUDA graphs; all together, kernel by kernel.
    windows = [window(rng.choice(_LENGTHS), rng) for _ in range(400)]
    expected, is_right = reference.read(windows), True
    spread = float(torch.tensor([reading.types.tolist() for reading in expected]).std())
    for size in (1, 4, len(windows)):
        found = [reading for at in range(0, len(windows), size) for reading in engine.read(windows[at : at + size])]
        # On random weights some routes are ties, and another route rightly gives other logits.
        pairs = [(one, other) for one, other in zip(expected, found, strict=True) if one.path == other.path]
        gap = max(
            float(abs(getattr(one, part) - getattr(other, part)).max(initial=0))
            for one, other in pairs
            for part in ("types", "roles", "tags")
        )
        same = len(pairs) / len(windows)
        print(f"{size} at a time: {same:.1%} take the same path; logits differ by {gap / spread:.2%} of their spread")
        is_right &= same > 0.97 and gap < _TOLERANCE * spread

    print("One clause:", latency(seconds(partial(engine.read, [window(52, rng)]), 300)))
    many = [window(length, rng) for _ in range(texts) for length in _LENGTHS]
    rate = texts / statistics.median(seconds(partial(engine.read, many), 5))
    if device != "cpu":
        print(f"Device memory: {torch.cuda.max_memory_reserved(device) / 1e9:.2f} GB, beside CUDA's own context")
    stock = stock_tokens(config, device) / sum(_LENGTHS)
    print(f"Texts of 512 tokens a second, without text work: {rate:,.0f}; best stock {stock:,.0f}; {rate / stock:.2f}x")
    return is_right


def main() -> int:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("--device", default="cuda:0")
    args = cli.parse_args()
    if args.device != "cpu" and not torch.cuda.is_available():
        sys.exit(f"error: torch {torch.__version__} finds no CUDA device")
    is_right = check_engine(CONFIG, args.device, texts=512)
    print("The CUDA path agrees with the CPU." if is_right else "The CUDA path DISAGREES with the CPU.")
    return not is_right


if __name__ == "__main__":
    sys.exit(main())
