"""Models that take a table as it is, with its categories and gaps."""

from typing import TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_X_y, validate_data

from bayesbench_classifiers.base import BayesClassifier
from bayesbench_classifiers.numerics.joints import Densities, DensityJoints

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


class TableJoints(DensityJoints):
    """Takes a block of a DataFrame, or rows that are coded already."""

    def __init__(self, coder: TableCoder, densities: Densities, log_priors: np.ndarray) -> None:
        super().__init__(densities, log_priors)
        self.coder = coder

    def prepare(self, X: Table) -> np.ndarray:
        return super().prepare(self.coder.coded(X))


class TableClassifier(BayesClassifier):
    """Its `_fit` and its densities get coded rows. `is_category_` marks the columns of categories."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _read_training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        self._coder = TableCoder(X)
        coded = self._coder.coded(X)
        rows, labels = check_X_y(
            coded, y, dtype=np.float64, order="F", ensure_all_finite="allow-nan", ensure_min_samples=2, estimator=self
        )
        validate_data(self, X, skip_check_array=True)
        self.is_category_ = np.isin(np.arange(rows.shape[1]), list(self._coder.codes))
        return rows, labels

    def _read_rows(self, X: ArrayLike) -> np.ndarray:
        if not (self._coder.codes or isinstance(X, pd.DataFrame)):
            return validate_data(self, X, dtype=np.float64, ensure_all_finite="allow-nan", reset=False)
        validate_data(self, X, skip_check_array=True, reset=False)
        return check_array(self._coder.coded(pd.DataFrame(X)), ensure_all_finite="allow-nan", estimator=self)
