"""Selection of single columns."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import validate_data

from bayesbench import Preprocessor
from bayesbench_steps.sizes import feature_counts, whole


class Select(SelectorMixin, BaseEstimator):
    """The `n` columns with the highest ANOVA F: the variance between the classes over that within them."""

    batch_params = ("n",)

    def __init__(self, n: int = 1) -> None:
        self.n = n

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        X = X - X[0]  # Keeps precision at any offset, and makes a constant column exactly zero.
        classes, mean = np.unique(y), X.mean(axis=0)
        between, within = np.zeros((2, X.shape[1]))
        for label in classes:
            rows = X[y == label]
            between += len(rows) * (rows.mean(axis=0) - mean) ** 2
            within += len(rows) * rows.var(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            F = (between / (len(classes) - 1)) / (within / (len(X) - len(classes)))
        self.scores_ = np.where(np.isnan(F), -np.inf, F)
        return self

    def _get_support_mask(self) -> np.ndarray:
        mask = np.zeros(len(self.scores_), dtype=bool)
        mask[self.scores_.argsort(kind="stable")[-whole(self.n, len(mask), "columns") :]] = True
        return mask


select = Preprocessor(
    Select, grid=lambda X: {"n": feature_counts(X.shape[1])}, limits=lambda X: {"n": (1, X.shape[1])}, shorthand="n"
)
