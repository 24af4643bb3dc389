"""A winner's ROC, precision-recall, calibration and reject curves, over all its test rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from bayesbench.analysis.winner import Ranking
from bayesbench.metrics.predictions import NO_CONFIDENCE, Predictions, probabilities
from bayesbench.metrics.ranks import rank_keys
from bayesbench.store.reader import SweepReader

CurveKind = Literal["roc", "pr", "calibration", "reject"]
_MOST_POINTS = 500
_BINS = 10


class Points(NamedTuple):
    x: np.ndarray
    y: np.ndarray


@dataclass(frozen=True)
class Curve:
    points: Points
    x_name: str
    y_name: str
    subject: str
    """Whose curve it is: the positive class's, or all classes'."""
    reference: Points | None = None
    reference_name: str = ""


def winner_predictions(reader: SweepReader, ranking: Ranking) -> Predictions:
    """With all that the store holds."""
    return reader.predictions([ranking.winner_id], "ranks", confidence=True)


def _totals_from_the_top(keys: np.ndarray, is_marked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """At each distinct key, from the highest down: the rows that reach it, and the marked ones among them."""
    rising, marked = np.sort(keys), np.sort(keys[is_marked])
    starts = np.append(0, np.flatnonzero(rising[1:] != rising[:-1]) + 1)
    marked_below = marked.searchsorted(rising[starts])
    return (len(keys) - starts)[::-1], (len(marked) - marked_below)[::-1]


def _thinned(x: np.ndarray, y: np.ndarray) -> Points:
    """Evenly along the curve, so that its corners stay."""
    if len(x) <= _MOST_POINTS:
        return Points(x, y)
    way = np.append(0, (np.abs(np.diff(x)) + np.abs(np.diff(y))).cumsum())
    kept = np.unique(way.searchsorted(np.linspace(0, way[-1], _MOST_POINTS)).clip(max=len(x) - 1))
    return Points(x[kept], y[kept])


def _found(predictions: Predictions) -> tuple[np.ndarray, np.ndarray, str] | None:
    """Rows claimed and members found at each threshold. With many classes, every pair of a row and a class counts."""
    if (keys := rank_keys(predictions, 0)) is None:
        return None
    actual, classes = predictions.rows.actual, predictions.classes
    if classes.positive is None:
        is_member = actual[:, None] == np.arange(len(classes))
        return *_totals_from_the_top(keys.ravel(), is_member.ravel()), "all classes, each against the rest"
    claimed, found = _totals_from_the_top(keys[:, classes.positive], actual == classes.positive)
    return (
        (claimed, found, f"positive class {classes.labels[classes.positive]}") if 0 < found[-1] < claimed[-1] else None
    )


def roc(predictions: Predictions) -> Curve | None:
    if (counts := _found(predictions)) is None:
        return None
    claimed, found, subject = counts
    false_alarms = claimed - found
    points = _thinned(np.append(0, false_alarms / false_alarms[-1]), np.append(0, found / found[-1]))
    return Curve(points, "1 − specificity", "sensitivity", subject, Points(np.arange(2), np.arange(2)), "chance")


def precision_recall(predictions: Predictions) -> Curve | None:
    """As steps, whose area is the average precision. A straight line between two points would promise too much."""
    if (counts := _found(predictions)) is None:
        return None
    claimed, found, subject = counts
    recall, precision = _thinned(found / found[-1], found / claimed)
    steps = Points(np.append(0, recall.repeat(2)[:-1]), precision.repeat(2))
    return Curve(steps, "recall", "precision", subject, Points(np.arange(2), np.full(2, precision[-1])), "chance")


def calibration(predictions: Predictions) -> Curve | None:
    """In tenths of the rows: of two classes by the risk of the positive one, and of more by the confidence."""
    classes, diagonal = predictions.classes, Points(np.arange(2), np.arange(2))
    if classes.positive is not None and predictions.posteriors is not None:
        stated = probabilities(predictions.posteriors[0, :, classes.positive])
        happened = predictions.rows.actual == classes.positive
        names = "predicted risk", "observed risk", f"positive class {classes.labels[classes.positive]}"
    elif predictions.confidence is not None and (predictions.confidence != NO_CONFIDENCE).all():
        stated, happened = predictions.confidence[0] / 100, predictions.correct[0]
        names = "confidence", "share correct", "the predicted class"
    else:
        return None
    edges = np.unique(np.quantile(stated, np.linspace(0, 1, _BINS + 1)[1:-1]))
    _, tenth = np.unique(edges.searchsorted(stated, "left"), return_inverse=True)
    sizes = np.bincount(tenth)
    points = Points(np.bincount(tenth, stated) / sizes, np.bincount(tenth, happened) / sizes)
    return Curve(points, *names, diagonal, "perfectly calibrated")


def reject(predictions: Predictions) -> Curve | None:
    """The error among the rows that remain, as the least certain ones are rejected (Chow, 1970)."""
    if (keys := rank_keys(predictions, 0, as_given=True)) is not None:
        certainty = keys[np.arange(len(keys)), predictions.predicted[0]]
    elif predictions.confidence is not None and (predictions.confidence != NO_CONFIDENCE).all():
        certainty = predictions.confidence[0]
    else:
        return None
    accepted, wrong = _totals_from_the_top(certainty, ~predictions.correct[0])
    points = _thinned(1 - accepted[::-1] / accepted[-1], (wrong / accepted)[::-1])
    return Curve(points, "share of rows rejected", "error among the rest", "the least certain rows rejected first")


CURVES: dict[CurveKind, Callable[[Predictions], Curve | None]] = {
    "roc": roc,
    "pr": precision_recall,
    "calibration": calibration,
    "reject": reject,
}
