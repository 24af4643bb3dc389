"""Principal components."""

from typing import Self

import numpy as np
from sklearn import decomposition
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import validate_data

from bayesbench import Preprocessor
from bayesbench_steps.sizes import feature_counts, whole


class PCA(TransformerMixin, BaseEstimator):
    """The first `n` components; for `n` below 1, the fewest that hold more than that share of the variance."""

    batch_params = ("n",)

    def __init__(self, n: float = 2) -> None:
        self.n = n

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        X = validate_data(self, X, dtype=np.float64)
        self.mean_ = X.mean(axis=0)
        # Both solvers are exact. The fast one squares before it centres, so centre first.
        solver = "covariance_eigh" if len(X) > 2 * X.shape[1] else "full"
        fitted = decomposition.PCA(svd_solver=solver).fit(X - self.mean_)
        self.components_, self.shares_ = fitted.components_, fitted.explained_variance_ratio_
        return self

    def _kept(self) -> int:
        if 0 < self.n < 1:
            return min(int(self.shares_.cumsum().searchsorted(self.n, side="right")) + 1, len(self.shares_))
        return whole(self.n, len(self.components_), "components of these rows")

    def transform(self, X: np.ndarray) -> np.ndarray:
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray((X - self.mean_) @ self.components_[: self._kept()].T)

    def get_feature_names_out(self, input_features: object = None) -> np.ndarray:
        return np.array([f"pc{number}" for number in range(1, self._kept() + 1)], dtype=object)


# A fold may train on half of the rows, and has no more components than rows.
pca = Preprocessor(
    PCA,
    grid=lambda X: {"n": feature_counts(min(X.shape[1], max(1, len(X) // 3)))},
    limits=lambda X: {"n": (0.01, X.shape[1])},
    shorthand="n",
)
