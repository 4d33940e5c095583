"""The public BERT checkpoint: where it comes from, and what its tensors are called here."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from safetensors.numpy import load_file

from laya_core.errors import SetupError
from laya_core.model.batch import Floats
from laya_core.model.config import ModelConfig
from laya_core.schema import Schema

_LAYER_PARTS = {
    "attention.self.query": "query",
    "attention.self.key": "key",
    "attention.self.value": "value",
    "attention.output.dense": "mix",
    "attention.output.LayerNorm": "attention_norm",
    "intermediate.dense": "expand",
    "output.dense": "contract",
    "output.LayerNorm": "output_norm",
}
_EMBEDDING_PARTS = {
    "word_embeddings": "pieces",
    "position_embeddings": "positions",
    "token_type_embeddings": "segments",
    "LayerNorm": "norm",
}
_KEY = re.compile(
    r"(?:bert\.)?(?:embeddings|encoder\.layer\.(?P<layer>\d+))\.(?P<part>.+)\.(?P<kind>weight|bias|gamma|beta)"
)


@dataclass(frozen=True)
class Checkpoint:
    name: str = "google-bert/bert-base-chinese"  # on the Hugging Face Hub, or a folder
    revision: str | None = "8f23c25b06e129b6c986331a13d8d025a92cf0ea"

    def file(self, name: str) -> Path:
        if Path(self.name).is_dir():
            return Path(self.name) / name
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import hf_hub_download  # slow to import, and needed once per machine

        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        except OSError as error:
            raise SetupError(
                f"cannot download {self.name} from the Hugging Face Hub ({error}). "
                "It is needed once; set HF_ENDPOINT to use a mirror."
            ) from error

    def config(self, schema: Schema) -> ModelConfig:
        """The router sits halfway up, and a path uses a third of each feed-forward block above it."""
        sizes = json.loads(self.file("config.json").read_bytes())
        depth = sizes["num_hidden_layers"]
        return ModelConfig(
            n_types=len(schema.types),
            n_roles=len(schema.roles),
            n_tags=2 * len(schema.tagged) + 1,
            path_of_type=schema.path_of_type,
            n_pieces=sizes["vocab_size"],
            n_positions=sizes["max_position_embeddings"],
            width=sizes["hidden_size"],
            n_heads=sizes["num_attention_heads"],
            n_trunk_layers=depth // 2,
            n_upper_layers=depth - depth // 2,
            feed_forward_width=sizes["intermediate_size"],
            slice_width=sizes["intermediate_size"] // 3,
        )

    def tensors(self, n_trunk_layers: int) -> dict[str, Floats]:
        """The encoder's tensors, under `RoutedBert`'s names."""
        renamed = {}
        for key, tensor in load_file(self.file("model.safetensors")).items():
            if not (match := _KEY.fullmatch(key)):
                continue
            if match["layer"] is None:
                module = f"embeddings.{_EMBEDDING_PARTS[match['part']]}"
            else:
                depth = int(match["layer"])
                layer = f"trunk.{depth}" if depth < n_trunk_layers else f"upper.{depth - n_trunk_layers}"
                module = f"{layer}.{_LAYER_PARTS[match['part']]}"
            renamed[f"{module}.{'weight' if match['kind'] in ('weight', 'gamma') else 'bias'}"] = tensor
        return renamed
