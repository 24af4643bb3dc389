"""Metrics of the confusion matrix's diagonal and margins."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from bayesbench.arrays import blocks
from bayesbench.metrics.metric import BuiltInMetric
from bayesbench.metrics.predictions import Predictions

_CELLS_AT_ONCE = 2**22


class Counts(NamedTuple):
    """Rows of each class, as (weightings, configs, classes)."""

    hits: np.ndarray
    """In the class, and predicted as it."""
    actual: np.ndarray
    predicted: np.ndarray
    positive: int | None


def count_classes(predictions: Predictions, weights: np.ndarray) -> Counts:
    """Under each weighting. Errors are usually few, so this counts those and derives the rest."""
    actual, classes = predictions.rows.actual, len(predictions.classes)
    by_row = np.ascontiguousarray(weights.T)

    def tally(cells: np.ndarray, rows: np.ndarray, configs: int) -> np.ndarray:
        marks = sparse.csr_array((np.ones(len(rows), by_row.dtype), (cells, rows)), (configs * classes, len(actual)))
        return np.asarray((marks @ by_row).T.reshape(-1, configs, classes), dtype=float)

    config, row = np.divmod(np.flatnonzero(~predictions.correct), len(actual))
    sizes = tally(actual, np.arange(len(actual)), 1)
    hits = sizes - tally(config * classes + actual[row], row, len(predictions))
    claims = hits + tally(config * classes + predictions.predicted[config, row], row, len(predictions))
    return Counts(hits, sizes, claims, predictions.classes.positive)


def _unweighted_counts(predictions: Predictions) -> Counts:
    wrong, right = predictions.misses_and_hits[:, None].astype(float)
    sizes = np.bincount(predictions.rows.actual, minlength=len(predictions.classes)).astype(float)
    return Counts(right, sizes[None, None], wrong + right, predictions.classes.positive)


@dataclass(eq=False)
class CountMetric(BuiltInMetric):
    function: Callable[[Counts], np.ndarray]

    def score(self, predictions: Predictions, weights: np.ndarray | None = None) -> np.ndarray:
        if weights is None:
            return self.function(_unweighted_counts(predictions))
        size = _CELLS_AT_ONCE // max(len(predictions.rows), len(weights) * len(predictions.classes))
        parts = (predictions.labels_of(part) for part in blocks(len(predictions), size))
        return np.concatenate([self.function(count_classes(part, weights)) for part in parts], axis=1)


def _ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Zero where there is nothing to divide by, as in scikit-learn."""
    return top / np.where(bottom > 0, bottom, np.inf)


def _mean_ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """The mean of top / bottom over the classes that occur."""
    return _ratio(_ratio(top, bottom).sum(axis=-1), (bottom > 0).sum(axis=-1))


def _balanced_accuracy(counts: Counts) -> np.ndarray:
    return _mean_ratio(counts.hits, counts.actual)


def _f1_macro(counts: Counts) -> np.ndarray:
    return _mean_ratio(2 * counts.hits, counts.actual + counts.predicted)


def _mcc(counts: Counts) -> np.ndarray:
    rows = counts.actual.sum(axis=-1)
    covariance = counts.hits.sum(axis=-1) * rows - (counts.actual * counts.predicted).sum(axis=-1)
    predicted_spread = (counts.predicted * (counts.predicted.sum(axis=-1, keepdims=True) - counts.predicted)).sum(-1)
    actual_spread = (counts.actual * (rows[..., None] - counts.actual)).sum(axis=-1)
    return _ratio(covariance, np.sqrt(np.abs(predicted_spread * actual_spread))).clip(-1, 1)


def _kappa(counts: Counts) -> np.ndarray:
    rows = counts.actual.sum(axis=-1)
    by_chance = (counts.actual * counts.predicted).sum(axis=-1) / rows
    return _ratio(counts.hits.sum(axis=-1) - by_chance, rows - by_chance)


def _recall_of(counts: Counts, code: int) -> np.ndarray:
    size = counts.actual[..., code]
    return counts.hits[..., code] / np.where(size > 0, size, np.nan)


def _sensitivity(counts: Counts) -> np.ndarray:
    return _recall_of(counts, _positive(counts))


def _specificity(counts: Counts) -> np.ndarray:
    return _recall_of(counts, 1 - _positive(counts))


def _precision(counts: Counts) -> np.ndarray:
    return _ratio(counts.hits, counts.predicted)[..., _positive(counts)]


def _f1(counts: Counts) -> np.ndarray:
    return _ratio(2 * counts.hits, counts.actual + counts.predicted)[..., _positive(counts)]


def _positive(counts: Counts) -> int:
    assert counts.positive is not None
    return counts.positive


balanced_accuracy = CountMetric(_balanced_accuracy, span=(0, 1), rests_on="classes")
f1_macro = CountMetric(_f1_macro, span=(0, 1), rests_on="classes")
mcc = CountMetric(_mcc, span=(-1, 1), rests_on="classes")
kappa = CountMetric(_kappa, span=(-1, 1), rests_on="classes")
sensitivity = CountMetric(_sensitivity, span=(0, 1), rests_on="positives", uses_positive=True)
specificity = CountMetric(_specificity, span=(0, 1), rests_on="negatives", uses_positive=True)
precision = CountMetric(_precision, span=(0, 1), rests_on="positives", uses_positive=True)
f1 = CountMetric(_f1, span=(0, 1), rests_on="positives", uses_positive=True)
