"""Chooses where a job runs, and streams its trials back."""

import queue
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import AbstractContextManager, closing
from typing import Any, Protocol

import joblib

from bayesbench.runner.job import Job, Unit
from bayesbench.runner.remote import Outcome

# Below this many scores, threads spend longer waiting for each other than they save.
_WORTH_THREADS = 500_000


class Pool(Protocol):
    size: int
    under_way: float
    """Trials' worth of work done inside units that have not finished."""

    def submit(self, unit: Unit) -> "Future[Outcome]": ...

    def close(self) -> None: ...


def cores(jobs: int | None) -> int:
    return jobs or int(joblib.cpu_count())


def open_pool(job: Job, units: list[Unit], jobs: int | None, scheduler: str | None) -> AbstractContextManager[Any]:
    if scheduler:
        from bayesbench.runner.cluster import Cluster

        return closing(Cluster(job, scheduler))
    jobs = cores(jobs)
    if job.classifier.spec.batch_params is None or job.timeout is not None:
        from bayesbench.runner.processes import Processes

        return closing(Processes(job, min(jobs, len(units))))
    from bayesbench.runner.threads import Threads

    configs = len(job.nested_grid or ()) * 5 or sum(len(unit.indices) for unit in units) / job.split.folds
    is_small = job.X.shape[0] * (len(job.classes) * configs + job.X.shape[1] ** 2) < _WORTH_THREADS
    return closing(Threads(job, 1 if is_small else jobs))


class Stream:
    """Keeps a pool busy, with few enough units in flight that finished ones can't pile up."""

    def __init__(self, pool: Pool, units: list[Unit]) -> None:
        self._pool, self._waiting = pool, iter(units)
        self._finished: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
        self.remaining = len(units)
        for _ in range(4 * pool.size):
            self._submit_next()

    def _submit_next(self) -> None:
        if (unit := next(self._waiting, None)) is not None:
            self._pool.submit(unit).add_done_callback(self._finished.put)

    def take(self, wait: float) -> Iterator[Outcome]:
        """The next outcome, if one comes within `wait` seconds."""
        try:
            future = self._finished.get(timeout=wait)
        except queue.Empty:
            return
        self.remaining -= 1
        yield future.result()
        self._submit_next()

    def finished(self) -> Iterator[Outcome]:
        """What has been completed and not yet taken."""
        while not self._finished.empty():
            if not (future := self._finished.get()).cancelled() and future.exception() is None:
                yield future.result()
