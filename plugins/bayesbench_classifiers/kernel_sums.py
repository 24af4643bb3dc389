"""sum_i exp(-rate |x - x_i|²) for many rates, exact to rounding, with few exponentials."""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from bayesbench import blocks

_EPS = float(np.finfo(float).eps)
_PAIRS_PER_BLOCK = 80_000
_LARGEST_LOG_ERROR = 1e-9


class Kernels:
    """The training rows of one class."""

    def __init__(self, rows: np.ndarray) -> None:
        self.rows = rows
        # Centring on values that occur keeps whole numbers whole.
        self.centre = np.partition(rows, len(rows) // 2, axis=0)[len(rows) // 2]
        centred = rows - self.centre
        lengths = np.einsum("ij,ij->i", centred, centred)
        self.radius2 = float(lengths.max())
        self.terms = np.concatenate([-2 * centred.T, lengths[None]])
        self.whole = bool(self.radius2 < 2**40 and (centred == np.rint(centred)).all())

    def log_sums(self, X: np.ndarray, rates: np.ndarray, skipped: np.ndarray) -> np.ndarray:
        """The log of each sum, as (rates, rows), for falling `rates`.

        Row j leaves out kernel skipped[j], unless that is -1.
        """
        centred = np.ones((len(X), X.shape[1] + 1))
        np.subtract(X, self.centre, out=centred[:, :-1])
        lengths = np.einsum("ij,ij->i", centred[:, :-1], centred[:, :-1])
        whole = self.whole and lengths.max() < 2**40 and bool((centred == np.rint(centred)).all())
        # |x|² - 2 x.y + |y|² is a fast matrix product, but it cancels where kernels are very narrow.
        by_product = whole or 4 * _EPS * self.radius2 * rates[0] < _LARGEST_LOG_ERROR
        terms, pairs = self.terms, _PAIRS_PER_BLOCK
        if whole and max(self.radius2, lengths.max()) < 2**22:  # Then float32 holds every sum exactly.
            centred, terms, pairs = centred.astype(np.float32), terms.astype(np.float32), 3 * pairs
        sums, nearest = np.empty((len(rates), len(X))), np.empty(len(X))
        for part in blocks(len(X), max(pairs // len(self.rows), min(X.shape[1] // 4, 256))):
            excess = centred[part] @ terms if by_product else cdist(X[part], self.rows, "sqeuclidean")
            skips = np.flatnonzero(skipped[part] >= 0) if len(self.rows) > 1 else np.zeros(0, dtype=int)
            own = skips, skipped[part][skips]
            excess[own] = np.inf
            nearest[part] = least = excess.min(axis=1)
            # Measured from the nearest kernel, each sum is at least 1 and can't underflow.
            excess -= least[:, None]
            excess[own] = 0.0
            largest = float(excess.max())
            countable = whole and len(rates) > 3 and largest < min(len(rates) / 4, 8) * len(self.rows)
            sums[:, part] = (_counted_sums if countable else _sums)(excess, largest, rates)
            sums[:, part.start + skips] -= 1.0
        return np.log(sums) - rates[:, None] * (nearest + lengths if by_product else nearest)


def _negligible(kernels: int) -> float:
    """Terms below exp(-this) together stay below a quarter of an ulp of their sum."""
    return float(np.log(4 * kernels / _EPS))


def _sums(excess: np.ndarray, largest: float, rates: np.ndarray) -> np.ndarray:
    """From the widest kernel to the narrowest, dropping terms once they are below rounding error."""
    rows, kernels = excess.shape
    negligible = _negligible(kernels)
    sums = np.empty((len(rates), rows))
    values, starts = excess.astype(float, copy=False).ravel(), np.arange(rows) * kernels
    buffer = np.empty_like(values)
    for index in reversed(range(len(rates))):
        reach = negligible / rates[index]
        if largest > 2 * reach:
            near = values <= reach
            if np.count_nonzero(near) < len(values) * (0.5 if index else 0.25):
                kept = np.flatnonzero(near)
                values, starts, largest = values.take(kept), kept.searchsorted(starts), reach
        terms = np.multiply(values, -rates[index], out=buffer[: len(values)])
        if largest * rates[index] > 700:
            terms.clip(-700.0, 0.0, out=terms)  # exp is ten times slower where it underflows.
        sums[index] = np.add.reduceat(np.exp(terms, out=terms), starts)
    return sums


def _counted_sums(excess: np.ndarray, largest: float, rates: np.ndarray) -> np.ndarray:
    """Whole-number data has few distinct distances: count each, and take its exponential once."""
    (rows, kernels), size = excess.shape, int(largest) + 1
    terms = _exponentials(tuple(rates.tolist()), 2 ** size.bit_length())
    # A sparse matrix adds up repeated entries: a histogram per row, made faster than by bincount.
    entries = np.ones(excess.size), excess.astype(np.int32).ravel(), np.arange(rows + 1, dtype=np.int32) * kernels
    counts = sparse.csr_array(entries, shape=(rows, size)).toarray()
    near = size // 4
    wide = rates * near < _negligible(kernels)
    sums = counts[:, :near] @ terms[:near]
    sums[:, wide] += counts[:, near:] @ terms[near:size, wide]
    return sums.T


@lru_cache(maxsize=4)
def _exponentials(rates: tuple[float, ...], distances: int) -> np.ndarray:
    return np.exp(-np.outer(np.arange(distances), rates).clip(max=300.0))
