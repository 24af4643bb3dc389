"""`check_plugin`: tests that a classifier keeps the rules that the runner relies on."""

from collections.abc import Callable
from dataclasses import replace
from typing import Literal, TypedDict

import numpy as np

from bayesbench.data.table import Column, Table
from bayesbench.experiment import warning_sink
from bayesbench.experiment.folds import NEVER_TESTED, Split, deal, leave_one_out
from bayesbench.experiment.method import Method
from bayesbench.experiment.options import make_study
from bayesbench.experiment.plan import load_methods
from bayesbench.experiment.sweep_grid import aim_params, make_grid
from bayesbench.metrics.predictions import Classes, probabilities
from bayesbench.runner.answers import Answer, PlainAnswers, Wanted
from bayesbench.runner.job import Job, Unit
from bayesbench.runner.tasks import perform
from bayesbench.runner.training import FAULTS, PluginFault, reason_for, train
from bayesbench.text import show_params
from bayesbench.text.values import Config

_CONFIGS_TRIED = 6
_TOLERANCE = 1e-7


class Check(TypedDict):
    check: str
    result: Literal["passed", "failed", "skipped"]
    detail: str


class _Skipped(Exception):
    pass


def check_plugin(plugin: object, params: object = None) -> list[Check]:
    """A row for each check, with its `result` (passed, failed or skipped) and any `detail`."""
    methods = make_study({"plugin": [plugin], "params": params}).methods
    checks = _Checks(load_methods(methods)[0], methods.params)
    steps: dict[str, Callable[[], None]] = {
        "shapes, labels and probabilities": checks.answers,
        "untouched inputs": checks.inputs,
        "determinism": checks.determinism,
        "batch equals a refit": checks.batch,
        "summaries equal the rows": checks.summaries,
        "leave-one-out equals refits": checks.leave_one_out,
    }
    results: list[Check] = []
    for name, step in steps.items():
        try:
            if results and results[0]["result"] == "failed":
                raise _Skipped("mend the first failure")
            with warning_sink.collecting():
                step()
            results.append(Check(check=name, result="passed", detail=""))
        except _Skipped as reason:
            results.append(Check(check=name, result="skipped", detail=str(reason)))
        except FAULTS as error:
            results.append(Check(check=name, result="failed", detail=reason_for(error, checks.job.table.feature_names)))
    return results


def _example(takes_table: bool) -> tuple[Table, np.ndarray]:
    """90 overlapping, positive rows in three classes; with a category and gaps for a classifier that takes them."""
    generator = np.random.default_rng(0)
    y = generator.permutation(np.repeat([0, 1, 2], [40, 30, 20]))
    values = 8 + generator.normal(size=(len(y), 4)) * [1, 2, 0.5, 1] + np.eye(3, 4)[y] * 1.5
    columns = [Column(name) for name in "abcd"]
    if takes_table:
        columns.append(Column("soil", ("clay", "loam", "sand")))
        values = np.column_stack(
            [values, np.where(generator.random(len(y)) < 0.5, y, generator.integers(3, size=len(y)))]
        )
        values[[3, 17, 64, 71], [0, 4, 4, 1]] = np.nan
    return Table(tuple(columns), values), y


