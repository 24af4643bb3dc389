"""Metrics that are a mean over the rows. Each function gives a value per config and row, or None."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from bayesbench.arrays import blocks
from bayesbench.metrics.metric import BuiltInMetric, Needs, no_scores
from bayesbench.metrics.predictions import Predictions

_EPS = float(np.finfo(float).eps)
_CELLS_AT_ONCE = 2**22


@dataclass(eq=False)
class MeanMetric(BuiltInMetric):
    function: Callable[[Predictions], np.ndarray | None]
    reads: Needs = "labels"
    from_summaries: bool = False
    """Whether `truth`, `squares` and `logp` are enough for it, so that a sweep need not hold whole posteriors."""

    @property
    def needs(self) -> Needs:
        return self.reads

    @property
    def needs_whole_posteriors(self) -> bool:
        return self.reads != "labels" and not self.from_summaries

    def score(self, predictions: Predictions, weights: np.ndarray | None = None) -> np.ndarray:
        values = self.function(predictions)
        if values is None:
            return no_scores(predictions, weights)
        if weights is None:
            return values.mean(axis=1)[None]
        # Sums of whole numbers are exact in float32 up to 2**24, and twice as fast.
        is_small = values.dtype == bool and weights.dtype == np.float32 and values.shape[1] < 2**23
        kind = np.float32 if is_small else np.float64
        weights = weights.astype(kind, copy=False)
        sums = [
            weights @ values[part].astype(kind).T for part in blocks(len(values), _CELLS_AT_ONCE // values.shape[1])
        ]
        return np.concatenate(sums, axis=1) / weights.sum(axis=1, dtype=float)[:, None]


def _correct(predictions: Predictions) -> np.ndarray:
    return predictions.correct


def _cost(predictions: Predictions) -> np.ndarray | None:
    matrix = predictions.classes.cost
    return None if matrix is None else matrix[predictions.rows.actual, predictions.predicted]


def _log_loss(predictions: Predictions) -> np.ndarray | None:
    predictions.summarise_posteriors()
    if predictions.truth is None:
        return None
    return -np.log(predictions.truth.clip(_EPS, 1 - _EPS))


def _brier(predictions: Predictions) -> np.ndarray | None:
    predictions.summarise_posteriors()
    if predictions.truth is None or predictions.squares is None:
        return None
    squared_error = (predictions.squares - 2 * predictions.truth + 1).clip(0.0, 2.0)
    return squared_error / 2 if len(predictions.classes) == 2 else squared_error


def _logp(predictions: Predictions) -> np.ndarray | None:
    return predictions.logp


def _among_top(k: int, predictions: Predictions) -> np.ndarray | None:
    """As in scikit-learn, the later of two classes that tie ranks higher."""
    values = predictions.decisions
    if (posteriors := predictions.posteriors) is not None:
        values = np.where(posteriors == 0, -np.inf, posteriors)  # Logarithms are negative, so they sort below the rest.
    if values is None:
        return None
    actual = predictions.rows.actual
    own = values[:, np.arange(len(actual)), actual][..., None]
    is_later = np.arange(len(predictions.classes)) > actual[:, None]
    return np.asarray(((values > own) | ((values == own) & is_later)).sum(axis=2) < k)


accuracy = MeanMetric(_correct, span=(0, 1))
cost = MeanMetric(_cost, greater_is_better=False, uses_cost=True)
log_loss = MeanMetric(_log_loss, greater_is_better=False, reads="probabilities", from_summaries=True)
brier = MeanMetric(_brier, greater_is_better=False, reads="probabilities", from_summaries=True)
logp = MeanMetric(_logp, reads="densities", from_summaries=True)
top_2, top_3, top_5, top_10 = (MeanMetric(partial(_among_top, k), reads="ranks", span=(0, 1)) for k in (2, 3, 5, 10))
