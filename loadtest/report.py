"""Write a run's figures as a table, CSV and one HTML page."""

import csv
from collections.abc import Sequence
from dataclasses import astuple, fields
from html import escape
from pathlib import Path

from loadtest.results import Row

_COLUMNS = [field.name for field in fields(Row)]
_COLOURS = ("#9ecae1", "#4292c6", "#08519c")
_STYLE = (
    "body{font:15px system-ui;margin:2em auto;max-width:60em}table{border-collapse:collapse}"
    "td,th{padding:.3em .8em;text-align:right;border-bottom:1px solid #ddd}svg{font-size:12px}"
)


def _cells(row: Row) -> list[str]:
    return ["" if cell is None else f"{cell:g}" if isinstance(cell, float) else str(cell) for cell in astuple(row)]


def table(rows: Sequence[Row]) -> str:
    lines = [_COLUMNS, *map(_cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.rjust, line, widths)) for line in lines)


def _chart(title: str, rows: Sequence[Row], columns: Sequence[str]) -> str:
    longest = max(getattr(row, column) for row in rows for column in columns) or 1
    shapes, top = [], 0
    for row in rows:
        shapes.append(f'<text x="190" y="{top + 12}" text-anchor="end">{escape(row.load)}, {escape(row.texts)}</text>')
        for column, colour in zip(columns, _COLOURS[-len(columns) :], strict=True):
            width = 560 * (value := getattr(row, column)) / longest
            shapes.append(f'<rect x="200" y="{top}" width="{width:.1f}" height="14" fill="{colour}"/>')
            shapes.append(f'<text x="{205 + width:.1f}" y="{top + 12}">{value:g} {column.removesuffix("_ms")}</text>')
            top += 16
        top += 8
    return f'<h2>{title}</h2><svg viewBox="0 0 880 {top}" role="img" aria-label="{title}">{"".join(shapes)}</svg>'


def write(folder: Path, rows: Sequence[Row], notes: Sequence[str], pages: Sequence[str]) -> None:
    with (folder / "summary.csv").open("w", newline="") as file:
        csv.writer(file).writerows([_COLUMNS, *map(_cells, rows)])
    lines = ["".join(f"<th>{name}" for name in _COLUMNS)]
    lines += ["".join(f"<td>{escape(cell)}" for cell in _cells(row)) for row in rows]
    (folder / "report.html").write_text(
        f'<!doctype html><meta charset="utf-8"><title>Load test</title><style>{_STYLE}</style><h1>Load test</h1>'
        + "".join(f"<p>{escape(note)}</p>" for note in notes)
        + f"<table><tr>{'<tr>'.join(lines)}</table>"
        + _chart("Latency in milliseconds", rows, ("p50_ms", "p95_ms", "p99_ms"))
        + _chart("Answers a second", rows, ("qps",))
        + "<h2>Over time</h2>"
        + "".join(f'<p><a href="{escape(page)}">{escape(page)}</a></p>' for page in pages),
        "utf-8",
    )
