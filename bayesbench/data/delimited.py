"""Delimited text, plain or gzipped. pandas does the parsing."""

import gzip
import io
import itertools
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from bayesbench import limits
from bayesbench.data import layout as layouts
from bayesbench.data.layout import GAP, GAPS, SPACES, Layout
from bayesbench.data.table import MISSING, Table, TextColumns, distinct_names, enforce_size
from bayesbench.errors import BayesbenchError, log
from bayesbench.options import Options
from bayesbench.text import count

Opener = Callable[[], IO[str]]

# pandas' fast parser can miss the last bit of a 17-digit number; its exact one is slower.
_EXACT_BELOW_BYTES = 8 * 2**20
_LONGEST_LINE = 2**25
_SURE_DECIMAL = r"[+-]?(0?MARK\d+|\d+MARK(\d{1,2}|\d{4,})|\d{4,}MARK\d+)([eE][+-]?\d+)?"
_SURE_COMMA, _SURE_POINT = (re.compile(_SURE_DECIMAL.replace("MARK", mark)) for mark in (",", "[.]"))


def opener(path: Path, options: Options) -> Opener:
    encoding = options.encoding or "utf-8"
    if encoding.lower().replace("_", "-") in ("utf-8", "utf8"):
        encoding = "utf-8-sig"
    if path.suffix.lower() == ".gz":
        return partial(gzip.open, path, "rt", encoding=encoding)  # type: ignore[return-value]
    return partial(path.open, encoding=encoding)


def unpacked_size(path: Path) -> int:
    """Refuses a file past the limit without holding it in memory."""
    size = path.stat().st_size
    if path.suffix.lower() == ".gz":
        size = 0
        with gzip.open(path) as stream:
            while size <= limits.LIMITS["bytes"] and (piece := stream.read(2**22)):
                size += len(piece)
    enforce_size(size, path)
    return size


def read(path: Path, options: Options, text_columns: TextColumns) -> Table:
    return parse(opener(path, options), path.name, unpacked_size(path), options, text_columns)


def parse(
    open_text: Opener, name: str, size: int, options: Options, text_columns: TextColumns, separator: str | None = None
) -> Table:
    head = _head(open_text, name)
    layout = layouts.detect(head, name, options.header, separator)
    width = max(len(row.cells) for row in layout.data)
    _enforce_shape(open_text, name, size, width)
    names = _names(layout, width)
    as_text = {names.index(column) for column in text_columns(names)}
    cells = [cell for row in layout.data[:50] for at, cell in enumerate(row.cells[:200]) if at not in as_text]
    decimal = options.decimal or _decimal_mark(cells)
    frame = _read_frame(open_text, layout, max(width, len(names)), as_text, decimal, size)

    def line_of(row: int) -> str:
        with open_text() as stream:
            data = (each for each in layouts.split_rows(stream, layout.separator) if each.start >= layout.skip)
            found = next(itertools.islice(data, row, None), None)
        return f"line {found.start + 1}" if found else "a line of missing values"

    table = Table(name, frame, has_header=layout.header is not None, decimal=decimal, line_of=line_of)
    _settle_columns(table, names)
    if len(names) - 1 not in as_text and frame.iloc[:, -1].isna().any():
        _refuse_short_rows(open_text, layout, name, len(names))
    if layout.title_lines:
        log.info(f"{name}: skipped {count(layout.title_lines, 'line')} of text above the table.")
    return table


def _head(open_text: Opener, name: str) -> list[str]:
    lines: list[str] = []
    filled = characters = 0
    with open_text() as stream:
        while filled < 200 and (characters < 2**19 or filled < 8) and len(lines) < 100_000:
            if not (line := stream.readline(_LONGEST_LINE)):
                break
            if "\0" in line:
                raise UnicodeError("it holds NUL characters")
            if len(line) == _LONGEST_LINE:
                raise BayesbenchError(f"Line {len(lines) + 1} of {name} is past the limit of {len(line):,} characters.")
            lines.append(line)
            filled, characters = filled + bool(line.strip(" \t\n,;")), characters + len(line)
    return lines


