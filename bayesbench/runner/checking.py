"""Before stored trials are reused, one of them is computed again.

A plugin's source can't show everything that it depends on: an environment variable, a file, an object in a
notebook, or bayesbench's own code after an upgrade. Its behaviour can.
"""

from collections.abc import Generator
from dataclasses import replace
from typing import Literal

import numpy as np

from bayesbench.metrics.predictions import Predictions
from bayesbench.runner.job import Job, Outcome, Unit
from bayesbench.runner.refits import row_ranges
from bayesbench.runner.stages import Stage, outcome_of
from bayesbench.store.reader import SweepReader
from bayesbench.store.scores import NO_TRIAL, POSTERIORS, Scores, align

Verdict = Literal["same", "changed", "random", "unknown"]
_TOLERANCE = 1e-7  # Another processor rounds differently.
_CONFIGS_CHECKED = 4


def check_stored(job: Job, reader: SweepReader, scores: Scores) -> Generator[Stage, None, Verdict]:
    """`scores` holds the configs to choose from."""
    if not (scores.trial_ids != NO_TRIAL).any():
        return "same"
    unit = _pick(job, scores)
    config_ids = [scores.config_ids[at] for at in unit.indices]
    needs: Literal["ranks", "labels"] = "ranks" if unit.evidence else "labels"
    stored = Outcome(unit, reader.predictions(config_ids, needs, True, range(unit.part, unit.part + 1)))
    for measure in job.measures:
        if not (held := align(reader, scores, measure)).pooled:
            stored.scores[measure.name] = held.values[unit.indices, unit.part]
    return (yield from check_outcome(job, stored))


def check_outcome(job: Job, stored: Outcome) -> Generator[Stage, None, Verdict]:
    """If it comes out otherwise, a second try tells a change from chance."""
    first = yield from _compute(job, stored.unit)
    if first.was_stopped:
        return "unknown"
    if _agree(stored, first):
        return "same"
    second = yield from _compute(job, first.unit)
    return "changed" if _agree(first, second) else "random"


def _pick(job: Job, scores: Scores) -> Unit:
    """The most accurate config on its worst fold, where most rows are in doubt; and a few that share its fit."""
    has_result = scores.trial_ids != NO_TRIAL
    accuracy = np.where(has_result, np.nan_to_num(scores.metrics["accuracy"].values), 0.0)
    means = np.where(has_result.any(axis=1), accuracy.sum(axis=1) / has_result.sum(axis=1).clip(min=1), -1.0)
    best = int(means.argmax())
    part = int(np.where(has_result[best], accuracy[best], np.inf).argmin())
    sharing = next(group for group in job.method.shared_fits(scores.configs) if best in group)
    others = [at for at in sharing if has_result[at, part]]
    indices = sorted({best, *others[:: max(1, len(others) // (_CONFIGS_CHECKED - 1))]})
    has_evidence = bool((scores.evidence[indices, part] >= POSTERIORS).all())
    return Unit(part, indices, [scores.configs[at] for at in indices], evidence=has_evidence)


def _compute(job: Job, unit: Unit) -> Generator[Stage, None, Outcome]:
    """Of leave-one-out by refits, only the first few rows."""
    outcome = yield from outcome_of(unit)
    if outcome.needs_refits:
        outcome = yield from outcome_of(replace(unit, rows=row_ranges(len(job.y))[0]))
    return outcome


def _agree(one: Outcome, other: Outcome) -> bool:
    if one.reasons.keys() != other.reasons.keys():
        return False
    if one.predictions is None or other.predictions is None:
        return one.predictions is other.predictions
    alive = [at for at in range(len(one.task.configs)) if at not in one.reasons]
    rows = slice(len(other.predictions.rows))
    if not _predict_alike(one.predictions.take(alive, rows), other.predictions.take(alive)):
        return False
    return all(_are_close(one.scores[name], other.scores[name]) for name in one.scores.keys() & other.scores.keys())


def _predict_alike(one: Predictions, other: Predictions) -> bool:
    ours, theirs = one.arrays(), other.arrays()
    for name in ours.keys() & theirs.keys():
        if name in ("predicted", "confidence"):
            is_close = np.abs(ours[name].astype(int) - theirs[name]).max(initial=0) <= (name == "confidence")
        else:
            is_close = _are_close(ours[name], theirs[name])
        if not is_close:
            return False
    return True


def _are_close(one: np.ndarray, other: np.ndarray) -> bool:
    """A value that one of them lacks is no disagreement."""
    return bool((np.isclose(one, other, rtol=_TOLERANCE, atol=_TOLERANCE) | np.isnan(one) | np.isnan(other)).all())
