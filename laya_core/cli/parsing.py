"""The commands that read documents: parse, review, explain and warm."""

import argparse
from pathlib import Path
from typing import Any

from laya_core.bulk.answerers import Local
from laya_core.bulk.inputs import Item, holds_one, items
from laya_core.cli.options import LOADING, answerer, command, load, print_json, print_text, write_file
from laya_core.errors import InputError, SetupError
from laya_core.report.terminal import review_text


def _typed(args: argparse.Namespace) -> Item:
    # As bytes, since the locale may not have decoded it.
    return Item({"file": "--text"}, args.text.encode(args.encoding, "surrogateescape"))


def _parse(args: argparse.Namespace) -> int:
    from laya_core.bulk.run import print_answers, save_answers

    if (args.text is None) == (not args.files):
        raise SetupError("give either --text or files; - reads standard input")
    if args.out and args.out.suffix.lower() not in (".jsonl", ".xlsx"):
        raise SetupError("--out takes a .jsonl or an .xlsx file")
    if args.out and args.out.resolve() in (Path(name).resolve() for name in args.files):
        raise SetupError(f"{args.out} is also an input; choose another --out")
    if args.text is not None:
        found, total = iter([_typed(args)]), 1
    else:
        found = items(args.files, args.column, args.encoding)
        total = sum(1 for _ in items([name for name in args.files if name != "-"], args.column, args.encoding))
        total += args.files.count("-")
    if args.out:
        return bool(save_answers(found, total, answerer(args), args.format, args.out, args.encoding))
    return bool(print_answers(found, total, answerer(args), args.format, not args.files or holds_one(args.files)))


def _one_text(args: argparse.Namespace) -> str:
    if args.file and (not holds_one([str(args.file)]) or (args.out and args.out.resolve() == args.file.resolve())):
        raise SetupError("this takes one .docx, PDF or text file, and writes another; `parse` takes many")
    item = Item({"file": str(args.file)}, args.file) if args.file else _typed(args)
    if isinstance(job := item.job(args.encoding), InputError):
        raise SetupError(f"{item.name}: {job}")
    return job.text


def _review(args: argparse.Namespace) -> int:
    from laya_core.report.page import review_page

    text = _one_text(args)
    ((_, answer),) = answerer(args).answers([Item({}, text)])
    if "error" in answer:
        raise SetupError(f"{args.file}: {answer['error']['message']}")
    print_text(review_text(text, answer))
    write_file(args.out or args.file.with_name(f"{args.file.name}.html"), review_page(args.file.name, text, answer))
    return 0


def _explain(args: argparse.Namespace) -> int:
    from laya_core.quality.explain import explain
    from laya_core.report.page import review_page

    if (args.text is None) == (not args.file):
        raise SetupError("give either --text or a file")
    text = _one_text(args)
    try:
        answer = explain(load(args), text)
    except InputError as error:
        raise SetupError(str(error)) from error
    print_json(answer)
    if args.out:
        write_file(args.out, review_page(args.file.name if args.file else "", text, answer))
    return 0


def _warm(args: argparse.Namespace) -> int:
    from laya_core.bulk.run import Progress

    parser, progress = load(args), Progress(None)
    for _ in progress.watch(Local(parser, "utf-8").answers(items(args.files))):
        pass
    parser.cache.save(args.out)
    return bool(progress.failed)


def add_commands(commands: Any) -> None:
    purpose = "parse a text, files, folders, JSONL or CSV"
    parse = command(commands, "parse", _parse, purpose, f"{LOADING} server encoding column format queue")
    parse.add_argument("files", nargs="*", metavar="FILE", help=".docx, .pdf, text, .jsonl, .csv, a folder, or -")
    parse.add_argument("--text")
    parse.add_argument("--out", type=Path, help="a .jsonl or .xlsx file; an interrupted run then resumes")

    purpose = "print a contract's findings, and write them as an HTML page"
    review = command(commands, "review", _review, purpose, f"{LOADING} server encoding")
    review.add_argument("file", type=Path, metavar="FILE", help=".docx, .pdf or text")
    review.add_argument("--out", type=Path, help="the page to write (default: FILE.html)")

    explain = command(commands, "explain", _explain, "show why each clause got its answer", f"{LOADING} encoding")
    explain.add_argument("file", type=Path, nargs="?", metavar="FILE", help=".docx, .pdf or text")
    explain.add_argument("--text")
    explain.add_argument("--out", type=Path, help="also write an HTML page")

    warm = command(commands, "warm", _warm, "make a warm-up file for the clause cache from your documents", LOADING)
    warm.add_argument("files", nargs="+", metavar="FILE")
    warm.add_argument("--out", type=Path, required=True)
