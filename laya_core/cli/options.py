"""What several commands share: their options, and loading the model that those name."""

import argparse
import codecs
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from laya_core.bulk.answerers import Answerer, Local, Remote
from laya_core.errors import SetupError
from laya_core.gate import MODES
from laya_core.model.bundle import SHIPPED
from laya_core.parser import Parser
from laya_core.serving import wire
from laya_core.serving.settings import FORMATS, Settings


def positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)


def bundle_folder(name: str) -> Path:
    return SHIPPED if name == "shipped" else Path(name)


def _encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise argparse.ArgumentTypeError("is not an encoding; try gb18030, big5 or utf-16") from None


_SHARED: dict[str, dict[str, Any]] = {
    "model": {"type": bundle_folder, "metavar": "DIR", "help": "a model bundle other than the shipped one"},
    "schema": {"type": Path, "metavar": "YAML", "help": "markers, checks and tables to add to the model's schema"},
    "hooks": {"type": Path, "metavar": "PY", "help": "a Python file of your own validators and checks"},
    "device": {"help": "auto (the default), cpu, cuda or cuda:N"},
    "mode": {"choices": MODES, "help": "accurate has BERT read every clause (default: fast)"},
    "server": {"metavar": "URL", "help": "ask this server, and load no model here"},
    "encoding": {"type": _encoding, "default": "utf-8", "help": "of text files, such as gb18030"},
    "column": {"metavar": "NAME", "help": "the CSV column or JSON key that holds the text"},
    "format": {"choices": FORMATS, "help": 'legacy answers {"result": TYPE} alone'},
    "queue": {"type": Path, "metavar": "FILE", "help": "keep doubtful and invalid answers, with their text, here"},
}
LOADING = "model schema hooks device mode"


def command(
    commands: Any, name: str, run: Callable[[argparse.Namespace], int], purpose: str, shared: str = ""
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=purpose, description=purpose)
    parser.set_defaults(run=run)
    for option in shared.split():
        parser.add_argument(f"--{option}", **_SHARED[option])
    return parser


def load(args: argparse.Namespace, use_cache: bool = True) -> Parser:
    settings = Settings.read({})
    parser = Parser.load(
        args.model,
        device=args.device or settings.device,
        threads=settings.threads or None,
        cache_mb=settings.cache_mb * use_cache,
        mode=args.mode or settings.mode,
        schema=args.schema,
        hooks=args.hooks,
    )
    print(f"model {parser.bundle.name} on {parser.device}", file=sys.stderr)
    return parser


def answerer(args: argparse.Namespace, trial: bool = False) -> Answerer:
    """A `trial` leaves nothing in a server's cache or review queue."""
    queue = getattr(args, "queue", None)
    if not args.server:
        return Local(load(args), args.encoding, queue)
    if queue or any(getattr(args, option) for option in LOADING.split()):
        raise SetupError(
            "the model, its settings and its queue are the server's to choose; leave them out with --server"
        )
    return Remote(args.server, args.encoding, trial)


def print_json(value: object) -> None:
    sys.stdout.buffer.write(wire.encode(value, 2 if sys.stdout.isatty() else None) + b"\n")


def print_text(text: str) -> None:
    sys.stdout.buffer.write(f"{text}\n".encode())


def write_file(path: Path, content: bytes) -> None:
    try:
        path.write_bytes(content)
    except OSError as error:
        raise SetupError(f"cannot write {path}: {error.strerror}") from error
    print(f"Wrote {path}", file=sys.stderr)
