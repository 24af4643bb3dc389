"""The optional fast path of the plugin API: score many configs from one fit."""

from typing import Any

import numpy as np

# Scores this close differ by rounding alone, which must not decide between classes that tie.
TIE = 1e-11


class Batch:
    """Scores for a list of configs, all from one fitted estimator.

    An estimator opts in with `batch_params`, the names that need no refit, and a method
    `batch(configs)` that returns one of these. The runner calls `prepare` once per block of
    rows and `scores` for each slice of the configs, from several threads at once.
    """

    max_rows: int = 4096
    """The most rows to hand to `prepare` at a time."""

    def prepare(self, X: Any) -> Any:
        """Whatever all configs share for these rows, such as distances or projections."""
        return X

    def scores(self, prepared: Any, configs: slice) -> np.ndarray:
        """Log posteriors up to a constant per row: a new array (classes, configs, rows)."""
        raise NotImplementedError

    def logp(self, prepared: Any, configs: slice) -> np.ndarray | None:
        """log p(x) as (configs, rows), or None for a model that has no density."""
        return None

    def decide(self, best: np.ndarray, weights: np.ndarray, configs: slice) -> np.ndarray:
        """The class index to predict, (configs, rows). `best` has the largest posterior.

        `weights` (classes, configs, rows) is proportional to the posteriors. Change neither in place.
        """
        return best


def least_cost(cost: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The first class with the least expected cost. `weights` (classes, ...) is proportional to the posteriors."""
    expected = np.tensordot(cost, weights, axes=(0, 0))
    least = expected.min(axis=0)
    return np.asarray((expected <= least + TIE * np.abs(least)).argmax(axis=0))
