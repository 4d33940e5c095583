"""The review queue: one SQLite file, which any number of processes on a host may share."""

import json
import os
import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from laya_core.errors import SetupError
from laya_core.model.bundle import digest
from laya_core.schema import Schema

FORMAT = 1
MAX_BYTES = 2 << 30
_APPLICATION = 0x4C415941  # "LAYA", so that no other database is mistaken for a queue
_PAGE_BYTES, _WAIT_SECONDS = 4096, 20
_TABLES = (
    "CREATE TABLE entries (id TEXT PRIMARY KEY, added REAL, name TEXT, reason TEXT, labels, text, answer)",
    "CREATE TABLE opinions (entry TEXT, clause INTEGER, opinion, PRIMARY KEY (entry, clause))",
    f"PRAGMA application_id = {_APPLICATION}",
    f"PRAGMA user_version = {FORMAT}",
)


@dataclass(frozen=True)
class Entry:
    id: str
    name: str  # of the schema
    reason: str  # rejected, invalid or low_confidence
    labels: Mapping[str, Any]  # the schema's types, fields, split and review_below
    text: str
    answer: Mapping[str, Any]
    opinions: Mapping[int, Mapping[str, Any]]  # by the clause's index


def _packed(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False).encode("utf-8", "surrogatepass")


def _reason(answer: Mapping[str, Any], schema: Schema) -> str | None:
    if answer["source"] != "model":  # an overloaded server has no time to write, and the model may know better
        return None
    if not answer["valid"]:
        return "invalid"
    return "low_confidence" if answer["confidence"] < schema.review_below else None


class ReviewQueue:
    """A write is on the disk when its method returns. Use one object in one thread."""

    def __init__(self, path: Path, create: bool = False) -> None:
        self._path = path
        with self._failing():
            if create and not path.exists():
                os.close(os.open(path, os.O_CREAT, 0o600))  # for its owner alone; SQLite's side files follow it
            uri = f"{path.resolve().as_uri()}?mode=rw"
            self._db = sqlite3.connect(uri, timeout=_WAIT_SECONDS, isolation_level=None, uri=True)
            self._db.executescript("PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON")
            self._db.execute(f"PRAGMA max_page_count = {MAX_BYTES // _PAGE_BYTES}")
        with self._writing():
            is_new = not self._db.execute("SELECT * FROM sqlite_master").fetchone()
            for statement in _TABLES if is_new else ():
                self._db.execute(statement)
            application, version = self._db.execute(
                "SELECT * FROM pragma_application_id, pragma_user_version"
            ).fetchone()
        if application != _APPLICATION:
            raise SetupError(f"{path} is a database, but not a review queue")
        if version != FORMAT:
            raise SetupError(f"{path} has queue format {version}; this release reads format {FORMAT}")

    @contextmanager
    def _failing(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError) as error:
            raise SetupError(f"cannot use the review queue {self._path}: {error}") from error

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with self._failing(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        self._db.close()

    def offer(self, text: str, answer: Mapping[str, Any], schema: Schema, rejected: bool = False) -> bool:
        """Keep an answer that is doubtful, invalid, or `rejected` by a person. A text is kept once."""
        if not (reason := "rejected" if rejected else _reason(answer, schema)):
            return False
        labels = {
            "types": schema.types,
            "fields": list(schema.fields),
            "split": schema.split,
            "review_below": schema.review_below,
        }
        kept = {key: value for key, value in answer.items() if key != "text"}
        row = (
            digest(_packed([schema.name, text])),
            time.time(),
            schema.name,
            reason,
            *map(_packed, (labels, text, kept)),
        )
        with self._writing():
            self._db.execute(
                "INSERT INTO entries VALUES (?, ?, ?, ?, ?, ?, ?) "
                "ON CONFLICT DO UPDATE SET reason = excluded.reason WHERE excluded.reason = 'rejected'",
                row,
            )
        return True

    def entries(self) -> Iterator[Entry]:
        """Oldest first. No lock is held between entries, so a slow reader keeps no worker waiting."""
        with self._failing():
            for (key,) in self._db.execute("SELECT id FROM entries ORDER BY rowid").fetchall():
                rows = self._db.execute("SELECT name, reason, labels, text, answer FROM entries WHERE id = ?", [key])
                for name, reason, *packed in rows.fetchall():
                    given = self._db.execute("SELECT clause, opinion FROM opinions WHERE entry = ?", [key]).fetchall()
                    labels, text, answer = map(json.loads, packed)
                    yield Entry(key, name, reason, labels, text, answer, {at: json.loads(one) for at, one in given})

    def add_opinion(self, entry: Entry, clause: int, opinion: Mapping[str, Any]) -> None:
        with self._writing():
            self._db.execute("REPLACE INTO opinions VALUES (?, ?, ?)", (entry.id, clause, _packed(opinion)))

    def remove(self, ids: Sequence[str]) -> int:
        """Their text is overwritten in the file."""
        with self._writing():
            self._db.executemany("DELETE FROM opinions WHERE entry = ?", zip(ids))
            return self._db.executemany("DELETE FROM entries WHERE id = ?", zip(ids)).rowcount
