"""What the units of a sweep share in memory, and for how long."""

import pickle
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from bayesbench.experiment.folds import NEVER_TESTED
from bayesbench.plugins.specs import Estimator, Rows

Shared = TypeVar("Shared")
_BYTES_OF_KEPT_FITS = 2**29


@dataclass(frozen=True)
class Fit:
    estimator: Estimator
    known: np.ndarray
    """The code of each class that it has seen, in its own order."""
    test: Rows
    names: list[str]
    """Of the features."""


class KeptFits:
    """Fits that the winner's posteriors will need, for as long as they take little memory."""

    def __init__(self) -> None:
        self.fits: dict[tuple[int, str], Fit] = {}
        self._room = _BYTES_OF_KEPT_FITS

    def offer(self, part: int, key: str, fit: Fit) -> None:
        if self._room <= 0:
            return
        arrays: list[pickle.PickleBuffer] = []
        try:  # Pickling hands over the arrays without copying them, so it is a quick way to weigh a fit.
            size = len(pickle.dumps(fit, protocol=5, buffer_callback=arrays.append))
        except Exception:
            size = 0
        self._room -= size + sum(memoryview(array).nbytes for array in arrays) if size else self._room // 2 + 1
        if self._room >= 0:
            self.fits[part, key] = fit


class WhileInUse(Generic[Shared]):
    """One object for all the units that follow each other with the same key. It goes once the next key has begun."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._in_use: WeakValueDictionary[int, Shared] = WeakValueDictionary()
        self._latest: Shared | None = None

    def get(self, key: int, make: Callable[[], Shared]) -> Shared:
        with self._lock:
            found = self._in_use.get(key) or make()
            self._in_use[key] = self._latest = found
        return found


class FoldSummaries:
    """A classifier's summary of each fold of one repeat, made when the first fit needs them."""

    def __init__(self, assignment: np.ndarray, folds: int) -> None:
        self._assignment, self._folds = assignment, folds
        self._lock = threading.Lock()
        self._summaries: list[object] = []

    def of(
        self, rows: np.ndarray, summarise_all: Callable[[list[np.ndarray]], Iterable[object]]
    ) -> list[object] | None:
        """The summaries that stand for these rows. None unless they are whole folds, and each has a summary."""
        folds = np.unique(self._assignment[rows])
        if folds[0] == NEVER_TESTED or not np.array_equal(rows, np.flatnonzero(np.isin(self._assignment, folds))):
            return None
        with self._lock:
            if not self._summaries:
                rows_by_fold = [np.flatnonzero(self._assignment == fold) for fold in range(self._folds)]
                self._summaries = list(summarise_all(rows_by_fold))
        summaries = [self._summaries[fold] for fold in folds]
        return None if any(each is None for each in summaries) else summaries
