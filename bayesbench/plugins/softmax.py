"""From scores to posteriors, which is most of a large sweep's time.

Numba does in three passes over the scores what takes NumPy seven. The exponentials stay with NumPy, which is the faster
at them. Numba takes a while to load, so import this module only where it is used.
"""

from collections.abc import Callable
from typing import NamedTuple, ParamSpec

import numba
import numpy as np

from bayesbench.plugins.batch import TIE

Arguments = ParamSpec("Arguments")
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


def _compiled(function: Callable[Arguments, None]) -> Callable[Arguments, None]:
    try:
        return numba.njit(nogil=True, cache=True)(function)
    except RuntimeError:  # No folder for the cache can be written.
        return numba.njit(nogil=True)(function)


@_compiled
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


@_compiled
def _add_up(weights: np.ndarray, total: np.ndarray, squares: np.ndarray) -> None:
    classes, cells = weights.shape
    for code in range(classes):
        for cell in range(cells):
            total[cell] += weights[code, cell]
            squares[cell] += weights[code, cell] ** 2
