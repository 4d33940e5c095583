"""The documents in files, folders, JSONL and CSV."""

import csv
import gzip
import sys
import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, TextIO

from laya_core.errors import InputError
from laya_core.files import plain_text, read_bytes
from laya_core.parser import Job
from laya_core.serving.wire import json_job, read_json
from laya_core.text.normalise import normalise

# Those that cannot be read are listed too, so that each is reported rather than passed over.
DOCUMENTS = (".docx", ".docm", ".pdf", ".txt", ".md", ".doc", ".wps", ".rtf", ".ofd", ".jpg", ".jpeg", ".png", ".tif")
_TEXT_COLUMNS = ("text", "正文", "内容", "文本", "合同正文", "合同内容", "合同文本", "留言详情", "留言内容")
_ID_COLUMNS = ("id", "编号", "合同编号", "序号")
_HEADER_ROWS = 20  # a title may stand above the header


@dataclass(frozen=True, slots=True)
class Item:
    """`origin` says where it came from: its `file`, and for a row its `line` and any `id`."""

    origin: dict[str, object]
    content: Path | bytes | str | InputError
    record: Mapping[str, Any] = field(default_factory=dict)  # all of its JSON object or CSV row

    @property
    def name(self) -> str:
        place = ":".join(str(self.origin[key]) for key in ("file", "line") if key in self.origin)
        return f"{place}, record {self.origin['record']}" if "record" in self.origin else place

    def read(self) -> bytes | str:
        if isinstance(self.content, InputError):
            raise self.content
        return read_bytes(self.content) if isinstance(self.content, Path) else self.content

    def job(self, encoding: str) -> Job | InputError:
        try:
            content = self.read()
            return Job(content) if isinstance(content, str) else Job.from_bytes(content, encoding)
        except InputError as error:
            return error


def _from_json(origin: dict[str, object], record: object, column: str | None) -> Item:
    if not isinstance(record, dict):
        return Item(origin, InputError("text_missing", 'the JSON must be an object with a "text" key'))
    origin = origin | ({"id": record["id"]} if isinstance(record.get("id"), (str, int, float)) else {})
    data, key = record.get("data"), column or "text"  # Label Studio nests its text in `data`; older doccano names it so
    holder = record if key in record else data if isinstance(data, dict) else {key: data} if data else {}
    try:
        return Item(origin, json_job({"text": holder[key]} if key in holder else {})[0].text, record)
    except InputError as error:
        return Item(origin, error)


def _lines(path: Path, column: str | None, encoding: str) -> Iterator[Item]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding=encoding, errors="surrogateescape") as lines:
        for number, line in enumerate(map(str, lines), 1):
            origin: dict[str, object] = {"file": str(path), "line": number}
            if not line.strip("\ufeff \t\r\n"):
                continue
            try:
                yield _from_json(origin, read_json(plain_text(line.encode("utf-8", "surrogateescape"))), column)
            except InputError as error:
                yield Item(origin, error)


def _array(path: Path, column: str | None, encoding: str) -> Iterator[Item]:
    text = path.read_text(encoding).lstrip("\ufeff \t\r\n")
    if not text.startswith("["):  # JSONL is often saved as .json
        yield from _lines(path, column, encoding)
    elif isinstance(records := read_json(text), list):
        yield from (_from_json({"file": str(path), "record": at}, one, column) for at, one in enumerate(records, 1))


def _key(cell: str) -> str:
    return normalise(cell).text.strip(' "').lower()


def _header(file: TextIO, wanted: Sequence[str]) -> tuple[str, int]:
    """The delimiter, and the number of rows above the header."""
    opening = list(islice(file, _HEADER_ROWS))
    file.seek(0)
    for delimiter in ",;\t":
        for above, row in enumerate(csv.reader(opening, delimiter=delimiter)):
            if set(wanted) & set(map(_key, row)):
                return delimiter, above
    raise InputError("text_missing", f"no column is named {', '.join(wanted)}. Name the text's column with --column.")


def _rows(path: Path, column: str | None, encoding: str) -> Iterator[Item]:
    wanted = [_key(column)] if column else _TEXT_COLUMNS
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding=encoding, newline="") as file:
        delimiter, above = _header(file, wanted)
        reader = csv.reader(file, delimiter=delimiter, strict=True, skipinitialspace=True)
        names = list(map(_key, next(islice(reader, above, None))))
        line = reader.line_num + 1
        try:
            for row in reader:
                cells = dict(zip(names, row, strict=False))
                origin: dict[str, object] = {"file": str(path), "line": line}
                origin |= next(({"id": cells[name]} for name in _ID_COLUMNS if name in cells), {})
                if any(row[len(names) :]):
                    yield Item(
                        origin, InputError("invalid_csv", "the row has more cells than the header; quote its text")
                    )
                elif any(map(str.strip, row)):
                    yield Item(origin, cells.get(next(name for name in wanted if name in names), ""), cells)
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError("invalid_csv", f"a quote is out of place, so no row from line {line} is read") from error


_READERS = {".jsonl": _lines, ".ndjson": _lines, ".gz": _lines, ".json": _array, ".csv": _rows, ".tsv": _rows}


def _file(path: Path, column: str | None, encoding: str) -> Iterator[Item]:
    origin: dict[str, object] = {"file": str(path)}
    if (suffix := path.suffix.lower()) not in _READERS:
        yield Item(origin, path)
        return
    try:
        found = _READERS[suffix](path, column, encoding)
        yield next(found, Item(origin, InputError("text_empty", "the file has no rows")))
        yield from found
    except (OSError, EOFError, zlib.error) as error:
        yield Item(origin, InputError("unreadable", getattr(error, "strerror", "") or "the file cannot be read"))
    except UnicodeError:
        advice = "Save it as CSV UTF-8, or pass --encoding gb18030 or utf-16."
        yield Item(origin, InputError("not_utf8", f"the file is not {encoding.upper()}. {advice}"))
    except InputError as error:
        yield Item(origin, error)


def _folder(folder: Path) -> Iterator[Item]:
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in DOCUMENTS
        and not path.is_dir()
        and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
    if not paths:
        yield Item({"file": str(folder)}, InputError("unreadable", "the folder holds no .docx, .pdf or .txt file"))
    yield from (Item({"file": str(path)}, path) for path in paths)


def holds_one(names: Sequence[str]) -> bool:
    return len(names) == 1 and not (Path(names[0]).is_dir() or Path(names[0]).suffix.lower() in _READERS)


def items(names: Sequence[str], column: str | None = None, encoding: str = "utf-8") -> Iterator[Item]:
    """Nothing here raises: what cannot be read is an item that holds its error."""
    for name in names:
        if name == "-":
            yield Item({"file": name}, read_bytes(sys.stdin.fileno()))
        else:
            yield from _folder(path) if (path := Path(name)).is_dir() else _file(path, column, encoding)
