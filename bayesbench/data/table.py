"""The typed table: numbers, categories and gaps, as they were read."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayesbench.data.matrix import is_finite

UNSEEN = -1
"""The index of a category that the training table does not hold."""


@dataclass(frozen=True)
class Column:
    name: str
    categories: tuple[str, ...] | None = None
    """None for a column of numbers."""

    @property
    def width(self) -> int:
        """How many features it becomes in one-hot form."""
        return 1 if self.categories is None else len(self.categories)

    @property
    def feature_names(self) -> list[str]:
        if self.categories is None:
            return [self.name]
        return [f"{self.name}={category}" for category in self.categories]


@dataclass(frozen=True, eq=False)
class Table:
    columns: tuple[Column, ...]
    values: np.ndarray
    """(rows, columns) of float64 in C order: a number, a category's index, UNSEEN, or NaN for a gap."""

    def __len__(self) -> int:
        return len(self.values)

    @staticmethod
    def join(tables: Sequence["Table"]) -> "Table":
        """The rows of tables with the same columns, one table after another."""
        first = tables[0]
        if any(table.columns != first.columns for table in tables):
            raise ValueError("Only tables with the same columns can be joined.")
        if len(tables) == 1:
            return first
        return Table(first.columns, np.concatenate([table.values for table in tables]))

    def take(self, rows: np.ndarray | slice) -> "Table":
        if isinstance(rows, slice) or rows.dtype == bool:
            return Table(self.columns, np.ascontiguousarray(self.values[rows]))
        return Table(self.columns, self.values.take(rows, axis=0))  # Several times faster than indexing.

    @cached_property
    def has_gaps(self) -> bool:
        return not is_finite(self.values) and bool(np.isnan(self.values).any())

    @cached_property
    def has_categories(self) -> bool:
        return any(column.categories is not None for column in self.columns)

    @cached_property
    def gaps(self) -> dict[str, int]:
        """How many values are missing, for each column that lacks any."""
        if not self.has_gaps:
            return {}
        counts = np.isnan(self.values).sum(axis=0).tolist()
        return {column.name: missing for column, missing in zip(self.columns, counts) if missing}

    @cached_property
    def feature_names(self) -> list[str]:
        """The names of the columns of `one_hot`, such as `soil=clay`."""
        return [name for column in self.columns for name in column.feature_names]

    def one_hot(self) -> np.ndarray:
        """(rows, features), with an indicator for each category: all NaN for a gap, all 0 for an unseen one."""
        if not self.has_categories:
            return self.values
        widths = [column.width for column in self.columns]
        X = self.values.repeat(widths, axis=1)
        is_indicator = np.repeat([column.categories is not None for column in self.columns], widths)
        category = np.concatenate([np.arange(width, dtype=float) for width in widths])
        np.copyto(X, category == X, where=is_indicator & (X == X))
        return X

    def to_frame(self) -> pd.DataFrame:
        """Columns of float64 and of pandas' `category`, in which an unseen category is missing."""
        columns = {}
        for column, values in zip(self.columns, self.values.T.copy()):
            if column.categories is None:
                columns[column.name] = values
            else:
                codes = np.fmax(values, -1).astype(np.int32)  # A gap becomes -1.
                columns[column.name] = pd.Categorical.from_codes(codes, column.categories, validate=False)
        return pd.DataFrame(columns, copy=False)
