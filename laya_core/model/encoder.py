"""BERT's layers: full ones for the trunk, and marker-only ones above the router.

Shapes: B windows, L tokens, Q marker queries, W the width, H heads.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from laya_core.model.config import ModelConfig
from laya_core.model.narrowing import BLOCKS


class Embeddings(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.pieces = nn.Embedding(config.n_pieces, config.width)
        self.positions = nn.Embedding(config.n_positions, config.width)
        self.segments = nn.Embedding(2, config.width)
        self.norm = nn.LayerNorm(config.width, config.norm_epsilon)

    def forward(self, ids: Tensor, segments: Tensor) -> Tensor:
        return self.norm(self.pieces(ids) + self.segments(segments) + self.positions.weight[: ids.shape[1]])


def _attend(query: Tensor, key: Tensor, value: Tensor, visible: Tensor | None) -> Tensor:
    if visible is not None and query.is_cpu and query.dtype == torch.bfloat16:  # the fused backward pass is 3x slower
        return (query * query.shape[-1] ** -0.5 @ key.mT).masked_fill(~visible, -torch.inf).softmax(-1) @ value
    return functional.scaled_dot_product_attention(query, key, value, visible)


class _Layer(nn.Module):
    def __init__(self, config: ModelConfig, n_heads: int, n_neurons: int) -> None:
        super().__init__()
        self.n_heads, channels = n_heads, n_heads * config.head_width
        self.query = nn.Linear(config.width, channels)
        self.key = nn.Linear(config.width, channels)
        self.value = nn.Linear(config.width, channels)
        self.mix = nn.Linear(channels, config.width)
        self.attention_norm = nn.LayerNorm(config.width, config.norm_epsilon)
        self.expand = nn.Linear(config.width, n_neurons)
        self.contract = nn.Linear(n_neurons, config.width)
        self.output_norm = nn.LayerNorm(config.width, config.norm_epsilon)


class TrunkLayer(_Layer):
    def __init__(self, config: ModelConfig, n_heads: int, n_neurons: int) -> None:
        super().__init__(config, n_heads, n_neurons)
        for block, (_, reader) in BLOCKS.items() if config.pruned else ():  # their places in the checkpoint
            self.register_buffer(block, torch.arange(getattr(self, reader).in_features))

    def forward(self, states: Tensor, real: Tensor | None) -> Tensor:
        """`states` is (B, L, W); `real` is (B, L), false at padding, or None if there is none."""
        query, key, value = (
            project(states).unflatten(-1, (self.n_heads, -1)).transpose(1, 2)
            for project in (self.query, self.key, self.value)
        )
        attended = _attend(query, key, value, None if real is None else real[:, None, None])
        states = self.attention_norm(states + self.mix(attended.transpose(1, 2).flatten(2)))
        return self.output_norm(states + self.contract(functional.gelu(self.expand(states))))


class MarkerLayer(_Layer):
    """Updates the markers alone. They attend to the trunk's states, and use their path's feed-forward slice."""

    neurons: Tensor  # (paths, slice width)

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config, config.n_heads, config.feed_forward_width)
        self.register_buffer("neurons", torch.arange(config.slice_width).repeat(config.n_paths, 1))
        self.attention = nn.Softmax(-1)  # a module, so that a hook can read its (Q, H, L) weights

    def forward(self, markers: Tensor, paths: Tensor, memory: Tensor, real: Tensor) -> Tensor:
        """`markers` is (Q, W) and `paths` (Q,). `memory` (Q, L, W) and `real` (Q, L) are of each marker's window."""
        # Keys and values are folded into the query side, so text tokens are never projected.
        # The key's bias adds the same to every score, and drops out of the softmax.
        by_head = (self.n_heads, -1)
        query = self.query(markers).unflatten(-1, by_head)
        folded = torch.einsum("qhd,hdw->qhw", query * query.shape[-1] ** -0.5, self.key.weight.unflatten(0, by_head))
        weights = self.attention((folded @ memory.mT).masked_fill(~real[:, None], -torch.inf))
        attended = torch.einsum("qhw,hdw->qhd", weights @ memory, self.value.weight.unflatten(0, by_head))
        markers = self.attention_norm(markers + self.mix(attended.flatten(1) + self.value.bias))

        # A mask keeps every shape independent of the routes, so a GPU never waits for the host.
        # The CPU engine slices the weights instead.
        hidden = functional.gelu(self.expand(markers))
        in_slice = torch.zeros_like(hidden).scatter(1, self.neurons[paths], 1.0)
        return self.output_norm(markers + self.contract(hidden * in_slice))
