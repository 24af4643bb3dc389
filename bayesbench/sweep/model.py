"""One classifier at one config, fitted on all its rows, outside any store."""

from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np

from bayesbench.errors import BayesbenchError
from bayesbench.experiment.folds import Split, inner_split, subsample
from bayesbench.experiment.grid import Config
from bayesbench.experiment.settings import Options
from bayesbench.plugins import registry
from bayesbench.plugins.registry import Plugin
from bayesbench.runner import work
from bayesbench.runner.answers import Answers, PluginFault
from bayesbench.runner.job import Job, Unit
from bayesbench.runner.pool import cores
from bayesbench.runner.threads import Threads
from bayesbench.sweep import planning
from bayesbench.sweep.notices import Notices
from bayesbench.text import show_params

_ROWS_FOR_TUNING = 1000


@dataclass
class Model:
    plugin: Plugin
    config: Config
    X: np.ndarray
    y: np.ndarray
    classes: np.ndarray
    features: list[str]
    options: Options
    groups: np.ndarray | None = None

    def _job(self, X: np.ndarray, y: np.ndarray, posteriors: bool) -> Job:
        steps = planning.steps_for(X, self.options)
        everything = Split("loo", 1, self.options.seed, np.zeros((1, len(y)), dtype=np.int32), self.groups)
        return Job(self.plugin, X, y, self.classes, self.features, everything, steps, posteriors=posteriors)

    def tune(self) -> None:
        """Set the parameters that the config leaves open, by cross-validation over the declared grid."""
        job = replace(self._job(self.X, self.y, False), metrics=[registry.load("metric", "accuracy")])
        given = {name: [value] for name, value in self.config.items()}
        grid, _ = planning.make_grid(self.plugin, planning.scaled_rows(self.X, job.steps), given)
        rows = subsample(np.arange(len(self.y)), self.y, min(len(self.y), _ROWS_FOR_TUNING), self.options.seed)
        with Notices(job, quiet=True).catching():
            try:
                self.config = work.choose_config(job, grid, rows, map)
            except PluginFault as error:
                raise BayesbenchError(str(error)) from error

    def classify(self, rows: np.ndarray, quiet: bool = False, posteriors: bool = False) -> Answers:
        X, y = np.concatenate([self.X, rows]), np.append(self.y, np.zeros(len(rows), dtype=int))
        job, train, test = self._job(X, y, posteriors), np.arange(len(self.y)), np.arange(len(self.y), len(y))
        answers = Answers(job, 1, test)
        with Notices(job, quiet).catching(), np.errstate(all="ignore"):
            work.fit_and_score(job, [self.config], job.matrices(train, test), 0, answers, map)
        if answers.errors:
            raise BayesbenchError(f"{self.plugin.name} at {show_params(self.config)} failed: {answers.errors[0]}")
        return answers

    def held_out_logp(self) -> tuple[np.ndarray, str]:
        """Each training row's log p(x) under a fit without it, since its own kernel inflates its density."""
        job = self._job(self.X, self.y, True)
        with Notices(job, quiet=True).catching():
            if self.groups is not None or work.loo_shortcut(job, [self.config]) is None:
                job = replace(job, split=inner_split(job.split, job.y, np.arange(len(job.y))))
            with closing(Threads(job, cores(self.options.jobs))) as pool:
                futures = [pool.submit(Unit(part, [0], [self.config])) for part in range(job.split.parts)]
                trials = [future.result()[0][0] for future in futures]
        if failed := [trial.reason for trial in trials if trial.reason]:
            raise BayesbenchError(f"The outlier threshold needs fits without some rows, and one failed: {failed[0]}")
        method = "leave-one-out" if job.split.cv == "loo" else f"{job.split.folds}-fold"
        return np.concatenate([trial.logp for trial in trials]), method
