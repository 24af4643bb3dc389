"""Batch classifiers run in threads, which share the data and pay for imports once."""

import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from bayesbench.runner.job import Job, Unit
from bayesbench.runner.remote import Outcome
from bayesbench.runner.work import evaluate


class Stopped(BaseException):
    """Unwinds a unit once its pool is closed. No handler for a plugin's faults catches it."""


@lru_cache(maxsize=1)
def _controller(modules: int) -> ThreadpoolController:
    """Finding the loaded libraries is slow, so look again only after new imports."""
    return ThreadpoolController()


def one_thread_each(user_api: str | None = None) -> Any:
    """BLAS on one thread: the cores are already busy, and its rounding can depend on its thread count."""
    return _controller(len(sys.modules)).limit(limits=1, user_api=user_api)


def _prepare_thread() -> None:
    np.seterr(all="ignore")  # NaN scores fail their trial with a reason.
    one_thread_each("openmp")  # OpenMP's limit is per thread.


class Threads:
    """Units run side by side, and all of them share one set of threads for their blocks of rows.

    So the last fold, or the only one, still uses every core.
    """

    def __init__(self, job: Job, size: int) -> None:
        self.job, self.size = job, size
        self._limit = one_thread_each()
        self._units, self._blocks = (ThreadPoolExecutor(size, "bayesbench", _prepare_thread) for _ in range(2))
        self._progress: dict[int, float] = {}
        self._closed = False

    @property
    def under_way(self) -> float:
        return sum(self._progress.copy().values())

    def submit(self, unit: Unit) -> "Future[Outcome]":
        return self._units.submit(self._run, unit)

    def _run(self, unit: Unit) -> Outcome:
        def spread(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
            def guarded(item: Any) -> Any:
                if self._closed:
                    raise Stopped
                return function(item)

            run = self._blocks.map if self.size > 1 and len(items) > 1 else map
            for done, result in enumerate(run(guarded, items)):
                if self.job.nested_grid is None:
                    self._progress[id(unit)] = len(unit.indices) * done / len(items)
                yield result

        try:
            trials = evaluate(self.job, unit, spread)
        finally:
            self._progress.pop(id(unit), None)
        if self._closed:
            raise Stopped
        return trials, []

    def close(self) -> None:
        self._closed = True
        self._units.shutdown(wait=False, cancel_futures=True)
        self._blocks.shutdown(wait=False)
        self._limit.restore_original_limits()
