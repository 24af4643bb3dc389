"""A metric under its name and version, the list of the built-in ones, and picking the best score."""

import json
from dataclasses import dataclass

import numpy as np

from bayesbench.errors import BayesbenchError
from bayesbench.metrics import counts, means, ranks
from bayesbench.metrics.metric import BuiltInMetric, Metric, MetricFault
from bayesbench.metrics.predictions import Classes, Predictions

BUILT_IN: dict[str, BuiltInMetric] = {
    name: value
    for module in (means, counts, ranks)
    for name, value in vars(module).items()
    if isinstance(value, BuiltInMetric)
}
ALWAYS_SCORED = ("accuracy", "balanced_accuracy", "f1_macro", "log_loss", "brier")
_TIE = 1e-12  # Equal fold scores in another order can differ in the last bits of their mean.


@dataclass(frozen=True)
class Measure:
    name: str
    code: str
    """A digest of a plugin's code; empty for a built-in metric."""
    greater_is_better: bool
    metric: Metric | None
    """None for a plugin's metric that is known only by its stored scores."""

    @classmethod
    def built_in(cls, name: str) -> "Measure":
        return cls(name, "", BUILT_IN[name].greater_is_better, BUILT_IN[name])

    @property
    def sign(self) -> int:
        return 1 if self.greater_is_better else -1

    @property
    def depends_on_classes(self) -> bool:
        return isinstance(self.metric, BuiltInMetric) and (self.metric.uses_positive or self.metric.uses_cost)

    def score(self, predictions: Predictions) -> tuple[np.ndarray, dict[int, str]]:
        """Each config's score on all the rows, or NaN; and why a plugin's function failed, for those where it did."""
        assert self.metric is not None
        if self.metric.takes_weights:
            return self.metric.score(predictions)[0], {}
        values, faults = np.full(len(predictions), np.nan), {}
        for config in range(len(predictions)):
            try:
                values[config] = self.metric.score(predictions.take(slice(config, config + 1)))[0, 0]
            except MetricFault as fault:
                faults[config] = f"The metric {self.name} failed: {fault}"
        return np.where(np.isfinite(values), values, np.nan), faults

    def version(self, classes: Classes) -> str:
        """Scores of one name can be compared only if this is the same."""
        if isinstance(self.metric, BuiltInMetric):
            if self.metric.uses_positive and classes.positive is not None:
                return f"positive={classes.labels[classes.positive]}"
            if self.metric.uses_cost and classes.cost is not None:
                return f"cost={json.dumps(classes.cost.tolist())}"
        return self.code

    def check_applies(self, classes: Classes, dataset: str) -> None:
        if isinstance(self.metric, counts.CountMetric) and self.metric.uses_positive and len(classes) != 2:
            raise BayesbenchError(
                f"{self.name} is for two classes, and {dataset} has {len(classes)}. Try balanced_accuracy or f1_macro."
            )
        if self.metric is means.cost and classes.cost is None:
            raise BayesbenchError(
                "The metric cost needs a matrix with a row per true class, as in --cost [[0,1],[5,0]]."
            )


def default_positive(class_sizes: np.ndarray) -> int | None:
    """The rarer class of two, or the later on a tie."""
    return int(class_sizes[1] <= class_sizes[0]) if len(class_sizes) == 2 else None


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
