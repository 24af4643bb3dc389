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
_POINTS_AT_ONCE, _BOXES_AT_ONCE = 8192, 256


class LineKernels:
    """Kernels of each bandwidth `h` at some rising `values`, each of which occurs `counts` times."""

    def __init__(self, values: np.ndarray, counts: np.ndarray, h: np.ndarray) -> None:
        self.values, self.weights, self.h = values, counts / counts.sum(), h
        self.negligible = negligible(counts.sum())
        has_many_values = len(values) ** 2 > _MOST_DIRECT_PAIRS
        groups = blocks(len(h), _POINTS_AT_ONCE // len(values)) if has_many_values else []
        self.series = [_Series(values, self.weights, h[group]) for group in groups]

    def log_means(self, x: np.ndarray) -> np.ndarray:
        """log (1/n) sum_i exp(-(x - x_i)² / 2h²) as (values of h, points), for rising x."""
        nearest = self._nearest(x)
        if not self.series:
            return self._term_by_term(x, nearest, self.h)
        logs = np.concatenate([series.log_sums(x, nearest) for series in self.series])
        is_far = np.isnan(logs)
        for place in np.flatnonzero(is_far.any(axis=1)):
            far = is_far[place]
            logs[place, far] = self._term_by_term(x[far], nearest[far], self.h[[place]])[0]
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
    """The weighted sum of kernels for each of some bandwidths, as a Chebyshev series in each box that is near one.

    The boxes of all the bandwidths have one numbering, with a wide space between one bandwidth's and the next's.
    """

    def __init__(self, values: np.ndarray, weights: np.ndarray, h: np.ndarray) -> None:
        self.h, self.origin = h[:, None], values[len(values) // 2]
        # Only a series of one bandwidth has several parts, so the boxes rise through all of them.
        parts = [self._moments(values[part], weights[part]) for part in blocks(len(values), _POINTS_AT_ONCE)]
        filled, moments = _sums_by_box(*map(np.hstack, zip(*parts)))
        self.boxes = np.unique(filled[:, None] + np.arange(-_NEAR - 1, _NEAR + 2))

        sources = self.boxes[:, None] - np.arange(-_REACH, _REACH + 1)
        places = filled.searchsorted(sources).clip(max=len(filled) - 1)
        places[filled[places] != sources] = -1
        with_an_empty_box = np.vstack([moments.T, np.zeros(_DEGREE + 1)])
        self.coefficients = np.empty((_DEGREE + 1, len(self.boxes)))
        for part in blocks(len(self.boxes), _BOXES_AT_ONCE):
            around = with_an_empty_box.take(places[part], axis=0)
            self.coefficients[:, part] = _kernel_coefficients() @ around.reshape(len(around), -1).T

    def _moments(self, values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        is_used = np.abs(values - self.origin) < (_FURTHEST_BOX + 2 * _REACH) * self.h
        boxes, terms = self._place(values, is_used)
        terms *= np.broadcast_to(weights, is_used.shape)[is_used]
        return _sums_by_box(boxes, terms)

    def log_sums(self, x: np.ndarray, nearest: np.ndarray) -> np.ndarray:
        """As (bandwidths, points). NaN for a point that is too far from its `nearest` kernel, or from the origin."""
        is_near = (nearest <= _NEAR * self.h) & (np.abs(x - self.origin) < _FURTHEST_BOX * self.h)
        boxes, terms = self._place(x, is_near)
        logs = np.full(is_near.shape, np.nan)
        coefficients = self.coefficients.take(self.boxes.searchsorted(boxes), axis=1)
        logs[is_near] = np.log(np.einsum("pn,pn->n", coefficients, terms))
        return logs

    def _place(self, x: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For the `wanted` (bandwidths, points): the box, and the Chebyshev polynomials at the position within it."""
        positions = ((x - self.origin) / self.h)[wanted]
        boxes = np.rint(positions)
        terms = chebyshev.chebvander(2 * (positions - boxes), _DEGREE).T
        return boxes + 3 * _FURTHEST_BOX * np.nonzero(wanted)[0], terms


def _sums_by_box(boxes: np.ndarray, terms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each of the rising `boxes` once, and the sum of its columns of `terms`."""
    starts = np.flatnonzero(np.diff(boxes, prepend=-np.inf))
    return boxes[starts], np.add.reduceat(terms, starts, axis=1)


@cache
def _kernel_coefficients() -> np.ndarray:
    """The kernel as a series in the point's position and its own: (degree of the one, boxes apart * degree)."""
    nodes = chebyshev.chebpts1(_DEGREE + 1)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, _DEGREE))
    distances = np.arange(-_REACH, _REACH + 1)[:, None, None] + (nodes[:, None] - nodes) / 2
    return np.hstack(list(to_series @ np.exp(-(distances**2) / 2) @ to_series.T))
