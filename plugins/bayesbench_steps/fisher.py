"""Fisher's projection."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import validate_data

from bayesbench import Preprocessor
from bayesbench_classifiers.lda import LDA
from bayesbench_steps.sizes import whole


class Fisher(TransformerMixin, BaseEstimator):
    """The `n` directions that separate the class means best, or all K - 1. `gamma` is that of LDA."""

    batch_params = ("n",)

    def __init__(self, n: int | None = None, gamma: float = 0.0) -> None:
        self.n, self.gamma = n, gamma

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        self.lda_ = LDA(gamma=self.gamma).fit(X, y)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        projected = np.asarray(self.lda_.transform(validate_data(self, X, dtype=np.float64, reset=False)))
        if self.n is None:
            return projected
        return projected[:, : whole(self.n, projected.shape[1], "directions between these classes")]


def _grid(X: np.ndarray) -> dict[str, list[float]]:
    """With few rows for the columns, the pooled covariance is singular or nearly so."""
    return {} if len(X) > 3 * X.shape[1] else {"gamma": [0.1, 0.5, 1]}


fisher = Preprocessor(Fisher, grid=_grid, limits={"n": (1, None), "gamma": (0, 1)}, shorthand="n")
