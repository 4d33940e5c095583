"""Read labelled documents from files and data folders. The formats are in docs/training.md."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from laya_core.bulk.inputs import items
from laya_core.errors import SetupError
from laya_core.schema import Schema
from laya_core.training.records import Document, labelled_records

_MARKED_FIELD = re.compile(r"\{([a-z_]+)\|([^{}]*)\}")
_PARAGRAPH = re.compile(r"\S(?:[^\n]*\S)?")


def from_markup(name: str, lines: Sequence[str], all_fields: bool = True) -> Document:
    """Lines of the form `payment: 总价{total_amount|800元}。`"""
    text, types, fields = "", [], []
    for line in lines:
        clause_type, _, marked = line.partition(": ")
        start = len(text)
        plain, *rest = _MARKED_FIELD.split(marked)
        text += plain
        for field, value, plain in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
            fields.append((len(text), len(text) + len(value), field))
            text += value + plain
        types.append((start, len(text), clause_type))
        text += "\n"
    return Document(name, text, types, fields, all_fields, name)


def _with_line_labels(name: str, text: str, ranges: Sequence[str]) -> Document:
    """Ranges of the form `2-9:party`, counting the non-empty lines from 0."""
    lines = [line.span() for line in _PARAGRAPH.finditer(text)]
    types = []
    for labelled in ranges:
        numbers, clause_type = labelled.split(":")
        first, _, last = numbers.partition("-")
        types += [(*span, clause_type) for span in lines[int(first) : int(last or first) + 1]]
    return Document(name, text, types, [], all_fields=False, place=name)


def _in_folders(folders: Sequence[Path]) -> Iterator[Document]:
    def files(pattern: str) -> list[Path]:
        return [path for folder in folders for path in sorted(folder.glob(pattern))]

    yield from labelled_records(files("train.jsonl*") + files("*/train.jsonl*"))
    unlabelled = {
        item.origin.get("id"): str(item.read()) for item in items(list(map(str, files("*/unlabelled.jsonl*"))))
    }
    for path in files("labels/*.txt"):
        for name, *ranges in map(str.split, path.read_text("utf-8-sig").strip().splitlines()):
            if name in unlabelled:
                yield _with_line_labels(name, unlabelled[name], ranges)
    for path in files("contracts/*.txt") + files("templates/*.txt") + files("sentences/*.txt"):
        separator = r"\n+" if path.parent.name == "sentences" else r"\n\s*\n"
        for number, block in enumerate(re.split(separator, path.read_text("utf-8-sig").strip())):
            yield from_markup(f"{path.stem}-{number}", block.split("\n"), path.parent.name != "templates")


def read_documents(paths: Sequence[Path], column: str | None = None, encoding: str = "utf-8") -> list[Document]:
    """In a folder, files named dev or test are never opened."""
    folders = [path for path in paths if path.is_dir()]
    documents = labelled_records([path for path in paths if not path.is_dir()], column, encoding)
    documents += [document for document in _in_folders(folders) if document.text.strip()]
    if not documents:
        raise SetupError(f"no labelled text in {', '.join(map(str, paths))}; see docs/training.md")
    return documents


def unknown_labels(documents: Sequence[Document], schema: Schema) -> Iterator[str]:
    for document in documents:
        unknown = {name for *_, name in document.types} - set(schema.types)
        if unknown := unknown | ({name for *_, name in document.fields} - schema.fields.keys()):
            yield f"{document.place}: the schema has no {', '.join(sorted(unknown))}"
