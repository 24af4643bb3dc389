"""Gaussian class densities for a whole grid at once.

Along a class's axes, the log density is a weighted sum of squared projections. So the rows are
projected and squared once, and each config is one row of weights in a matrix product.
"""

from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from bayesbench import blocks
from bayesbench_classifiers.base import LOG_2PI, ONLY, BayesClassifier, Joints


class Boundary(NamedTuple):
    """constant + linear.x + x'(quadratic)x is positive where the first class is the more probable."""

    constant: float
    linear: np.ndarray
    quadratic: np.ndarray


class Gaussians(Joints):
    """log P(c) + log N(x; mean, covariance) for each class and config.

    means (classes, d); axes (classes, r, d), or None for the columns themselves;
    precisions (classes, configs, r) along the axes; log_dets and log_priors (classes, configs);
    rest (classes, configs), the precision off the axes, where they don't span everything.
    """

    def __init__(
        self,
        means: np.ndarray,
        axes: np.ndarray | None,
        precisions: np.ndarray,
        log_dets: np.ndarray,
        log_priors: np.ndarray,
        rest: np.ndarray | None = None,
        triangular: bool = False,
    ) -> None:
        classes, configs, self.size = precisions.shape
        self.means, self.axes, self.has_rest, self.triangular = means, axes, rest is not None, triangular
        self.weights = np.empty((classes, configs, self.size + self.has_rest + 1))
        np.multiply(precisions, -0.5, out=self.weights[..., : self.size])
        if rest is not None:
            self.weights[..., -2] = -0.5 * rest
        # A prior of zero stays finite here, because BLAS may turn an infinity into NaN.
        self.weights[..., -1] = log_priors.clip(min=-1e300) - 0.5 * (log_dets + means.shape[1] * LOG_2PI)
        cells = 2**23 if triangular else 2**22  # Narrow bands need more rows to keep BLAS busy.
        self.max_rows = int(np.clip(cells // max(classes * (self.size + 2), means.shape[1]), 8, 2048))

    def prepare(self, X: np.ndarray) -> np.ndarray:
        """Squared projections, the squared distance off the axes, and a one: (classes, terms, rows)."""
        terms = np.empty((len(self.means), self.weights.shape[2], len(X)))
        columns = np.ascontiguousarray(X.T)
        for group in blocks(len(self.means), 2**16 // X.size):
            centred = columns - self.means[group, :, None]
            projections = terms[group, : self.size]
            self._project(group, centred, projections)
            if self.has_rest and self.axes is not None:
                # Subtracting vectors, not squared lengths, keeps small remainders exact.
                centred -= self.axes[group].transpose(0, 2, 1) @ projections
                terms[group, -2] = np.einsum("kdn,kdn->kn", centred, centred)
            np.square(projections, out=projections)
        terms[:, -1] = 1.0
        return terms

    def _project(self, group: slice, centred: np.ndarray, out: np.ndarray) -> None:
        if self.axes is None:
            out[:] = centred
        elif self.triangular:
            for band in blocks(self.size, 96):  # Skips the zeros above the diagonal.
                np.matmul(self.axes[group, band, : band.stop], centred[:, : band.stop], out=out[:, band])
        else:
            np.matmul(self.axes[group], centred, out=out)

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return self.weights[:, configs] @ prepared

    def mahal(self, prepared: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distances (classes, rows) under the first config."""
        return -2 * (self.weights[:, ONLY, :-1] @ prepared[:, :-1])[:, 0]

    def precision(self, code: int) -> np.ndarray:
        """A class's inverse covariance (d, d) under the first config."""
        identity = np.eye(self.means.shape[1])
        axes = identity if self.axes is None else self.axes[code]
        weights = -2 * self.weights[code, 0]
        rest = weights[-2] if self.has_rest else 0.0
        return (axes.T * (weights[: self.size] - rest)) @ axes + rest * identity


class GaussianClassifier(BayesClassifier):
    """A model whose classes are Gaussians."""

    means_: np.ndarray
    _own: Any

    def mahal(self, X: Any) -> np.ndarray:
        """The squared Mahalanobis distance to each class mean, as (rows, classes)."""
        return self._per_row(X, lambda rows: self._own.mahal(rows)).T

    def boundary(self, first: Any, second: Any) -> Boundary:
        """The coefficients of log P(first|x) - log P(second|x)."""
        check_is_fitted(self, "_own")
        one, other = self._class_index([first, second])
        at_origin = self._own.scores(self._own.prepare(np.zeros_like(self.means_[:1])), ONLY)[:, 0, 0]
        return Boundary(float(at_origin[one] - at_origin[other]), *self._boundary_terms(one, other))

    def _boundary_terms(self, one: int, other: int) -> tuple[np.ndarray, np.ndarray]:
        first, second = self._own.precision(one), self._own.precision(other)
        return first @ self.means_[one] - second @ self.means_[other], (second - first) / 2

    def _along_axes(
        self, axes: np.ndarray, variances: np.ndarray, rest: np.ndarray, log_priors: np.ndarray, remedy: str
    ) -> Gaussians:
        """Gaussians with `variances` (classes, configs, r) on orthonormal axes, and `rest` elsewhere."""
        others = self.means_.shape[1] - axes.shape[1]
        rest = np.broadcast_to(rest, log_priors.shape)
        singular = (variances <= 0).any(axis=(1, 2)) | ((rest <= 0).any(axis=1) & (others > 0))
        if singular.any():
            label = self.classes_.tolist()[singular.argmax()]
            raise ValueError(f"The covariance of class {label!r} is singular. {remedy}")
        rest = np.where(rest > 0, rest, 1.0)  # Zero is left only where the axes span everything.
        log_dets = np.log(variances).sum(axis=2) + others * np.log(rest)
        spans_all = others == 0 and axes[:, -1].any(axis=1).all()
        return Gaussians(self.means_, axes, 1 / variances, log_dets, log_priors, None if spans_all else 1 / rest)
