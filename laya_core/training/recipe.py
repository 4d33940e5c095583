"""What a training run may be told."""

from dataclasses import dataclass, field
from pathlib import Path

from laya_core.model.checkpoint import Checkpoint


@dataclass(frozen=True)
class Recipe:
    schema: Path | None = None
    hooks: Path | None = None
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    start: Path | None = None  # a bundle to go on from
    epochs: float | None = None
    layers: int | None = None
    prune: float = 0.0  # the share of the trunk of `start` to drop
    rank: int = 32
    seed: int = 0
    version: str = "1.0"
