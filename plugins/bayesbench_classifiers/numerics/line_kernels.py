"""sum_i exp(-(x - x_i)² / 2h²) along one column, exact to rounding, in time that grows with the rows, not their pairs.

The line is cut into boxes of width h. Between two boxes, the kernel equals a polynomial in the two positions to
within rounding error. So a box's kernels reduce to a few moments, and their sum in any nearby box to one polynomial.
Far from every kernel the sum is tiny beside that rounding error, and is added up term by term.
"""

from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from bayesbench import blocks
from bayesbench_classifiers.numerics.kernel_sums import negligible

_DEGREE = 19
_NEAR = 3.0  # The polynomial serves points within this many h of a kernel.
_REACH = 12  # Boxes further apart than this add less than rounding error to those points.
_FURTHEST_BOX = 1e5  # Further out, a position within its box has too few digits.
_MOST_DIRECT_PAIRS = 60_000


class LineKernels:
    """Kernels of each bandwidth `h` at some rising `values`, each of which occurs `counts` times."""

    def __init__(self, values: np.ndarray, counts: np.ndarray, h: np.ndarray) -> None:
        self.values, self.weights, self.h = values, counts / counts.sum(), h
        self.negligible = negligible(counts.sum())
        has_many_values = len(values) ** 2 > _MOST_DIRECT_PAIRS
        self.series = [_Series(values, self.weights, each) for each in h] if has_many_values else []

    def log_means(self, x: np.ndarray) -> np.ndarray:
        """log (1/n) sum_i exp(-(x - x_i)² / 2h²) as (values of h, points), for rising x."""
        nearest = self._nearest(x)
        if not self.series:
            return self._term_by_term(x, nearest, self.h)
        logs = np.empty((len(self.h), len(x)))
        for place, series in enumerate(self.series):
            is_near = (nearest <= _NEAR * series.h) & (np.abs(x - series.origin) < _FURTHEST_BOX * series.h)
            logs[place, is_near] = np.log(series.at(x[is_near]))
            if not is_near.all():
                logs[place, ~is_near] = self._term_by_term(x[~is_near], nearest[~is_near], self.h[[place]])[0]
        return logs

    def _nearest(self, x: np.ndarray) -> np.ndarray:
        above = self.values.searchsorted(x).clip(max=len(self.values) - 1)
        below = np.maximum(above - 1, 0)
        return np.minimum(np.abs(x - self.values[above]), np.abs(x - self.values[below]))

    def _term_by_term(self, x: np.ndarray, nearest: np.ndarray, h: np.ndarray) -> np.ndarray:
        """Measured from the nearest kernel, so that no sum underflows."""
        rates, logs = 1 / (2 * h**2), np.empty((len(h), len(x)))
        reach = 1.001 * np.sqrt(nearest**2 + self.negligible / rates.min())
        firsts, lasts = self.values.searchsorted(x - reach), self.values.searchsorted(x + reach, side="right")
        most_terms = int((lasts - firsts).max(initial=1))
        for part in blocks(len(x), min(_MOST_DIRECT_PAIRS // most_terms, 256)):
            within = slice(firsts[part].min(), lasts[part].max())
            excess = np.square(x[part, None] - self.values[within]) - np.square(nearest[part, None])
            exponents = np.maximum(-rates[:, None, None] * excess, -700.0)  # exp is slow where it underflows.
            logs[:, part] = np.log(np.exp(exponents, out=exponents) @ self.weights[within])
        return logs - rates[:, None] * nearest**2


class _Series:
    """The weighted sum of kernels, as a Chebyshev series in each box that is near one."""

    def __init__(self, values: np.ndarray, weights: np.ndarray, h: float) -> None:
        self.h, self.origin = h, values[len(values) // 2]
        boxes, terms = self._place(values)
        starts = np.flatnonzero(np.diff(boxes, prepend=-np.inf))
        filled, moments = boxes[starts], np.add.reduceat(terms * weights, starts, axis=1)
        self.boxes = np.unique(filled[:, None] + np.arange(-_NEAR - 1, _NEAR + 2))
        sources = self.boxes[:, None] - np.arange(-_REACH, _REACH + 1)
        places = filled.searchsorted(sources).clip(max=len(filled) - 1)
        around = moments.T[places] * (filled[places] == sources)[..., None]
        self.coefficients = np.tensordot(_kernel_coefficients(), around, axes=([0, 2], [1, 2]))

    def at(self, x: np.ndarray) -> np.ndarray:
        boxes, terms = self._place(x)
        return np.einsum("pn,pn->n", self.coefficients.take(self.boxes.searchsorted(boxes), axis=1), terms)

    def _place(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's box, and the Chebyshev polynomials (degrees, points) at its position there, from -1 to 1."""
        positions = (x - self.origin) / self.h
        boxes = np.rint(positions)
        return boxes, chebyshev.chebvander(2 * (positions - boxes), _DEGREE).T


@cache
def _kernel_coefficients() -> np.ndarray:
    """The kernel as a series in the point's position and its own: (boxes apart, degree of one, degree of the other)."""
    nodes = chebyshev.chebpts1(_DEGREE + 1)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, _DEGREE))
    distances = np.arange(-_REACH, _REACH + 1)[:, None, None] + (nodes[:, None] - nodes) / 2
    return to_series @ np.exp(-(distances**2) / 2) @ to_series.T
