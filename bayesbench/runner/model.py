"""One method at one config, fitted on all its rows, outside any store."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from bayesbench.data.table import Table
from bayesbench.errors import BayesbenchError, log
from bayesbench.experiment.folds import NEVER_TESTED, Split, inner_split, leave_one_out, subsample
from bayesbench.experiment.method import Method
from bayesbench.experiment.sweep_grid import make_grid
from bayesbench.metrics.measure import Measure
from bayesbench.metrics.predictions import Classes, Predictions
from bayesbench.runner.job import Job, Outcome, Unit
from bayesbench.runner.pool import LocalPool, cores
from bayesbench.runner.tasks import choose_config, perform
from bayesbench.runner.training import PluginFault
from bayesbench.text import show_params
from bayesbench.text.values import Config

_ROWS_FOR_TUNING = 1000


@dataclass(frozen=True)
class Model:
    method: Method
    config: Config
    table: Table
    y: np.ndarray
    classes: Classes
    seed: int
    groups: np.ndarray | None = None
    by_cost: bool = False

    def _job(self, split: Split) -> Job:
        return Job(self.method, self.table, self.y, self.classes, split, always=(), by_cost=self.by_cost)

    def _inner_split(self, rows: np.ndarray) -> Split:
        return inner_split(leave_one_out(len(self.y), self.seed, self.groups), self.y, rows)

    def tuned(self) -> "Model":
        """With the parameters that the config leaves open set by a cross-validation over the declared grid."""
        given = {name: [value] for name, value in self.config.items()}
        grid = make_grid(self.method, self.table, self.classes.values[self.y], given, self.seed)
        rows = subsample(np.arange(len(self.y)), self.y, min(len(self.y), _ROWS_FOR_TUNING), self.seed)
        job = replace(
            self._job(leave_one_out(len(self.y), self.seed, self.groups)), asked=(Measure.built_in("accuracy"),)
        )
        try:
            return replace(self, config=choose_config(job, grid.configs, rows).config)
        except PluginFault as error:
            raise BayesbenchError(str(error)) from error

    def classify(self, rows: Table, evidence: bool = False, quiet: bool = False) -> Predictions:
        """The new rows are a test set whose labels are unknown, so they take the runner's one path."""
        assignment = np.repeat([NEVER_TESTED, 0], [len(self.y), len(rows)])[None]
        groups = None if self.groups is None else np.append(self.groups, np.full(len(rows), -1))
        job = replace(
            self._job(Split("test", 1, self.seed, assignment, groups)),
            table=Table.join([self.table, rows]),
            y=np.append(self.y, np.zeros(len(rows), dtype=int)),
        )
        outcome = perform(job, Unit(0, [0], [self.config], evidence))
        for warning in () if quiet else outcome.warnings[:5]:
            log.warning(f"{self.method.name}: {warning.strip().splitlines()[0]}")
        if outcome.reasons or outcome.predictions is None:
            raise BayesbenchError(f"{self.method.name} at {show_params(self.config)} failed: {outcome.reasons[0]}")
        return outcome.predictions

    def held_out_logp(self, jobs: int | None) -> tuple[np.ndarray, str]:
        """Each training row's log p(x) under a fit without it, since its own kernel inflates its density."""
        with closing(LocalPool(cores(jobs), only_threads=True)) as pool:

            def cross_validate(split: Split) -> list[Outcome]:
                job = self._job(split)
                futures = [
                    pool.submit(job, Unit(part, [0], [self.config], evidence=True)) for part in range(split.parts)
                ]
                return [future.result() for future in futures]

            outcomes, how = [], "leave-one-out"
            if self.groups is None:
                outcomes = cross_validate(leave_one_out(len(self.y), self.seed))
            if not outcomes or outcomes[0].needs_refits:
                outcomes = cross_validate(self._inner_split(np.arange(len(self.y))))
                how = f"{len(outcomes)}-fold"
        if failed := [reason for each in outcomes for reason in each.reasons.values()]:
            raise BayesbenchError(f"The outlier threshold needs fits without some rows, and one failed: {failed[0]}")
        folds = Predictions.join([each.predictions for each in outcomes if each.predictions is not None])
        assert folds.logp is not None
        return folds.logp[0], how
