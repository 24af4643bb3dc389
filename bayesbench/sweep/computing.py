"""Computes the trials that the store lacks, and writes them as they finish."""

import math
import shutil
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesbench.errors import BayesbenchError, log
from bayesbench.experiment.grid import config_key
from bayesbench.plugins.fingerprint import changed_pieces
from bayesbench.runner.pool import Stream, open_pool
from bayesbench.runner.remote import Outcome
from bayesbench.store import catalog, reading, runs, writing
from bayesbench.store.connection import Locked, Store
from bayesbench.store.packing import BYTES_PER_PROBABILITY
from bayesbench.sweep.notices import Notices
from bayesbench.sweep.planning import Plan, metric_code
from bayesbench.text import count, show_bytes, show_some

Progress = Callable[[str, float, int], None]
"""Told a sweep's name, the trials done so far, and the trials to do."""

_COMMIT_SECONDS, _HEARTBEAT_SECONDS = 0.2, 10.0
_PATIENCE_WHEN_STOPPING = 0.6
_LARGE_SWEEP_BYTES = 2e8


@dataclass
class Computed:
    sweep_id: int
    config_ids: list[int]
    computed: int = 0
    reused: int = 0
    failed: int = 0
    reason: str | None = None


def compute_all(store: Store, plans: list[Plan], command: str, progress: Progress | None) -> list[Computed]:
    with store.writing():
        run_id = runs.start(store, command)
    status = "error"
    try:
        done = [_Sweep(store, plan, run_id).compute(progress) for plan in plans]
        status = "failed" if any(each.failed for each in done) else "done"
        return done
    except KeyboardInterrupt:
        status = "interrupted"
        raise
    finally:
        is_stopping = status in ("error", "interrupted")
        with suppress(*[BayesbenchError] * is_stopping), store.writing(0.1 if is_stopping else math.inf):
            runs.finish(store, run_id, status)


class _Sweep:
    def __init__(self, store: Store, plan: Plan, run_id: int) -> None:
        self.store, self.plan, self.run_id, self.job = store, plan, run_id, plan.job
        self.name = f"{plan.job.classifier.name} on {plan.data.name}"
        self.pending: list[writing.Record] = []
        self.notices = Notices(plan.job)
        identity, columns = plan.identity, plan.columns()
        with store.writing():
            self._register(identity, columns)
            self._check_space()

    def _register(self, identity: str, columns: dict[str, Any]) -> None:
        store, plan, job, data = self.store, self.plan, self.job, self.plan.data
        tests = (job.split.rows(part)[1] for part in range(job.split.parts))
        folds = (
            writing.Fold(data.samples[t], data.y[t], None if data.groups is None else data.groups[t]) for t in tests
        )
        split_id = writing.add_split(store, plan.split_identity, data.identity, data.labels, job.split.parts, folds)
        dataset = catalog.free_name(store, data.identity, data.origin, data.names)
        previous = catalog.latest_code(store, plan.lineage)
        sweep_id, is_new = catalog.add_sweep(store, identity, split_id=split_id, dataset=dataset, **columns)
        if is_new and previous and (changed := changed_pieces(previous[1], plan.code)):
            log.warning(
                f"The code of {job.classifier.name} has changed since sweep {previous[0]} ({show_some(changed, 4)}), "
                "so this is a new sweep."
            )
        codes = {metric.name: metric_code(metric) for metric in job.metrics}
        self.metric_ids = {
            name: writing.add_metric(store, name, codes.get(name, ""), metric.greater_is_better)
            for name, metric in job.scorers.items()
        }
        config_ids = writing.add_configs(store, sweep_id, ((config_key(each), each) for each in plan.configs))
        asked = [self.metric_ids[name] for name in codes]
        done = reading.stored_trials(store, config_ids, job.split.parts, asked, job.posteriors)
        self.needed = np.ones_like(done) if plan.options.force else ~done
        self.counts = Computed(sweep_id, config_ids, reused=int((~self.needed).sum()))

    def _check_space(self) -> None:
        job, classes = self.job, len(self.job.classes)
        per_row = 2.1 + (classes > 256) + job.posteriors * (BYTES_PER_PROBABILITY * classes + 25)
        size = self.needed.sum() * (200 + per_row * (job.split.assignment >= 0).sum() / job.split.parts)
        if size > _LARGE_SWEEP_BYTES:
            free = shutil.disk_usage(self.store.path.parent).free
            expected = f"{self.name} will take about {show_bytes(size)} on disk, where {show_bytes(free)} is free."
            if size > free:
                raise BayesbenchError(f"{expected} Use a smaller grid, or put the store elsewhere with --db.")
            log.warning(expected)

    def compute(self, progress: Progress | None) -> Computed:
        if not (units := self.job.units(self.plan.configs, self.needed)):
            return self.counts
        options, total = self.plan.options, int(self.needed.sum())
        with self.notices.catching(), open_pool(self.job, units, options.jobs, options.scheduler) as pool:
            stream, written = Stream(pool, units), time.monotonic()
            try:
                while stream.remaining:
                    self._collect(stream.take(wait=0.1))
                    if (
                        time.monotonic() - written > (_COMMIT_SECONDS if self.pending else _HEARTBEAT_SECONDS)
                        or len(self.pending) > 1000
                    ):
                        self._write()
                        written = time.monotonic()
                    if progress:
                        progress(self.name, self.counts.computed + self.counts.failed + pool.under_way, total)
                self._write()
            except BaseException:
                self._save_what_has_finished(stream)
                raise
        return self.counts

    def _collect(self, outcomes: Iterable[Outcome]) -> None:
        counts = self.counts
        for trials, warned in outcomes:
            self.pending += [
                writing.to_record(
                    trial, counts.config_ids[trial.config], self.run_id, self.metric_ids, self.job.posteriors
                )
                for trial in trials
            ]
            reasons = [trial.reason for trial in trials if trial.reason is not None]
            counts.failed += len(reasons)
            counts.computed += len(trials) - len(reasons)
            counts.reason = counts.reason or next(iter(reasons), None)
            for message in warned:
                self.notices.add(message)

    def _write(self, patience: float = math.inf) -> None:
        with self.store.writing(patience):
            writing.put_trials(self.store, self.counts.sweep_id, self.pending, replace=True)
            if self.counts.computed:
                for metric in self.job.metrics:
                    writing.drop_outdated_scores(self.store, self.counts.sweep_id, self.metric_ids[metric.name])
            runs.heartbeat(self.store, self.run_id)
        self.pending = []

    def _save_what_has_finished(self, stream: Stream) -> None:
        self._collect(stream.finished())
        try:
            if self.pending:
                self._write(_PATIENCE_WHEN_STOPPING)
        except Locked as error:
            log.warning(f"{error} The last {count(len(self.pending), 'trial')} will be computed again next time.")
