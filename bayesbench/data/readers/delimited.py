"""Delimited text, plain or gzipped. pandas does the parsing."""

import gzip
import io
import itertools
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from bayesbench import limits
from bayesbench.data.numbers import decimal_marks, shown_mark, sole_mark
from bayesbench.data.raw import Hints, RawTable
from bayesbench.data.readers import layout as layouts
from bayesbench.data.readers.cells import column_names, name_columns
from bayesbench.data.readers.layout import GAP, GAPS, NUMERIC, SPACES, Layout
from bayesbench.data.readers.sizes import unpacked_size
from bayesbench.data.reading import DecimalMark, Reading
from bayesbench.data.words import MISSING, MISSING_AMONG_WORDS, is_absent
from bayesbench.errors import BayesbenchError

Opener = Callable[[], IO[str]]

_LONGEST_LINE = 2**25
_QUOTED = re.compile(r'(?:"[^"]*")+')
_QUOTED_NA = re.compile(r'(?<!")"NA"(?!")')
_ORANGE_TYPES = {"c", "d", "s", "t", "continuous", "discrete", "string", "time"}
_ORANGE_FLAGS = {"class", "meta", "ignore", "weight", "c", "m", "i", "w"}


@dataclass
class _Plan:
    """How pandas is to read each column, by position."""

    width: int
    as_text: set[int]
    """Kept as typed, even where they look like numbers."""
    words: set[int]
    """Where `NA` is a word."""
    quoted: set[int]
    """Where words stand in quotes, so that a bare `NA` is a gap, as R writes it."""
    decimal: DecimalMark | None

    def gaps(self, position: int) -> tuple[str, ...]:
        if position in self.as_text:
            return ("", "NA") if position in self.quoted else ("",)
        if position in self.words:
            return (*MISSING_AMONG_WORDS, "NA") if position in self.quoted else MISSING_AMONG_WORDS
        return MISSING


def opener(path: Path, reading: Reading) -> Opener:
    encoding = reading.encoding or "utf-8"
    if encoding.lower().replace("_", "-") in ("utf-8", "utf8"):
        encoding = "utf-8-sig"
    if path.suffix.lower() == ".gz":
        return partial(gzip.open, path, "rt", encoding=encoding)  # type: ignore[return-value]
    return partial(path.open, encoding=encoding)


def read(path: Path, reading: Reading, hints: Hints) -> RawTable:
    """The first lines give a plan. If the rest of the file proves it wrong, the file is read once more."""
    size, open_text = unpacked_size(path), opener(path, reading)
    head = _head(open_text, path.name)
    _refuse_orange(head, path.name)
    layout = layouts.detect(head, path.name, reading.header)
    names = column_names(layout)
    width = max(len(names), *(len(row.cells) for row in layout.data))
    _enforce_shape(open_text, path.name, size, width)

    as_text = {names.index(name) for name in hints.text_columns(names, layout.header is not None)}
    marks = decimal_marks(cell for row in layout.data for at, cell in enumerate(row.cells[:200]) if at not in as_text)
    decimal = reading.decimal or sole_mark(marks) or hints.decimal
    plan = _Plan(width, as_text, _word_columns(layout), _quoted_columns(head, layout), decimal)
    is_plain_utf8 = path.suffix.lower() != ".gz" and reading.encoding is None
    if is_plain_utf8 and _lines_are_rows(head[: layout.skip], layout):
        frame = _read_quickly(path, layout, plan)
        lost_spellings = _lost_spellings(frame, as_text)
    else:
        frame = _read_carefully(open_text, layout, plan, marks_quoted_na=False)
        lost_spellings = False

    if not (reading.decimal or marks):
        plan.decimal = shown_mark(frame, as_text) or decimal
    text_with_gaps = {at for at, kind in frame.dtypes.items() if kind.kind == "O" and frame[at].hasnans}
    late_words = text_with_gaps - plan.words - as_text
    plan.words |= late_words
    has_quoted_na = bool(text_with_gaps & plan.quoted) and _holds(open_text, '"NA"')
    changed_mark = (plan.decimal == "comma") != (decimal == "comma")
    if lost_spellings or changed_mark or has_quoted_na or (late_words and _holds(open_text, "NA")):
        frame = _read_carefully(open_text, layout, plan, has_quoted_na)

    for at in as_text:
        frame[at] = _as_categories(frame[at], layout.padded)
    line_of = partial(_line_of, open_text, layout)
    raw = RawTable(path.name, frame, has_header=layout.header is not None, decimal=plan.decimal, line_of=line_of)
    name_columns(raw, names, layout)
    if len(names) - 1 not in as_text and frame[len(names) - 1].hasnans:
        _refuse_short_rows(open_text, layout, path.name, len(names))
    return raw


