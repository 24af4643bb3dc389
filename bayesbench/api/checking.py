"""Tests that a classifier keeps the rules that the runner relies on."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayesbench.errors import describe
from bayesbench.experiment.folds import Split
from bayesbench.experiment.settings import Options
from bayesbench.runner import work
from bayesbench.runner.answers import Answers, PluginFault
from bayesbench.runner.job import Job, Unit
from bayesbench.sweep import planning
from bayesbench.text import show_params

_CONFIGS_TRIED = 6


class _Skipped(Exception):
    pass


def check_plugin(plugin: Any, params: Any = None) -> list[dict[str, str]]:
    """A row for each check, with its `result` (passed, failed or skipped) and any `detail`."""
    options = Options.of({"plugin": [plugin], "params": params})
    checks = _Checks(options)
    steps: dict[str, Callable[[], None]] = {
        "shapes, labels and probabilities": checks.answers,
        "untouched inputs": checks.inputs,
        "determinism": checks.determinism,
        "batch equals a refit": checks.batch,
        "leave-one-out equals refits": checks.leave_one_out,
    }
    results: list[dict[str, str]] = []
    for name, step in steps.items():
        result, detail = "passed", ""
        try:
            if results and results[0]["result"] == "failed":
                raise _Skipped("mend the first failure")
            step()
        except _Skipped as reason:
            result, detail = "skipped", str(reason)
        except work.FAULTS as error:
            result, detail = "failed", str(error) if isinstance(error, PluginFault) else describe(error)
        results.append({"check": name, "result": result, "detail": detail})
    return results


class _Checks:
    """On 90 overlapping, positive rows in three classes with text labels, at a few points of the grid."""

    def __init__(self, options: Options) -> None:
        plugins = planning.load_classifiers(options)
        generator = np.random.default_rng(0)
        y = generator.permutation(np.repeat([0, 1, 2], [40, 30, 20]))
        X = 8 + generator.normal(size=(len(y), 4)) * [1, 2, 0.5, 1] + np.eye(3, 4)[y] * 1.5
        grid, _ = planning.make_grid(plugins[0], X, planning.aim_params(options, plugins)[0])
        self.configs = [grid[at] for at in np.unique(np.linspace(0, len(grid) - 1, _CONFIGS_TRIED).astype(int))]
        split = Split("loo", 1, options.seed, np.zeros((1, len(y)), dtype=int))
        self.job = Job(plugins[0], X, y, np.array(["ash", "elm", "oak"]), list("abcd"), split, [], posteriors=True)
        self.spec, self.test = plugins[0].spec, np.arange(60, 90)
        self.matrices = self.job.matrices(np.arange(60), self.test)

    def _refit(self, config: dict[str, Any]) -> tuple[Any, ...]:
        estimator = work.fit(self.job, config, self.matrices.train.copy(), self.matrices.labels.copy())
        return work.ask(
            self.job, estimator, self.matrices.test, work.known_classes(self.job, estimator, self.matrices.labels)
        )

    def answers(self) -> None:
        for config in self.configs:
            self._refit(config)

    def inputs(self) -> None:
        originals = self.matrices.train, self.matrices.labels, self.matrices.test
        X, y, Z = (each.copy() for each in originals)
        estimator = work.fit(self.job, self.configs[0], X, y)
        estimator.predict(Z)
        if hasattr(estimator, "predict_proba"):
            estimator.predict_proba(Z)
        for name, given, original in zip(
            ("fit changed X", "fit changed y", "predicting changed X"), (X, y, Z), originals
        ):
            if not np.array_equal(given, original):
                raise PluginFault(f"{name}; work on a copy.")

    def determinism(self) -> None:
        for config in self.configs:
            if not all(map(np.array_equal, self._refit(config), self._refit(config))):
                raise PluginFault(
                    "Two fits gave different answers. Take a random_state argument, and draw from it alone."
                )

    def batch(self) -> None:
        if self.spec.batch_params is None:
            raise _Skipped("it has no batch path")
        for group in self.job.shared_fits(self.configs, len(self.test)):
            configs = [self.configs[at] for at in group]
            answers = Answers(self.job, len(configs), self.test)
            work.fit_and_score(self.job, configs, self.matrices, 0, answers, map)
            for at, config in enumerate(configs):
                if at in answers.errors:
                    raise PluginFault(answers.errors[at])
                predicted, known, proba, _ = self._refit(config)
                assert answers.probabilities is not None
                close = proba is None or np.allclose(answers.probabilities[at][:, known], proba, rtol=0, atol=1e-7)
                if not (close and np.array_equal(answers.predicted[at], predicted)):
                    raise PluginFault(f"At {show_params(config)}, the batch path and a refit give different answers.")

    def leave_one_out(self) -> None:
        job, config = self.job, self.configs[0]
        if work.loo_shortcut(job, [config]) is None:
            raise _Skipped("it has no batch_loo")
        [trial] = work.evaluate(job, Unit(0, [0], [config]))
        if trial.reason:
            raise PluginFault(trial.reason)
        for row in range(10):
            others = np.delete(np.arange(len(job.y)), row)
            refit = work.fit(job, config, job.X[others], job.classes[job.y[others]]).predict_proba(job.X[[row]])
            if not np.allclose(trial.probabilities[row], refit[0], rtol=0, atol=1e-7):
                raise PluginFault(f"At {show_params(config)}, batch_loo and a refit without the row differ.")
