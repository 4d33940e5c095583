"""Drop the trunk's least useful attention heads and neurons, and teach what is left to act as the whole did."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from tqdm import trange

from laya_core.model.bundle import Tensors
from laya_core.model.narrowing import BLOCKS, narrowed
from laya_core.model.network import Output, RoutedBert
from laya_core.training.examples import Example
from laya_core.training.low_rank import difference
from laya_core.training.optimise import Losses, losses, tensors
from laya_core.training.precision import mixed_precision

_ROUNDS, _BATCHES = 4, 16  # worth is measured anew in each round, since dropping one unit raises that of its like
_TEMPERATURE = 2.0
_STATE_WEIGHT, _TAG_WEIGHT = 10.0, 3.0


def _logits(output: Output, real: Tensor) -> list[Tensor]:
    """Softened, so that a sure answer still shows its runners-up."""
    return [part.float() / _TEMPERATURE for part in (output.types, output.guess, output.roles, output.tags[real])]


def _divergence(own: Sequence[Tensor], wanted: Sequence[Tensor]) -> Tensor:
    """`wanted` holds the probabilities of each kind of logit."""
    parts = [
        functional.kl_div(logits.log_softmax(-1), target, reduction="sum") / max(1, len(target))
        for logits, target in zip(own, wanted, strict=True)
    ]
    return _TEMPERATURE**2 * (sum(parts[:-1]) / 3 + _TAG_WEIGHT * parts[-1])


def _measure(
    model: RoutedBert, batches: Sequence[Sequence[Example]], device: torch.device
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """By block: the harm of fixing each head or neuron at its mean (its Fisher information), and each mean."""
    seen: dict[str, Tensor] = {}

    def record(name: str, _: nn.Module, inputs: tuple[Tensor]) -> tuple[Tensor]:
        seen[name] = inputs[0].requires_grad_()
        return inputs

    hooks = [
        layer.get_submodule(reader).register_forward_pre_hook(partial(record, f"trunk.{depth}.{block}"))
        for depth, layer in enumerate(model.trunk)
        for block, (_, reader) in BLOCKS.items()
    ]
    worth, means = (defaultdict[str, Tensor](lambda: torch.zeros((), device=device)) for _ in range(2))
    for batch in batches:
        arrays = tensors(batch, device)
        with mixed_precision(device):
            logits = _logits(model(*arrays), real := arrays[0] != 0)
        drawn = [functional.gumbel_softmax(part.detach(), hard=True) for part in logits]
        slopes = torch.autograd.grad(_divergence(logits, drawn), list(seen.values()))
        for (name, active), slope in zip(seen.items(), slopes, strict=True):
            mean = active.detach()[real].float().mean(0)
            change = ((active.detach() - mean) * slope).sum(1)
            change = change.unflatten(1, (-1, model.config.head_width)).sum(2) if name.endswith("attention") else change
            worth[name] = worth[name] + change.square().sum(0) * len(batch)
            means[name] = means[name] + mean / len(batches)
    for hook in hooks:
        hook.remove()
    return worth, means


def _kept(worth: dict[str, Tensor], head_width: int, count: int) -> Tensors:
    """The channels of the best `count` units, with one at least from each block.

    A unit is a head, or as many neurons as have a head's weights.
    """
    units = []
    for name, values in worth.items():
        order, is_heads = values.argsort(descending=True).cpu().numpy(), name.endswith("attention")
        n_units = len(order) if is_heads else max(1, len(order) // (2 * head_width))
        for rank, members in enumerate(np.array_split(order, n_units)):
            channels = members * head_width + np.arange(head_width) if is_heads else members
            units.append((values[members].sum().item() if rank else np.inf, name, channels))
    best = sorted(units, key=lambda unit: -unit[0])[: max(count, len(worth))]
    return {name: np.sort(np.concatenate([unit[2] for unit in best if unit[1] == name])) for name in worth}


def pruned(
    model: RoutedBert,
    share: float,
    build: Callable[[Tensors], RoutedBert],
    batches: Sequence[Sequence[Example]],
    device: torch.device,
) -> RoutedBert:
    """Without that `share` of the trunk's weights. `build` makes a model from its difference."""
    width = model.config.head_width
    whole = sum(heads + neurons // (2 * width) for heads, neurons in model.config.trunk_sizes)
    for number in trange(_ROUNDS, desc="pruning"):
        worth, means = _measure(model, batches[number::_ROUNDS][:_BATCHES] or batches, device)
        kept = _kept(worth, width, round(whole * (1 - share) ** ((number + 1) / _ROUNDS)))
        learnt = {name: tensor.cpu().numpy() for name, tensor in difference(model).items()}
        for name, channels in kept.items():
            layer, _, block = name.rpartition(".")
            reader = f"{layer}.{BLOCKS[block][1]}"
            means[name][channels] = 0  # the mean of what goes stays, in the bias
            learnt[f"{reader}.bias"] = model.get_submodule(reader)(means[name][None])[0].detach().cpu().numpy()
        model = build(narrowed(learnt, kept))
    return model


def distilling(student: RoutedBert, teacher: RoutedBert, device: torch.device) -> Losses:
    """The usual losses, and the distance from the teacher's logits and from its states after each trunk layer."""
    states: dict[nn.Module, Tensor] = {}
    for layer in (*student.trunk, *teacher.trunk):
        layer.register_forward_hook(lambda layer, _, output: states.__setitem__(layer, output))

    def distilled(output: Output, batch: Sequence[Example]) -> dict[str, Tensor]:
        arrays = tensors(batch, device)
        real = arrays[0] != 0
        with torch.no_grad():
            wanted = [part.softmax(-1) for part in _logits(teacher(*arrays), real)]
        pairs = zip(student.trunk, teacher.trunk, strict=True)
        apart = torch.stack([functional.mse_loss(states[own][real], states[other][real]) for own, other in pairs])
        return losses(output, batch) | {
            "logits": _divergence(_logits(output, real), wanted),
            "states": _STATE_WEIGHT * (apart.mean() + apart[-1]),
        }

    return distilled
