"""What every model with Gaussian classes can tell: distances to the means, and the boundaries between classes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from bayesbench_classifiers.base import BayesClassifier
from bayesbench_classifiers.numerics.gaussians import GaussianJoints
from bayesbench_classifiers.numerics.joints import FIRST


class Boundary(NamedTuple):
    """constant + linear.x + x'(quadratic)x is positive where the first class is the more probable."""

    constant: float
    linear: np.ndarray
    quadratic: np.ndarray


class GaussianClassifier(BayesClassifier):
    """A model whose classes are Gaussians."""

    means_: np.ndarray
    _own: GaussianJoints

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
