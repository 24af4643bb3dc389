"""sum_i exp(-rate |x - x_i|²) for many rates, exact to rounding, with few exponentials."""

from functools import lru_cache

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from bayesbench import blocks
from bayesbench_classifiers.numerics.covariance import EPS

_PAIRS_PER_BLOCK = 160_000
_LARGEST_LOG_ERROR = 1e-9


class Kernels:
    """The training rows of one class. `members` holds their numbers, in rising order."""

    def __init__(self, X: np.ndarray, members: np.ndarray) -> None:
        self.members = members
        self.rows = rows = X[members]
        # Centring on values that occur keeps whole numbers whole.
        self.centre = np.partition(rows, len(rows) // 2, axis=0)[len(rows) // 2]
        centred = rows - self.centre
        lengths = np.einsum("ij,ij->i", centred, centred)
        self.radius2 = float(lengths.max())
        self.terms = np.concatenate([-2 * centred.T, lengths[None]])
        self.whole = bool(self.radius2 < 2**40 and (centred == np.rint(centred)).all())

    def place_of(self, numbers: np.ndarray) -> np.ndarray:
        """The place of each training row among these kernels, or -1 for a row of another class."""
        places = self.members.searchsorted(numbers).clip(max=len(self.members) - 1)
        return np.where(self.members[places] == numbers, places, -1)

    def log_sums(self, X: np.ndarray, rates: np.ndarray, skipped: np.ndarray) -> np.ndarray:
        """The log of each sum, as (rates, rows), for falling `rates`.

        Row j leaves out kernel skipped[j], unless that is -1.
        """
        centred = np.ones((len(X), X.shape[1] + 1))
        np.subtract(X, self.centre, out=centred[:, :-1])
        lengths = np.einsum("ij,ij->i", centred[:, :-1], centred[:, :-1])
        whole = self.whole and lengths.max() < 2**40 and bool((centred == np.rint(centred)).all())
        # |x|² - 2 x.y + |y|² is a fast matrix product, but it cancels where kernels are very narrow.
        by_product = whole or 4 * EPS * self.radius2 * rates[0] < _LARGEST_LOG_ERROR
        terms, pairs = self.terms, _PAIRS_PER_BLOCK
        if whole and max(self.radius2, lengths.max()) < 2**22:  # Then float32 holds every sum exactly.
            centred, terms, pairs = centred.astype(np.float32), terms.astype(np.float32), 3 * pairs
        sums, nearest = np.empty((len(rates), len(X))), np.empty(len(X))
        for part in blocks(len(X), max(pairs // len(self.rows), min(X.shape[1] // 4, 256))):
            distances = centred[part] @ terms if by_product else cdist(X[part], self.rows, "sqeuclidean")
            nearest[part], sums[:, part] = _sums_from_nearest(distances, rates, skipped[part], whole)
        if by_product:
            nearest += lengths
        return np.log(sums) - rates[:, None] * nearest


def log_mean_kernels(
    classes: list[Kernels], X: np.ndarray, rates: np.ndarray, without: np.ndarray | None = None
) -> np.ndarray:
    """log (1/n) sum_i exp(-rate |x - x_i|²), as (classes, rates, rows). Row j leaves out training row without[j]."""
    negated, of_rate = np.unique(-rates, return_inverse=True)
    log_means = np.empty((len(classes), len(negated), len(X)))
    for code, kernels in enumerate(classes):
        skipped = np.full(len(X), -1) if without is None else kernels.place_of(without)
        n = np.maximum(len(kernels.rows) - (skipped >= 0), 1)
        log_means[code] = kernels.log_sums(X, -negated, skipped) - np.log(n)
    return log_means[:, of_rate]


def _sums_from_nearest(
    distances: np.ndarray, rates: np.ndarray, skipped: np.ndarray, whole: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's least distance, and its sums over that kernel's term: they are at least 1, so can't underflow."""
    kernels = distances.shape[1]
    skipping = np.flatnonzero(skipped >= 0) if kernels > 1 else np.zeros(0, dtype=int)
    own = skipping, skipped[skipping]
    distances[own] = np.inf
    nearest = distances.min(axis=1)
    excess = np.subtract(distances, nearest[:, None], out=distances)
    excess[own] = 0.0  # A skipped kernel adds exactly 1, which is taken off below.
    largest = float(excess.max())
    if whole and len(rates) > 3 and largest < min(len(rates) / 4, 8) * kernels:
        sums = _counted_sums(excess, largest, rates)
    else:
        sums = _sums(excess, largest, rates)
    sums[:, skipping] -= 1.0
    return nearest, sums


def negligible(kernels: int) -> float:
    """Terms below exp(-this) together stay below a quarter of an ulp of their sum."""
    return float(np.log(4 * kernels / EPS))


def _sums(excess: np.ndarray, largest: float, rates: np.ndarray) -> np.ndarray:
    """From the widest kernel to the narrowest, dropping terms once they are below rounding error."""
    rows, kernels = excess.shape
    sums = np.empty((len(rates), rows))
    values, starts = excess.astype(float, copy=False).ravel(), np.arange(rows) * kernels
    buffer = np.empty_like(values)
    for index in reversed(range(len(rates))):
        reach = negligible(kernels) / rates[index]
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
    wide = rates * near < negligible(kernels)
    sums = counts[:, :near] @ terms[:near]
    sums[:, wide] += counts[:, near:] @ terms[near:size, wide]
    return sums.T


@lru_cache(maxsize=4)
def _exponentials(rates: tuple[float, ...], distances: int) -> np.ndarray:
    return np.exp(-np.outer(np.arange(distances), rates).clip(max=300.0))
