"""xlsx, xls and ods. calamine reads the cells, and then they follow the rules for text."""

import csv
import io
import posixpath
import re
import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from python_calamine import CalamineWorkbook, SheetVisibleEnum

from bayesbench import limits
from bayesbench.data.raw import RawTable, TextColumns, enforce_zip_size, find_column
from bayesbench.data.readers import delimited
from bayesbench.data.reading import Reading
from bayesbench.errors import BayesbenchError, log, unknown
from bayesbench.text import show_some

_ERROR_CELL = re.compile(rb'<(?:\w+:)?c (?=[^>]*\bt="e")[^>]*\br="(\w+)"')
_FORMULA_CELL = re.compile(
    rb'<(?:\w+:)?c (?![^>]*\bt="str")[^>]*\br="(\w+)"[^>]*><(?:\w+:)?f\b(?:[^>]*/>|[^>]*>[^<]*</(?:\w+:)?f>)'
    rb"(?!<(?:\w+:)?v>[^<])"
)


def read(path: Path, reading: Reading, text_columns: TextColumns) -> RawTable:
    if zipfile.is_zipfile(path):
        enforce_zip_size(path)
    workbook = CalamineWorkbook.from_path(str(path))
    is_xlsx = path.suffix.lower() in (".xlsx", ".xlsm")
    names = [each.name for each in workbook.sheets_metadata if each.visible == SheetVisibleEnum.Visible]
    if reading.sheet is not None:
        chosen = find_column(reading.sheet, workbook.sheet_names)
        if chosen is None:
            raise unknown(f"sheet in {path.name}:", reading.sheet, workbook.sheet_names)
        names = [chosen]
    sources = {name: _sheet_xml(path, name) if is_xlsx else b"" for name in names}
    for source in sources.values():
        _enforce_extent(source, path.name)
    has_merges = {name: path.suffix.lower() == ".xls" or b"mergeCell" in sources[name] for name in names}
    sheets = {name: workbook.get_sheet_by_name(name, load_merged_cells=has_merges[name]) for name in names}
    tables = [name for name, sheet in sheets.items() if min(sheet.height, sheet.width) > 1] or names[:1]
    if len(tables) != 1:
        raise BayesbenchError(f"{path.name} has tables on the sheets {show_some(tables)}. Pick one with --sheet.")
    _name_unreadable_cells(sources[tables[0]], path.name, reading)
    text = io.StringIO()
    rows = sheets[tables[0]].to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in (has_merges[tables[0]] and sheets[tables[0]].merged_cell_ranges) or ():
        for row in rows[top + 1 : bottom + 1]:  # A cell that spans rows belongs to each of them.
            row[left : left + 1] = rows[top][left : left + 1]
    csv.writer(text, lineterminator="\n").writerows(map(_as_text, row) for row in rows)
    content = text.getvalue()
    table = delimited.parse(lambda: io.StringIO(content), path.name, 0, reading, text_columns, separator=",")
    line_of = table.line_of
    assert line_of is not None
    table.line_of = lambda row: line_of(row).replace("line", "sheet row")
    return table


def _as_text(cell: Any) -> str:
    """As the sheet shows it: the number 1 is `1`, not `1.0`."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).upper() if isinstance(cell, bool) else str(cell)


def _sheet_xml(path: Path, sheet: str) -> bytes:
    with zipfile.ZipFile(path) as archive:
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        entry = next(each for each in book.iterfind(".//{*}sheet") if each.get("name") == sheet)
        link = next(value for key, value in entry.items() if key.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(each.attrib["Target"] for each in links if each.get("Id") == link)
        return archive.read(posixpath.normpath(posixpath.join("/xl", target)).lstrip("/"))


def _enforce_extent(source: bytes, name: str) -> None:
    """calamine allocates the whole rectangle, however few cells are filled."""
    if extent := re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', source[:4096]):
        columns = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(extent[1])))
        limits.enforce("cells", columns * int(extent[2]), name, "Delete the stray cells far from the table.")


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
