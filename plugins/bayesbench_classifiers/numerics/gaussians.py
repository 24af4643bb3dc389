"""Gaussian class densities for a whole grid at once.

Along a class's axes, the log density is a weighted sum of squared projections. So the rows are
projected and squared once, and each config is one row of weights in a matrix product.
"""

from dataclasses import dataclass

import numpy as np

from bayesbench import blocks
from bayesbench_classifiers.numerics.joints import FIRST, LOG_2PI, Joints, rows_per_block

_CELLS_IN_CACHE = 2**16
_ROWS_PER_BAND = 96


class GaussianJoints(Joints):
    """Joints of Gaussian classes. Both methods describe the first config."""

    def mahal(self, prepared: np.ndarray) -> np.ndarray:
        """Squared Mahalanobis distances, as (classes, rows)."""
        raise NotImplementedError

    def boundary_terms(self, one: int, other: int) -> tuple[np.ndarray, np.ndarray]:
        """The linear (d,) and quadratic (d, d) coefficients of one class's score minus another's."""
        raise NotImplementedError


@dataclass
class Axes:
    """Each class's `means` (classes, d) and `vectors` (classes, r, d), with None for the columns themselves."""

    means: np.ndarray
    vectors: np.ndarray | None = None
    is_triangular: bool = False

    def project(self, classes: slice, centred: np.ndarray, out: np.ndarray) -> None:
        """Write the projections of `centred` (classes, d, rows) to `out` (classes, r, rows)."""
        if self.vectors is None:
            out[:] = centred
        elif self.is_triangular:
            for band in blocks(out.shape[1], _ROWS_PER_BAND):  # Skips the zeros above the diagonal.
                np.matmul(self.vectors[classes, band, : band.stop], centred[:, : band.stop], out=out[:, band])
        else:
            np.matmul(self.vectors[classes], centred, out=out)


class Gaussians(GaussianJoints):
    """log P(c) - (sum_i precision_i y_i² + log det + d log 2π) / 2, with y_i the projection of x - m on axis i.

    `precisions` is (classes, configs, r); `log_dets` and `log_priors` are (classes, configs). So is `rest`, the
    precision off the axes where they don't span everything. `dimension` is d, if some columns are left out.
    """

    def __init__(
        self,
        axes: Axes,
        precisions: np.ndarray,
        log_dets: np.ndarray,
        log_priors: np.ndarray,
        rest: np.ndarray | None = None,
        dimension: int | None = None,
    ) -> None:
        classes, columns = axes.means.shape
        self.axes, self.axis_count, self.has_rest = axes, precisions.shape[-1], rest is not None
        terms = self.axis_count + (2 if self.has_rest else 1)
        self.weights = np.empty((*log_priors.shape, terms))
        np.multiply(precisions, -0.5, out=self.weights[..., : self.axis_count])
        if rest is not None:
            self.weights[..., -2] = -0.5 * rest
        d = columns if dimension is None else dimension
        # A prior of zero stays finite here, because BLAS may turn an infinity into NaN.
        self.weights[..., -1] = log_priors.clip(min=-1e300) - 0.5 * (log_dets + d * LOG_2PI)
        most_cells = 2**23 if axes.is_triangular else 2**22  # Narrow bands need more rows to keep BLAS busy.
        self.max_rows = rows_per_block(max(classes * terms, columns), 2048, most_cells)

    def prepare(self, X: np.ndarray) -> np.ndarray:
        """Squared projections, the squared distance off the axes, and a one: (classes, terms, rows)."""
        means, vectors = self.axes.means, self.axes.vectors
        terms = np.empty((len(means), self.weights.shape[2], len(X)))
        columns = np.ascontiguousarray(X.T)
        for classes in blocks(len(means), _CELLS_IN_CACHE // X.size):
            centred = columns - means[classes, :, None]
            projections = terms[classes, : self.axis_count]
            self.axes.project(classes, centred, projections)
            if self.has_rest and vectors is not None:
                # Subtracting vectors, not squared lengths, keeps small remainders exact.
                centred -= vectors[classes].mT @ projections
                terms[classes, -2] = np.einsum("kdn,kdn->kn", centred, centred)
            np.square(projections, out=projections)
        terms[:, -1] = 1.0
        return terms

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return self.weights[:, configs] @ prepared

    def mahal(self, prepared: np.ndarray) -> np.ndarray:
        return -2 * (self.weights[:, FIRST, :-1] @ prepared[:, :-1])[:, 0]

    def boundary_terms(self, one: int, other: int) -> tuple[np.ndarray, np.ndarray]:
        first, second = self._inverse_covariance(one), self._inverse_covariance(other)
        return first @ self.axes.means[one] - second @ self.axes.means[other], (second - first) / 2

    def _inverse_covariance(self, code: int) -> np.ndarray:
        identity = np.eye(self.axes.means.shape[1])
        vectors = identity if self.axes.vectors is None else self.axes.vectors[code]
        precisions = -2 * self.weights[code, 0]
        rest = precisions[-2] if self.has_rest else 0.0
        return (vectors.T * (precisions[: self.axis_count] - rest)) @ vectors + rest * identity
