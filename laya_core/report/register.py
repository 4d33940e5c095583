"""An Excel register: one row a document, and a second sheet with one row a finding."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Any, BinaryIO

import xlsxwriter

from laya_core.report.wording import FIELDS, KINDS, SEVERITIES, payment, total_currency

Cell = str | int | Decimal | date | None
Columns = Collection[tuple[str, int]]

_SUMMARY = {"title": 26, "contract_no": 18, "party_a": 28, "party_b": 28}
_DATES = ("sign_date", "start_date", "end_date")
# Each column's heading and width.
_CONTRACTS = {
    "文件": 30,
    "编号": 10,
    "类别": 12,
    **{FIELDS[key]: width for key, width in _SUMMARY.items()},
    FIELDS["total_amount"]: 16,
    "币种": 7,
    **{FIELDS[key]: 12 for key in _DATES},
    FIELDS["forum"]: 24,
    "付款安排": 36,
    "问题数": 8,
    "问题": 56,
    "需复核": 8,
    "无法读取的原因": 40,
}
_FINDINGS = {"文件": 30, "编号": 10, "级别": 7, "代码": 22, "问题": 70, "依据": 40}
_LISTED = 12  # lines in one cell
_EXACT_DIGITS = 15  # that Excel keeps of a number


def _listed(lines: Sequence[str]) -> str:
    return "\n".join([*lines[:_LISTED], *[f"……共 {len(lines)} 项"] * (len(lines) > _LISTED)])


def _day(value: str | None) -> Cell:
    return date.fromisoformat(value) if value and re.fullmatch(r"(?:19|2\d)\d\d-\d\d-\d\d", value) else value


def _place(record: Mapping[str, Any]) -> list[Cell]:
    return [
        ":".join(str(record[key]) for key in ("file", "line", "record") if key in record),
        str(record.get("id", "")),
    ]


def _verdict(record: Mapping[str, Any]) -> list[Cell]:
    if "error" in record:
        return [None, "是", record["error"]["message"]]
    return [_listed([finding["message"] for finding in record["findings"]]), "是" if record["needs_review"] else "否"]


def _contract(record: Mapping[str, Any]) -> list[Cell]:
    if "error" in record:
        return [*_place(record), *[None] * (len(_CONTRACTS) - 5), *_verdict(record)]
    summary, total = record["summary"], record["summary"].get("total_amount")
    return [
        *_place(record),
        KINDS.get(record["kind"], record["kind"]),
        *map(summary.get, _SUMMARY),
        Decimal(total) if total and len(total) <= _EXACT_DIGITS + 1 else total,
        total_currency(record),
        *(_day(summary.get(key)) for key in _DATES),
        summary.get("forum"),
        _listed([payment(step) for step in record["payment_schedule"]]),
        len(record["findings"]),
        *_verdict(record),
    ]


def _general(records: Sequence[Mapping[str, Any]]) -> tuple[list[tuple[str, int]], list[list[Cell]]]:
    """The columns and rows under a schema that is not about contracts: its summary keys, and each field's values."""
    keys = list(dict.fromkeys(key for record in records for key in record.get("summary", ())))
    names = list(dict.fromkeys(field["name"] for record in records for field in record.get("fields", ())))
    names = [name for name in names if name not in keys]
    columns = [
        ("文件", 30),
        ("编号", 10),
        ("类型", 16),
        *((name, 24) for name in keys + names),
        *list(_CONTRACTS.items())[-3:],
    ]
    rows = []
    for record in records:
        values = defaultdict(list)
        for field in record.get("fields", ()):
            values[field["name"]].append(field["value"] or field["text"])
        cells = [
            record.get("type"),
            *map(record.get("summary", {}).get, keys),
            *("\n".join(values[name]) for name in names),
        ]
        rows.append([*_place(record), *cells, *_verdict(record)])
    return columns, rows


class _Sheet:
    def __init__(self, book: xlsxwriter.Workbook, name: str, columns: Columns) -> None:
        self._sheet, self._rows, self._width = book.add_worksheet(name), 0, len(columns)
        shapes = {str: "@", int: "0", Decimal: "#,##0.00", date: "yyyy-mm-dd"}
        self._formats = {
            kind: book.add_format({"num_format": shape, "valign": "top", "text_wrap": kind is str})
            for kind, shape in shapes.items()
        }
        self._sheet.write_row(
            0, 0, [heading for heading, _ in columns], book.add_format({"bold": True, "bg_color": "#E8ECF1"})
        )
        self._sheet.freeze_panes(1, 1)
        for column, (_, width) in enumerate(columns):
            self._sheet.set_column(column, column, width)

    def add(self, cells: Sequence[Cell]) -> None:
        self._rows += 1
        for column, cell in enumerate(cells):
            if isinstance(cell, str):  # never a formula or a link, whatever it starts with
                text = cell.encode("utf-8", "replace").decode()
                self._sheet.write_string(self._rows, column, text, self._formats[str])
            elif cell is not None:
                self._sheet.write(self._rows, column, cell, self._formats[type(cell)])

    def finish(self) -> None:
        self._sheet.autofilter(0, 0, self._rows, self._width - 1)


def write_register(records: Iterable[Mapping[str, Any]], file: BinaryIO) -> None:
    kept = [{key: value for key, value in record.items() if key not in ("clauses", "text")} for record in records]
    if all(record.get("summary", _SUMMARY).keys() >= _SUMMARY.keys() for record in kept):
        title, columns, rows = "合同台账", list(_CONTRACTS.items()), list(map(_contract, kept))
    else:
        title, (columns, rows) = "台账", _general(kept)
    # Not in temporary files, which would hold users' text; and no heading becomes a formula or a link.
    with xlsxwriter.Workbook(file, {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}) as book:
        contracts, findings = _Sheet(book, title, columns), _Sheet(book, "问题清单", _FINDINGS.items())
        for record, row in zip(kept, rows, strict=True):
            contracts.add(row)
            for found in record.get("findings", ()):
                findings.add(
                    [*_place(record), SEVERITIES[found["severity"]], found["code"], found["message"], found["basis"]]
                )
        contracts.finish()
        findings.finish()
