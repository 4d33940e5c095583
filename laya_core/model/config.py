"""The model's sizes. The defaults are those of BERT-base."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModelConfig:
    n_types: int
    n_roles: int
    n_tags: int
    path_of_type: list[int]
    n_pieces: int = 21128
    n_positions: int = 512
    width: int = 768
    n_heads: int = 12
    n_trunk_layers: int = 6
    n_upper_layers: int = 6
    feed_forward_width: int = 3072
    slice_width: int = 1024  # the neurons of an upper feed-forward block that one path uses
    tagger_width: int = 256
    norm_epsilon: float = 1e-12
    pruned: list[list[int]] | None = None  # the heads and neurons that each trunk layer keeps

    @property
    def head_width(self) -> int:
        return self.width // self.n_heads

    @property
    def trunk_sizes(self) -> list[list[int]]:
        return self.pruned or [[self.n_heads, self.feed_forward_width]] * self.n_trunk_layers

    @property
    def n_paths(self) -> int:
        return max(self.path_of_type) + 1
