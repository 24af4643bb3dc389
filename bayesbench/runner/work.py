"""The unit of work: fit on a fold, score some configs. Threads, processes and clusters all run this."""

import faulthandler
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from bayesbench.experiment.folds import inner_split
from bayesbench.experiment.grid import Config, most_common
from bayesbench.metrics import pick_best
from bayesbench.plugins.batch import blocks
from bayesbench.runner.answers import Answers, PluginFault
from bayesbench.runner.job import Job, Matrices, Spread, Unit
from bayesbench.store.trial import Trial

# A plugin may call sys.exit; that too fails its own trials only.
FAULTS = (Exception, SystemExit)
TIMEOUT_LOG = "BAYESBENCH_TIMEOUT_LOG"

# Once glibc has freed a block this large, it keeps smaller ones for reuse. Until then, it hands each
# temporary array back to the system, and every new one pays for its page faults.
np.empty(31 * 2**20, dtype=np.uint8)


def evaluate(job: Job, unit: Unit, spread: Spread = map) -> list[Trial]:
    train, test = job.rows(unit.part)
    answers = Answers(job, len(unit.configs), test)
    chosen: list[Config] = []
    try:
        if job.split.cv == "loo":
            sums = leave_one_out(job, unit.configs, answers, spread, chosen)
        else:
            sums = _hold_out(job, unit.configs, train, test, 0, answers, spread, chosen, unit.part)
    except FAULTS as error:
        answers.fail(range(len(unit.configs)), error)
        sums = answers.no_sums()
    trials = answers.trials(unit.indices, unit.part, sums)
    if chosen:
        trials[0].chosen = most_common(chosen)
    return trials


def _hold_out(
    job: Job, configs: list[Config], train: np.ndarray, test: np.ndarray, first_row: int, answers: Answers,
    spread: Spread, chosen: list[Config], part: int | None = None,
) -> np.ndarray:  # fmt: skip
    if job.nested_grid is not None:
        configs = [choose_config(job, job.nested_grid, train, spread)]
        chosen += configs
    return fit_and_score(job, configs, job.matrices(train, test, part), first_row, answers, spread)


def choose_config(job: Job, grid: list[Config], train: np.ndarray, spread: Spread) -> Config:
    """The config that wins a cross-validation within the training rows."""
    if len(grid) == 1:
        return grid[0]
    inner, metric = inner_split(job.split, job.y, train), job.metrics[0]
    totals, reasons = np.zeros((2, len(grid))), []
    for part in range(inner.parts):
        inner_train, inner_test = (train[rows] for rows in inner.rows(part))
        matrices = job.matrices(inner_train, inner_test)
        for group in job.shared_fits(grid, len(inner_test)):
            answers = Answers(job, len(group), inner_test)
            scores = answers.scores(fit_and_score(job, [grid[at] for at in group], matrices, 0, answers, spread))
            totals[:, group] += scores[metric.name], scores["log_loss"]
            reasons += list(answers.errors.values())[:1]
    best = pick_best(totals[0], metric.spec.greater_is_better, totals[1])
    if best is None:
        raise PluginFault(f"No config could be scored on every inner fold. {reasons[0]}")
    return grid[best]


def leave_one_out(
    job: Job, configs: list[Config], answers: Answers, spread: Spread, chosen: list[Config]
) -> np.ndarray:
    """By the classifier's own shortcut where it has one, and by real refits for the rows that remain."""
    everything = np.arange(len(job.y))
    sums, remaining = answers.no_sums(), everything.tolist()
    if shortcut := loo_shortcut(job, configs):
        remaining = []
        sums += answers.score_batch(
            shortcut[0], everything, shortcut[1], list(range(len(configs))), 0, spread, remaining
        )
        remaining.sort()

    def refit(rows: slice) -> np.ndarray:
        total = answers.no_sums()
        for row in remaining[rows]:
            if len(answers.errors) < len(configs):
                train, test = np.delete(everything, row), everything[row : row + 1]
                total += _hold_out(job, configs, train, test, row, answers, map, chosen)
        return total

    return sum(spread(refit, blocks(len(remaining), 4)), sums)


def loo_shortcut(job: Job, configs: list[Config]) -> tuple[Any, np.ndarray] | None:
    """A leave-one-out batch and its classes. Preprocessing is fitted on the data, so it rules one out."""
    if job.steps or job.nested_grid is not None or not hasattr(job.classifier.spec.estimator, "batch_loo"):
        return None
    X, labels = job.X.view(), job.classes[job.y]
    X.flags.writeable = False
    try:
        with _time_limit(job):
            estimator = fit(job, configs[0], X, labels)
            batch = estimator.batch_loo(configs, X, labels)
    except FAULTS:
        return None  # The refits will fail one config at a time, each with its own reason.
    return None if batch is None else (batch, known_classes(job, estimator, labels))


