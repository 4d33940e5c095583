"""Labelled records: our own JSONL, CSV, and the exports of doccano and Label Studio."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from laya_core.bulk.inputs import Item, holds_one, items
from laya_core.errors import InputError, SetupError
from laya_core.model.bundle import digest

Labelled = tuple[int, int, str]  # start, end, and a type or a field's name

CLAUSES = "clauses"  # the key, column or Label Studio control whose spans are clause types
QUEUE_ID = "queue_id"  # in a task that came from the review queue
_CHINESE_KEYS = ("类别", "类型", "分类", "标签", "一级标签")
_LABEL_KEYS = ("type", "label", "labels", "cats", "category", "choice", "sentiment", *_CHINESE_KEYS)
_SPAN_KEYS = ("fields", "entities", "spans", "ner")
_SHOWN = 10  # faults in one message


@dataclass(frozen=True)
class Document:
    id: str
    text: str
    types: list[Labelled]  # in order
    fields: list[Labelled]  # in order
    all_fields: bool  # whether text outside `fields` is known to hold none
    place: str = field(default="", repr=False)  # its file and line
    queue_id: str | None = None
    scored: frozenset[Labelled] = field(default=frozenset(), repr=False)  # those of `types` that are marked so

    @property
    def whole_type(self) -> str | None:
        """The type, if it was given to the text as a whole."""
        return self.types[0][2] if len(self.types) == 1 and self.types[0][:2] == (0, len(self.text)) else None


def refuse(faults: Iterable[str]) -> None:
    if found := list(faults):
        more = [f"and {len(found) - _SHOWN} more"] * (len(found) > _SHOWN)
        raise SetupError("\n".join([*found[:_SHOWN], *more]))


def _name(label: object) -> str:
    if isinstance(label, list) and len(label) == 1:
        (label,) = label
    if isinstance(label, bool) or not isinstance(label, str | int) or not str(label).strip():
        raise ValueError("a label must be one name")
    return str(label).strip()


def _span(given: Any, text: str) -> Labelled:
    """From `[start, end, name]`, or an object in the words of any of the tools."""
    if isinstance(given, list):
        given = dict(zip(("start", "end", "name"), given, strict=False))
    start, end = (given.get(key, given.get(f"{key}_offset")) for key in ("start", "end"))
    if type(start) is not int or type(end) is not int or not 0 <= start < end <= len(text):
        raise ValueError(f"the span {start} to {end} does not lie in the text, which has {len(text)} characters")
    quoted = given.get("text")  # Label Studio writes a line break in it as \n
    if isinstance(quoted, str) and quoted.replace("\\n", " ").split() != text[start:end].replace("\\n", " ").split():
        raise ValueError(f"the span {start} to {end} does not hold the text it quotes; offsets count code points")
    return start, end, _name(next((given[key] for key in ("name", "type", "label", "labels") if key in given), None))


def _annotated(record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    """The values of a Label Studio task's last annotation that was not skipped."""
    done = [annotation for annotation in record["annotations"] or () if not annotation.get("was_cancelled")]
    for annotation in islice(reversed(done), 1):
        yield "label", []
        for result in annotation["result"]:
            if result.get("type") == "choices":
                yield "type", result["value"]["choices"]
            elif result.get("type") == "labels":
                yield CLAUSES if result.get("from_name") == CLAUSES else "fields", [result["value"]]


def _values(record: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    if "annotations" in record:
        yield from _annotated(record)
        return
    for key in (*_LABEL_KEYS, *_SPAN_KEYS, CLAUSES):
        value = record.get(key)
        if isinstance(value, str) and value.lstrip().startswith(("[", "{")):  # JSON in a CSV cell
            value = json.loads(value)
        if value is not None and not (isinstance(value, str) and not value.strip()):
            yield key, value["choices"] if isinstance(value, dict) and "choices" in value else value


def _document(item: Item) -> tuple[Document, bool]:
    """And whether it has an empty list of labels, which in a file of spans means that it holds none."""
    if not isinstance(text := item.read(), str):
        raise ValueError("labelled data must be .jsonl, .json, .csv or a data folder")
    if not text.strip():
        raise ValueError("the text is empty")
    names: set[str] = set()
    clauses: list[Labelled] = []
    scored: set[Labelled] = set()
    fields: list[Labelled] = []
    all_fields = is_empty = False
    for key, value in _values(item.record):
        all_fields |= key in _SPAN_KEYS
        is_empty |= value == []
        for one in value if isinstance(value, list) else [value]:
            if not isinstance(one, list | dict) and key in _LABEL_KEYS:
                names.add(_name(one))
            elif key == CLAUSES:
                clauses.append(_span(one, text))
                scored.update(clauses[-1:] if isinstance(one, dict) and one.get("scored") else ())
            else:
                fields.append(_span(one, text))
    if len(names) > 1:
        raise ValueError("it has several types, and a text can have one")
    types = sorted(clauses) or [(0, len(text), name) for name in names]
    data = item.record.get("data")
    queue_id = (data if isinstance(data, dict) else item.record).get(QUEUE_ID)
    name = item.origin.get("id")  # a row number says nothing of the text, and may change with each export
    name = name if isinstance(name, str) and not name.isdecimal() else digest(text.encode("utf-8", "replace"))
    known = all_fields or bool(fields)
    return Document(name, text, types, sorted(set(fields)), known, item.name, queue_id, frozenset(scored)), is_empty


def labelled_records(
    paths: Sequence[Path], column: str | None = None, encoding: str = "utf-8", keep_unlabelled: bool = False
) -> list[Document]:
    """Raises `SetupError`, naming each bad record's line."""
    documents: list[Document] = []
    faults = []
    for path in paths:
        read = []
        for item in items([str(path)], column, encoding):
            try:
                read.append(_document(item))
            except (InputError, ValueError) as error:
                faults.append(f"{item.name}: {error}")
            except (KeyError, TypeError, AttributeError):
                faults.append(f"{item.name}: its labels are in no known format; see docs/training.md")
        has_spans = any(document.fields for document, _ in read)
        found = [replace(one, all_fields=True) if empty and (has_spans or one.queue_id) else one for one, empty in read]
        left: list[Document] = []
        for one in found:
            (documents if keep_unlabelled or one.types or one.all_fields else left).append(one)
        if left:
            print(f"Left out {len(left)} records without labels; the first is {left[0].place}.", file=sys.stderr)
    refuse(faults)
    return documents


def read_texts(paths: Sequence[Path], column: str | None = None, encoding: str = "utf-8") -> list[Document]:
    """Records with any labels they have, and whole files and folders as `parse` reads them."""
    documents = []
    for path in paths:
        if not (path.is_dir() or holds_one([str(path)])):
            documents += labelled_records([path], column, encoding, keep_unlabelled=True)
            continue
        for item in items([str(path)]):
            if isinstance(job := item.job(encoding), InputError):
                raise SetupError(f"{item.name}: {job}")
            documents.append(Document(item.name, job.text, [], [], all_fields=False, place=item.name))
    return documents
