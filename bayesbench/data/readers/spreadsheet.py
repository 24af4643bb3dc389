"""xlsx, xls and ods, through calamine. The layout follows the rules for text, and numbers stay numbers."""

import posixpath
import re
import zipfile
from datetime import timedelta
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from bayesbench import limits
from bayesbench.data.numbers import shown_mark
from bayesbench.data.raw import Hints, RawTable, find_column
from bayesbench.data.readers import extent, layout
from bayesbench.data.readers.cells import column_names, name_columns
from bayesbench.data.readers.sizes import enforce_zip_size
from bayesbench.data.reading import Reading
from bayesbench.data.words import as_text
from bayesbench.errors import BayesbenchError, log, unknown
from bayesbench.text import show_some

Cell = float | str | None

_ERROR_CELL = re.compile(rb'<(?:\w+:)?c (?=[^>]*\bt="e")[^>]*\br="(\w+)"')
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c (?![^>]*\bt="str")[^>]*\br="(\w+)"[^>]*><(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</(?:\w+:)?f>)'
    rb"(?!<(?:\w+:)?v>[^<])"
)


def read(path: Path, reading: Reading, hints: Hints) -> RawTable:
    rows = _read_sheet(path, reading)
    sample = [
        layout.Row(number, number + 1, ["" if cell is None else as_text(cell) for cell in rows[number]])
        for number in list(rows)[: layout.SAMPLED_ROWS]
    ]
    found = layout.of_rows(sample, path.name, reading.header)
    names = column_names(found)
    numbers = [number for number in rows if number >= found.skip]
    frame = pd.DataFrame([rows[number] for number in numbers])
    has_header = found.header is not None
    text_columns = {names.index(name) for name in hints.text_columns(names, has_header)}
    for at in text_columns:
        frame[at] = frame[at].map(as_text, na_action="ignore")
    raw = RawTable(path.name, frame, has_header=has_header, line_of=lambda row: f"sheet row {numbers[row] + 1}")
    raw.decimal = shown_mark(frame, text_columns)
    name_columns(raw, names, found)
    return raw


def _read_sheet(path: Path, reading: Reading) -> dict[int, list[Cell]]:
    """The rows that hold a value, by their number from 0, of the one sheet that holds a table."""
    ending = path.suffix.lower()
    if zipfile.is_zipfile(path):
        enforce_zip_size(path)
    if ending == ".ods":  # calamine reads all of its sheets on opening it.
        with zipfile.ZipFile(path) as archive:
            for each in extent.of_ods(archive.read("content.xml")):
                extent.enforce(each, f"A sheet of {path.name}")
    workbook = CalamineWorkbook.from_path(str(path))
    names = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    if reading.sheet is not None:
        chosen = find_column(reading.sheet, workbook.sheet_names)
        if chosen is None:
            raise unknown(f"sheet in {path.name}:", reading.sheet, workbook.sheet_names)
        names = [chosen]

    sources = {name: _sheet_xml(path, name) if ending in (".xlsx", ".xlsm") else b"" for name in names}
    for name, source in sources.items():
        extent.enforce(extent.of_xlsx(source), f"The sheet {name!r} of {path.name}")
    has_merges = {name: ending == ".xls" or b"mergeCell" in sources[name] for name in names}
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=has_merges[name]) for name in names}
    tables = [name for name, sheet in sheets.items() if min(sheet.height, sheet.width) > 1] or names[:1]
    if len(tables) != 1:
        raise BayesbenchError(f"{path.name} has tables on the sheets {show_some(tables)}. Pick one with --sheet.")
    [name] = tables
    limits.enforce_shape(sheets[name].height - 1, sheets[name].width - 1, path.name)
    _name_unreadable_cells(sources[name], path.name, reading)
    return _filled_rows(sheets[name], has_merges[name])


def _filled_rows(sheet: CalamineSheet, has_merges: bool) -> dict[int, list[Cell]]:
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merges else []:
        for row in rows[top + 1 : bottom + 1]:  # A cell that spans rows belongs to each of them.
            row[left : left + 1] = rows[top][left : left + 1]
    filled = {}
    for number, row in enumerate(rows):
        if row.count("") < len(row):
            cells = [_as_cell(value) for value in row]
            if cells.count(None) < len(cells):
                filled[number] = cells
    return filled


def _as_cell(value: object) -> Cell:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return value
    if isinstance(value, timedelta):
        return value.total_seconds()
    return str(value).strip() or None


def _sheet_xml(path: Path, sheet: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        return archive.read(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"))


def _name_unreadable_cells(source: bytes, name: str, reading: Reading) -> None:
    """calamine shows these as blank, so their addresses come from the sheet's own XML."""
    kinds = {"an error in": (b't="e"', _ERROR_CELL), "a formula with no saved value in": (b"f>", _FORMULA_CELL)}
    found = [
        f"{kind} {show_some(cell.decode() for cell in cells)}"
        for kind, (sign, pattern) in kinds.items()
        if sign in source and (cells := pattern.findall(source))
    ]
    if found:
        message = f"{name} has {' and '.join(found)}."
        if reading.missing == "error":
            raise BayesbenchError(f"{message} Mend and save the sheet, or use --missing impute or drop.")
        log.warning(f"{message} These cells count as missing; mend and save the sheet to use them.")
