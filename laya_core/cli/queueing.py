"""The commands of the review queue: list, export, ask and remove."""

import argparse
import sys
from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Any

from laya_core.cli.options import command, positive, print_text, write_file
from laya_core.errors import SetupError
from laya_core.loop import label_studio
from laya_core.loop.queue import ReviewQueue
from laya_core.loop.second_opinion import KEY, Adviser, advise
from laya_core.serving import wire
from laya_core.training.records import labelled_records


def _list(args: argparse.Namespace) -> int:
    with closing(ReviewQueue(args.file)) as queue:
        counts = Counter((entry.name, entry.reason) for entry in queue.entries())
    print_text("\n".join(f"{n:>7}  {name}  {reason}" for (name, reason), n in sorted(counts.items())) or "It is empty.")
    return 0


def _export(args: argparse.Namespace) -> int:
    if args.out.suffix.lower() != ".json":
        raise SetupError("--out takes a .json file")
    with closing(ReviewQueue(args.file)) as queue:
        entries = [entry for entry in queue.entries() if args.name in (None, entry.name)]
    if len(names := {entry.name for entry in entries}) != 1:
        raise SetupError(
            f"choose one of {', '.join(sorted(names))} with --name" if names else "there is nothing to export"
        )
    write_file(args.out, wire.encode(list(map(label_studio.task, entries))))
    write_file(args.out.with_suffix(".xml"), label_studio.interface(entries))
    return 0


def _ask(args: argparse.Namespace) -> int:
    adviser = Adviser(args.endpoint, args.llm)
    with closing(ReviewQueue(args.file)) as queue:
        counts = advise(queue, adviser, args.limit)
    print(", ".join(f"{counts[kind]} {kind}" for kind in ("agreed", "differed", "discarded")), file=sys.stderr)
    return 0


def _remove(args: argparse.Namespace) -> int:
    done = [document.queue_id for document in labelled_records([args.labelled]) if document.queue_id]
    with closing(ReviewQueue(args.file)) as queue:
        print(f"Removed {queue.remove(done)}.", file=sys.stderr)
    return 0


def add_commands(commands: Any) -> None:
    actions = commands.add_parser("queue", help="work through the review queue").add_subparsers(
        required=True, metavar="ACTION"
    )
    listing = command(actions, "list", _list, "count the entries, by model and reason")
    export = command(actions, "export", _export, "write Label Studio tasks, and their labelling interface")
    ask = command(actions, "ask", _ask, "send doubtful clauses to a language model for a second opinion")
    remove = command(actions, "remove", _remove, "remove the entries that a Label Studio export has labelled")
    for action in (listing, export, ask, remove):
        action.add_argument("file", type=Path, metavar="QUEUE")
    export.add_argument("--out", type=Path, required=True, help="a .json file; the interface goes beside it as .xml")
    export.add_argument("--name", help="the schema's name, if the queue holds several")
    purpose = f"an OpenAI-compatible base URL, such as http://127.0.0.1:8000/v1; a key goes in {KEY}"
    ask.add_argument("--endpoint", required=True, metavar="URL", help=purpose)
    ask.add_argument("--llm", required=True, metavar="NAME", help="the model's name at that endpoint")
    ask.add_argument("--limit", type=positive, default=200, help="the most clauses to send (default: 200)")
    remove.add_argument("labelled", type=Path, metavar="EXPORT")
