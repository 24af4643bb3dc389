"""Runs any task: a plain fold, a nested one, leave-one-out, or a whole grid on shuffled labels."""

from dataclasses import replace
from importlib import import_module
from typing import NamedTuple, cast

import numpy as np

from bayesbench.experiment import warning_sink
from bayesbench.experiment.folds import inner_split
from bayesbench.experiment.preprocessing import Preprocessing
from bayesbench.experiment.shuffling import shuffled
from bayesbench.metrics.measure import pick_best
from bayesbench.metrics.predictions import Predictions
from bayesbench.plugins.specs import BatchEstimator
from bayesbench.runner import scoring, watchdog
from bayesbench.runner.answers import BatchAnswers
from bayesbench.runner.evaluating import Evaluation
from bayesbench.runner.job import Job, Outcome, Shuffle, Spread, Task, Unit, in_turn
from bayesbench.runner.sharing import FoldSummaries
from bayesbench.runner.training import FAULTS, PluginFault, train
from bayesbench.text.values import Config


def perform(job: Job, task: Task, spread: Spread = in_turn) -> Outcome:
    if job.method.has_batch_path:
        import_module("bayesbench.plugins.softmax")  # Now, or it would count as the classifier's time.
    with np.errstate(all="ignore"):  # NaN scores fail their trial with a reason.
        if isinstance(task, Shuffle):
            return _on_shuffled_labels(job, task, spread)
        if job.split.leaves_out_rows:
            return _leave_one_out(job, task, spread)
        preprocessing = job.shared_preprocessing(task.part)
        evaluation = Evaluation(job, task, preprocessing.test, spread)
        with warning_sink.collecting() as warnings:
            _hold_out(evaluation, preprocessing, 0)
        return evaluation.finish(preprocessing.train, warnings)


def _hold_out(evaluation: Evaluation, preprocessing: Preprocessing, first_row: int) -> None:
    """In a nested sweep, the training rows pick the config first."""
    job = evaluation.job
    if job.nested_grid is not None:
        try:
            with evaluation.timed("fit_seconds"):
                choice = choose_config(job, job.nested_grid, preprocessing.train, evaluation.spread)
        except FAULTS as error:
            evaluation.fail([0], error)
            return
        evaluation.configs, evaluation.summaries = [choice.config], choice.summaries
        evaluation.outcome.chosen.append(choice.config)
    evaluation.hold_out(preprocessing, first_row)


def _leave_one_out(job: Job, unit: Unit, spread: Spread) -> Outcome:
    """By real refits for the unit's rows; or, if it names none, by the classifier's shortcut."""
    everything = np.arange(len(job.y))
    test = everything if unit.rows is None else everything[unit.rows]
    evaluation = Evaluation(job, unit, test, spread)
    with warning_sink.collecting() as warnings:
        if unit.rows is not None:
            places = np.arange(len(test))
        elif _by_shortcut(evaluation):
            places = np.flatnonzero(evaluation.sheet.is_broken.any(axis=0))  # It scores NaN where it needs a refit.
        else:
            return Outcome(unit, needs_refits=True)
        for place in places.tolist():
            if evaluation.alive:
                row = test[place : place + 1]
                _hold_out(evaluation, job.preprocessing(np.delete(everything, row), row), place)
    evaluation.outcome.selected = None
    return evaluation.finish(everything, warnings)


def _by_shortcut(evaluation: Evaluation) -> bool:
    job, everything = evaluation.job, evaluation.test
    if not job.may_skip_refits:
        return False
    configs = evaluation.alive
    try:
        with watchdog.time_limit(job.timeout):
            with evaluation.timed("fit_seconds"):
                inputs = job.preprocessing(everything, everything[:1]).inputs(evaluation.configs[0])
                fit = train(job, evaluation.configs[0], inputs, everything)
                params, labels = evaluation.batch_params(fit, configs), job.classes.values[job.y]
                batch = cast(BatchEstimator, fit.estimator).batch_loo(params, inputs.train, labels)
            if batch is not None:
                with evaluation.timed("predict_seconds"):
                    evaluation.predict_with(BatchAnswers(batch, fit.known, evaluation.wanted), everything, configs, 0)
    except FAULTS:
        return False  # The refits will fail one config at a time, each with its own reason.
    return batch is not None


class Search(NamedTuple):
    """A cross-validation that stores nothing."""

    best: int | None
    score: float
    reason: str
    """Why some config failed, if any did."""
    summaries: FoldSummaries | None


def search(job: Job, configs: list[Config], spread: Spread) -> Search:
    """The best config by the job's first metric, found as a stored sweep would find it."""
    measure, split = job.asked[0], job.split
    job = replace(job, asked=(measure,), always=("log_loss",))
    is_pooled = measure.name in job.pooled
    values, log_losses = np.zeros((2, len(configs)))
    folds_so_far: dict[int, list[Predictions]] = {}
    reasons: list[str] = []
    for unit in job.units(configs, np.ones((len(configs), split.parts), bool), is_pooled and job.scores_need_evidence):
        outcome = whole_trials(job, unit, spread)
        reasons = reasons or list(outcome.reasons.values())
        values[[unit.indices[at] for at in outcome.reasons]] = np.nan
        log_losses[unit.indices] += outcome.scores.get("log_loss", np.nan)
        if not is_pooled:
            values[unit.indices] += outcome.scores.get(measure.name, np.nan) / split.parts
        elif outcome.predictions is not None:
            folds_so_far.setdefault(unit.indices[0], []).append(outcome.predictions)
            if unit.part % split.folds == split.folds - 1:
                repeat = Predictions.join(folds_so_far.pop(unit.indices[0]))
                values[unit.indices] += measure.score(repeat)[0] / split.repeats
    best = pick_best(values, measure.greater_is_better, log_losses)
    score = np.nan if best is None else float(values[best])
    return Search(best, score, reasons[0] if reasons else "", job.fold_summaries(0))


def whole_trials(job: Job, unit: Unit, spread: Spread = in_turn) -> Outcome:
    """Like `perform`, but it makes all the refits of leave-one-out itself."""
    outcome = perform(job, unit, spread)
    if outcome.needs_refits:
        outcome = perform(job, replace(unit, rows=range(len(job.y))), spread)
        scoring.score(job, outcome)
    return outcome


class Choice(NamedTuple):
    config: Config
    summaries: FoldSummaries | None = None
    """Of the inner folds, which together are the training rows."""


def choose_config(job: Job, grid: list[Config], train_rows: np.ndarray, spread: Spread = in_turn) -> Choice:
    """The config that wins a cross-validation within the training rows."""
    if len(grid) == 1:
        return Choice(grid[0])
    inner = replace(job, split=inner_split(job.split, job.y, train_rows), train_size=None, nested_grid=None)
    found = search(inner, grid, spread)
    if found.best is None:
        raise PluginFault(f"No config could be scored on every inner fold. {found.reason}".strip())
    return Choice(grid[found.best], found.summaries)


def _on_shuffled_labels(job: Job, task: Shuffle, spread: Spread) -> Outcome:
    y, split = shuffled(job.y, job.split, task.number)
    found = search(replace(job, y=y, split=split), task.configs, spread)
    return Outcome(task, scores={job.asked[0].name: np.array([found.score])})
