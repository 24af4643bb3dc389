"""Views of a coded table as numbers with no gaps. Each is fitted on training rows, and then called on any rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from bayesbench_classifiers.blending.metric import learn_matrix, learn_scales
from bayesbench_classifiers.lda import LDA
from bayesbench_classifiers.numerics.levels import Levels
from bayesbench_classifiers.numerics.moments import class_moments, moments
from bayesbench_classifiers.numerics.summaries import summarise
from bayesbench_classifiers.table_coding import Table

Transform = Callable[[np.ndarray], Table]

_FURTHEST = 1e4  # In standard deviations. A wild value must not overflow.
_MOST_INDICATORS = 30  # For one column.
_INDICATOR = 1.2  # Puts two categories about as far apart as two standardised rows.
_FEW_VALUES = 8
_MOST_NUMBERS = 1000
_MOST_COMPONENTS = 100
_MOST_SHARES = 2000
_MOST_CLASSES_FOR_SHARES = 10
_ROWS_AT_THE_PRIOR = 4


class Standardised:
    """Numbers at mean 0 and variance 1, with gaps at 0. Then indicators for gaps and for common categories.

    With `ranked`, a number's rank takes its place. With `few_as_categories`, a number that has few values may
    well be a category's code, so it counts half, and gets indicators too.
    """

    def __init__(
        self, X: np.ndarray, is_category: np.ndarray, ranked: bool = False, few_as_categories: bool = False
    ) -> None:
        self.numbers = np.flatnonzero(~is_category)
        self.ordered = np.sort(X.T[self.numbers], axis=1) if ranked else None
        _, self.means, variances = moments(self._values(X))
        self.factors = np.divide(1, np.sqrt(variances), out=np.zeros_like(variances), where=variances > 0)
        self.with_gaps = np.flatnonzero(np.isnan(X).any(axis=0))
        self.common = {j: _commonest(X[:, j]) for j in np.flatnonzero(is_category)}
        if few_as_categories:
            for place, j in enumerate(self.numbers):
                values = _commonest(X[:, j])
                if 2 < len(values) <= min(_FEW_VALUES, len(X) // 4):
                    self.common[j] = values
                    self.factors[place] /= 2

    def __call__(self, X: np.ndarray) -> np.ndarray:
        numbers = (self._values(X).T - self.means) * self.factors
        numbers[np.isnan(numbers)] = 0.0
        indicators = [np.isnan(X[:, self.with_gaps]), *(X[:, [j]] == values for j, values in self.common.items())]
        return np.hstack([numbers.clip(-_FURTHEST, _FURTHEST), _INDICATOR * np.hstack(indicators)])

    def _values(self, X: np.ndarray) -> np.ndarray:
        """As (columns of numbers, rows). Equal numbers share their mean rank."""
        columns = X.T[self.numbers]
        if self.ordered is not None:
            for x, ordered in zip(columns, self.ordered):
                rising = x.argsort()[: np.count_nonzero(~np.isnan(x))]  # A search in rising order is the faster.
                x[rising] = ordered.searchsorted(x[rising]) + ordered.searchsorted(x[rising], side="right")
        return columns


def _commonest(column: np.ndarray) -> np.ndarray:
    values, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    return values[np.argsort(-counts, kind="stable")[:_MOST_INDICATORS]]


class ClassShares:
    """Each value becomes the root of P(c | x_j) in its bin or category, so values that tell the same lie together."""

    def __init__(self, X: np.ndarray, is_category: np.ndarray, codes: np.ndarray) -> None:
        bins = int(np.clip(np.sqrt(len(X) / 2), 3, 24))
        self.levels = Levels(X, is_category, np.arange(X.shape[1]), bins, gap_is_level=True)
        priors = np.bincount(codes) / len(codes)
        counts = np.zeros((self.levels.count + 1, len(priors)))
        counts[:-1] = self.levels.class_counts(self.levels.of(X), _members(codes))
        for span in self.levels.binned_spans():  # Neighbouring bins lend each other their rows.
            places = np.arange(span.stop - span.start)
            counts[span] = np.exp(-((places[:, None] - places) ** 2) / 2) @ counts[span]
        counts += _ROWS_AT_THE_PRIOR * priors
        roots = np.sqrt(counts / counts.sum(axis=1, keepdims=True))
        self.roots = roots[:, 1:] - roots[:, :1] if len(priors) == 2 else roots

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.roots[self.levels.of(X)].reshape(len(X), -1)


class Linear:
    """X times a matrix, or times a factor for each column; `to_unit` scales that to a total variance of 1."""

    def __init__(self, factors: np.ndarray, to_unit: np.ndarray | None = None) -> None:
        self.factors = factors
        if to_unit is not None:
            self.factors = factors / np.sqrt(self(to_unit).var(axis=0).sum() or 1.0)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return X @ self.factors if self.factors.ndim == 2 else X * self.factors


def telling_columns(X: np.ndarray, is_category: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """All categories, and of very many numbers those whose class means explain the most of their variance."""
    numbers = np.flatnonzero(~is_category)
    if len(numbers) <= _MOST_NUMBERS:
        return np.arange(X.shape[1])
    columns = X.T[numbers]
    overall = moments(columns)
    means, _ = class_moments(columns, _members(codes), overall)
    between = np.bincount(codes) @ (means - overall.means) ** 2
    explained = np.divide(between, overall.variances, out=np.zeros_like(between), where=overall.variances > 0)
    return np.union1d(np.flatnonzero(is_category), numbers[np.argsort(-explained, kind="stable")[:_MOST_NUMBERS]])


def _members(codes: np.ndarray) -> list[np.ndarray]:
    return [np.flatnonzero(codes == code) for code in range(codes.max() + 1)]


def class_shares(X: np.ndarray, is_category: np.ndarray, codes: np.ndarray) -> Transform:
    """The standardised table stands in where a column for each class would be too many."""
    classes = codes.max() + 1
    if classes > _MOST_CLASSES_FOR_SHARES or classes * X.shape[1] > _MOST_SHARES:
        return Standardised(X, is_category)
    return ClassShares(X, is_category, codes)


def leading_components(X: np.ndarray) -> Transform:
    """Bounds the cost of a covariance for each class."""
    if X.shape[1] <= _MOST_COMPONENTS:
        return np.asarray
    [covariance] = summarise(X, [np.arange(len(X))]).covariances
    return Linear(covariance.eigen()[1][:_MOST_COMPONENTS].T.copy())


def learned_scales(X: np.ndarray, codes: np.ndarray) -> Transform:
    return Linear(learn_scales(X, codes), to_unit=X)


def learned_matrix(X: np.ndarray, codes: np.ndarray) -> Transform:
    return Linear(learn_matrix(X, codes), to_unit=X)


def fisher(X: np.ndarray, codes: np.ndarray) -> Transform:
    return Linear(LDA(gamma=0.05).fit(X, codes).directions_, to_unit=X)


def as_table(is_category: np.ndarray) -> Transform:
    """For the models that take categories and gaps themselves."""
    return partial(_frame, is_category) if is_category.any() else np.asarray


def _frame(is_category: np.ndarray, X: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame({j: pd.Categorical(x) if is_category[j] else x for j, x in enumerate(X.T)})
