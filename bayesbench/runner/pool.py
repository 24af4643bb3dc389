"""Runs tasks on this machine: in threads, or where a job needs it, in worker processes."""

import queue
import sys
import threading
import uuid
from collections.abc import Callable, Iterator, Sequence, Set
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import copy_context
from functools import lru_cache
from typing import TYPE_CHECKING, Protocol
from weakref import WeakKeyDictionary

import joblib
from threadpoolctl import ThreadpoolController

from bayesbench.errors import BayesbenchError
from bayesbench.experiment import warning_sink
from bayesbench.plugins.registry import AnySpec, Plugin
from bayesbench.runner.job import Item, Job, Outcome, Returned, Task, Unit
from bayesbench.runner.tasks import perform

if TYPE_CHECKING:
    from bayesbench.runner.worker import Shipment, Worker

# Past two at a time, tasks run side by side only while they hold less than this. The other threads help with blocks.
_BYTES_IN_PROGRESS = 2**28
# A process takes a second to start, and holds its own libraries and table. So where threads would do, use few.
_FEWEST_FITS_BY_CHOICE, _MOST_CELLS_BY_CHOICE, _MOST_PROCESSES_BY_CHOICE = 40, 2_000_000, 4


class Pool(Protocol):
    size: int

    @property
    def under_way(self) -> float:
        """Trials' worth of work done inside units that have not finished."""

    def admit(self, job: Job, plugins: list[Plugin[AnySpec]]) -> None:
        """Called once for a job, before its first task."""

    def submit(self, job: Job, task: Task) -> "Future[Outcome]": ...

    def close(self) -> None: ...


class Stopped(BaseException):
    """Unwinds a task once its pool is closed. No handler for a plugin's faults catches it."""


def cores(jobs: int | None) -> int:
    return jobs or int(joblib.cpu_count())


def needs_process(job: Job) -> bool:
    """Threads share the data and pay for imports once. But only a process can be stopped, or crash alone."""
    return not job.method.has_batch_path or job.timeout is not None


def faster_in_processes(jobs: Sequence[Job]) -> set[Job]:
    """Those that could run in threads but prefer not to, if they have enough fits among them to repay the start."""
    preferring = {
        job
        for job in jobs
        if job.method.classifier.spec.prefers_processes and not needs_process(job)
        if job.table.values.size <= _MOST_CELLS_BY_CHOICE
    }
    fits = sum(len(job.y) if job.split.leaves_out_rows else job.split.parts for job in preferring)
    return preferring if fits >= _FEWEST_FITS_BY_CHOICE else set()


@lru_cache(maxsize=1)
def _controller(modules: int) -> ThreadpoolController:
    """Finding the loaded libraries is slow, so look again only after new imports."""
    return ThreadpoolController()


def one_thread_each(user_api: str | None = None) -> AbstractContextManager[object]:
    """The cores are already busy, and BLAS's rounding can depend on its thread count."""
    limit: AbstractContextManager[object] = _controller(len(sys.modules)).limit(limits=1, user_api=user_api)
    return limit


class LocalPool:
    """Tasks run side by side, and all of them share one set of threads for their blocks of rows.

    So the last fold, or the only one, still uses every core.
    """

    def __init__(self, size: int, only_threads: bool = False, by_choice: Set[Job] = frozenset()) -> None:
        """The jobs `by_choice` go to processes though they need not."""
        self.size, self._only_threads, self._by_choice = size, only_threads, set(by_choice)
        self._few_processes = threading.Semaphore(_MOST_PROCESSES_BY_CHOICE)
        self._blas_limit = one_thread_each()
        # OpenMP's limit is per thread.
        self._tasks, self._blocks = (
            ThreadPoolExecutor(size, "bayesbench", one_thread_each, ("openmp",)) for _ in range(2)
        )
        self._shipments: WeakKeyDictionary[Job, Shipment] = WeakKeyDictionary()
        self._idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()
        self._workers: list[Worker] = []
        self._progress: dict[int, float] = {}
        self._in_progress: list[int] = []
        self._room = threading.Condition()
        self._is_closed = False

    @property
    def under_way(self) -> float:
        return sum(self._progress.copy().values())

    def admit(self, job: Job, plugins: list[Plugin[AnySpec]]) -> None:
        if needs_process(job) or job in self._by_choice:
            from bayesbench.runner.shipping import pack
            from bayesbench.runner.worker import Shipment

            try:
                self._shipments[job] = Shipment(uuid.uuid4().hex, pack(job, plugins))
            except BayesbenchError:
                if job not in self._by_choice:
                    raise
                self._by_choice.remove(job)  # It can't be sent, and threads will do.

    def submit(self, job: Job, task: Task) -> "Future[Outcome]":
        if job in self._by_choice:
            return self._tasks.submit(self._in_one_of_few_processes, job, task)
        is_for_process = needs_process(job) and not self._only_threads
        return self._tasks.submit(self._in_process if is_for_process else self._in_thread, job, task)

    def _in_one_of_few_processes(self, job: Job, task: Task) -> Outcome:
        with self._few_processes:
            return self._in_process(job, task)

    def _in_process(self, job: Job, task: Task) -> Outcome:
        from bayesbench.runner.worker import Worker

        with self._room:
            self._stop_if_closed()
            if self._idle.empty():
                self._workers.append(worker := Worker())
            else:
                worker = self._idle.get()
        outcome = worker.run(job, self._shipments[job], task)
        self._stop_if_closed()
        if worker.is_alive:
            self._idle.put(worker)
        return outcome

    def _in_thread(self, job: Job, task: Task) -> Outcome:
        def spread(function: Callable[[Item], Returned], items: Sequence[Item], /) -> Iterator[Returned]:
            context = copy_context()  # It holds NumPy's error state, and where warnings go.

            def guarded(item: Item) -> Returned:
                self._stop_if_closed()
                return context.copy().run(function, item)

            answers = self._blocks.map(guarded, items) if self.size > 1 and len(items) > 1 else map(guarded, items)
            for done, answer in enumerate(answers):
                if isinstance(task, Unit) and task.rows is None and job.nested_grid is None:
                    self._progress[id(task)] = len(task.configs) * done / len(items)
                yield answer

        with self._memory_for(job, task), warning_sink.collecting():
            try:
                outcome = perform(job, task, spread)
            finally:
                self._progress.pop(id(task), None)
        self._stop_if_closed()
        return outcome

    @contextmanager
    def _memory_for(self, job: Job, task: Task) -> Iterator[None]:
        """A task holds a copy of its fold's rows, the fit's own copy, and its predictions."""
        evidence = isinstance(task, Unit) and task.evidence
        size = 2 * job.bytes_of_rows + len(task.configs) * job.bytes_per_config(evidence)
        with self._room:
            self._room.wait_for(
                lambda: len(self._in_progress) < 2 or sum(self._in_progress) + size <= _BYTES_IN_PROGRESS
            )
            self._stop_if_closed()
            self._in_progress.append(size)
        try:
            yield
        finally:
            with self._room:
                self._in_progress.remove(size)
                self._room.notify_all()

    def _stop_if_closed(self) -> None:
        if self._is_closed:
            raise Stopped

    def close(self) -> None:
        with self._room:
            self._is_closed = True
        self._tasks.shutdown(wait=False, cancel_futures=True)
        self._blocks.shutdown(wait=False)
        for worker in self._workers:
            worker.stop()
        self._blas_limit.__exit__(None, None, None)