def _head(open_text: Opener, name: str) -> list[str]:
    lines: list[str] = []
    filled = characters = 0
    with open_text() as stream:
        while filled < layouts.SAMPLED_ROWS and (characters < 2**19 or filled < 8) and len(lines) < 100_000:
            if not (line := stream.readline(_LONGEST_LINE)):
                break
            if 4 * line.count("\0") > len(line):  # As in UTF-16, or a binary file.
                raise UnicodeError("it is full of NUL characters")
            if "\0" in line:
                raise BayesbenchError(f"Line {len(lines) + 1} of {name} holds a NUL character, which no text does.")
            if len(line) == _LONGEST_LINE:
                raise BayesbenchError(f"Line {len(lines) + 1} of {name} is past the limit of {len(line):,} characters.")
            lines.append(line)
            characters += len(line)
            if line.strip(" \t\n,;"):
                filled += 1
    return lines


def _refuse_orange(head: list[str], name: str) -> None:
    """Orange puts a line of types and a line of roles under the header."""
    if len(head) < 3 or "\t" not in head[0]:
        return
    types = [cell.strip() for cell in head[1].split("\t")]
    are_types = all(cell in _ORANGE_TYPES or " " in cell or not cell for cell in types)
    flags = set(head[2].split())
    if are_types and any(types) and flags <= _ORANGE_FLAGS and ("class" in flags or (not flags and "\t" in head[2])):
        raise BayesbenchError(
            f"{name} is an Orange file, which can't be read as it is. Delete its lines 2 and 3, which give the types "
            "and roles. Then name the class with --target, and any meta column with --drop."
        )


def _enforce_shape(open_text: Opener, name: str, size: int, width: int) -> None:
    """Count the lines first, where the file is large enough to pass a limit."""
    if size // 2 > min(limits.LIMITS["rows"] * width, limits.LIMITS["cells"]):
        rows = 0
        with open_text() as stream:
            while piece := stream.read(2**22):
                rows += piece.count("\n")
                limits.enforce_shape(rows - 1, width - 1, f"The start of {name}")


def _word_columns(layout: Layout) -> set[int]:
    """Going by the first few rows."""
    rows = layout.data[:5]
    return {at for row in rows for at, cell in enumerate(row.cells) if not (NUMERIC.fullmatch(cell) or is_absent(cell))}


def _quoted_columns(head: list[str], layout: Layout) -> set[int]:
    """Those in which the first lines have quotes around every value, or have no value but a header in quotes."""
    if not any('"' in line for line in head):
        return set()
    marker = "\1"
    body = _QUOTED.sub(marker, "".join(head[layout.skip :]))
    quoted, bare = set(), set()
    for row in layouts.split_rows(body.split("\n"), layout.separator):
        for at, cell in enumerate(row.cells):
            if cell == marker:
                quoted.add(at)
            elif not is_absent(cell):
                bare.add(at)
    if layout.header is not None and any(line.startswith('"') for line in head[: layout.skip]):
        quoted |= set(range(len(layout.data[0].cells)))
    return quoted - bare


def _lines_are_rows(preamble: list[str], layout: Layout) -> bool:
    """Whether pandas can skip these lines itself. It counts rows, and an open quote joins lines into one."""
    return layout.separator != GAPS and not any(line.count('"') % 2 for line in preamble)


