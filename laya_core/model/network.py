"""The routed BERT: trunk, control-flow router, marker-only layers and heads."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from laya_core.model.config import ModelConfig
from laya_core.model.encoder import Embeddings, MarkerLayer, TrunkLayer

# Not cuDNN's, which torch prefers on an H100: it builds a plan for each new shape, and our batches have many shapes.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Output(NamedTuple):
    paths: Tensor  # (B,)
    types: Tensor  # (B, types)
    roles: Tensor  # (Q - B, roles)
    tags: Tensor  # (B, L, tags)
    guess: Tensor  # (B, types), the router's


class Router(nn.Module):
    """Guesses the type from the anchor and the clause's mean, and picks the path with most probability."""

    path_of_type: Tensor

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.n_paths = config.n_paths
        self.guess = nn.Linear(2 * config.width, config.n_types)
        self.register_buffer("path_of_type", torch.tensor(config.path_of_type))

    def forward(self, anchors: Tensor, means: Tensor) -> tuple[Tensor, Tensor]:
        guess = self.guess(torch.cat([anchors, means], -1))
        members = self.path_of_type[:, None] == torch.arange(self.n_paths, device=guess.device)
        return (guess.softmax(-1) @ members.to(guess.dtype)).argmax(-1), guess


class PathHeads(nn.Module):
    """Each path's head is a shared one plus its own correction, so a rare or wrong route still answers well."""

    def __init__(self, config: ModelConfig, n_outputs: int) -> None:
        super().__init__()
        self.n_outputs = n_outputs
        self.shared = nn.Linear(config.width, n_outputs)
        self.own = nn.Linear(config.width, config.n_paths * n_outputs)

    def forward(self, markers: Tensor, paths: Tensor) -> Tensor:
        own = self.own(markers).unflatten(-1, (-1, self.n_outputs))
        return self.shared(markers) + own[torch.arange(len(paths), device=paths.device), paths]


class RoutedBert(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.embeddings = Embeddings(config)
        self.trunk = nn.ModuleList(TrunkLayer(config, *sizes) for sizes in config.trunk_sizes)
        self.router = Router(config)
        self.upper = nn.ModuleList(MarkerLayer(config) for _ in range(config.n_upper_layers))
        self.type_heads = PathHeads(config, config.n_types)
        self.role_heads = PathHeads(config, config.n_roles)
        self.tag_hidden = nn.Linear(config.width, config.tagger_width)
        self.tag_head = nn.Linear(config.tagger_width, config.n_tags)

    def forward(
        self, ids: Tensor, segments: Tensor, pooling: Tensor, query_rows: Tensor, query_columns: Tensor
    ) -> Output:
        """The arguments are those of `Batch`."""
        real = ids != 0
        states = self.embeddings(ids, segments)
        with sdpa_kernel(_ATTENTION):
            for layer in self.trunk:
                states = layer(states, real)

        means = (pooling[:, None].to(states.dtype) @ states)[:, 0]
        paths, guess = self.router(states[:, 0], means)

        markers = (states[query_rows, query_columns] + means[query_rows]) / 2
        routes, visible = paths[query_rows], real[query_rows]
        memory = states.to(guess.dtype).index_select(0, query_rows)  # under autocast, cast once for all the layers
        for layer in self.upper:
            markers = layer(markers, routes, memory, visible)

        exits = len(ids)
        types = self.type_heads(markers[:exits], paths) + guess
        roles = self.role_heads(markers[exits:], routes[exits:])
        return Output(paths, types, roles, self.tag_head(functional.gelu(self.tag_hidden(states))), guess)
