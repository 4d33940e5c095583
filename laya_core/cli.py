"""Turn Chinese contracts and insurance claims into checked, structured JSON."""

import argparse
import os
import sys
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import yaml

from laya_core.errors import InputError, SetupError
from laya_core.model.bundle import SHIPPED, Bundle, cache_folder
from laya_core.parser import Job, Parser
from laya_core.serving import wire
from laya_core.serving.settings import FORMATS, Settings


def _read(name: str) -> Job | InputError:
    try:
        with open(sys.stdin.fileno() if name == "-" else name, "rb") as file:
            return Job(wire.decode_text(file.read(wire.MAX_BYTES + 1)))
    except OSError as error:
        return InputError("unreadable", error.strerror or "cannot be read")
    except InputError as error:
        return error


def _typed(text: str) -> Job | InputError:
    try:
        return Job(wire.decode_text(text.encode("utf-8", "surrogateescape")))  # bytes that the locale could not decode
    except InputError as error:
        return error


def _load(args: argparse.Namespace) -> Parser:
    settings = Settings.read({})
    parser = Parser.load(
        args.model, device=args.device or settings.device, threads=settings.threads or None, cache_mb=settings.cache_mb
    )
    print(f"model {parser.bundle.name} on {parser.device}", file=sys.stderr)
    return parser


def _parse(args: argparse.Namespace) -> int:
    if (args.text is None) == (not args.files):
        raise SetupError("give either --text or files; - reads standard input")
    names = args.files or ["--text"]
    failed = False
    for name, result in zip(
        names, _load(args).run(map(_read, names) if args.files else [_typed(args.text)]), strict=True
    ):
        body = wire.shape(result, args.format)
        if isinstance(result, InputError):
            print(f"error: {name}: {result}", file=sys.stderr)
            failed = True
        indent = 2 if len(names) == 1 and sys.stdout.isatty() else None
        sys.stdout.buffer.write(wire.encode({"file": name, **body} if len(names) > 1 else body, indent) + b"\n")
        sys.stdout.buffer.flush()
    return int(failed)


def _warm(args: argparse.Namespace) -> int:
    from tqdm import tqdm

    parser, failed = _load(args), False
    for name, result in zip(tqdm(args.files, unit="file"), parser.run(map(_read, args.files)), strict=True):
        if isinstance(result, InputError):
            tqdm.write(f"error: {name}: {result}", sys.stderr)
            failed = True
    parser.cache.save(args.out)
    return int(failed)


def _archive(args: argparse.Namespace) -> int:
    from laya_core.serving.archive import build_archive

    print(build_archive(Bundle.open(args.model), args.model_store))
    return 0


def _serve(args: argparse.Namespace) -> int:
    from laya_core.engines.cpu import available_cores
    from laya_core.serving.access import Access
    from laya_core.serving.archive import MODEL_CONFIG, build_archive
    from laya_core.serving.java import find_java
    from laya_core.serving.launcher import Deployment, check_ports, serve

    # What can be known to fail does so before the slow steps.
    access = Access.read(args.host, args.open)
    settings = Settings.read(yaml.safe_load(MODEL_CONFIG.read_bytes())["handler"])
    settings = replace(
        settings,
        device=args.device or settings.device,
        format=args.format or settings.format,
        threads=settings.threads or max(1, available_cores() // args.workers),
        warm_file=settings.warm_file and os.path.abspath(settings.warm_file),
    )
    find_java()
    check_ports(args.host, args.port)
    archive = args.archive
    if not archive:
        bundle = Bundle.open(args.model)
        archive = build_archive(bundle, args.model_store or cache_folder() / "archives" / bundle.name)
    serve(Deployment(args.host, args.port, args.workers, args.drain_seconds, access, settings), archive)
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

    serve = commands.add_parser("serve", help="serve the model with TorchServe")
    serve.add_argument("--host", default="127.0.0.1", help="any other address needs an API key, or --open")
    serve.add_argument("--port", type=_positive, default=8080, help="the first of three ports (default: 8080)")
    serve.add_argument("--open", action="store_true", help="serve beyond loopback without an API key")
    serve.add_argument("--workers", type=_positive, default=1, help="for short texts, and as many for long ones")
    serve.add_argument("--drain-seconds", type=_positive, default=300, help="how long a stop waits for open requests")
    serve.add_argument(
        "--model-store", type=Path, metavar="DIR", help="where to build the archive (default: the cache)"
    )
    serve.add_argument("--archive", type=Path, metavar="MAR", help="serve this archive, and build none")

    archive = commands.add_parser("archive", help="build contract_parser.mar")
    archive.add_argument("--model-store", type=Path, metavar="DIR", default=Path("model_store"))

    warm = commands.add_parser("warm", help="make a warm-up file for the clause cache from UTF-8 text files")
    warm.add_argument("files", nargs="+", metavar="FILE")
    warm.add_argument("--out", type=Path, required=True)

    for command, run in ((parse, _parse), (serve, _serve), (archive, _archive), (warm, _warm)):
        command.add_argument(
            "--model", type=Path, default=SHIPPED, metavar="DIR", help="a model bundle other than the shipped one"
        )
        command.set_defaults(run=run)
    for command in (parse, serve, warm):
        command.add_argument("--device", help="auto (the default), cpu, cuda or cuda:N")
    for command in (parse, serve):
        command.add_argument("--format", choices=FORMATS, help='legacy answers {"result": TYPE} alone')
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
