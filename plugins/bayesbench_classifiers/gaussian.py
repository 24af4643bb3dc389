"""What all models with Gaussian classes share: their fit, distances to the means, and boundaries between classes."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from bayesbench_classifiers.base import BayesClassifier, by_class
from bayesbench_classifiers.numerics.covariance import Covariance
from bayesbench_classifiers.numerics.gaussians import GaussianJoints
from bayesbench_classifiers.numerics.joints import FIRST
from bayesbench_classifiers.numerics.summaries import Summary, join, summarise


class Boundary(NamedTuple):
    """constant + linear.x + x'(quadratic)x is positive where the first class is the more probable."""

    constant: float
    linear: np.ndarray
    quadratic: np.ndarray


class GaussianClassifier(BayesClassifier):
    """A model whose classes are Gaussians. It is fitted from their means and covariances alone."""

    means_: np.ndarray
    _own: GaussianJoints
    _pools_classes = False

    def _fit_covariances(self, S: list[Covariance]) -> None:
        """Learn what all configs share, from `means_` and each class's S; or T alone, if the model pools them."""
        raise NotImplementedError

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        summary = summarise(X, members, self._pools_classes)
        self.means_ = summary.means
        self._fit_covariances(summary.covariances)

    def summarise(self, X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, Summary] | None:
        """The classes and sums of one fold's rows. None where those would be larger than the rows."""
        if type(self)._fit is not GaussianClassifier._fit:
            return None  # A subclass wants the rows themselves.
        classes, members = by_class(y)
        rows_per_covariance = len(X) - len(classes) if self._pools_classes else min(map(len, members))
        if rows_per_covariance <= X.shape[1]:
            return None
        return classes, summarise(X, members, self._pools_classes)

    def fit_summaries(self, summaries: Sequence[tuple[np.ndarray, Summary]]) -> Self:
        """The same as `fit` on the rows of all these folds, each of which holds every class."""
        whole = join([summary for _, summary in summaries])
        self.classes_, self.means_ = summaries[0][0], whole.means
        self.n_features_in_ = self.means_.shape[1]
        with self._fitting(whole.counts):
            self._fit_covariances(whole.covariances)
        return self

    def mahal(self, X: ArrayLike) -> np.ndarray:
        """The squared Mahalanobis distance to each class mean, as (rows, classes)."""
        return self._per_row(X, lambda prepared: self._own.mahal(prepared)).T

    def boundary(self, first: object, second: object) -> Boundary:
        """The coefficients of log P(first|x) - log P(second|x)."""
        check_is_fitted(self, "_own")
        one, other = self._codes_of(np.array([first, second]))
        origin = np.zeros((1, self.n_features_in_))
        at_origin = self._own.scores(self._own.prepare(origin), FIRST)[:, 0, 0]
        return Boundary(float(at_origin[one] - at_origin[other]), *self._own.boundary_terms(one, other))
