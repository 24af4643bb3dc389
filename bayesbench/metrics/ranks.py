"""Metrics that rank the rows by how likely they are to be in a class."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from bayesbench.metrics.metric import BuiltInMetric, Needs, no_scores
from bayesbench.metrics.predictions import Predictions, log_probabilities

# Nearer to certainty than this, a log posterior loses its digits, and the other classes' tell more.
_CERTAIN = -1e-6
_DIGITS = 13  # Equal shares of a vote can differ in their last bits, and must still tie.


def rank_keys(predictions: Predictions, config: int, as_given: bool = False) -> np.ndarray | None:
    """(rows, classes): for each class, numbers that rise with its posterior. They neither underflow nor saturate.

    Unless `as_given`, the priors that different fits learned are taken out first.
    """
    if predictions.posteriors is None:
        return None if predictions.decisions is None else predictions.decisions[config]
    logs = log_probabilities(predictions.posteriors[config])
    if not as_given and (priors := _learned_priors(predictions, config)) is not None:
        logs = _without_priors(logs, priors)
    keys = logs.round(_DIGITS)
    row, best = np.nonzero(logs > _CERTAIN)
    if len(row):
        others = logs[row]
        others[np.arange(len(row)), best] = -np.inf
        keys[row, best] = -logsumexp(others, axis=1)
    return keys


def _learned_priors(predictions: Predictions, config: int) -> np.ndarray | None:
    """(rows, classes): the priors of each row's fit, where they were learned and differ between the rows."""
    rows = predictions.rows
    by_part = predictions.class_counts[config] if predictions.class_counts else {}
    parts, place = np.unique(rows.part, return_inverse=True)
    if not set(parts.tolist()) <= set(by_part) or (len(parts) == 1 and not rows.left_out_in_turn):
        return None
    counts = np.array([by_part[part] for part in parts.tolist()], dtype=float)[place]
    if rows.left_out_in_turn:
        counts[np.arange(len(rows)), rows.actual] -= 1
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def _without_priors(logs: np.ndarray, priors: np.ndarray) -> np.ndarray:
    """The log posteriors that each fit would have given under one common prior.

    Holding rows out lowers their own class's share, so a learned prior votes against them. Between folds, that
    would pass for a ranking.
    """
    is_open = np.isfinite(logs[:, 0]) & (logs[:, 0] < 0)
    values = logs[is_open, 0].round(_DIGITS)
    if len(np.unique(values)) < len(np.unique(values + 1j * priors[is_open, 0])):
        # The same posterior under two priors, as from a vote: here dividing would break ties towards the truth.
        return logs
    with np.errstate(divide="ignore", invalid="ignore"):
        evidence = np.where(priors > 0, logs - np.log(priors), 0.0).round(_DIGITS - 3)
        joints = evidence + np.log(priors.mean(axis=0))
    return np.asarray(joints - logsumexp(joints, axis=1, keepdims=True))


class Ranked(NamedTuple):
    """For each row of a class, as (its rows, weightings): its weight, and the weight of the rows around it."""

    weight: np.ndarray
    members_below: np.ndarray
    others_below: np.ndarray
    others_tied: np.ndarray
    members: np.ndarray
    """(weightings,): the whole class's weight."""
    others: np.ndarray


def _rank(keys: np.ndarray, is_member: np.ndarray, by_row: np.ndarray) -> Ranked:
    order = keys.argsort()
    inside, outside = order[is_member[order]], order[~is_member[order]]
    weight = by_row[inside]
    members, others = _running_totals(weight), _running_totals(by_row[outside])
    others_below = others[keys[outside].searchsorted(keys[inside], "left")]
    others_tied = others[keys[outside].searchsorted(keys[inside], "right")] - others_below
    members_below = members[keys[inside].searchsorted(keys[inside], "left")]
    return Ranked(weight, members_below, others_below, others_tied, members[-1], others[-1])


def _running_totals(weights: np.ndarray) -> np.ndarray:
    totals = np.zeros((len(weights) + 1, weights.shape[1]))
    np.cumsum(weights, axis=0, out=totals[1:])
    return totals


@dataclass(eq=False)
class RankMetric(BuiltInMetric):
    """The positive class against the other; or each class against the rest, averaged over those that occur."""

    function: Callable[[Ranked], np.ndarray]

    @property
    def needs(self) -> Needs:
        return "ranks"

    def score(self, predictions: Predictions, weights: np.ndarray | None = None) -> np.ndarray:
        scores = no_scores(predictions, weights)
        by_row = np.ones((len(predictions.rows), 1)) if weights is None else np.array(weights.T, float, order="C")
        for config in range(len(predictions)):
            if (keys := rank_keys(predictions, config)) is not None:
                with np.errstate(divide="ignore", invalid="ignore"):
                    areas = np.array(list(self._per_class(predictions, keys, by_row)))
                    scores[:, config] = np.nansum(areas, axis=0) / np.isfinite(areas).sum(axis=0)
        return scores

    def _per_class(self, predictions: Predictions, keys: np.ndarray, by_row: np.ndarray) -> Iterator[np.ndarray]:
        actual, positive = predictions.rows.actual, predictions.classes.positive
        for code in np.unique(actual) if positive is None else [positive]:
            yield self.function(_rank(keys[:, code], actual == code, by_row))


def _roc_auc(ranked: Ranked) -> np.ndarray:
    """The chance that a member ranks above another row, with a tie counting as a half."""
    beaten = ranked.others_below + ranked.others_tied / 2
    return np.asarray((ranked.weight * beaten).sum(axis=0) / (ranked.members * ranked.others))


def _average_precision(ranked: Ranked) -> np.ndarray:
    """The mean over the members of the precision among the rows that rank at least as high."""
    found = ranked.members - ranked.members_below
    precision = found / (found + ranked.others - ranked.others_below)
    return np.asarray(np.nansum(ranked.weight * precision, axis=0) / ranked.members)


roc_auc = RankMetric(_roc_auc, span=(0, 1), rests_on="classes")
average_precision = RankMetric(_average_precision, span=(0, 1), rests_on="positives", uses_positive=True)
