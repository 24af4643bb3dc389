"""Refuses a sheet with a stray cell far from its table: calamine allocates the whole rectangle, however empty."""

import re
from dataclasses import dataclass
from string import ascii_uppercase

from bayesbench.errors import BayesbenchError

_FREE_CELLS = 2_000_000
_CELLS_PER_VALUE = 50
_XLSX_CELL = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*+(?<!/)>')
_ODS_TAG = re.compile(rb"<table:(table|table-row|table-cell|covered-table-cell)(?=[\s/>])([^>]*)>")
_ODS_REPEATS = re.compile(rb'number-(?:rows|columns)-repeated="(\d+)"')


@dataclass
class Extent:
    rows: int = 0
    columns: int = 0
    values: int = 0


def enforce(extent: Extent, subject: str) -> None:
    if extent.rows * extent.columns > max(_FREE_CELLS, _CELLS_PER_VALUE * extent.values):
        raise BayesbenchError(
            f"{subject} holds only {extent.values:,} values, but they reach down to row {extent.rows:,} and across "
            f"to column {_letters(extent.columns)}. Delete the stray cells far from the table."
        )


def of_xlsx(sheet: bytes) -> Extent:
    """From the cells themselves, since the size that a sheet declares may be absent or wrong."""
    cells = _XLSX_CELL.findall(sheet)
    columns, rows = {column for column, _ in cells}, {row for _, row in cells}
    return Extent(max(map(int, rows), default=0), max(map(_column_number, columns), default=0), len(cells))


def of_ods(content: bytes) -> list[Extent]:
    """Of each sheet. Here one tag can stand for a million rows or cells."""
    extents: list[Extent] = []
    row = column = 0
    for tag in _ODS_TAG.finditer(content):
        kind, attributes = tag.groups()
        repeats = int(match[1]) if (match := _ODS_REPEATS.search(attributes)) else 1
        if kind == b"table":
            extents.append(Extent())
            row = 0
        elif kind == b"table-row":
            row += repeats
            column = 0
        else:
            column += repeats
            if b"value-type" in attributes:
                extents[-1] = Extent(row, max(extents[-1].columns, column), extents[-1].values + 1)
    return extents


def _column_number(letters: bytes) -> int:
    number = 0
    for letter in letters.decode():
        number = 26 * number + ascii_uppercase.index(letter) + 1
    return number


def _letters(column: int) -> str:
    letters = ""
    while column:
        column, last = divmod(column - 1, 26)
        letters = ascii_uppercase[last] + letters
    return letters
