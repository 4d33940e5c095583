"""Scores and replays as tables for a terminal."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from laya_core.report.terminal import printable
from laya_core.text.wraps import columns

_CHANGES, _DIFFERENCES = 20, 5


def _table(heading: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Nothing, if there are no rows."""
    cells = [
        [f"{cell:.3f}" if isinstance(cell, float) else printable(str(cell)) for cell in row] for row in (heading, *rows)
    ]
    widths = [max(map(columns, column)) for column in zip(*cells, strict=True)]
    padded = (
        "  ".join(cell + " " * (width - columns(cell)) for cell, width in zip(row, widths, strict=True))
        for row in cells
    )
    return "\n".join(map(str.rstrip, padded)) if cells[1:] else ""


def _figures(result: Mapping[str, Any]) -> str:
    return _table(("figure", "value"), (item for item in result.items() if isinstance(item[1], int | float)))


def scores_text(scores: Mapping[str, Any]) -> str:
    tables = [_figures(scores)]
    for part in ("types", "fields"):
        rows = ((name, *row.values()) for name, row in scores.get(part, {}).items())
        tables.append(_table((part[:-1], "precision", "recall", "F1", "count"), rows))
    tables.append(
        _table(("labelled", "answered", "count"), (list(row.values()) for row in scores.get("confusions", ())))
    )
    review = ((f"{row['share']:.0%}", row["below"], row["accuracy"]) for row in scores.get("review", ()))
    tables.append(_table(("sent to review", "confidence below", "accuracy of the rest"), review))
    return "\n\n".join(filter(None, tables))


def replay_text(result: Mapping[str, Any]) -> str:
    old, new = result["old"], result["new"]
    tables = [
        _figures(result),
        _table(("", "old", "new"), ((key, old[key], new[key]) for key in old if not isinstance(old[key], dict))),
    ]
    for part, heading in (("types", "share of clauses"), ("fields", "fields"), ("findings", "findings")):
        rows = ((name, old[part].get(name, 0), new[part].get(name, 0)) for name in {**old[part], **new[part]})
        tables.append(_table((heading, "old", "new"), (row for row in rows if row[1] != row[2])))
    for change in sorted(result["changes"], key=lambda change: -change["broken"])[:_CHANGES]:
        verdict = "".join(f", {change[key]} {key}" for key in ("fixed", "broken") if change[key])
        lines = [f"{change['place']}: {len(change['differences'])} changed{verdict}"]
        for one in change["differences"][:_DIFFERENCES]:
            lines.append(f"  {one['what']} {one['where']}".rstrip() + f": {one['old'] or '-'} -> {one['new'] or '-'}")
        tables.append("\n".join(map(printable, lines)))
    if len(result["changes"]) > _CHANGES or any(change["differences"][_DIFFERENCES:] for change in result["changes"]):
        tables.append("--json lists every change.")
    return "\n\n".join(filter(None, tables))
