"""A table as a reader found it, before any column has a role."""

import zipfile
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesbench import limits
from bayesbench.data.reading import DecimalMark
from bayesbench.errors import BayesbenchError, unknown

USUAL_TARGETS = ("class", "label", "target", "species", "y")
MISSING = ("", "?", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "null", "NULL", "#N/A", "<NA>")

TextColumns = Callable[[list[str]], Iterable[str]]
"""Given a file's column names, those to keep as the text that was typed."""


@dataclass
class RawTable:
    name: str
    frame: pd.DataFrame
    """Columns have distinct names; the index is each row's position among the data rows."""
    labels: pd.Series | None = None
    """The classes, where the source keeps them apart from the features."""
    declared: set[str] = field(default_factory=set)
    """Columns whose values the source declares as categories, to be taken exactly."""
    has_header: bool = True
    decimal: DecimalMark | None = None
    """The decimal mark that the file is known to use."""
    line_of: Callable[[int], str] | None = None

    def place(self, row: int, column: str | None = None) -> str:
        line = f"{self.line_of(row)} (data row {row}, counting from 0)" if self.line_of else f"row {row} (from 0)"
        return f"{self.name}, {line}" + ("" if column is None else f", column {column!r}")

    def column(self, wanted: str, option: str) -> str:
        names = list(self.frame.columns)
        if (found := find_column(wanted, names)) is None:
            raise unknown(f"column for {option} in {self.name}:", wanted, names)
        return found


def find_column(wanted: str, names: list[str], by_position: bool = True) -> str | None:
    """By exact name, else in any letter case, else by position from 0."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold() == wanted.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    is_position = by_position and wanted.isascii() and wanted.removeprefix("-").isdigit() and len(wanted) < 9
    return names[int(wanted)] if is_position and -len(names) <= int(wanted) < len(names) else None


def distinct_names(given: Iterable[Any]) -> list[str]:
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for position, item in enumerate(given):
        name = base = str(item).strip() or f"Unnamed: {position}"
        while name in names:
            repeats[base] += 1
            name = f"{base}.{repeats[base]}"
        names[name] = None
    return list(names)


def from_arrays(name: str, X: Any, y: Any = None) -> RawTable:
    """A table from arrays or a DataFrame. Labels and categories are taken exactly as given."""
    has_header = isinstance(X, pd.DataFrame)
    shape = np.shape(X)
    if len(shape) != 2:
        raise BayesbenchError(f"In {name}, X must have rows and columns; its shape is {shape}.")
    limits.enforce_shape(shape[0], shape[1], name)
    if has_header:
        # A plain range is the index of labels that were made anew, and those go by position.
        has_index = isinstance(y, pd.Series) and not (isinstance(y.index, pd.RangeIndex) and y.index.step == 1)
        if has_index and not X.index.equals(y.index) and X.index.symmetric_difference(y.index).empty:
            raise BayesbenchError(f"In {name}, X and y have the same index in different orders. Use y.loc[X.index].")
        frame = X.set_axis(distinct_names(X.columns), axis=1).reset_index(drop=True)
    else:
        values = X.toarray() if hasattr(X, "toarray") else np.asarray(X)
        frame = pd.DataFrame(values, columns=[f"x{index}" for index in range(shape[1])], copy=False)
    declared = {column for column, kind in frame.dtypes.items() if isinstance(kind, pd.CategoricalDtype)}
    labels = None if y is None else as_column(y, len(frame), f"In {name}, y")
    return RawTable(name, frame, labels, declared, has_header)


def as_column(values: Any, rows: int, subject: str) -> pd.Series:
    if not isinstance(values, pd.Series):
        values = np.asarray(values)
        if values.shape not in ((rows,), (rows, 1), (1, rows)):
            raise BayesbenchError(
                f"{subject} must hold one value for each of {rows} rows; its shape is {values.shape}."
            )
        values = pd.Series(values.astype(str).ravel() if values.dtype.kind == "S" else values.ravel())
    if len(values) != rows:
        raise BayesbenchError(f"{subject} has {len(values)} values, but there are {rows} rows.")
    return values.reset_index(drop=True)


def enforce_size(size: int, path: Path) -> None:
    limits.enforce("bytes", size, f"{path.name}, unpacked,", "Use a sample of the rows.")


def enforce_zip_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        enforce_size(sum(member.file_size for member in archive.infolist()), path)