def _read_quickly(path: Path, layout: Layout, plan: _Plan) -> pd.DataFrame:
    """pandas reads a plain file on all cores, and guesses the types piece by piece."""
    # Words stay text unasked, and pandas is faster when no type is forced.
    forced = dict.fromkeys(plan.as_text - plan.words, str)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        options = {"dtype": forced or None, "skiprows": layout.skip, "encoding": "utf-8-sig", "compression": None}
        return _read_csv(path, layout, plan, 0, options)


def _read_carefully(open_text: Opener, layout: Layout, plan: _Plan, marks_quoted_na: bool) -> pd.DataFrame:
    """With one type for each whole column. pandas drops quotes, so a space marks an `NA` that stood in them."""
    with open_text() as stream:
        for _ in range(layout.skip):
            stream.readline()
        source = stream
        if layout.separator == GAPS:
            source = io.StringIO("\n".join(GAP.sub("\t", line.strip()) for line in source))
        if marks_quoted_na:
            source = io.StringIO(_QUOTED_NA.sub('"NA "', source.read()))
        options = {"dtype": dict.fromkeys(plan.as_text, str), "low_memory": False}
        return _read_csv(source, layout, plan, layout.skip, options)


def _read_csv(
    source: Path | IO[str], layout: Layout, plan: _Plan, unseen_lines: int, options: Mapping[str, object]
) -> pd.DataFrame:
    try:
        return pd.read_csv(
            source,
            sep={SPACES: r"\s+", GAPS: "\t"}.get(layout.separator, layout.separator),
            header=None,
            names=range(plan.width),
            keep_default_na=False,
            na_values={at: plan.gaps(at) for at in range(plan.width)},
            skipinitialspace=layout.padded,
            decimal="," if plan.decimal == "comma" else ".",
            **options,
        )
    except pd.errors.ParserError as error:
        detail = re.sub(r"(?<=line )\d+", lambda line: str(int(line[0]) + unseen_lines), str(error).strip())
        raise ValueError(f"{detail.rpartition('C error: ')[2]}. Check its separators and quotes") from error


def _lost_spellings(frame: pd.DataFrame, as_text: set[int]) -> bool:
    """Whether pandas, guessing types piece by piece, turned some of a column's text into numbers."""
    if any(infer_dtype(frame[at]) != "string" for at in as_text):
        return True
    return any(infer_dtype(frame[at]).startswith("mixed") for at in frame.columns[frame.dtypes == "O"])


def _holds(open_text: Opener, text: str) -> bool:
    with open_text() as stream:
        while piece := stream.read(2**22) + stream.readline():
            if text in piece:
                return True
    return False


def _as_categories(column: pd.Series, is_padded: bool) -> pd.Series:
    """Later steps go over the distinct texts several times."""
    codes, texts = pd.factorize(column)
    column = pd.Series(pd.Categorical.from_codes(codes, texts, validate=False))
    if is_padded:
        return column.map(lambda cell: cell.strip() or np.nan, na_action="ignore").astype("category")
    return column


def _line_of(open_text: Opener, layout: Layout, row: int) -> str:
    with open_text() as stream:
        data = (each for each in layouts.split_rows(stream, layout.separator) if each.start >= layout.skip)
        found = next(itertools.islice(data, row, None), None)
    return f"line {found.start + 1}" if found else "a line of missing values"


def _refuse_short_rows(open_text: Opener, layout: Layout, name: str, width: int) -> None:
    """pandas pads a short row at its end, but the value that it lacks may be any of them."""
    with open_text() as stream:
        for row in layouts.split_rows(stream, layout.separator):
            if row.start >= layout.skip and row.filled > 1 and len(row.cells) < width:
                raise BayesbenchError(
                    f"{name}, line {row.start + 1} has {len(row.cells)} values, but the table has {width} "
                    "columns. Mark a missing value with ? or an empty cell."
                )
