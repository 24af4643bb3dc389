"""Batches whose scores are the joints, log P(c) + log p(x|c)."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from bayesbench import Batch, least_cost

LOG_2PI = float(np.log(2 * np.pi))
FIRST = slice(0, 1)


def log_sum_exp(values: np.ndarray) -> np.ndarray:
    """log sum exp over the first axis."""
    top = values.max(axis=0)
    terms = values - top
    np.exp(terms.clip(-300.0, 0.0, out=terms), out=terms)  # exp is slow where it underflows.
    return top + np.log(terms.sum(axis=0))


def rows_per_block(cells_per_row: int, most_rows: int, most_cells: int = 2**22) -> int:
    """How many rows to prepare at a time, for memory to stay bounded."""
    return max(8, min(most_cells // max(cells_per_row, 1), most_rows))


class Joints(Batch):
    """Adds log p(x) and decisions by least expected cost."""

    costs: Mapping[int, np.ndarray] = {}
    """A cost matrix for each config that has one."""

    def joints(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return self.scores(prepared, configs)

    def logp(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return log_sum_exp(self.joints(prepared, configs))

    def decide(self, best: np.ndarray, weights: np.ndarray, configs: slice) -> np.ndarray:
        if not self.costs:
            return best
        chosen = best.copy()
        for place, config in enumerate(range(configs.start, configs.stop)):
            if config in self.costs:
                chosen[place] = least_cost(self.costs[config], weights[:, place])
        return chosen


class Densities(NamedTuple):
    """`at` takes up to `max_rows` rows to log p(x|c), as (classes, configs, rows)."""

    at: Callable[[np.ndarray], np.ndarray]
    max_rows: int


class DensityJoints(Joints):
    """The joints of a model that computes the densities of all its configs together."""

    def __init__(self, densities: Densities, log_priors: np.ndarray) -> None:
        self.densities, self.log_priors, self.max_rows = densities, log_priors, densities.max_rows

    def prepare(self, X: np.ndarray) -> np.ndarray:
        return self.densities.at(X)

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return prepared[:, configs] + self.log_priors[:, configs, None]


class LeftOutJoints(DensityJoints):
    """Leave-one-out joints. It takes row numbers, and scores NaN where a row needs a real refit."""

    def __init__(self, densities: Densities, codes: np.ndarray, priors: np.ndarray, is_empirical: np.ndarray) -> None:
        self.codes, self.is_empirical = codes, is_empirical
        n, N = np.bincount(codes), len(codes)
        with np.errstate(divide="ignore"):
            super().__init__(densities, np.log(np.where(is_empirical, n[:, None] / (N - 1), priors)))
        self.own_class_shift = np.log(np.where(n > 1, (n - 1) / n, np.nan))

    def prepare(self, X: np.ndarray) -> np.ndarray:
        own = self.codes[X]
        densities = self.densities.at(X)
        # The row's own class has one row fewer, which empirical priors feel.
        densities[own, :, np.arange(len(X))] += self.own_class_shift[own, None] * self.is_empirical
        return densities
