"""The third stage of a unit: every metric of one fold's predictions."""

from collections.abc import Mapping

import numpy as np

from bayesbench.metrics.measure import Measure
from bayesbench.metrics.predictions import Predictions
from bayesbench.runner.job import Job, Outcome


def score(job: Job, outcome: Outcome, already: Mapping[str, np.ndarray] | None = None) -> None:
    """Fill in the outcome's scores. A config fails if it lacks one that was asked for."""
    predictions = outcome.predictions
    alive = [at for at in range(len(outcome.task.configs)) if at not in outcome.reasons]
    if predictions is None or not alive:
        return
    sound = predictions if len(alive) == len(predictions) else predictions.take(alive)
    for measure in job.measures:
        if measure.name in job.pooled:
            continue
        values = np.full(len(predictions), np.nan)
        if already and measure.name in already:
            values[alive] = already[measure.name][alive]
        else:
            values[alive], faults = measure.score(sound)
            outcome.reasons |= {alive[at]: reason for at, reason in faults.items()}
        outcome.scores[measure.name] = values
        if measure in job.asked:
            for config in np.flatnonzero(~np.isfinite(values)).tolist():
                outcome.reasons.setdefault(config, _why_no_score(measure, predictions))
    for values in outcome.scores.values():
        values[list(outcome.reasons)] = np.nan


def _why_no_score(measure: Measure, predictions: Predictions) -> str:
    needs = measure.metric.needs if measure.metric else "labels"
    if needs == "densities":
        why = "needs log p(x), which the classifier does not give"
    elif needs != "labels" and predictions.confidence is None and (needs != "ranks" or predictions.decisions is None):
        why = "needs probabilities, which the classifier does not give"
    elif len(np.unique(predictions.rows.actual)) < 2:
        why = "has no meaning on test rows of one class"
    else:
        why = "is not a finite number"
    return f"The metric {measure.name} {why}."
