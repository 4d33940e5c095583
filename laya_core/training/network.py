"""Set up the network for a run, prune it if asked, and train it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch

from laya_core.engines.cuda import TorchEngine
from laya_core.markers import Tokeniser
from laya_core.model.bundle import Bundle, Tensors
from laya_core.model.checkpoint import Checkpoint
from laya_core.model.config import ModelConfig
from laya_core.model.narrowing import narrowed, sized
from laya_core.model.network import RoutedBert
from laya_core.schema import Schema
from laya_core.training.examples import Example
from laya_core.training.low_rank import adaptable_model, fixed_layers, start_from
from laya_core.training.optimise import Losses, losses, optimise, saved_difference, slice_paths
from laya_core.training.prune import distilling, pruned
from laya_core.training.recipe import Recipe


@dataclass(frozen=True)
class Origin:
    checkpoint: Checkpoint
    config: ModelConfig
    learnt: Tensors  # the difference to go on from, which may be empty
    same: Bundle | None  # its bundle, if that has the same labels


def trained_network(
    origin: Origin,
    batches: Sequence[Sequence[Example]],
    tokeniser: Tokeniser,
    schema: Schema,
    recipe: Recipe,
    learning_rate: float,
    progress: Path,
    device: torch.device,
) -> RoutedBert:
    fixed = 0 if recipe.prune else fixed_layers(origin.config, origin.learnt)

    def build(learnt: Tensors) -> RoutedBert:
        frozen = narrowed(origin.checkpoint.tensors(origin.config), learnt)
        model = adaptable_model(sized(origin.config, learnt), frozen, tokeniser, recipe.rank, fixed).to(device)
        start_from(model, learnt, with_heads=bool(origin.same))
        return model

    torch.manual_seed(recipe.seed)
    model = build(origin.learnt)
    objective: Losses = losses
    if not origin.same:
        slice_paths(model, batches, schema, device)
    elif recipe.prune:
        # Pruning again, on other threads, might keep other neurons than the saved run did.
        is_begun = progress.exists()
        model = build(saved_difference(progress)) if is_begun else pruned(model, recipe.prune, build, batches, device)
        objective = distilling(model, TorchEngine.load(origin.same, str(device), torch.float32).model, device)
    optimise(model, batches, progress, device, learning_rate, objective)
    return model
