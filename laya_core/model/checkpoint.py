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

    @classmethod
    def named(cls, name: str) -> "Checkpoint":
        """A folder, or a model on the Hub, held to its present revision."""
        if Path(name).is_dir():
            return cls(str(Path(name).resolve()), None)
        return cls(name, cls(name, None).file("config.json").parent.name)

    def file(self, name: str) -> Path:
        if Path(self.name).is_dir():
            if not (path := Path(self.name) / name).exists():
                raise SetupError(f"the checkpoint {self.name} has no {name}")
            return path
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        from huggingface_hub import hf_hub_download  # slow to import, and needed once per machine

        try:
            return Path(hf_hub_download(self.name, name, revision=self.revision))
        except OSError as error:
            raise SetupError(
                f"cannot download {self.name} from the Hugging Face Hub ({error}). "
                "It is needed once; set HF_ENDPOINT to use a mirror."
            ) from error

    def config(self, schema: Schema, layers: int | None = None) -> ModelConfig:
        """`layers` read every token: half by default. Above them, a path uses a third of each feed-forward block.

        With no type or role to decide, the marker-only layers are left out and three quarters read every token.
        """
        sizes = json.loads(self.file("config.json").read_bytes())
        if sizes.get("model_type", "bert") != "bert":
            raise SetupError(f"{self.name} is a {sizes['model_type']} model, and only BERT's layout is read")
        depth = sizes["num_hidden_layers"]
        decides = len(schema.types) > 1 or len(schema.roles) > 1
        layers = layers or (depth // 2 if decides else 3 * depth // 4)
        if not 0 < layers <= depth:
            raise SetupError(f"{self.name} has {depth} layers, so {layers} cannot read every token")
        return ModelConfig(
            n_types=len(schema.types),
            n_roles=len(schema.roles),
            n_tags=2 * len(schema.tagged) + 1,
            path_of_type=schema.path_of_type,
            n_pieces=sizes["vocab_size"],
            n_positions=sizes["max_position_embeddings"],
            width=sizes["hidden_size"],
            n_heads=sizes["num_attention_heads"],
            n_trunk_layers=layers,
            n_upper_layers=depth - layers if decides else 0,
            feed_forward_width=sizes["intermediate_size"],
            slice_width=sizes["intermediate_size"] // 3,
        )

    def tensors(self, config: ModelConfig) -> dict[str, Floats]:
        """The encoder's tensors, under `RoutedBert`'s names."""
        renamed = {}
        for key, tensor in load_file(self.file("model.safetensors")).items():
            if not (match := _KEY.fullmatch(key)):
                continue
            if match["layer"] is None:
                module = f"embeddings.{_EMBEDDING_PARTS[match['part']]}"
            else:
                depth = int(match["layer"])
                if (above := depth - config.n_trunk_layers) >= config.n_upper_layers:
                    continue
                layer = f"trunk.{depth}" if above < 0 else f"upper.{above}"
                module = f"{layer}.{_LAYER_PARTS[match['part']]}"
            renamed[f"{module}.{'weight' if match['kind'] in ('weight', 'gamma') else 'bias'}"] = tensor
        return renamed
