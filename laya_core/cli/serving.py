"""The commands around the server: serve, archive and tune."""

import argparse
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from laya_core.cli.options import bundle_folder, command, positive, write_file
from laya_core.errors import SetupError
from laya_core.model.bundle import SHIPPED, Bundle, cache_folder
from laya_core.schema import NAME
from laya_core.serving.settings import LONG_SUFFIX, Settings, read_settings_file
from laya_core.training.records import read_texts


def _settings(args: argparse.Namespace) -> Settings:
    from laya_core.serving.archive import MODEL_CONFIG

    packaged = yaml.safe_load(MODEL_CONFIG.read_bytes())
    configured = packaged["handler"] | {"batch_size": packaged["batchSize"]}
    settings = Settings.read(configured | (read_settings_file(args.settings) if args.settings else {}))
    chosen = {
        name: value for name in ("device", "format", "mode", "workers", "queue") if (value := vars(args).get(name))
    }
    settings = replace(settings, **chosen)
    return replace(
        settings,
        warm_file=settings.warm_file and os.path.abspath(settings.warm_file),
        queue=settings.queue and os.path.abspath(settings.queue),
    )


def _archives(args: argparse.Namespace) -> dict[str, Path]:
    """By the name that each is served under: its schema's or its file's, or if that is taken its folder's."""
    from laya_core.serving.archive import build_archive

    folders = args.model or [SHIPPED] * (not args.archive)
    if (args.schema or args.hooks) and len(folders) != 1:
        raise SetupError("--schema and --hooks extend one --model; for more, build each with `archive` first")
    archives: dict[str, Path] = {}

    def free(*names: str) -> str:
        for name in names:
            if NAME.fullmatch(name) and not name.endswith(LONG_SUFFIX) and name not in archives:
                return name
        raise SetupError(f"a model cannot be served as {names[-1]}: the name is taken or unfit for a URL; rename it")

    for folder in folders:
        bundle = Bundle.open(folder, args.schema, args.hooks)
        name = free(bundle.schema.name, "shipped" if folder == SHIPPED else folder.resolve().name)
        archives[name] = build_archive(bundle, args.model_store or cache_folder() / "archives" / bundle.name, name)
    for archive in args.archive or ():
        archives[free(archive.stem, *["model"] * (not archives))] = archive
    return archives


def _serve(args: argparse.Namespace) -> int:
    from laya_core.engines.cpu import available_cores
    from laya_core.loop.queue import ReviewQueue
    from laya_core.serving.access import Access
    from laya_core.serving.java import find_java
    from laya_core.serving.launcher import Deployment, check_ports, serve

    # What can be known to fail does so before the slow steps.
    access, settings = Access.read(args.host, args.open), _settings(args)
    settings = replace(settings, threads=settings.threads or max(1, available_cores() // settings.workers))
    find_java()
    check_ports(args.host, args.port)
    if settings.queue:
        ReviewQueue(Path(settings.queue), create=True).close()
    archives = _archives(args)
    if settings.warm_file and len(archives) > 1:
        raise SetupError("a warm-up file fits one model, so it cannot be used with several")
    serve(Deployment(args.host, args.port, args.drain_seconds, access, settings), archives)
    return 0


def _archive(args: argparse.Namespace) -> int:
    from laya_core.serving.archive import build_archive

    print(build_archive(Bundle.open(args.model or SHIPPED, args.schema, args.hooks), args.model_store))
    return 0


def _tune(args: argparse.Namespace) -> int:
    from laya_core.serving.archive import build_archive
    from laya_core.serving.tuner import tune

    texts = [document.text for document in read_texts(args.files, args.column, args.encoding)]
    bundle = Bundle.open(args.model or SHIPPED, args.schema, args.hooks)
    archive = build_archive(bundle, cache_folder() / "archives" / bundle.name)
    best = tune(archive, _settings(args), texts, args.connections, args.seconds, args.max_p99_ms)
    lines = [f"{name}={value}\n" for name, value in best.environment("workers", "threads", "batch_size").items()]
    write_file(args.out, "".join(lines).encode())
    print(f"Serve with: contract-parser serve --settings {args.out}")
    return 0


def add_commands(commands: Any) -> None:
    serve = command(commands, "serve", _serve, "serve models with TorchServe", "schema hooks device mode format queue")
    serve.add_argument(
        "--model", type=bundle_folder, action="append", metavar="DIR", help="a bundle or `shipped`; may be repeated"
    )
    serve.add_argument("--archive", type=Path, action="append", metavar="MAR", help="a built archive; may be repeated")
    serve.add_argument("--host", default="127.0.0.1", help="any other address needs an API key, or --open")
    serve.add_argument("--port", type=positive, default=8080, help="the first of three ports (default: 8080)")
    serve.add_argument("--open", action="store_true", help="serve beyond loopback without an API key")
    serve.add_argument("--workers", type=positive, help="for short texts, and as many for long ones (default: 1)")
    serve.add_argument("--settings", type=Path, metavar="FILE", help="a file of settings, as `tune` writes it")
    serve.add_argument("--drain-seconds", type=positive, default=300, help="how long a stop waits for open requests")
    serve.add_argument("--model-store", type=Path, metavar="DIR", help="where to build archives (default: the cache)")

    archive = command(commands, "archive", _archive, "build a model's .mar archive", "model schema hooks")
    archive.add_argument("--model-store", type=Path, metavar="DIR", default=Path("model_store"))

    purpose = "find the best workers, threads and batch size for this host"
    tune = command(commands, "tune", _tune, purpose, "model schema hooks device mode encoding column")
    tune.add_argument(
        "files", type=Path, nargs="*", metavar="FILE", help="texts like your traffic (default: single clauses)"
    )
    tune.add_argument("--out", type=Path, default=Path("tuned.env"), help="default: tuned.env")
    tune.add_argument("--connections", type=positive, default=16, help="requests open at once (default: 16)")
    tune.add_argument("--seconds", type=positive, default=10, help="of load in each trial (default: 10)")
    tune.add_argument("--max-p99-ms", type=positive, help="pass over settings that are slower than this")
    tune.set_defaults(settings=None)