class _Checks:
    """At a few points of the grid, with 60 rows to train on and 30 to test."""

    def __init__(self, method: Method, params: dict[str, object]) -> None:
        table, y = _example(method.classifier.spec.takes_table)
        classes, seed = Classes(np.array(["ash", "elm", "oak"])), 17
        grid = make_grid(method, table, classes.values[y], aim_params(params, [method])[0], seed).configs
        self.configs = [grid[at] for at in np.unique(np.linspace(0, len(grid) - 1, _CONFIGS_TRIED).astype(int))]
        self.job = Job(method, table, y, classes, Split("test", 1, seed, np.repeat([NEVER_TESTED, 0], [60, 30])[None]))
        self.train, self.test = self.job.rows(0)

    def _refit(self, config: Config, train_rows: np.ndarray, test_rows: np.ndarray) -> Answer:
        """Through `predict` and `predict_proba`, over all classes."""
        job = self.job
        inputs = job.preprocessing(train_rows, test_rows).inputs(config)
        model = PlainAnswers(train(job, config, inputs, train_rows), job.classes, Wanted(False, False))
        return model.prepare(inputs.test).over_all_classes(model.known, len(job.classes))

    def answers(self) -> None:
        for config in self.configs:
            self._refit(config, self.train, self.test)

    def inputs(self) -> None:
        job = self.job
        inputs = job.preprocessing(self.train, self.test).inputs(self.configs[0])
        originals = inputs.train, job.classes.values[job.y[self.train]], inputs.test
        X, y, Z = (each.copy() for each in originals)
        estimator = job.method.classifier.spec.build(job.method.classifier_params(self.configs[0]), job.split.seed)
        estimator.fit(X, y)
        estimator.predict(Z)
        if hasattr(estimator, "predict_proba"):
            estimator.predict_proba(Z)
        for fault, given, original in zip(
            ("fit changed X", "fit changed y", "predicting changed X"), (X, y, Z), originals
        ):
            if not (np.array_equal(given, original) if isinstance(given, np.ndarray) else given.equals(original)):
                raise PluginFault(f"{fault}; work on a copy.")

    def determinism(self) -> None:
        for config in self.configs:
            first, second = (self._refit(config, self.train, self.test) for _ in range(2))
            if not all(np.array_equal(np.asarray(one), np.asarray(other)) for one, other in zip(first, second)):
                raise PluginFault(
                    "Two fits gave different answers. Take a random_state argument, and draw from it alone."
                )

    def batch(self) -> None:
        if not self.job.method.has_batch_path:
            raise _Skipped("it has no batch path")
        self._compare_with_refits(self.job, "the batch path")

    def summaries(self) -> None:
        job = replace(self.job, split=deal("stratified", 3, 1, self.job.split.seed, self.job.y, None))
        if not job.may_sum_folds:
            raise _Skipped("it has no fit_summaries")
        self._compare_with_refits(job, "fit_summaries")

    def _compare_with_refits(self, job: Job, shortcut: str) -> None:
        """The runner's answers on the job's first fold."""
        for group in job.shared_fits(self.configs):
            configs = [self.configs[at] for at in group]
            outcome = perform(job, Unit(0, group, configs, evidence=True))
            if outcome.reasons or outcome.predictions is None or outcome.predictions.posteriors is None:
                raise PluginFault(next(iter(outcome.reasons.values())))
            for at, config in enumerate(configs):
                refit = self._refit(config, *job.rows(0))
                has_same_labels = np.array_equal(outcome.predictions.predicted[at], refit.chosen[0])
                if not (has_same_labels and _agree(outcome.predictions.posteriors[at], refit)):
                    raise PluginFault(f"At {show_params(config)}, {shortcut} and a refit give different answers.")

    def leave_one_out(self) -> None:
        config, rows = self.configs[0], np.arange(len(self.job.y))
        job = replace(self.job, split=leave_one_out(len(rows), self.job.split.seed))
        outcome = perform(job, Unit(0, [0], [config], evidence=True))
        if outcome.needs_refits:
            raise _Skipped("it has no batch_loo")
        if outcome.reasons or outcome.predictions is None or outcome.predictions.posteriors is None:
            raise PluginFault(outcome.reasons[0])
        for row in range(10):
            refit = self._refit(config, np.delete(rows, row), rows[row : row + 1])
            if not _agree(outcome.predictions.posteriors[0, row : row + 1], refit):
                raise PluginFault(f"At {show_params(config)}, batch_loo and a refit without the row differ.")


def _agree(posteriors: np.ndarray, refit: Answer) -> bool:
    return refit.weights is None or np.allclose(
        probabilities(posteriors), refit.weights[:, 0].T, rtol=0, atol=_TOLERANCE
    )
