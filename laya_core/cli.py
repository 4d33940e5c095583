"""Turn Chinese contracts and insurance claims into checked, structured JSON."""

import argparse
import os
import sys
from importlib.metadata import version
from pathlib import Path

from laya_core.engines import choose_device
from laya_core.errors import InputError, SetupError
from laya_core.model.bundle import SHIPPED, Bundle, cache_folder
from laya_core.parser import Parser
from laya_core.serving import wire


def _read(name: str) -> str | InputError:
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb") as file:
            return wire.decode_text(file.read(wire.MAX_BYTES + 1))
    except OSError as error:
        return InputError("unreadable", error.strerror or "cannot be read")
    except InputError as error:
        return error


def _parse(args: argparse.Namespace) -> int:
    if (args.text is None) == (not args.files):
        raise SetupError("give either --text or files; - reads standard input")
    parser = Parser.load(args.model, device=args.device or "auto")
    print(f"model {parser.bundle.name} on {parser.device}", file=sys.stderr)
    names = args.files or ["--text"]
    failed = False
    for name, result in zip(names, parser.parse_many(map(_read, names) if args.files else [args.text]), strict=True):
        body = wire.shape(result, args.format or "full")
        if isinstance(result, InputError):
            print(f"error: {name}: {result}", file=sys.stderr)
            failed = True
        indent = 2 if len(names) == 1 and sys.stdout.isatty() else None
        sys.stdout.buffer.write(wire.encode({"file": name, **body} if len(names) > 1 else body, indent) + b"\n")
        sys.stdout.buffer.flush()
    return int(failed)


def _archive(args: argparse.Namespace) -> int:
    from laya_core.serving.archive import build_archive

    print(build_archive(Bundle.open(args.model), args.model_store))
    return 0


def _serve(args: argparse.Namespace) -> int:
    from laya_core.serving.archive import build_archive
    from laya_core.serving.java import find_java
    from laya_core.serving.launcher import Deployment, check_ports, serve

    # What can be known to fail does so before the slow steps.
    find_java()
    check_ports(args.port)
    if args.device not in (None, "auto"):
        choose_device(args.device)
    bundle = Bundle.open(args.model)
    archive = build_archive(bundle, args.model_store or cache_folder() / "archives" / bundle.name)
    serve(Deployment(archive, args.port, args.workers, args.device, args.format))
    return 0


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("must be a whole number above 0")
    return int(text)


def _arguments() -> argparse.ArgumentParser:
    cli = argparse.ArgumentParser(prog="contract-parser", description=__doc__)
    cli.add_argument("--version", action="version", version=version("laya-contract-parser"))
    commands = cli.add_subparsers(required=True, metavar="COMMAND")
    parse = commands.add_parser("parse", help="parse a text, or UTF-8 text files")
    parse.add_argument("files", nargs="*", metavar="FILE", help="- is standard input; several give a JSON line each")
    parse.add_argument("--text")
    serve = commands.add_parser("serve", help="serve the model with TorchServe, on loopback")
    serve.add_argument("--port", type=_positive, default=8080, help="the first of three ports (default: 8080)")
    serve.add_argument("--workers", type=_positive, default=1)
    serve.add_argument("--model-store", type=Path, metavar="DIR", help="where to keep the archive (default: the cache)")
    archive = commands.add_parser("archive", help="build contract_parser.mar")
    archive.add_argument("--model-store", type=Path, metavar="DIR", default=Path("model_store"))
    for command, run in ((parse, _parse), (serve, _serve), (archive, _archive)):
        command.add_argument(
            "--model", type=Path, default=SHIPPED, metavar="DIR", help="a model bundle (default: the shipped one)"
        )
        command.set_defaults(run=run)
    for command in (parse, serve):
        command.add_argument("--device", help="auto (the default), cpu, cuda or cuda:N")
        command.add_argument("--format", choices=wire.FORMATS, help='legacy answers {"result": TYPE} alone')
    return cli


def main() -> int:
    args = _arguments().parse_args()
    try:
        return int(args.run(args))
    except SetupError as error:
        print(f"error: {error}", file=sys.stderr)
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python fails again flushing it
        return 1
    except KeyboardInterrupt:
        return 130
