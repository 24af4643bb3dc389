"""The built-in metrics, in forms that score a whole grid, or many resamples, at once."""

from typing import NamedTuple

import numpy as np

from bayesbench.plugins.specs import Metric

_EPS = float(np.finfo(float).eps)
_TIE = 1e-12  # Equal fold scores in another order can differ in the last bits of their mean.


class Counts(NamedTuple):
    """Rows per class, each (..., classes): predicted rightly, in the class, and predicted as the class."""

    hits: np.ndarray
    actual: np.ndarray
    predicted: np.ndarray


class CountMetric(Metric):
    """A metric whose function takes Counts."""


class RowMetric(Metric):
    """The mean over rows of `function(rows)`, which takes Rows."""


class Rows(NamedTuple):
    """Per row: the true class's posterior, the sum of all squared posteriors, and log p(x)."""

    truth: np.ndarray
    squares: np.ndarray
    logp: np.ndarray | None
    classes: int


def count_classes(actual: np.ndarray, predicted: np.ndarray, classes: int) -> Counts:
    """Counts for class codes `predicted` (configs, rows)."""
    sizes = np.bincount(actual, minlength=classes)
    hits = np.empty((len(predicted), classes))
    claims = np.empty_like(hits)
    step = max(1, 2**18 // max(len(actual), classes))
    for start in range(0, len(predicted), step):
        block = predicted[start : start + step]
        # Errors are usually few, so count those and derive the rest.
        config, row = np.divmod(np.flatnonzero(block != actual.astype(block.dtype)), len(actual))
        missed, invented = (
            np.bincount(config * classes + codes, minlength=len(block) * classes).reshape(-1, classes)
            for codes in (actual[row], block[config, row])
        )
        hits[start : start + step] = sizes - missed
        claims[start : start + step] = sizes - missed + invented
    return Counts(hits, sizes.astype(float), claims)


def _mean_ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """The mean of top / bottom over the classes that occur."""
    return (top / np.maximum(bottom, 1)).sum(-1) / np.maximum((bottom > 0).sum(-1), 1)


def _accuracy(counts: Counts) -> np.ndarray:
    return counts.hits.sum(-1) / np.maximum(counts.actual.sum(-1), 1)


def _balanced_accuracy(counts: Counts) -> np.ndarray:
    return _mean_ratio(counts.hits, counts.actual)


def _f1_macro(counts: Counts) -> np.ndarray:
    return _mean_ratio(2 * counts.hits, counts.actual + counts.predicted)


def _mcc(counts: Counts) -> np.ndarray:
    hits, actual, predicted = counts
    rows = actual.sum(-1)
    covariance = hits.sum(-1) * rows - (actual * predicted).sum(-1)
    variances = (rows**2 - (predicted**2).sum(-1)) * (rows**2 - (actual**2).sum(-1))
    return covariance / np.sqrt(np.maximum(variances, 1))


def _log_loss(rows: Rows) -> np.ndarray:
    return -np.log(rows.truth.clip(_EPS, 1 - _EPS))


def _brier(rows: Rows) -> np.ndarray:
    squared_error = (rows.squares - 2 * rows.truth + 1).clip(0.0, 2.0)
    return squared_error / 2 if rows.classes == 2 else squared_error


def _logp(rows: Rows) -> np.ndarray | None:
    return rows.logp


def _roc_auc(actual: np.ndarray, probabilities: np.ndarray, labels: np.ndarray) -> float:
    """Each class against the rest, averaged over the classes that the fold holds."""
    areas = []
    for column in [1] if len(labels) == 2 else range(len(labels)):
        member = actual == labels[column]
        inside, outside = probabilities[member, column], np.sort(probabilities[~member, column])
        if len(inside) and len(outside):
            beaten = outside.searchsorted(inside, "left") + outside.searchsorted(inside, "right")
            areas.append(beaten.sum() / (2 * len(inside) * len(outside)))
    if not areas:
        raise ValueError("the fold holds one class only; use fewer folds")
    return float(np.mean(areas))


accuracy = CountMetric(_accuracy)
balanced_accuracy = CountMetric(_balanced_accuracy)
f1_macro = CountMetric(_f1_macro)
mcc = CountMetric(_mcc)
log_loss = RowMetric(_log_loss, greater_is_better=False, needs_proba=True)
brier = RowMetric(_brier, greater_is_better=False, needs_proba=True)
logp = RowMetric(_logp, needs_proba=True)
roc_auc = Metric(_roc_auc, needs_proba=True)

SHARES = ("accuracy", "balanced_accuracy", "f1_macro")
ALWAYS_SCORED = (*SHARES, "log_loss", "brier")
BUILT_IN = {name: value for name, value in list(globals().items()) if isinstance(value, Metric)}


def pick_best(values: np.ndarray, greater_is_better: bool, log_losses: np.ndarray | None = None) -> int | None:
    """The best score's index, with ties going to the lower log loss, then to the first. NaN never wins."""
    gains = values if greater_is_better else -values
    if np.isnan(gains).all():
        return None
    top = np.nanmax(gains)
    tied = np.flatnonzero(gains >= top - _TIE * abs(top))
    if log_losses is not None and (second := pick_best(log_losses[tied], False)) is not None:
        return int(tied[second])
    return int(tied[0])
