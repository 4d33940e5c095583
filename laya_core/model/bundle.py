"""A model bundle: a folder holding a trained difference from a public checkpoint.

    manifest.json             format, version, checkpoint, sizes and fingerprints
    schema.yaml               types, paths and fields
    difference.safetensors    low-rank factors, biases, norms, marker rows and heads
    calibration.safetensors   the document pass and the scales of logits
    fallback.safetensors      the n-gram model, with its own calibration

Opening one merges it with the checkpoint, once, into a copy that also has `vocab.txt` and `model.safetensors`.
That copy needs no network, and is what a model archive holds.
"""

import hashlib
import json
import os
import shutil
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from numpy.typing import NDArray
from safetensors.numpy import load_file, save, save_file

from laya_core.errors import SetupError
from laya_core.hooks import Hooks
from laya_core.model.checkpoint import Checkpoint
from laya_core.model.config import ModelConfig
from laya_core.model.inputs import RESERVED
from laya_core.model.narrowing import narrowed
from laya_core.schema import Raw, Schema, extended, read_raw
from laya_core.text.normalise import normalise

FORMAT = 1
SHIPPED = Path(__file__).parents[1] / "weights" / "contract_parser"
MANIFEST, SCHEMA, DIFFERENCE, CALIBRATION, FALLBACK = FILES = (
    "manifest.json",
    "schema.yaml",
    "difference.safetensors",
    "calibration.safetensors",
    "fallback.safetensors",
)
VOCABULARY, MERGED = "vocab.txt", "model.safetensors"
EXTENSION, HOOKS = "extension.yaml", "hooks.py"  # in an archive, beside its bundle

Tensors = dict[str, NDArray[Any]]


def digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


def fingerprints(vocabulary: Path, schema: Schema) -> dict[str, str]:
    """What the weights were trained against: the meaning of each input row and each output."""
    pieces = vocabulary.read_text("utf-8")
    characters = "".join(piece for piece in pieces.split("\n") if len(piece) == 1)
    return {
        "vocabulary": digest(pieces.encode(), *map(str.encode, RESERVED)),
        "normaliser": digest(normalise(characters).text.encode()),
        "schema": digest(json.dumps(schema.labels).encode()),
    }


def halved(tensors: Tensors) -> Tensors:
    return {
        name: tensor.astype(np.float16) if tensor.dtype == np.float32 else tensor for name, tensor in tensors.items()
    }


def merge(checkpoint: Tensors, difference: Tensors) -> Tensors:
    """`RoutedBert`'s state, in float16."""
    merged = halved(checkpoint := narrowed(checkpoint, difference))
    for name, tensor in difference.items():
        module, _, part = name.rpartition(".")
        if part == "up":
            change = tensor.astype(np.float32) @ difference[f"{module}.down"].astype(np.float32)
            merged[f"{module}.weight"] = (checkpoint[f"{module}.weight"] + change).astype(np.float16)
        elif part == "reserved":
            merged[f"{module}.weight"][: len(tensor)] = tensor
        elif part != "down":
            merged[name] = tensor
    return merged


def write_bundle(
    folder: Path,
    *,
    version: str,
    checkpoint: Checkpoint,
    config: ModelConfig,
    schema: Raw,
    difference: Tensors,
    calibration: Tensors,
    fallback: Tensors,
    hooks: Hooks | None = None,
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / SCHEMA).write_text(yaml.safe_dump(schema, allow_unicode=True, sort_keys=False), "utf-8")
    for name, tensors in ((DIFFERENCE, halved(difference)), (CALIBRATION, calibration), (FALLBACK, fallback)):
        (folder / name).write_bytes(save(tensors))  # save_file would make it unreadable to other users
    manifest = {
        "format": FORMAT,
        "version": version,
        "checkpoint": asdict(checkpoint),
        "config": asdict(config),
        "fingerprints": fingerprints(checkpoint.file(VOCABULARY), Schema.made(schema, folder, hooks)),
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


def cache_folder() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "laya-contract-parser"
    return Path(os.environ.get("CONTRACT_PARSER_CACHE") or default)


def _merged_copy(source: Path, target: Path, checkpoint: Checkpoint, config: ModelConfig) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        draft = Path(scratch) / "bundle"
        draft.mkdir()
        for name in FILES:
            shutil.copyfile(source / name, draft / name)
        shutil.copyfile(checkpoint.file(VOCABULARY), draft / VOCABULARY)
        save_file(merge(checkpoint.tensors(config), load_file(source / DIFFERENCE)), draft / MERGED)
        try:
            draft.rename(target)
        except OSError:
            if not target.is_dir():  # else another process was first
                raise


@dataclass(frozen=True)
class Bundle:
    folder: Path  # the merged copy
    name: str  # version and digest, as answers report it
    checkpoint: Checkpoint
    config: ModelConfig
    schema: Schema
    extras: dict[str, Path]  # the files that extend it, by their names in an archive

    @classmethod
    def open(cls, source: Path = SHIPPED, extension: Path | None = None, hooks: Path | None = None) -> "Bundle":
        """`extension` is a schema file that adds to the bundle's own, and `hooks` a Python file."""
        try:
            manifest = json.loads((source / MANIFEST).read_bytes())
            if manifest["format"] != FORMAT:
                raise SetupError(f"{source} has bundle format {manifest['format']}; this release reads format {FORMAT}")
            identity = digest(*((source / name).read_bytes() for name in FILES))
            config, checkpoint = ModelConfig(**manifest["config"]), Checkpoint(**manifest["checkpoint"])
            version, expected = manifest["version"], manifest["fingerprints"]
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise SetupError(f"{source} is not a model bundle: {error}") from error

        folder = source if (source / MERGED).exists() else cache_folder() / identity
        if not folder.exists():
            _merged_copy(source, folder, checkpoint, config)
        raw = extended(read_raw(folder / SCHEMA), read_raw(extension) if extension else {})
        schema = Schema.made(raw, extension or source / SCHEMA, Hooks.read(hooks) if hooks else None)
        found = fingerprints(folder / VOCABULARY, schema)
        if changed := [part for part in found if found[part] != expected.get(part)]:
            advice = ". New types, and fields with `kinds` or `tagged`, need training" * ("schema" in changed)
            raise SetupError(f"the model in {source} was trained with another {' and '.join(changed)}{advice}")
        extras = {name: path for name, path in ((EXTENSION, extension), (HOOKS, hooks)) if path}
        identity = digest(identity.encode(), *map(Path.read_bytes, extras.values())) if extras else identity
        return cls(folder, f"{version}+{identity[:6]}", checkpoint, config, schema, extras)

    def tensors(self, name: str = MERGED) -> Tensors:
        return load_file(self.folder / name)
