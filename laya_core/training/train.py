"""Train a model bundle from labelled documents."""

import random
import sys
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from laya_core.engines import Engine, choose_device
from laya_core.engines.cuda import TorchEngine
from laya_core.engines.ngrams import RARITY, TABLES, NgramEngine
from laya_core.errors import InputError, SetupError
from laya_core.hooks import Hooks
from laya_core.lexicon import fit_lexicon
from laya_core.markers import Tokeniser
from laya_core.model.batch import Reading
from laya_core.model.bundle import (
    CALIBRATION,
    DIFFERENCE,
    FALLBACK,
    MANIFEST,
    VOCABULARY,
    Bundle,
    digest,
    write_bundle,
)
from laya_core.model.inputs import ModelInput
from laya_core.model.narrowing import sized
from laya_core.parser import Parser
from laya_core.prepare import prepare
from laya_core.quality.scores import Scores, score
from laya_core.schema import Schema, read_raw
from laya_core.training.batches import example_pool, training_batches
from laya_core.training.calibrate import UNCALIBRATED, calibrate
from laya_core.training.document_pass import fit_correction
from laya_core.training.documents import unknown_labels
from laya_core.training.fallback import fit_fallback
from laya_core.training.inferred import run_schema
from laya_core.training.low_rank import difference
from laya_core.training.network import Origin, trained_network
from laya_core.training.optimise import LEARNING_RATE
from laya_core.training.precision import mixed_precision
from laya_core.training.recipe import Recipe
from laya_core.training.records import Document, refuse

_HELD_OUT_PERCENT = 8  # of documents, kept from the network to calibrate it
_MIN_HELD_OUT, _MIN_DOCUMENTS = 4, 20
_TOUCH_UP_DOCUMENTS = 200  # a trained model given fewer learns from them all, gently, and keeps its calibration
_TOUCH_UP_RATE = 1e-4


