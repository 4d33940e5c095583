"""Cut the tensors of a pruned trunk down to the attention channels and neurons that it keeps."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from laya_core.model.config import ModelConfig

# For each index that a pruned layer stores: the modules that make those channels, and the one that reads them.
BLOCKS = {"kept_attention": (("query", "key", "value"), "mix"), "kept_feed_forward": (("expand",), "contract")}


def narrowed(tensors: Mapping[str, NDArray[Any]], indices: Mapping[str, NDArray[Any]]) -> dict[str, NDArray[Any]]:
    """`tensors` is a checkpoint or a difference from one. Of `indices`, only the names in `BLOCKS` count."""
    result = dict(tensors)
    for name, kept in indices.items():
        layer, _, block = name.rpartition(".")
        if block in BLOCKS:
            makers, reader = BLOCKS[block]
            axes = {f"{layer}.{maker}.{part}": 0 for maker in makers for part in ("weight", "bias", "up")}
            axes |= {f"{layer}.{reader}.{part}": 1 for part in ("weight", "down")}
            result |= {key: tensors[key].take(kept, axis) for key, axis in axes.items() if key in tensors}
            result[name] = tensors[name][kept] if name in tensors else kept
    return result


def sized(config: ModelConfig, difference: Mapping[str, NDArray[Any]]) -> ModelConfig:
    """`config`, with the trunk that `difference` keeps."""
    if "trunk.0.kept_attention" not in difference:
        return config
    counts = ([len(difference[f"trunk.{depth}.{block}"]) for block in BLOCKS] for depth in range(config.n_trunk_layers))
    return replace(config, pruned=[[channels // config.head_width, neurons] for channels, neurons in counts])
