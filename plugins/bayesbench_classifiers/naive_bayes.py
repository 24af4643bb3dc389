"""Naive Bayes for numbers and categories."""

from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.categories import IndependentCategories, naive_densities
from bayesbench_classifiers.gaussian import Boundary
from bayesbench_classifiers.numerics.joints import LOG_2PI, Densities, rows_per_block
from bayesbench_classifiers.numerics.moments import class_moments, moments
from bayesbench_classifiers.numerics.rank import without_constants
from bayesbench_classifiers.parameters import Configs, Cost, Priors
from bayesbench_classifiers.table_coding import Table
from bayesbench_classifiers.tables import TableClassifier, TableJoints


class NaiveBayes(TableClassifier):
    """p(x|c) = prod_j p(x_j|c), over the columns that are present in the row.

    For a number, p(x_j|c) = N(x_j; m_j, max(s_j², smoothing * v_j)). s_j² is the column's variance in the class
    and v_j its variance over all rows, so units don't count.
    For one of v categories, p(x_j|c) = (count + alpha) / (total + alpha v). One that training never saw drops out.
    """

    batch_params = ("smoothing", "alpha", "priors", "cost")

    def __init__(
        self, smoothing: float = 1e-9, priors: Priors = "empirical", cost: Cost = None, alpha: float = 1.0
    ) -> None:
        self.smoothing, self.priors, self.cost, self.alpha = smoothing, priors, cost, alpha

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        self._categories = IndependentCategories(X, self.is_category_, members)
        numbers = np.flatnonzero(~self.is_category_)
        columns = X.T[numbers]
        overall = moments(columns)
        self.means_, self.variances_ = np.full((2, len(members), X.shape[1]), np.nan)
        self.means_[:, numbers], self.variances_[:, numbers] = class_moments(columns, members, overall)
        self._numbers = without_constants(numbers, overall.variances == 0, self._name_columns)
        self._v = overall.variances[overall.variances > 0]

    def _joints(self, configs: Configs) -> TableJoints:
        smoothing, of_config = np.unique(configs.numbers("smoothing"), return_inverse=True)
        numbers = partial(_log_gaussians, self._numbers, self.means_[:, self._numbers], self._variances(smoothing))
        at = partial(naive_densities, numbers, of_config, self._categories, configs.numbers("alpha"))
        max_rows = rows_per_block(max(len(self.classes_) * len(configs), self.n_features_in_), 4096)
        return TableJoints(self._coder, Densities(at, max_rows), configs.log_priors())

    def _variances(self, smoothing: np.ndarray) -> np.ndarray:
        """As (classes, values of smoothing, columns of numbers)."""
        variances = np.maximum(self.variances_[:, None, self._numbers], smoothing[:, None] * self._v)
        for label, is_constant in zip(self.classes_.tolist(), (variances == 0).any(axis=1)):
            if is_constant.any():
                names = self._name_columns(self._numbers[is_constant])
                raise ValueError(f"Class {label!r} has no variance in {names}. Use smoothing above 0.")
        return variances

    def _own_gaussians(self) -> tuple[np.ndarray, np.ndarray]:
        check_is_fitted(self, "_own")
        return self.means_[:, self._numbers], self._variances(self._own_config().numbers("smoothing"))[:, 0]

    def mahal(self, X: ArrayLike) -> np.ndarray:
        """The squared Mahalanobis distance to each class mean, over the row's numbers, as (rows, classes)."""
        means, variances = self._own_gaussians()
        x = self._read_rows(X)[:, self._numbers]
        return np.column_stack([np.nansum((x - m) ** 2 / s2, axis=1) for m, s2 in zip(means, variances)])

    def boundary(self, first: object, second: object) -> Boundary:
        """The coefficients of log P(first|x) - log P(second|x), for a table of numbers."""
        means, variances = self._own_gaussians()
        if self.is_category_.any():
            raise ValueError("A boundary needs numbers in every column, and this model was fitted on categories too.")
        one, other = self._codes_of(np.array([first, second]))
        linear, squares = np.zeros((2, self.n_features_in_))
        linear[self._numbers] = means[one] / variances[one] - means[other] / variances[other]
        squares[self._numbers] = (1 / variances[other] - 1 / variances[one]) / 2
        at_origin = np.log(self.priors_) - (means**2 / variances + np.log(variances)).sum(axis=1) / 2
        return Boundary(float(at_origin[one] - at_origin[other]), linear, np.diag(squares))


def _log_gaussians(columns: np.ndarray, means: np.ndarray, variances: np.ndarray, X: np.ndarray) -> np.ndarray:
    """-1/2 sum_j ((x_j - m_j)² / s_j² + log 2π s_j²) over the present columns, as (classes, smoothings, rows)."""
    x = X.T[columns]
    is_gap = np.isnan(x)
    sums = (LOG_2PI + np.log(variances)) @ np.where(is_gap, 0.0, 1.0)
    for code, (m, s2) in enumerate(zip(means, variances)):
        squares = np.square(x - m[:, None])
        squares[is_gap] = 0.0
        sums[code] += (1 / s2) @ squares
    return -0.5 * sums


def _grid(X: Table) -> dict[str, list[float]]:
    smoothings = [1e-9, 1e-6, 1e-4, 0.001, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1]
    return grids.by_kind(X, for_numbers={"smoothing": smoothings}, for_categories={"alpha": grids.ALPHAS})


naive_bayes = Classifier(NaiveBayes, grid=_grid, limits={"smoothing": (0, None), "alpha": (0, None)}, takes_table=True)