def fit_and_score(
    job: Job, configs: list[Config], matrices: Matrices, first_row: int, answers: Answers, spread: Spread
) -> np.ndarray:
    """One fit for configs that can share it. A config that fails takes no other with it."""
    sums = answers.no_sums()
    alive = [index for index in range(len(configs)) if index not in answers.errors]
    is_batch = job.classifier.spec.batch_params is not None
    while alive:
        try:
            with _time_limit(job):
                # Batch classifiers share read-only rows; the others may write to theirs.
                X = matrices.train if is_batch else matrices.train.copy()
                estimator = fit(job, configs[alive[0]], X, matrices.labels.copy())
                known = known_classes(job, estimator, matrices.labels)
                if not is_batch:
                    rows = slice(first_row, first_row + len(matrices.test))
                    sums[:, alive[0]] = answers.score_plain(alive[0], rows, *ask(job, estimator, matrices.test, known))
                    return sums
                break
        except FAULTS as error:
            answers.fail([alive.pop(0)], error)

    def score(indices: list[int]) -> None:
        with _time_limit(job):
            batch = estimator.batch([configs[index] for index in indices])
            sums[:, indices] = answers.score_batch(batch, matrices.test, known, indices, first_row, spread)

    attempts = [alive] if alive else []
    for attempt, indices in enumerate(attempts):
        try:
            score(indices)
        except FAULTS as error:
            if len(indices) == 1:
                answers.fail(indices, error)
            elif attempt == 0 and 0 < len(sound := _sound(estimator, configs, indices, answers)) < len(indices):
                attempts.append(sound)
            else:
                attempts += [[index] for index in indices if index not in answers.errors]
    return sums


def _sound(estimator: Any, configs: list[Config], indices: list[int], answers: Answers) -> list[int]:
    """The configs for which a batch can be made. The others are failed."""
    for index in indices:
        try:
            estimator.batch([configs[index]])
        except FAULTS as error:
            answers.fail([index], error)
    return [index for index in indices if index not in answers.errors]


def fit(job: Job, config: Config, X: np.ndarray, labels: np.ndarray) -> Any:
    estimator = job.classifier.spec.build(config, job.split.seed)
    estimator.fit(X, labels)
    return estimator


def known_classes(job: Job, estimator: Any, labels: np.ndarray) -> np.ndarray:
    own = getattr(estimator, "classes_", None)
    return _codes(job, np.unique(labels) if own is None else np.asarray(own), "classes_")


def _codes(job: Job, labels: np.ndarray, origin: str) -> np.ndarray:
    if labels.dtype.kind == "O":
        labels = np.array(labels.tolist())
    comparable = (labels.dtype.kind == "U") == (job.classes.dtype.kind == "U") and labels.dtype.kind != "O"
    codes = (
        job.classes.searchsorted(labels).clip(max=len(job.classes) - 1) if comparable else np.zeros(len(labels), int)
    )
    if (wrong := job.classes[codes] != labels if comparable else np.ones(len(labels), dtype=bool)).any():
        raise PluginFault(f"{origin} holds the unknown label {labels[wrong].tolist()[0]!r}.")
    return codes


def ask(job: Job, estimator: Any, X: np.ndarray, known: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any, Any]:
    """A plain estimator's checked answers: class codes, its classes, probabilities and log p(x)."""
    # scikit-learn takes either layout, and NumPy's loops run fastest along the longer side.
    order: Any = "F" if type(estimator).__module__.startswith("sklearn.") and len(X) > X.shape[1] else "C"
    predicted = _codes(job, _shaped(estimator.predict(X.copy(order)), (len(X),), "predict"), "predict's answer")
    if not hasattr(estimator, "predict_proba"):
        return predicted, known, None, None
    proba = _shaped(estimator.predict_proba(X.copy(order)), (len(X), len(known)), "predict_proba").astype(float)
    if not np.isfinite(proba).all():
        raise PluginFault("predict_proba returned NaN or infinite values.")
    if proba.min() < -1e-9 or np.abs(proba.sum(axis=1) - 1).max() > 1e-4:
        raise PluginFault("predict_proba returned rows that are negative or do not sum to one.")
    if not np.isin(predicted, known).all():
        raise PluginFault("predict's answer holds a label that is not in classes_.")
    wants_logp = (job.posteriors or "logp" in job.scorers) and hasattr(estimator, "logp")
    logp = _shaped(estimator.logp(X.copy()), (len(X),), "logp") if wants_logp else None
    return predicted, known, proba.clip(0.0, 1.0), logp


def _shaped(answer: Any, shape: tuple[int, ...], method: str) -> np.ndarray:
    if (found := np.shape(answer)) != shape:
        raise PluginFault(f"{method} returned the shape {found}; expected {shape}.")
    return np.asarray(answer)


@contextmanager
def _time_limit(job: Job) -> Iterator[None]:
    """Ends this worker process if the block overruns. The watchdog needs no GIL, so C code can't stall it."""
    if job.timeout is None:
        yield
        return
    faulthandler.dump_traceback_later(job.timeout, exit=True, file=int(os.environ[TIMEOUT_LOG]))
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