def _enforce_shape(open_text: Opener, name: str, size: int, width: int) -> None:
    """Count the lines first, where the file is large enough to pass a limit."""
    if size // 2 > min(limits.LIMITS["rows"] * width, limits.LIMITS["cells"]):
        rows = 0
        with open_text() as stream:
            while piece := stream.read(2**22):
                rows += piece.count("\n")
                limits.enforce_shape(rows - 1, width - 1, f"The start of {name}")


def _names(layout: Layout, width: int) -> list[str]:
    used = [max(at for at, cell in enumerate(row.cells) if cell) + 1 for row in layout.data]
    usual = sorted(used)[len(used) * 3 // 4]
    if layout.header is None:
        return [str(position) for position in range(usual)]
    header = list(layout.header)
    while len(header) > usual and not header[-1]:
        header.pop()
    if len(header) == usual - 1 and len({row.cells[0] for row in layout.data}) == len(layout.data):
        first_cells = [row.cells[0] for row in layout.data]
        if not any(re.fullmatch(r"[+-]?\d*[.,]\d+", cell) for cell in first_cells):
            header.insert(0, "")  # R writes row names without a heading.
    return distinct_names(header)


def _decimal_mark(cells: list[str]) -> str | None:
    """`0,5` and `1.25` show the mark; `1,234` could be either."""
    commas, points = (any(map(pattern.fullmatch, cells)) for pattern in (_SURE_COMMA, _SURE_POINT))
    return None if commas == points else "comma" if commas else "point"


def _read_frame(
    open_text: Opener, layout: Layout, width: int, as_text: set[int], decimal: str | None, size: int
) -> pd.DataFrame:
    with open_text() as stream:
        for _ in range(layout.skip):
            stream.readline()
        source = (
            io.StringIO("\n".join(GAP.sub("\t", line.strip()) for line in stream))
            if layout.separator == GAPS
            else stream
        )
        try:
            frame = pd.read_csv(
                source,
                sep={SPACES: r"\s+", GAPS: "\t"}.get(layout.separator, layout.separator),
                header=None,
                names=range(width),
                dtype=dict.fromkeys(as_text, "category"),
                keep_default_na=False,
                na_values={at: [""] if at in as_text else MISSING for at in range(width)},
                skipinitialspace=layout.padded,
                decimal="," if decimal == "comma" else ".",
                float_precision="round_trip" if size < _EXACT_BELOW_BYTES else None,
                low_memory=False,
            )
        except pd.errors.ParserError as error:
            detail = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + layout.skip), str(error).strip())
            raise ValueError(f"{detail.rpartition('C error: ')[2]}. Check its separators and quotes") from error
    if layout.padded:
        for at in as_text:
            frame[at] = frame[at].map(lambda cell: cell.strip() or np.nan, na_action="ignore").astype("category")
    if frame[0].isna().any() and (empty := frame.isna().all(axis=1)).any():
        frame = frame[~empty].reset_index(drop=True)
    return frame


def _settle_columns(table: Table, names: list[str]) -> None:
    """Name the columns, and drop the empty ones that stray separators make."""
    frame = table.frame
    beyond = frame.iloc[:, len(names) :].replace(r"^\s*$", np.nan, regex=True).notna().any(axis=1)
    if beyond.any():
        raise BayesbenchError(
            f"{table.place(int(beyond.argmax()))} has more values than the table's {len(names)} columns. "
            "Put quotes around text that holds the separator, or name the extra column."
        )
    frame = frame.iloc[:, : len(names)].set_axis(names, axis=1)
    unnamed = [name for name in names if name.startswith("Unnamed: ") or not table.has_header]
    table.frame = frame.drop(columns=[name for name, used in frame[unnamed].count().items() if not used])


def _refuse_short_rows(open_text: Opener, layout: Layout, name: str, width: int) -> None:
    """pandas pads a short row at its end, but the value that it lacks may be any of them."""
    with open_text() as stream:
        for row in layouts.split_rows(stream, layout.separator):
            if row.start >= layout.skip and row.filled > 1 and len(row.cells) < width:
                raise BayesbenchError(
                    f"{name}, line {row.start + 1} has {len(row.cells)} values, but the table has {width} "
                    "columns. Mark a missing value with ? or an empty cell."
                )
