"""The smoothed share of a category, which every model of categories uses."""

from collections.abc import Callable

import numpy as np

from bayesbench_classifiers.numerics.levels import Levels, sum_entries, with_zeros_for_no_level

# alpha = 0 is taken as its limit. So 0/0 is 1/v, and a row that every class rules out still has posteriors.
_LEAST_ALPHA = 1e-290


def log_shares(count: np.ndarray, total: np.ndarray, v: np.ndarray | int, alpha: np.ndarray) -> np.ndarray:
    """log (count + alpha) / (total + alpha v), with a new last axis for the values of alpha."""
    alpha = np.maximum(alpha, _LEAST_ALPHA)
    shares = (count[..., None] + alpha) / (total[..., None] + np.multiply.outer(v, alpha))
    return np.log(shares, out=shares)


def log_shares_in_columns(counts: np.ndarray, levels: Levels, alpha: np.ndarray) -> np.ndarray:
    """The same for `counts` (..., levels, classes), where a level's total is that of its column."""
    return log_shares(counts, levels.column_totals(counts), levels.sizes[levels.column_of, None], alpha)


class IndependentCategories:
    """The columns of categories in a naive model."""

    def __init__(self, X: np.ndarray, is_category: np.ndarray, members: list[np.ndarray]) -> None:
        self.levels = Levels(X, is_category, np.flatnonzero(is_category))
        self.counts = self.levels.class_counts(self.levels.of(X), members)

    def log_densities(self, X: np.ndarray, alpha: np.ndarray) -> np.ndarray:
        """sum_j log p(x_j|c), as (classes, values of alpha, rows)."""
        log_factors = with_zeros_for_no_level(log_shares_in_columns(self.counts, self.levels, alpha))
        return sum_entries(log_factors, self.levels.of(X)).transpose(1, 2, 0)


def naive_densities(
    numbers: Callable[[np.ndarray], np.ndarray],
    of_config: np.ndarray,
    categories: IndependentCategories,
    alphas: np.ndarray,
    X: np.ndarray,
) -> np.ndarray:
    """log p(x|c) as (classes, configs, rows): that of the numbers, in the place `of_config`, plus the categories'."""
    densities = numbers(X)[:, of_config]
    if categories.levels.count:
        alpha, of_alpha = np.unique(alphas, return_inverse=True)
        densities += np.ascontiguousarray(categories.log_densities(X, alpha))[:, of_alpha]
    return densities
