"""A table as a reader found it, before any column has a role or a type."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import sparse

from bayesbench import limits
from bayesbench.data.reading import DecimalMark
from bayesbench.errors import BayesbenchError, unknown

USUAL_TARGETS = ("class", "label", "target", "species", "y")
UNNAMED = "Unnamed: "
"""A column with no heading is called this, and then its position."""


@dataclass
class RawTable:
    name: str
    frame: pd.DataFrame
    """Columns have distinct names; the index is each row's position among the data rows."""
    labels: pd.Series | None = None
    """The classes, where the source keeps them apart from the features."""
    targets: list[str] = field(default_factory=list)
    """The columns that the source says are to be predicted."""
    declared: set[str] = field(default_factory=set)
    """Columns whose values the source declares as categories, to be taken exactly."""
    index: set[str] = field(default_factory=set)
    """Columns that the source declares as the names of its rows."""
    has_header: bool = True
    is_file: bool = False
    exact_labels: bool = False
    """Whether a program wrote the labels, so that `hid` and `hId` are surely two classes."""
    decimal: DecimalMark | None = None
    """The decimal mark of numbers that are written as text, where it is known."""
    line_of: Callable[[int], str] | None = None

    @property
    def names(self) -> list[str]:
        return list(self.frame.columns)

    @property
    def is_array(self) -> bool:
        """Arrays are taken as given: no column of theirs is left out or refused as a leak."""
        return not (self.is_file or self.has_header)

    def place(self, row: int, column: str | None = None) -> str:
        line = f"{self.line_of(row)} (data row {row}, counting from 0)" if self.line_of else f"row {row} (from 0)"
        return f"{self.name}, {line}" + ("" if column is None else f", column {column!r}")

    def column(self, wanted: str, option: str) -> str:
        if (found := find_column(wanted, self.names)) is None:
            is_list = option in ("--drop", "--keep", "--categorical") and "," in wanted
            hint = f"For several columns, repeat {option}." if is_list else ""
            raise unknown(f"column for {option} in {self.name}:", wanted, self.names, hint)
        return found


@dataclass(frozen=True)
class Hints:
    """What a reader must know before it gives the cells their types."""

    text_columns: Callable[[list[str], bool], Iterable[str]]
    """Given a file's column names, and whether a header gave them: those to keep as the text that was typed."""
    decimal: DecimalMark | None = None
    """The training table's mark, for a file that does not show its own."""
    columns: tuple[str, ...] = ()
    """The training table's features. A sparse file does not mention those that are 0 in all its rows."""


def find_column(wanted: str, names: list[str], by_position: bool = True) -> str | None:
    """By exact name, else in any letter case, else by position from 0."""
    if wanted in names:
        return wanted
    alike = [name for name in names if name.casefold() == wanted.strip().casefold()]
    if len(alike) == 1:
        return alike[0]
    is_position = by_position and wanted.isascii() and wanted.removeprefix("-").isdigit() and len(wanted) < 9
    return names[int(wanted)] if is_position and -len(names) <= int(wanted) < len(names) else None


def distinct_names(given: Iterable[object]) -> list[str]:
    names: dict[str, None] = {}
    repeats: Counter[str] = Counter()
    for position, item in enumerate(given):
        name = base = str(item).strip() or f"{UNNAMED}{position}"
        while name in names:
            repeats[base] += 1
            name = f"{base}.{repeats[base]}"
        names[name] = None
    return list(names)


def from_arrays(name: str, X: object, y: object = None) -> RawTable:
    """A table from arrays or a DataFrame. Labels and categories are taken exactly as given."""
    has_header = isinstance(X, pd.DataFrame)
    frame = _from_frame(name, X, y) if has_header else _from_matrix(name, X)
    declared = {column for column, kind in frame.dtypes.items() if isinstance(kind, pd.CategoricalDtype)}
    labels = None if y is None else as_column(y, len(frame), f"In {name}, y")
    return RawTable(name, frame, labels, declared=declared, has_header=has_header, exact_labels=True)


def _from_frame(name: str, X: pd.DataFrame, y: object) -> pd.DataFrame:
    limits.enforce_shape(len(X), len(X.columns), name)
    if isinstance(y, pd.Series):
        # A plain range is the index of labels that were made anew, and those go by position.
        is_plain_range = isinstance(y.index, pd.RangeIndex) and y.index.step == 1
        if not is_plain_range and not X.index.equals(y.index) and X.index.symmetric_difference(y.index).empty:
            raise BayesbenchError(f"In {name}, X and y have the same index in different orders. Use y.loc[X.index].")
    return X.set_axis(distinct_names(X.columns), axis=1).reset_index(drop=True)


def _from_matrix(name: str, X: object) -> pd.DataFrame:
    try:
        matrix = sparse.coo_array(X) if sparse.issparse(X) else np.asarray(X)
    except ValueError as error:
        raise BayesbenchError(f"In {name}, every row of X must have the same number of values.") from error
    if matrix.ndim != 2:
        raise BayesbenchError(f"In {name}, X must have rows and columns; its shape is {matrix.shape}.")
    rows, features = matrix.shape
    limits.enforce_shape(rows, features, name)
    values = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
    return pd.DataFrame(values, columns=[f"x{position}" for position in range(features)], copy=False)


def as_column(values: object, rows: int, subject: str) -> pd.Series:
    if isinstance(values, pd.Series):
        column = values.reset_index(drop=True)
    else:
        # Left to itself, NumPy pads a list's texts to the longest, and may turn its long integers into floats.
        array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
        if array.shape not in ((rows,), (rows, 1), (1, rows)):
            raise BayesbenchError(f"{subject} must hold one value for each of {rows} rows; its shape is {array.shape}.")
        column = pd.Series(array.ravel()).infer_objects()
    if len(column) != rows:
        raise BayesbenchError(f"{subject} has {len(column)} values, but there are {rows} rows.")
    return column
