"""Runs a study's sweeps through one pool. Only this thread writes the store."""

import queue
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress

from bayesbench.errors import BayesbenchError, log
from bayesbench.experiment import warning_sink
from bayesbench.experiment.folds import DEFAULT_FOLDS
from bayesbench.experiment.plan import Plan
from bayesbench.runner.job import Outcome, Task
from bayesbench.runner.pool import LocalPool, Pool, cores, faster_in_processes, needs_process
from bayesbench.runner.recording import Recorder
from bayesbench.runner.stages import Stage
from bayesbench.runner.sweep import SweepRun
from bayesbench.store import runs
from bayesbench.store.connection import Locked, Store

Progress = Callable[[str, float, int], None]
"""Told the name of the sweep at hand, the study's trials done so far, and its trials to do."""

_SECONDS_BETWEEN_WRITES, _SECONDS_BETWEEN_HEARTBEATS = 0.2, 10.0
_MOST_PENDING_TRIALS, _MOST_PENDING_BYTES = 1000, 2**25
_PATIENCE_WHEN_STOPPING = 0.6
# Below this many scores, threads spend longer waiting for each other than they save.
_WORTH_THREADS = 500_000


def run_study(store: Store, plans: Sequence[Plan], command: str, progress: Progress | None) -> list[SweepRun]:
    with store.writing():
        run_id = runs.start(store, command)
    try:
        sweeps = [SweepRun(store, plan, run_id) for plan in plans]
        with closing(_open_pool(sweeps)) as pool, warning_sink.installed():
            _Driver(store, run_id, pool, sweeps, progress).run()
    except BaseException as error:
        with suppress(BayesbenchError), store.writing(patience=0.1):
            runs.finish(store, run_id, "interrupted" if isinstance(error, KeyboardInterrupt) else "error")
        raise
    with store.writing():
        runs.finish(store, run_id, "failed" if any(sweep.tally.failed for sweep in sweeps) else "done")
    return sweeps


def _open_pool(sweeps: Sequence[SweepRun]) -> Pool:
    execution = sweeps[0].plan.study.execution
    if execution.scheduler:
        from bayesbench.runner.cluster import Cluster

        return Cluster(execution.scheduler)
    if (size := cores(execution.jobs)) == 1 or all(map(_is_tiny, sweeps)):
        return LocalPool(1)
    return LocalPool(size, by_choice=faster_in_processes([sweep.job for sweep in sweeps]))


def _is_tiny(sweep: SweepRun) -> bool:
    job, plan = sweep.job, sweep.plan
    configs = len(plan.grid.configs) * (DEFAULT_FOLDS if plan.is_nested else 1)
    size = len(job.y) * (len(job.classes) * configs + len(job.table.feature_names) ** 2)
    # With one config, the time goes into the fit, of whose cost the sizes say nothing.
    return size < _WORTH_THREADS and configs > 1 and not needs_process(job)


class _Active:
    """A sweep that has begun, at one of its stages."""

    def __init__(self, sweep: SweepRun) -> None:
        self.sweep, self.in_flight, self.is_admitted = sweep, 0, False
        self._stages = sweep.stages()
        self._tasks: Iterator[Task] = iter(())
        self.stage: Stage | None = None
        self.is_over = False

    def next_task(self) -> Task | None:
        """None while it waits for outcomes, and once it is over."""
        while (task := next(self._tasks, None)) is None and not (self.in_flight or self.is_over):
            self.stage = next(self._stages, None)
            self.is_over = self.stage is None
            self._tasks = iter(self.stage.tasks if self.stage else ())
        return task


class _Driver:
    """Keeps the pool busy, with few enough tasks in flight that finished ones can't pile up.

    A sweep begins as soon as those before it have no task left to hand out, so small ones run side by side.
    """

    def __init__(
        self, store: Store, run_id: int, pool: Pool, sweeps: list[SweepRun], progress: Progress | None
    ) -> None:
        self.store, self.run_id, self.pool, self.sweeps, self.progress = store, run_id, pool, sweeps, progress
        self.waiting = deque(sweeps)
        self.active: list[_Active] = []
        self.finished: queue.SimpleQueue[tuple[_Active, Future[Outcome]]] = queue.SimpleQueue()
        self.last_write = self.last_heartbeat = time.monotonic()

    def run(self) -> None:
        try:
            while self._hand_out():
                with suppress(queue.Empty):
                    self._collect(*self.finished.get(timeout=0.1))
                self._write_if_due()
                self._show_progress()
        except BaseException:
            self._save_what_has_finished()
            raise

    def _hand_out(self) -> bool:
        """False once every sweep is over."""
        place = 0
        while sum(each.in_flight for each in self.active) < 3 * self.pool.size:
            if place == len(self.active):
                if not self._may_begin():
                    break
                self.active.append(_Active(self.waiting.popleft()))
            current = self.active[place]
            if (task := current.next_task()) is not None:
                self._submit(current, task)
            elif current.is_over:
                self.active.pop(place)
            else:
                place += 1
        return bool(self.active)

    def _may_begin(self) -> bool:
        if not self.waiting or len(self.active) > self.pool.size:
            return False
        # Sweeps get their numbers in the order given, and a twin finds the other's trials.
        identity = self.waiting[0].details.identity
        return all(each.sweep.recorder and each.sweep.details.identity != identity for each in self.active)

    def _submit(self, active: _Active, task: Task) -> None:
        sweep = active.sweep
        if not active.is_admitted:
            self.pool.admit(sweep.job, [*sweep.plan.method.plugins, *sweep.plan.metrics])
            active.is_admitted = True
        active.in_flight += 1
        self.pool.submit(sweep.job, task).add_done_callback(lambda future: self.finished.put((active, future)))

    def _collect(self, active: _Active, future: "Future[Outcome]") -> None:
        assert active.stage is not None
        active.in_flight -= 1
        active.stage.collect(future.result())

    def _recorders(self) -> list[Recorder]:
        return [each.sweep.recorder for each in self.active if each.sweep.recorder]

    def _write_if_due(self) -> None:
        now = time.monotonic()
        is_time = now - self.last_write > _SECONDS_BETWEEN_WRITES
        for recorder in self._recorders():
            if (
                is_time
                or len(recorder.pending.trials) > _MOST_PENDING_TRIALS
                or recorder.pending.size > _MOST_PENDING_BYTES
            ):
                recorder.save()
        if is_time:
            self.last_write = time.monotonic()
        if now - self.last_heartbeat > _SECONDS_BETWEEN_HEARTBEATS:
            with self.store.writing():
                runs.heartbeat(self.store, self.run_id)
            self.last_heartbeat = now

    def _show_progress(self) -> None:
        if self.progress and self.active:
            total = sum(sweep.total for sweep in self.sweeps)
            done = sum(sweep.done for sweep in self.sweeps) + self.pool.under_way
            self.progress(self.active[0].sweep.plan.name, min(done, total), total)

    def _save_what_has_finished(self) -> None:
        while not self.finished.empty():
            active, future = self.finished.get()
            if not future.cancelled() and future.exception() is None:
                self._collect(active, future)
        try:
            for recorder in self._recorders():
                recorder.save(_PATIENCE_WHEN_STOPPING)
        except Locked as error:
            log.warning(f"{error} The last few trials will be computed again next time.")
