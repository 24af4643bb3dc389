"""Picking a class by a cost matrix or a threshold, for any classifier that gives probabilities."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesbench.errors import BayesbenchError, unknown
from bayesbench.experiment.settings import CostMatrix
from bayesbench.metrics.measure import default_positive
from bayesbench.metrics.predictions import Classes
from bayesbench.plugins.batch import least_cost

_ROUNDING = 1e-12  # Three votes of five must reach a threshold of 0.6.


@dataclass(frozen=True)
class Rule:
    classes: Classes
    by_cost: bool
    thresholds: tuple[float | None, ...]
    """For each config: predict the positive class from this posterior up."""

    @cached_property
    def needs_probabilities(self) -> bool:
        return self.by_cost or any(each is not None for each in self.thresholds)

    def decide(self, chosen: np.ndarray, weights: np.ndarray, total: np.ndarray, configs: slice) -> np.ndarray:
        """Class codes (configs, rows), given the classifier's own. The posteriors are `weights / total`."""
        positive, cost = self.classes.positive, self.classes.cost
        if self.by_cost and cost is not None:
            chosen = least_cost(cost, weights)
        thresholds = np.array(self.thresholds[configs], dtype=float)[:, None]
        if positive is not None and not np.isnan(thresholds).all():
            is_positive = weights[positive] / total >= thresholds * (1 - _ROUNDING)
            chosen = np.where(np.isnan(thresholds), chosen, np.where(is_positive, positive, 1 - positive))
        return chosen


def make_classes(values: np.ndarray, sizes: np.ndarray, positive: str | None, cost: CostMatrix | None) -> Classes:
    """`sizes` counts each class's rows."""
    labels = Classes(values).labels
    code = default_positive(sizes)
    if positive is not None:
        if len(labels) != 2:
            raise BayesbenchError(f"--positive is for two classes, and here there are {len(labels)}.")
        if positive not in labels:
            raise unknown("class for --positive:", positive, labels)
        code = labels.index(positive)
    if cost is None:
        return Classes(values, code)
    if len(cost) != len(labels) or any(len(row) != len(labels) for row in cost) or not np.isfinite(cost).all():
        raise BayesbenchError(
            f"The cost matrix must be {len(labels)} by {len(labels)} finite numbers, with a row for each true class "
            f"in sorted order: {', '.join(labels[:12])}."
        )
    return Classes(values, code, np.array(cost, dtype=float))
