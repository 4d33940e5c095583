"""The commands that make a model and judge it: train, evaluate and replay."""

import argparse
import math
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from laya_core.bulk.answerers import Answerer, Local, Remote
from laya_core.bulk.inputs import Item
from laya_core.cli.options import LOADING, answerer, bundle_folder, command, load, positive, print_json, print_text
from laya_core.errors import SetupError
from laya_core.model.checkpoint import Checkpoint
from laya_core.quality import tables
from laya_core.quality.replay import CEILINGS, compare, timed_answers
from laya_core.quality.scores import score
from laya_core.training.documents import read_documents
from laya_core.training.recipe import Recipe
from laya_core.training.records import labelled_records, read_texts, refuse

GATE_FAILED = 3  # 1 is an error, and 2 a wrong command line


def _need(text: str) -> tuple[str, float]:
    name, _, bound = text.rpartition("=")
    if not name or math.isnan(float(bound)):
        raise ValueError
    return name, float(bound)


def _share(text: str) -> float:
    if not 0 < float(text) < 1:
        raise ValueError
    return float(text)


def _epochs(text: str) -> float:
    if not 0 < float(text) <= 1000:
        raise ValueError
    return float(text)


def _finish(args: argparse.Namespace, result: Mapping[str, Any], text: str) -> int:
    """Print the result, then hold it to each --need."""
    if args.json:
        print_json(result)
    else:
        print_text(text)
    figures = {name: value for name, value in result.items() if isinstance(value, int | float)}
    figures |= {f"f1:{name}": row["f1"] for part in ("fields", "types") for name, row in result.get(part, {}).items()}
    status = 0
    for name, bound in args.need:
        if name not in figures:
            raise SetupError(f"this data gives no figure {name}; it gives {', '.join(figures)}")
        is_ceiling = name in ("ece", "review_share", *CEILINGS)
        if figures[name] > bound if is_ceiling else figures[name] < bound:
            print(
                f"failed: {name} is {figures[name]:.4g}, {'above' if is_ceiling else 'below'} {bound:g}",
                file=sys.stderr,
            )
            status = GATE_FAILED
    return status


def _train(args: argparse.Namespace) -> int:
    if args.start and (args.layers or args.checkpoint):
        raise SetupError("--start settles the layers and the checkpoint; leave those options out")
    documents = read_documents(args.data, args.column, args.encoding)

    from laya_core.training.train import train  # imports torch

    checkpoint = Checkpoint.named(args.checkpoint) if args.checkpoint else Checkpoint()
    recipe = Recipe(
        args.schema, args.hooks, checkpoint, args.start, args.epochs, args.layers, args.prune, seed=args.seed
    )
    try:
        scores = train(documents, args.out, recipe, args.device or "auto")
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to continue.", file=sys.stderr)
        raise
    if scores:
        print_text(f"On the held-out documents, which also calibrated it:\n\n{tables.scores_text(scores)}")
    else:
        print_text("Nothing was held out. Compare it with the model before, using `contract-parser replay`.")
    print(f"Wrote {args.out}", file=sys.stderr)
    return 0


def _evaluate(args: argparse.Namespace) -> int:
    from laya_core.bulk.run import Progress

    if not (documents := labelled_records(args.data, args.column, args.encoding)):
        raise SetupError("no record has labels; see docs/training.md")
    asked = [Item({"file": document.place}, document.text) for document in documents]
    progress = Progress(len(asked))
    answers = [answer for _, answer in progress.watch(answerer(args, trial=True).answers(asked))]
    refuse([f"{progress.failed} texts were refused, so there is no score"] * bool(progress.failed))
    scores = score(documents, answers)
    return _finish(args, scores, tables.scores_text(scores))


def _side(args: argparse.Namespace, name: str) -> Answerer:
    if name.startswith(("http://", "https://")):
        return Remote(name, args.encoding, trial=True)
    return Local(load(argparse.Namespace(**vars(args), model=bundle_folder(name)), use_cache=False), args.encoding)


def _replay(args: argparse.Namespace) -> int:
    documents = read_texts(args.data, args.column, args.encoding)
    sides = [_side(args, name) for name in (args.old, args.new)]
    result = compare(documents, *timed_answers(documents, sides))
    return _finish(args, result, tables.replay_text(result))


def add_commands(commands: Any) -> None:
    train = command(commands, "train", _train, "train a model from labelled texts", "hooks device encoding column")
    train.add_argument("data", type=Path, nargs="+", metavar="DATA", help=".jsonl, .csv, .json or a data folder")
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="the bundle folder to write")
    train.add_argument("--schema", type=Path, metavar="YAML", help="what it leaves out is inferred from the labels")
    train.add_argument("--start", type=bundle_folder, metavar="DIR", help="a bundle to go on from, or `shipped`")
    train.add_argument("--epochs", type=_epochs, help="default: 2, and more for little data")
    train.add_argument("--layers", type=positive, help="how many read every token (default: 6, or 9 for tags alone)")
    train.add_argument("--prune", type=_share, default=0.0, metavar="SHARE", help="of the trunk of --start, to drop")
    train.add_argument("--checkpoint", metavar="NAME", help="another BERT, by its Hugging Face name or folder")
    train.add_argument("--seed", type=int, default=0)

    purpose = "score a model or a server on labelled texts"
    evaluate = command(commands, "evaluate", _evaluate, purpose, f"{LOADING} server encoding column")
    purpose = "compare two models or servers on the same texts"
    replay = command(commands, "replay", _replay, purpose, "schema hooks device mode encoding column")
    replay.add_argument("--old", default="shipped", help="a bundle, a server's URL, or `shipped` (the default)")
    replay.add_argument("--new", required=True, help="the same")
    for judge, example in ((evaluate, "accuracy=0.9"), (replay, "broken=0")):
        judge.add_argument("data", type=Path, nargs="+", metavar="DATA")
        judge.add_argument("--json", action="store_true", help="print the whole result as JSON")
        purpose = f"such as {example}; exit with {GATE_FAILED} if it is not met"
        judge.add_argument("--need", type=_need, action="append", default=[], metavar="FIGURE=BOUND", help=purpose)
