"""The quadratic discriminant function."""

from typing import Any

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers import rank
from bayesbench_classifiers.base import LOG_2PI, Configs
from bayesbench_classifiers.covariance import class_covariances, pool
from bayesbench_classifiers.gaussian import GaussianClassifier, Gaussians


class QDF(GaussianClassifier):
    """-2 log p(x|c) = (x - m)' inv(S) (x - m) + log det S + d log 2π, with each class's own m and S.

    `pseudo` takes the pseudo-inverse of a singular S, as MATLAB does. Without it, that is an error.
    """

    def __init__(self, pseudo: bool = False, priors: Any = "empirical", cost: Any = None) -> None:
        self.pseudo, self.priors, self.cost = pseudo, priors, cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        pseudo, name = self._flags([{}], "pseudo")[0], self._name_columns
        self.means_, covariances = class_covariances(X, members)
        columns = rank.varying_columns(self.means_, np.max([S.variances for S in covariances], axis=0), name)
        whiteners = [rank.Whitener(S, columns) for S in covariances]
        self._is_plain = all(each.is_regular for each in whiteners)
        if not self._is_plain and not pseudo:
            T = pool(covariances, self.counts_)
            columns = rank.independent_columns(columns, T, self.means_, self.counts_, name)
            for label, S in zip(self.classes_.tolist(), covariances):
                if cause := rank.why_singular(S, columns, name):
                    raise ValueError(
                        f"The covariance of class {label!r} is singular: {cause}. "
                        "Use a regularised model such as mqdf2 or rda, or pseudo=true."
                    )
            whiteners = [rank.Whitener(S, columns) for S in covariances]
            self._is_plain = True
        self._dimension = len(columns)
        self._axes = np.zeros((len(members), max(len(each.axes) for each in whiteners), X.shape[1]))
        self.log_dets_ = np.empty(len(members))
        for code, each in enumerate(whiteners):
            precisions, self.log_dets_[code] = each.inverse()
            self._axes[code, : len(precisions)] = each.axes * np.sqrt(precisions)[:, None]

    def _joints(self, configs: Configs, log_priors: np.ndarray) -> Gaussians:
        log_dets = self.log_dets_ - (self.means_.shape[1] - self._dimension) * LOG_2PI
        precisions = np.ones((*log_priors.shape, self._axes.shape[1]))
        return Gaussians(self.means_, self._axes, precisions, log_dets[:, None], log_priors)

    def _left_out(self, configs: Configs, X: np.ndarray, codes: np.ndarray) -> "_LeftOut | None":
        return _LeftOut(self, X, codes) if self._is_plain else None


class _LeftOut:
    """Only the row's own class changes, by a rank-one update (Sherman and Morrison)."""

    def __init__(self, model: QDF, X: np.ndarray, codes: np.ndarray) -> None:
        self.model, self.X, self.codes = model, X, codes
        self.max_rows = model._own.max_rows

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        model, own, each = self.model, self.codes[rows], np.arange(len(rows))
        d = model._dimension
        distances = model._own.mahal(model._own.prepare(self.X[rows]))
        minus_twice = distances + model.log_dets_[:, None]
        n, D = model.counts_[own], distances[own, each]
        remaining = 1 - n * D / (n - 1) ** 2  # The determinant of the scatter shrinks by this factor.
        remaining[remaining < rank.UPDATE_TOLERANCE] = np.nan
        rescale = (n - 1) / np.maximum(n - 2, 1)
        distance = (n / (n - 1)) ** 2 * D / (remaining * rescale)
        minus_twice[own, each] = distance + model.log_dets_[own] + np.log(remaining) + d * np.log(rescale)
        return -0.5 * (minus_twice + d * LOG_2PI)[:, None]


qdf = Classifier(QDF)
