"""One run of `contract-parser parse`: answers go to standard output, a JSONL file or an Excel register."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from tqdm import tqdm

from laya_core.bulk.answerers import Answerer, Body
from laya_core.bulk.inputs import Item
from laya_core.bulk.journal import Journal
from laya_core.errors import SetupError
from laya_core.report.terminal import printable
from laya_core.serving import wire


def _shaped(record: Body, chosen_format: str | None) -> Body:
    if chosen_format != "legacy" or "error" in record:
        return record
    return {key: record[key] for key in ("file", "line", "record", "id", "result") if key in record}


class Progress:
    """A bar on a terminal, and a line for each document that is refused."""

    def __init__(self, total: int | None) -> None:
        self._total = total
        self.failed = 0

    def watch(self, answers: Iterable[tuple[Item, Body | None]]) -> Iterator[tuple[Item, Body]]:
        for item, body in tqdm(answers, total=self._total, unit="document", disable=self._total == 1 or None):
            if body and "error" in body:
                self.failed += 1
                tqdm.write(printable(f"error: {item.name}: {body['error']['message']}"), sys.stderr)
            if body:
                yield item, body


def print_answers(
    items: Iterable[Item], total: int | None, answerer: Answerer, chosen_format: str | None, alone: bool
) -> int:
    """The number of documents refused. An answer that is `alone` does not say where it came from."""
    progress = Progress(total)
    for item, body in progress.watch(answerer.answers(items)):
        record = _shaped(body if alone else item.origin | dict(body), chosen_format)
        with tqdm.external_write_mode():
            sys.stdout.buffer.write(wire.encode(record, 2 if alone and sys.stdout.isatty() else None) + b"\n")
            sys.stdout.buffer.flush()
    return progress.failed


def _write(records: Iterable[Body], out: Path, chosen_format: str | None) -> None:
    draft = out.with_name(f"{out.name}.part")
    try:
        with draft.open("wb") as file:
            if out.suffix.lower() == ".xlsx":
                from laya_core.report.register import write_register  # slow to import

                write_register(records, file)
            else:
                file.writelines(wire.encode(_shaped(record, chosen_format)) + b"\n" for record in records)
        draft.replace(out)
    except OSError as error:
        raise SetupError(f"cannot write {out}: {error.strerror}. Run the same command to try again.") from error
    finally:
        draft.unlink(missing_ok=True)


def save_answers(
    items: Iterable[Item], total: int | None, answerer: Answerer, chosen_format: str | None, out: Path, encoding: str
) -> int:
    """The number of documents refused. `out` is written whole, at the end."""
    journal, progress, finished = Journal(out, f"{answerer.name} {encoding}"), Progress(total), False
    try:
        fresh = sum(1 for _ in progress.watch(journal.answers(items, answerer)))
        _write(journal.records(), out, chosen_format)
        finished = True
    except KeyboardInterrupt:
        print("Interrupted. Run the same command to continue.", file=sys.stderr)
        raise
    finally:
        journal.close(finished)
    kept = f", {total - fresh} from an earlier run" if total and total > fresh else ""
    print(f"Wrote {out}: {fresh - progress.failed} parsed{kept}, {progress.failed} refused.", file=sys.stderr)
    return progress.failed
