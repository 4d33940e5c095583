"""Bare numbers in a table's price columns, read in the unit that the header gives."""

import re
from collections.abc import Iterable, Iterator

from laya_core.values.literal import Literal
from laya_core.values.money import LABEL_UNIT, PRICE_WORD, amount, currency_in, label_scale
from laya_core.values.numerals import FIGURES, read_number

_SEPARATORS = (re.compile(r"[^\t|│┃]+"), re.compile(r"\S+"))
_PRICE_COLUMN = re.compile(rf"(?:{PRICE_WORD})[格用值]?(?:\(.*\))?$")
_NUMBER_CELL = re.compile(rf"\s*({FIGURES})\s*")
_TOTAL_ROW = re.compile(r"\W*[合总小]\s*计")
_DIGIT = re.compile(r"\d")


def _cells(row: str) -> list[re.Match[str]]:
    ruled, spaced = (list(separator.finditer(row)) for separator in _SEPARATORS)
    return ruled if len(ruled) > 1 else spaced


def _price_columns(row: str, n_cells: int, columns: dict[int, str], width: int) -> dict[int, str]:
    """Where the header's price columns fall in a row, whose cells may be split by spaces or left empty."""
    if n_cells == width:
        return columns
    if _TOTAL_ROW.match(row):
        return {n_cells - 1: columns[max(columns)]}
    if width - 1 in columns and n_cells > len(columns) + 1:
        return {at + n_cells - width: title for at, title in columns.items() if at + n_cells > width}
    return columns if n_cells == max(columns) + 1 else {}


def table_prices(rows: Iterable[str]) -> Iterator[list[Literal]]:
    """For each of a document's paragraphs, the prices it holds as a table row."""
    columns: dict[int, str] = {}
    width, caption = 0, ""
    for row in rows:
        cells = _cells(row)
        prices = []
        if len(cells) > 1 and not _DIGIT.search(row) and not row.endswith("。"):
            titles = [cell[0].replace(" ", "") for cell in cells]
            if found := {at: title + caption for at, title in enumerate(titles) if _PRICE_COLUMN.search(title)}:
                columns, width = found, len(cells)
        elif len(cells) == 1:
            columns, caption = {}, row if "单位:" in row and LABEL_UNIT.search(row) else ""
        elif columns:
            for at, title in _price_columns(row, len(cells), columns, width).items():
                if (cell := _NUMBER_CELL.fullmatch(row, *cells[at].span())) and (value := read_number(cell[1])):
                    prices.append(amount(*cell.span(1), value * label_scale(title), currency_in(title)))
        yield prices