class _Remembering:
    """An engine that reads each window once, for calibration and the report alike."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._known = engine, dict[ModelInput, Reading]()
        self.description, self.precision = engine.description, engine.precision

    def read(self, inputs: Sequence[ModelInput]) -> list[Reading]:
        new = [item for item in dict.fromkeys(inputs) if item not in self._known]
        self._known.update(zip(new, self._engine.read(new), strict=True))
        return [self._known[item] for item in inputs]


def held_out_ids(documents: Sequence[Document]) -> set[str]:
    """By a hash of the id, so that a document stays on its side as data grows. Corrections are always learnt."""
    draws = {one.id: zlib.crc32(one.id.encode("utf-8", "replace")) % 100 for one in documents if not one.queue_id}
    count = max(_MIN_HELD_OUT, sum(draw < _HELD_OUT_PERCENT for draw in draws.values()))
    return set(sorted(draws, key=draws.__getitem__)[:count])


def _check(documents: Sequence[Document], tokeniser: Tokeniser, schema: Schema) -> None:
    faults = list(unknown_labels(documents, schema))
    for document in documents:
        try:
            prepare(document.text, tokeniser, schema)
        except InputError as error:
            faults.append(f"{document.place}: {error}")
    refuse(faults)
    if len(schema.types) == 1 and not (schema.tagged or schema.roles[1:]):
        raise SetupError("there is nothing to learn: the data has one type and no fields")


def train(documents: Sequence[Document], out: Path, recipe: Recipe, device: str = "auto") -> Scores | None:
    """Write a bundle to `out`, and score it on any held-out documents.

    Progress is kept beside `out`, and the same call continues from there.
    """
    if out.exists() and not (out / MANIFEST).exists() and (out.is_file() or any(out.iterdir())):
        raise SetupError(f"{out} is neither an empty folder nor a model bundle")
    if recipe.start and recipe.start.resolve() == out.resolve():
        raise SetupError("write the new model to another folder than the one it starts from")
    device = choose_device(device)
    start = Bundle.open(recipe.start, hooks=recipe.hooks) if recipe.start else None
    checkpoint = start.checkpoint if start else recipe.checkpoint
    hooks = Hooks.read(recipe.hooks) if recipe.hooks else None
    raw = run_schema(documents, read_raw(recipe.schema) if recipe.schema else {}, start, out.resolve().name)
    schema = Schema.made(raw, recipe.schema or "the inferred schema", hooks)
    tokeniser = Tokeniser(checkpoint.file(VOCABULARY))
    _check(documents, tokeniser, schema)
    documents = documents if schema.fields else [replace(document, all_fields=False) for document in documents]

    config = checkpoint.config(schema, start.config.n_trunk_layers if start else recipe.layers)
    config = sized(config, learnt := start.tensors(DIFFERENCE) if start else {})
    is_same = start and (start.config, start.schema.labels, start.schema.split) == (config, schema.labels, schema.split)
    same = start if is_same else None
    if recipe.prune and not same:
        raise SetupError("pruning needs a model to start from, with the same labels as the data")
    touch_up = same and not recipe.prune and sum(not document.queue_id for document in documents) < _TOUCH_UP_DOCUMENTS
    if not touch_up and len(documents) < _MIN_DOCUMENTS:
        raise SetupError(f"{len(documents)} documents are too few for a new model; it needs {_MIN_DOCUMENTS}")
    kept_back = set() if touch_up else held_out_ids(documents)
    held_out = [document for document in documents if document.id in kept_back]
    training = [document for document in documents if document.id not in kept_back]
    if not training:
        raise SetupError("every document has one of a few ids, so none is left to train on")
    print(
        f"Training {schema.name} ({len(schema.types)} types, {len(schema.fields)} fields) "
        f"on {len(training)} documents, with {len(held_out)} held out.",
        file=sys.stderr,
    )

    # The name ties saved progress to its data and settings, so a changed run never resumes from it.
    settings = checkpoint, config, start and start.name, recipe.epochs, recipe.prune, recipe.rank, recipe.seed
    run = digest(ascii((training, schema.labels, settings)).encode())
    progress = out.resolve().with_name(f"{out.resolve().name}-{run}.safetensors")
    progress.parent.mkdir(parents=True, exist_ok=True)

    batches = training_batches(training, tokeniser, schema, recipe.epochs, recipe.seed)
    origin, rate = Origin(checkpoint, config, learnt, same), _TOUCH_UP_RATE if touch_up else LEARNING_RATE
    model = trained_network(origin, batches, tokeniser, schema, recipe, rate, progress, torch.device(device))

    pool = example_pool(training, tokeniser, schema, random.Random(recipe.seed), every_window=True)
    if same:
        before, fallback = (UNCALIBRATED | same.tensors(name) for name in (CALIBRATION, FALLBACK))
        tables = fit_fallback(
            pool, schema, {name: fallback.pop(name) for name in (*TABLES, RARITY) if name in fallback}
        )
    else:
        before = fallback = UNCALIBRATED | fit_correction(training, pool, tokeniser, schema)
        tables = fit_fallback(pool, schema)
    if not schema.split:  # among clauses, many labels come from filled-in templates, whose phrases say nothing
        before = before | fit_lexicon(((one.input.text_ids, one.tags) for one in pool if pool[one].all_fields), before)
    ngrams, engine = NgramEngine(tables), _Remembering(TorchEngine(model, device, torch.float32))
    if held_out:
        print("Calibrating.", file=sys.stderr)
        with mixed_precision(torch.device(device)):
            engine.read([i for one in held_out for item in prepare(one.text, tokeniser, schema) for i in item.inputs])
    write_bundle(
        out,
        version=recipe.version,
        checkpoint=checkpoint,
        config=model.config,
        schema=raw,
        difference={name: tensor.cpu().numpy() for name, tensor in difference(model).items()},
        calibration=calibrate(held_out, engine, ngrams, before, tokeniser, schema),
        fallback=tables | calibrate(held_out, ngrams, ngrams, fallback, tokeniser, schema),
        hooks=hooks,
    )
    progress.unlink()
    parser = Parser(Bundle.open(out, hooks=recipe.hooks), engine, cache_mb=0)
    return score(held_out, [parser.parse(document.text) for document in held_out]) if held_out else None
