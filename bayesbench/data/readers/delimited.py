"""Delimited text, plain or gzipped. pandas does the parsing."""

import gzip
import io
import itertools
import re
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from bayesbench import limits
from bayesbench.data.raw import MISSING, RawTable, TextColumns, distinct_names, enforce_size
from bayesbench.data.readers import layout as layouts
from bayesbench.data.readers.layout import FRACTION, GAP, GAPS, SPACES, Layout
from bayesbench.data.reading import DecimalMark, Reading
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import count, is_number

Opener = Callable[[], IO[str]]

_LONGEST_LINE = 2**25
_SURE_DECIMAL = r"[+-]?(0?MARK\d+|\d+MARK(\d{1,2}|\d{4,})|\d{4,}MARK\d+)([eE][+-]?\d+)?"
_SURE_COMMA, _SURE_POINT = (re.compile(_SURE_DECIMAL.replace("MARK", mark)) for mark in (",", "[.]"))


def opener(path: Path, reading: Reading) -> Opener:
    encoding = reading.encoding or "utf-8"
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


def read(path: Path, reading: Reading, text_columns: TextColumns) -> RawTable:
    is_plain = path.suffix.lower() != ".gz" and reading.encoding is None
    size = unpacked_size(path)
    return parse(opener(path, reading), path.name, size, reading, text_columns, plain_file=path if is_plain else None)


def parse(
    open_text: Opener, name: str, size: int, reading: Reading, text_columns: TextColumns,
    separator: str | None = None, plain_file: Path | None = None,
) -> RawTable:  # fmt: skip
    """`plain_file` is the same text as an unpacked UTF-8 file, which pandas reads on all cores."""
    head = _head(open_text, name)
    layout = layouts.detect(head, name, reading.header, separator)
    width = max(len(row.cells) for row in layout.data)
    _enforce_shape(open_text, name, size, width)
    names = _names(layout, width)
    as_text = {names.index(column) for column in text_columns(names)}
    cells = [cell for row in layout.data[:50] for at, cell in enumerate(row.cells[:200]) if at not in as_text]
    decimal = reading.decimal or _decimal_mark(cells)
    if not _lines_are_rows(head[: layout.skip], layout):
        plain_file = None
    frame = _read_frame(open_text, plain_file, layout, max(width, len(names)), as_text, decimal)

    def line_of(row: int) -> str:
        with open_text() as stream:
            data = (each for each in layouts.split_rows(stream, layout.separator) if each.start >= layout.skip)
            found = next(itertools.islice(data, row, None), None)
        return f"line {found.start + 1}" if found else "a line of missing values"

    table = RawTable(name, frame, has_header=layout.header is not None, decimal=decimal, line_of=line_of)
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
        if not any(map(FRACTION.fullmatch, first_cells)):
            header.insert(0, "")  # R writes row names without a heading.
    return distinct_names(header)


def _decimal_mark(cells: list[str]) -> DecimalMark | None:
    """`0,5` and `1.25` show the mark; `1,234` could be either."""
    commas, points = (any(map(pattern.fullmatch, cells)) for pattern in (_SURE_COMMA, _SURE_POINT))
    return None if commas == points else "comma" if commas else "point"


def _lines_are_rows(preamble: list[str], layout: Layout) -> bool:
    """Whether pandas can skip these lines itself. It counts rows, and an open quote joins lines into one."""
    return layout.separator != GAPS and not any(line.count('"') % 2 for line in preamble)


def _read_frame(
    open_text: Opener, plain_file: Path | None, layout: Layout, width: int, as_text: set[int], decimal: str | None
) -> pd.DataFrame:
    def read_csv(source: Any, **more: Any) -> pd.DataFrame:
        try:
            return pd.read_csv(
                source,
                sep={SPACES: r"\s+", GAPS: "\t"}.get(layout.separator, layout.separator),
                header=None,
                names=range(width),
                keep_default_na=False,
                na_values={at: [""] if at in as_text else MISSING for at in range(width)},
                skipinitialspace=layout.padded,
                decimal="," if decimal == "comma" else ".",
                **more,
            )
        except pd.errors.ParserError as error:
            unseen = layout.skip - more.get("skiprows", 0)
            detail = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + unseen), str(error).strip())
            raise ValueError(f"{detail.rpartition('C error: ')[2]}. Check its separators and quotes") from error

    frame = None
    if plain_file:
        # Words stay text unasked, and pandas is faster when no type is forced.
        forced = {at: str for at in as_text if is_number("".join(layout.data[0].cells[at : at + 1]))}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = read_csv(
                plain_file, dtype=forced or None, skiprows=layout.skip, encoding="utf-8-sig", compression=None
            )
    if frame is None or _lost_spellings(frame, as_text):
        with open_text() as stream:
            for _ in range(layout.skip):
                stream.readline()
            tabbed = (GAP.sub("\t", line.strip()) for line in stream)
            source = io.StringIO("\n".join(tabbed)) if layout.separator == GAPS else stream
            frame = read_csv(source, dtype=dict.fromkeys(as_text, str), low_memory=False)
    for at in as_text:
        codes, texts = pd.factorize(frame[at])
        frame[at] = pd.Categorical.from_codes(codes, texts, validate=False)
        if layout.padded:
            frame[at] = frame[at].map(lambda cell: cell.strip() or np.nan, na_action="ignore").astype("category")
    if frame[0].isna().any() and (empty := frame.isna().all(axis=1)).any():
        frame = frame[~empty].reset_index(drop=True)
    return frame


def _lost_spellings(frame: pd.DataFrame, as_text: set[int]) -> bool:
    """Whether pandas, guessing types piece by piece, turned some of a column's text into numbers."""
    return any(infer_dtype(frame[at]) != "string" for at in as_text) or any(
        infer_dtype(frame[at]).startswith("mixed") for at in frame.columns[frame.dtypes == "O"]
    )


def _settle_columns(table: RawTable, names: list[str]) -> None:
    """Name the columns, and drop the empty ones that stray separators make."""
    frame = table.frame
    beyond = frame.iloc[:, len(names) :].replace(r"^\s*$", np.nan, regex=True).notna().any(axis=1)
    if beyond.any():
        raise BayesbenchError(
            f"{table.place(int(beyond.argmax()))} has more values than the table's {len(names)} columns. "
            "Put quotes around text that holds the separator, or name the extra column."
        )
    frame = frame if frame.shape[1] == len(names) else frame.iloc[:, : len(names)].copy()
    frame.columns = names
    unnamed = [name for name in names if name.startswith("Unnamed: ") or not table.has_header]
    unused = [name for name, used in frame[unnamed].count().items() if not used]
    table.frame = frame.drop(columns=unused) if unused else frame


def _refuse_short_rows(open_text: Opener, layout: Layout, name: str, width: int) -> None:
    """pandas pads a short row at its end, but the value that it lacks may be any of them."""
    with open_text() as stream:
        for row in layouts.split_rows(stream, layout.separator):
            if row.start >= layout.skip and row.filled > 1 and len(row.cells) < width:
                raise BayesbenchError(
                    f"{name}, line {row.start + 1} has {len(row.cells)} values, but the table has {width} "
                    "columns. Mark a missing value with ? or an empty cell."
                )
