"""Train the variants of the ablation: `python -m benchmarks.variants --data DIR --out DIR [NAME ...]`.

Each starts from the public checkpoint, differs from the shipped design in one respect, and trains on the same share of
an epoch. All keep the shipped n-gram model and document pass.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import torch
from torch import Tensor

from laya_core.markers import Tokeniser
from laya_core.model.bundle import CALIBRATION, FALLBACK, MANIFEST, VOCABULARY, Bundle, write_bundle
from laya_core.model.checkpoint import Checkpoint
from laya_core.model.network import Output, RoutedBert
from laya_core.schema import DEFAULT_SCHEMA, Raw, Schema, read_raw
from laya_core.training.batches import training_batches
from laya_core.training.documents import read_documents
from laya_core.training.examples import Example
from laya_core.training.low_rank import adaptable_model, difference
from laya_core.training.optimise import losses, optimise, slice_paths

VARIANTS = {
    "routed": "The shipped design, unpruned",
    "unrouted": "Unrouted: 12 layers over every token",
    "no-router": "No router: one path, whole feed-forward blocks",
    "no-markers": "No markers around literals: every field is tagged",
    "alignment": "With the alignment loss",
}
_ALIGNMENT_WEIGHT = 0.1


def _schema(variant: str) -> Raw:
    raw = read_raw(DEFAULT_SCHEMA)
    if variant in ("unrouted", "no-router"):
        raw["paths"] = {"all": Schema.read().types}
    if variant == "no-markers":
        raw["fields"] = {name: spec | {"kinds": [], "tagged": True} for name, spec in raw["fields"].items()}
    return raw


def _with_alignment(model: RoutedBert) -> Callable[[Output, Sequence[Example]], dict[str, Tensor]]:
    """Adds the negative log of the attention that each exit's last layer gives to its clause's fields."""
    seen: dict[str, Tensor] = {}
    model.upper[-1].get_submodule("attention").register_forward_hook(lambda _, __, out: seen.update(weights=out))

    def aligned(output: Output, batch: Sequence[Example]) -> dict[str, Tensor]:
        weights, shares = seen["weights"].mean(1), []
        for row, example in enumerate(batch):
            places = [example.input.text_start + at for at, tag in enumerate(example.tags) if tag > 0]
            places += [at + 1 for at, role in zip(example.input.queries[1:], example.roles, strict=True) if role > 0]
            shares.append(weights[row, places].sum() if places else weights.new_ones(()))
        return losses(output, batch) | {"alignment": -_ALIGNMENT_WEIGHT * torch.stack(shares).log().mean()}

    return aligned


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__)
    cli.add_argument("names", nargs="*", default=list(VARIANTS), metavar="NAME", help=", ".join(VARIANTS))
    cli.add_argument("--data", type=Path, action="append", required=True)
    cli.add_argument("--out", type=Path, required=True)
    cli.add_argument("--epochs", type=float, default=2.0)
    cli.add_argument("--device", type=torch.device, default="cpu")
    args = cli.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    checkpoint, shipped = Checkpoint(), Bundle.open()
    tokeniser = Tokeniser(checkpoint.file(VOCABULARY))

    @cache
    def batches(marked: bool) -> list[list[Example]]:
        schema = Schema.made(_schema("routed" if marked else "no-markers"), DEFAULT_SCHEMA)
        return training_batches(read_documents(args.data), tokeniser, schema, args.epochs, seed=0)

    for name in (name for name in args.names if not (args.out / name / MANIFEST).exists()):
        schema, own = Schema.made(_schema(name), name), batches(name != "no-markers")
        config = checkpoint.config(schema, 12 if name == "unrouted" else None)
        config = replace(config, slice_width=config.feed_forward_width) if name == "no-router" else config
        torch.manual_seed(0)
        model = adaptable_model(config, checkpoint.tensors(config), tokeniser, rank=32).to(args.device)
        slice_paths(model, own, schema, args.device)
        loss = _with_alignment(model) if name == "alignment" else losses
        optimise(model, own, args.out / f"{name}.safetensors", args.device, losses=loss)
        write_bundle(
            args.out / name,
            version=name,
            checkpoint=checkpoint,
            config=config,
            schema=_schema(name) | {"contract_kinds": {}},  # those rules need the values of literals
            difference={key: tensor.cpu().numpy() for key, tensor in difference(model).items()},
            calibration=shipped.tensors(CALIBRATION),
            fallback=shipped.tensors(FALLBACK),
        )


if __name__ == "__main__":
    main()
