"""Inverses of a covariance by way of its correlation matrix, so that the columns' units don't count."""

from typing import NamedTuple

import numpy as np

from bayesbench_classifiers.numerics.covariance import Covariance
from bayesbench_classifiers.numerics.rank import TOLERANCE


class Squares(NamedTuple):
    """Of centred rows in standard deviations: the squared projection `along` each axis, and the squared length."""

    along: np.ndarray
    total: np.ndarray


class Whitener:
    """A covariance as standard deviations and the eigenvectors of its correlation matrix.

    `axes` (r, d) takes a centred row to coordinates with the variances `eigenvalues`. Columns with no
    variance are dropped, and eigenvalues that are rounding error are set to zero.
    """

    def __init__(self, covariance: Covariance, columns: np.ndarray) -> None:
        variances = covariance.variances
        self.dimension = len(columns)
        self.columns = columns[variances[columns] > 0]
        self.deviations = np.sqrt(variances[self.columns])
        self.log_variances = 2 * float(np.log(self.deviations).sum())
        values, vectors = covariance.correlation(self.columns).eigen()
        self.eigenvalues = np.where(values > TOLERANCE * values.max(initial=0.0), values, 0.0)
        self.is_regular = np.count_nonzero(self.eigenvalues) == len(columns)
        self.axes = np.zeros((len(values), len(variances)))
        self.axes[:, self.columns] = vectors / self.deviations

    def squares(self, rows: np.ndarray) -> Squares:
        precisions = np.zeros(rows.shape[1])
        precisions[self.columns] = self.deviations**-2
        projections = rows @ self.axes.T
        return Squares(np.square(projections, out=projections), np.einsum("ij,ij,j->i", rows, rows, precisions))

    def inverse(self, eigenvalues: np.ndarray | None = None, rest: float = 0.0) -> "Inverse":
        """The inverse over the non-zero eigenvalues.

        Other `eigenvalues` replace those of the correlation matrix, and `rest` the zeros that wide data leaves out.
        """
        if eigenvalues is None:
            eigenvalues = self.eigenvalues
        kept = eigenvalues > 0
        divisors = np.where(kept, eigenvalues, 1.0)
        log_det = self.log_variances + float(np.log(divisors).sum())
        others = len(self.columns) - len(eigenvalues)
        if others and rest:
            return Inverse(self, kept / divisors, 1 / rest, log_det + others * float(np.log(rest)))
        return Inverse(self, kept / divisors, 0.0, log_det)


class Inverse(NamedTuple):
    """An inverse covariance: the precisions `along` the whitener's axes, and `rest` off them."""

    whitener: Whitener
    along: np.ndarray
    rest: float
    log_det: float  # Of the covariance.

    def times(self, rows: np.ndarray) -> np.ndarray:
        axes, columns = self.whitener.axes, self.whitener.columns
        product = (rows @ axes.T * (self.along - self.rest)) @ axes
        if self.rest:
            product[:, columns] += self.rest * rows[:, columns] / self.whitener.deviations**2
        return product

    def distances(self, rows: np.ndarray) -> np.ndarray:
        return self.distances_from(self.whitener.squares(rows))

    def distances_from(self, squares: Squares) -> np.ndarray:
        return np.asarray(squares.along @ (self.along - self.rest) + self.rest * squares.total)

    def root(self) -> np.ndarray:
        """W (r, d) with W'W this inverse, where there is no `rest`."""
        return self.whitener.axes * np.sqrt(self.along)[:, None]


def stack_roots(inverses: list[Inverse]) -> np.ndarray:
    """The roots as (classes, r, d), padded with zeros."""
    most_axes = max(len(each.along) for each in inverses)
    roots = np.zeros((len(inverses), most_axes, inverses[0].whitener.axes.shape[1]))
    for code, each in enumerate(inverses):
        roots[code, : len(each.along)] = each.root()
    return roots
