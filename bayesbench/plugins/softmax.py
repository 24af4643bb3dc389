"""From scores to posteriors, which is most of a large sweep's time.

Numba does in three passes over the scores what takes NumPy seven. The exponentials stay with NumPy, which is the faster
at them. Importing this module loads the compiled code, so do that only where it is needed, and outside any timer.
"""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np

from bayesbench.plugins.batch import TIE

Loop = Callable[..., None]
_CELLS_IN_CACHE = 1024


class Softmax(NamedTuple):
    best: np.ndarray
    """The first class with the top score."""
    weights: np.ndarray
    """Proportional to the posteriors, with 1 for the top."""
    total: np.ndarray
    """Their sum over the classes. NaN where a score is NaN, or none is finite."""
    squares: np.ndarray
    """The sum of their squares."""


def softmax(scores: np.ndarray, floor: float) -> Softmax:
    """Of `scores` (classes, ...), which it may overwrite. No log weight falls below `floor`."""
    weights = np.require(scores, np.float64, ["C", "W", "A"])
    by_class, shape = weights.reshape(len(weights), -1), weights.shape[1:]
    best, total, squares = np.zeros(shape, np.int64), np.zeros(shape), np.zeros(shape)
    _subtract_top(by_class, floor, TIE, best.reshape(-1))
    np.exp(by_class, out=by_class)
    _add_up(by_class, total.reshape(-1), squares.reshape(-1))
    return Softmax(best, weights, total, squares)


def softmax_parts(scores: np.ndarray, floor: float | None = None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Overwrite `scores` (classes, ...) with weights proportional to the posteriors.

    Returns the first class with the top score, the weights, and their sum over the classes.
    `floor` bounds the log weights from below, because exp is ten times slower where it underflows.
    """
    best, weights, total, _ = softmax(scores, -np.inf if floor is None else floor)
    return best, weights, total


def _compiled(types: str) -> Callable[[Loop], Loop]:
    def compile_now(function: Loop) -> Loop:
        try:
            return numba.njit(types, nogil=True, cache=True)(function)
        except (RuntimeError, OSError):  # The cache can't be written.
            return numba.njit(types, nogil=True)(function)

    return compile_now


@_compiled("void(float64[:, ::1], float64, float64, int64[::1])")
def _subtract_top(scores: np.ndarray, floor: float, tie: float, best: np.ndarray) -> None:
    for start in range(0, len(best), _CELLS_IN_CACHE):
        part = slice(start, start + _CELLS_IN_CACHE)
        leader = best[part]
        top = np.full(len(leader), -np.inf)
        for code in range(len(scores)):
            own = scores[code, part]
            for cell in range(len(own)):
                top[cell] = own[cell] if own[cell] > top[cell] else top[cell]
        for code in range(len(scores) - 1, -1, -1):  # Backwards, so that the first of those that tie is noted last.
            own = scores[code, part]
            for cell in range(len(own)):
                behind = own[cell] - top[cell]
                leader[cell] = code if behind >= -tie else leader[cell]
                own[cell] = floor if behind < floor else behind


@_compiled("void(float64[:, ::1], float64[::1], float64[::1])")
def _add_up(weights: np.ndarray, total: np.ndarray, squares: np.ndarray) -> None:
    classes, cells = weights.shape
    for code in range(classes):
        for cell in range(cells):
            total[cell] += weights[code, cell]
            squares[cell] += weights[code, cell] ** 2
