"""Which columns of a DataFrame are categories, and the table as an array of floats."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

Table: TypeAlias = np.ndarray | pd.DataFrame
UNSEEN = -1.0
_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "empty"}
_CATEGORIES = {"categorical", "string", "boolean", "bytes", "mixed", "mixed-integer"}


def category_columns(X: Table) -> list[int]:
    """The places of the columns that hold categories, text or truth values."""
    if not isinstance(X, pd.DataFrame):
        return []
    kinds = [infer_dtype(column) for _, column in X.items()]
    for name, kind in zip(X.columns, kinds):
        if kind not in _NUMBERS | _CATEGORIES:
            raise ValueError(f"The column {name!r} holds {kind} values. Turn it into numbers or categories.")
    return [place for place, kind in enumerate(kinds) if kind in _CATEGORIES]


def _categorical(column: pd.Series) -> pd.Categorical:
    return column.array if isinstance(column.dtype, pd.CategoricalDtype) else pd.Categorical(column)


class TableCoder:
    """Turns a table into float64: a gap is NaN, and a category its number from 0, or UNSEEN."""

    def __init__(self, X: Table) -> None:
        self.codes: dict[int, dict[object, int]] = {}
        for place in category_columns(X):
            values = _categorical(pd.DataFrame(X).iloc[:, place])
            is_seen = np.zeros(len(values.categories) + 1, dtype=bool)  # A gap is -1, the last entry.
            is_seen[values.codes.astype(np.intp)] = True
            seen = values.categories[is_seen[:-1]].tolist()
            self.codes[place] = {category: code for code, category in enumerate(seen)}

    def coded(self, X: Table) -> np.ndarray:
        """An array is taken to be coded already."""
        if not isinstance(X, pd.DataFrame):
            return X
        rows = np.empty(X.shape, order="F")
        for place, (name, column) in enumerate(X.items()):
            if place in self.codes:
                values = _categorical(column)
                codes = [self.codes[place].get(category, UNSEEN) for category in values.categories.tolist()]
                rows[:, place] = np.array([*codes, np.nan]).take(values.codes)  # A gap is -1, the last entry.
                continue
            try:
                rows[:, place] = column.to_numpy(dtype=float, na_value=np.nan)
            except (TypeError, ValueError) as error:
                raise ValueError(f"The column {name!r} held numbers in training, but not here: {error}") from None
        return rows
