"""Class means and covariances: of some rows, and of several sets of rows together."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bayesbench import blocks
from bayesbench_classifiers.numerics.covariance import Covariance

_CELLS_IN_CACHE = 2**16
_ROWS_PER_PRODUCT = 4096


class Summary(NamedTuple):
    """A class's mean is its first row plus a shift.

    That keeps precision at any offset, and gives a constant column a variance of exactly zero.
    """

    counts: np.ndarray  # (classes,)
    firsts: np.ndarray  # (classes, d)
    shifts: np.ndarray  # (classes, d)
    covariances: list[Covariance]  # Each class's S, or T alone.

    @property
    def means(self) -> np.ndarray:
        return self.firsts + self.shifts


def centre(X: np.ndarray, members: np.ndarray, out: np.ndarray) -> np.ndarray:
    """Write a class's rows minus their mean to `out`. Returns the shift from its first row to that mean."""
    total = np.zeros(X.shape[1])
    for part in blocks(len(members), _CELLS_IN_CACHE // X.shape[1]):
        block = X.take(members[part], axis=0, out=out[part], mode="clip")
        block -= X[members[0]]
        total += np.ones(len(block)) @ block
    out -= total / len(members)
    return total / len(members)


def summarise(X: np.ndarray, members: list[np.ndarray], pooled: bool = False) -> Summary:
    """With each class's S, whose divisor is n - 1. Or, if `pooled`, with T alone, whose divisor is N - K."""
    counts, d = np.array([len(rows) for rows in members]), X.shape[1]
    shifts = np.empty((len(members), d))

    def centred(classes: slice) -> np.ndarray:
        rows, start = np.empty((counts[classes].sum(), d)), 0
        for code in range(classes.start, classes.stop):
            shifts[code] = centre(X, members[code], out=rows[start : start + counts[code]])
            start += counts[code]
        return rows

    if pooled:
        # One product for several small classes is faster than one for each.
        groups = blocks(len(members), _ROWS_PER_PRODUCT // counts.max())
        covariances = [Covariance.of(map(centred, groups), wide=len(X) <= d, divisor=len(X) - len(members))]
    else:
        covariances = [
            Covariance.of([centred(slice(code, code + 1))], wide=n <= d, divisor=n - 1) for code, n in enumerate(counts)
        ]
    return Summary(counts, X[[rows[0] for rows in members]], shifts, covariances)


def join(parts: Sequence[Summary]) -> Summary:
    """The scatter of all rows is that within the parts, plus that of the parts' means about the whole's.

    This is the update of Chan, Golub and LeVeque (1979). Every part must hold every class.
    """
    first = parts[0]
    n = np.array([part.counts for part in parts])[..., None]
    means = np.array([part.firsts - first.firsts + part.shifts for part in parts])
    shifts = (n * means).sum(axis=0) / n.sum(axis=0)
    between = np.sqrt(n) * (means - shifts)  # (parts, classes, d)

    covariances = []
    classes_each = len(first.counts) // len(first.covariances)  # One for each S, or all for T.
    for place, own in enumerate(blocks(len(first.counts), classes_each)):
        rows = between[:, own].reshape(-1, between.shape[2])
        scatter = rows.T @ rows
        for part in parts:
            scatter += (part.counts[own].sum() - classes_each) * part.covariances[place].dense()
        covariances.append(Covariance(matrix=scatter / (n[:, own].sum() - classes_each)))
    return Summary(n.sum(axis=0).ravel(), first.firsts, shifts, covariances)
