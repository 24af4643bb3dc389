"""What a metric is: one function of predictions and row weights.

The same function scores a fold, a repeat's pooled rows and a bootstrap draw, during a run or later.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
import pluggy

from bayesbench.errors import BayesbenchError, describe
from bayesbench.metrics.predictions import Classes, Predictions, probabilities

hookimpl = pluggy.HookimplMarker("bayesbench")

Needs = Literal["labels", "probabilities", "ranks", "densities"]
"""Ranks come from probabilities or from a decision function."""


class MetricFault(BayesbenchError):
    """A plugin's metric raised an exception."""


@dataclass(eq=False)
class Metric:
    """`function(actual, predicted)` on labels; with `needs_proba`, `function(actual, probabilities)`.

    Probabilities are (rows, classes), for all classes in sorted order. A function with
    a `labels` argument is also given those classes.
    """

    function: Callable[..., object]
    greater_is_better: bool = True
    needs_proba: bool = False

    takes_weights: ClassVar[bool] = False
    """Whether it can be resampled. A plugin's metric may be a count, which a resample would put on another scale."""

    @hookimpl
    def bayesbench_metric(self) -> "Metric":
        return self

    @property
    def needs(self) -> Needs:
        return "probabilities" if self.needs_proba else "labels"

    @property
    def needs_whole_posteriors(self) -> bool:
        """As opposed to labels, or a few numbers a row that sum them up."""
        return self.needs != "labels"

    def score(self, predictions: Predictions, weights: np.ndarray | None = None) -> np.ndarray:
        """Each config's score under each row of `weights`, as (weightings, configs). NaN where there is none.

        `weights` is (weightings, rows). Without it, every row counts once. Here a weight only says which rows count.
        """
        if weights is not None:
            return np.concatenate([self.score(predictions.take(rows=np.flatnonzero(each))) for each in weights])
        classes = predictions.classes.values
        if not self.needs_proba:
            answers = (classes[codes] for codes in predictions.predicted)
        elif predictions.posteriors is not None:
            answers = (probabilities(each) for each in predictions.posteriors)
        else:
            return no_scores(predictions, weights)
        return np.array([[self._call(classes[predictions.rows.actual], each, classes) for each in answers]])

    def _call(self, actual: np.ndarray, answer: np.ndarray, classes: np.ndarray) -> float:
        try:
            if "labels" in inspect.signature(self.function).parameters:
                return float(self.function(actual, answer, labels=classes))  # type: ignore[arg-type]
            return float(self.function(actual, answer))  # type: ignore[arg-type]
        except Exception as error:
            raise MetricFault(describe(error)) from error

    def needs_every_class(self, classes: Classes) -> bool:
        """Whether it has no meaning on a fold that lacks a class, so that such folds must be pooled.

        A plugin doesn't say. So pool it unless it grows with the rows, as a count does: that would change its scale.
        """
        actual = np.tile(np.arange(len(classes)), 3)
        predicted = np.concatenate([actual[: 2 * len(classes)], np.roll(actual[: len(classes)], 1)])
        if self.needs_proba:
            answer = np.full((len(actual), len(classes)), 0.4 / len(classes))
            answer[np.arange(len(actual)), predicted] += 0.6
        else:
            answer = classes.values[predicted]
        try:
            once, twice = (
                self._call(classes.values[actual.repeat(copies)], answer.repeat(copies, axis=0), classes.values)
                for copies in (1, 2)
            )
        except MetricFault:
            return False
        return abs(twice - once) <= 0.1 * abs(once)


def no_scores(predictions: Predictions, weights: np.ndarray | None) -> np.ndarray:
    return np.full((1 if weights is None else len(weights), len(predictions)), np.nan)


RestsOn = Literal["rows", "classes", "positives", "negatives"]


@dataclass(eq=False, kw_only=True)
class BuiltInMetric(Metric):
    """A metric that scores a whole grid under many weightings at once."""

    span: tuple[float, float] | None = None
    """Its lowest and highest values, if it behaves like a share of some rows."""
    rests_on: RestsOn = "rows"
    """Which rows it is a share of: all, an equal part from each class, or those of one class of two."""
    uses_positive: bool = False
    uses_cost: bool = False

    takes_weights: ClassVar[bool] = True

    def needs_every_class(self, classes: Classes) -> bool:
        return self.rests_on != "rows"

    def effective_size(self, class_sizes: np.ndarray, positive: int | None) -> float:
        """How many independent trials it is worth, given how many each class has."""
        if self.rests_on == "rows":
            return float(class_sizes.sum())
        if self.rests_on == "classes" or positive is None:
            present = class_sizes[class_sizes > 0]
            return float(len(present) ** 2 / (1 / present).sum())
        return float(class_sizes[positive if self.rests_on == "positives" else 1 - positive])
