"""The unit of work: train, predict and score. Threads, processes and clusters all run this."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import cast

import numpy as np

from bayesbench.experiment.decisions import Rule
from bayesbench.experiment.grid import config_key
from bayesbench.experiment.preprocessing import Preprocessing
from bayesbench.metrics.means import MeanMetric
from bayesbench.metrics.predictions import Predictions
from bayesbench.plugins.specs import BatchEstimator, Rows
from bayesbench.runner import scoring, watchdog
from bayesbench.runner.answers import Answering, BatchAnswers, PlainAnswers, Wanted
from bayesbench.runner.job import Job, Outcome, Spread, Unit, in_turn
from bayesbench.runner.predicting import Sheet, predict
from bayesbench.runner.sharing import Fit
from bayesbench.runner.training import FAULTS, classifier_params, reason_for, train, train_from_summaries, with_names
from bayesbench.text.values import Config

_NAN_SCORES = "The scores hold NaN, or no class has a finite score."


class Evaluation:
    """Some configs on some test rows. A config that fails takes no other with it."""

    def __init__(self, job: Job, unit: Unit, test: np.ndarray, spread: Spread = in_turn) -> None:
        self.job, self.unit, self.test, self.spread = job, unit, test, spread
        self.outcome = Outcome(unit)
        needs_evidence = unit.evidence or job.scores_need_evidence
        self.wanted = Wanted(needs_evidence, logp=unit.evidence or job.scores_need_logp)
        summed = {}
        if not (needs_evidence or job.split.leaves_out_rows):
            summed = {
                m.name: m.metric for m in job.measures if isinstance(m.metric, MeanMetric) and m.metric.from_summaries
            }
        self.sheet = Sheet(job.classes, job.tested(test, unit.part), len(unit.configs), summed)
        self.names = job.table.feature_names
        self.configs = unit.configs
        self.summaries = job.fold_summaries(unit.part)

    @property
    def alive(self) -> list[int]:
        return [at for at in range(len(self.configs)) if at not in self.outcome.reasons]

    def fail(self, configs: Sequence[int], error: BaseException) -> None:
        for config in configs:
            self.outcome.reasons.setdefault(config, reason_for(error, self.names))

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            setattr(self.outcome, stage, getattr(self.outcome, stage) + time.perf_counter() - started)

    def hold_out(self, preprocessing: Preprocessing, first_row: int = 0) -> None:
        """One fit on the preprocessing's training rows, and predictions for its test rows."""
        with watchdog.time_limit(self.job.timeout):
            with self.timed("fit_seconds"):
                fit = self.train(preprocessing)
            if fit is not None:
                with self.timed("predict_seconds"):
                    self.predict(fit, first_row)

    def train(self, preprocessing: Preprocessing) -> Fit | None:
        """At the first config whose fit succeeds."""
        job, unit = self.job, self.unit
        key = config_key(job.method.fit_params(self.configs[0]))
        if unit.evidence and (kept := job.kept.fits.pop((unit.part, key), None)):
            return kept
        for config in self.alive:
            try:
                fit = self._train_at(self.configs[config], preprocessing)
            except FAULTS as error:
                self.fail([config], error)
                continue
            if fit and unit.keeps_fit:
                job.kept.offer(unit.part, key, fit)
            return fit
        return None

    def _train_at(self, config: Config, preprocessing: Preprocessing) -> Fit | None:
        if self.summaries and (
            fit := train_from_summaries(self.job, config, preprocessing, self.summaries, self.spread)
        ):
            return fit
        try:
            inputs = preprocessing.inputs(config)
        except FAULTS as error:
            self.fail(self.alive, error)  # They all have the same steps.
            return None
        self.names, self.outcome.selected = inputs.names, inputs.selected
        return train(self.job, config, inputs, preprocessing.train)

    def predict(self, fit: Fit, first_row: int) -> None:
        """All configs at once. If that fails: those that a batch can be made for; and then one by one."""
        alive = self.alive
        if self._try(fit, alive, first_row) or len(alive) == 1:
            return
        for config in alive:
            try:
                self._model(fit, [config])
            except FAULTS as error:
                self.fail([config], error)
        sound = self.alive
        if not (0 < len(sound) < len(alive) and self._try(fit, sound, first_row)):
            for config in self.alive:
                self._try(fit, [config], first_row)

    def _try(self, fit: Fit, configs: list[int], first_row: int) -> bool:
        try:
            self.predict_with(self._model(fit, configs), fit.test, configs, first_row)
        except FAULTS as error:
            if len(configs) == 1:
                self.fail(configs, error)
            return False
        return True

    def _model(self, fit: Fit, configs: list[int]) -> Answering:
        if not self.job.method.has_batch_path:
            return PlainAnswers(fit, self.job.classes, self.wanted)
        batch = cast(BatchEstimator, fit.estimator).batch(self.batch_params(fit, configs))
        return BatchAnswers(batch, fit.known, self.wanted)

    def batch_params(self, fit: Fit, configs: list[int]) -> list[Mapping[str, object]]:
        present = np.sort(fit.known)
        return [classifier_params(self.job, self.configs[at], present) for at in configs]

    def predict_with(self, model: Answering, X: Rows, configs: list[int], first_row: int) -> None:
        job = self.job
        rule = Rule(job.classes, job.by_cost, tuple(job.method.threshold(self.configs[at]) for at in configs))
        predict(model, X, rule, self.sheet, configs, first_row, self.spread)

    def finish(self, train_rows: np.ndarray, warnings: list[str]) -> Outcome:
        """Score the predictions, unless they are only some of a trial's rows."""
        job, outcome, sheet = self.job, self.outcome, self.sheet
        for config in np.flatnonzero(sheet.is_broken.any(axis=1)).tolist():
            outcome.reasons.setdefault(config, _NAN_SCORES)
        outcome.predictions = sheet.predictions
        outcome.warnings = [with_names(message, self.names) for message in warnings]
        if self.wanted.evidence:
            note_class_counts(job, sheet.predictions, self.configs, self.unit.part, train_rows)
        if self.unit.rows is None:
            scoring.score(job, outcome, {name: totals / len(self.test) for name, totals in sheet.sums.items()})
            trim(outcome)
        return outcome


def note_class_counts(job: Job, predictions: Predictions, configs: list[Config], part: int, train: np.ndarray) -> None:
    counts = np.bincount(job.y[train], minlength=len(job.classes))
    spec = job.method.classifier.spec
    predictions.class_counts = [{part: counts} if spec.learns_priors(config) else {} for config in configs]


def trim(outcome: Outcome) -> None:
    """Drop what only the scoring needed."""
    if (whole := outcome.predictions) is not None:
        kept = Predictions(whole.classes, whole.rows, whole.predicted, whole.confidence)
        outcome.predictions = replace(whole, truth=None, squares=None) if outcome.unit.evidence else kept
