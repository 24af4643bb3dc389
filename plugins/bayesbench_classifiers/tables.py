"""Models that take a table as it is, with its categories and gaps."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_X_y, validate_data

from bayesbench_classifiers.base import BayesClassifier
from bayesbench_classifiers.numerics.joints import Densities, DensityJoints
from bayesbench_classifiers.table_coding import Table, TableCoder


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
