"""The training loop. It saves its state as it goes, and a second run continues from there."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional
from tqdm import tqdm

from laya_core.model.batch import collate
from laya_core.model.bundle import Tensors
from laya_core.model.network import Output, RoutedBert
from laya_core.schema import Schema
from laya_core.training.examples import UNKNOWN, Example
from laya_core.training.low_rank import choose_slices, difference, start_from
from laya_core.training.precision import mixed_precision

LEARNING_RATE = 5e-4
_WARM_UP, _WARM_UP_STEPS = 0.15, 120  # a share of the run, up to this many
_SAVE_SECONDS = 120
_TYPE_WEIGHT, _FIELD_WEIGHT, _ROUTER_WEIGHT = 0.6, 0.3, 0.2
# Sums are divided by these usual counts rather than a batch's own, since batches of long clauses hold few.
_CLAUSES, _LITERALS, _TAGS = 32, 16, 120

Losses = Callable[[Output, Sequence[Example]], dict[str, Tensor]]


def tensors(batch: Sequence[Example], device: torch.device) -> list[Tensor]:
    return [torch.from_numpy(array).to(device) for array in collate([example.input for example in batch])]


def losses(output: Output, batch: Sequence[Example]) -> dict[str, Tensor]:
    def summed(logits: Tensor, labels: list[int], smoothing: float = 0.0) -> Tensor:
        targets = torch.tensor(labels, dtype=torch.long, device=logits.device)
        return functional.cross_entropy(logits, targets, reduction="sum", label_smoothing=smoothing)

    types = [example.type for example in batch]
    tags: list[int] = []
    for example in batch:
        start = example.input.text_start
        tags += [UNKNOWN] * start + [*example.tags] + [UNKNOWN] * (output.tags.shape[1] - start - len(example.tags))
    return {
        "type": _TYPE_WEIGHT * summed(output.types, types, 0.03) / _CLAUSES,
        "router": _ROUTER_WEIGHT * summed(output.guess, types, 0.03) / _CLAUSES,
        "role": _FIELD_WEIGHT * summed(output.roles, [role for example in batch for role in example.roles]) / _LITERALS,
        "tag": _FIELD_WEIGHT * summed(output.tags.flatten(0, 1), tags) / _TAGS,
    }


def _save(path: Path, model: RoutedBert, optimiser: torch.optim.Optimizer, done: float) -> None:
    state = {f"model/{name}": tensor for name, tensor in difference(model).items()} | {"done": torch.tensor(done)}
    for number, moments in optimiser.state_dict()["state"].items():
        state |= {f"optimiser/{number}/{name}": tensor for name, tensor in moments.items()}
    save_file(state, path.with_suffix(".part"))
    path.with_suffix(".part").replace(path)


def saved_difference(path: Path) -> Tensors:
    return {key.removeprefix("model/"): one.numpy() for key, one in load_file(path).items() if key.startswith("model/")}


def _resume(path: Path, model: RoutedBert, optimiser: torch.optim.Optimizer) -> float:
    saved, state = load_file(path), optimiser.state_dict()
    start_from(model, saved_difference(path), with_heads=True)
    for key, tensor in saved.items():
        if key.startswith("optimiser/"):
            _, number, name = key.split("/")
            state["state"].setdefault(int(number), {})[name] = tensor
    optimiser.load_state_dict(state)
    return float(saved["done"])


def slice_paths(model: RoutedBert, batches: Sequence[Sequence[Example]], schema: Schema, device: torch.device) -> None:
    if not model.upper:
        return
    some = [example for batch in batches[:400] for example in batch[:4]]
    typed = [example for example in some if example.type != UNKNOWN]
    samples = [[e for e in typed if schema.path_of_type[e.type] == path] or some for path in range(len(schema.paths))]
    choose_slices(model, (tensors(sample[:24], device) for sample in samples))


def optimise(
    model: RoutedBert,
    batches: Sequence[Sequence[Example]],
    state: Path,
    device: torch.device,
    learning_rate: float = LEARNING_RATE,
    losses: Losses = losses,
) -> None:
    parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(parameters, learning_rate, betas=(0.9, 0.98), weight_decay=0.0, fused=True)
    first = round(_resume(state, model, optimiser) * len(batches)) if state.exists() else 0

    warm_up = min(_WARM_UP, _WARM_UP_STEPS / len(batches))
    saved_at, running = time.monotonic(), dict[str, float]()
    progress = tqdm(
        range(first, len(batches)), "training", len(batches), initial=first, unit="step", mininterval=2, smoothing=0.02
    )
    for step in progress:
        done = (step + 0.5) / len(batches)
        optimiser.param_groups[0]["lr"] = learning_rate * min(done / warm_up, (1 - done) / (1 - warm_up))
        with mixed_precision(device):
            parts = losses(model(*tensors(batches[step], device)), batches[step])
        torch.stack(list(parts.values())).sum().backward()
        torch.nn.utils.clip_grad_norm_(parameters, 2.0)
        optimiser.step()
        optimiser.zero_grad()

        rate = max(0.02, 1 / (step - first + 1))
        running = {name: (1 - rate) * running.get(name, 0) + rate * loss.item() for name, loss in parts.items()}
        progress.set_postfix(running, refresh=False)
        if time.monotonic() - saved_at > _SAVE_SECONDS or step + 1 == len(batches):
            _save(state, model, optimiser, (step + 1) / len(batches))
            saved_at = time.monotonic()
