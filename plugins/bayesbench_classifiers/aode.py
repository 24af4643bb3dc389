"""Averaged one-dependence estimators (Webb, Boughton and Wang, 2005)."""

from collections.abc import Iterator

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.categories import log_shares_in_columns
from bayesbench_classifiers.numerics.joints import Densities, log_sum_exp, rows_per_block
from bayesbench_classifiers.numerics.levels import Levels, sum_entries, with_zeros_for_no_level
from bayesbench_classifiers.numerics.pair_counts import PairCounts
from bayesbench_classifiers.parameters import Configs, Cost, Priors
from bayesbench_classifiers.tables import TableClassifier, TableJoints


class AODE(TableClassifier):
    """p(x|c) = the mean over the row's present columns i of p(x_i|c) prod_{j != i} p(x_j|c, x_i).

    Each factor is (count + alpha) / (total + alpha v), for a column with v categories. Numbers are cut into
    `bins` at their quantiles. A gap, or a category that training never saw, drops out.
    """

    batch_params = ("alpha", "priors", "cost")

    def __init__(self, bins: int = 5, alpha: float = 1.0, priors: Priors = "empirical", cost: Cost = None) -> None:
        self.bins, self.alpha, self.priors, self.cost = bins, alpha, priors, cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        bins = self._own_config().numbers("bins", lowest=2, whole=True).item()
        self._counts = PairCounts(Levels(X, self.is_category_, np.arange(X.shape[1]), bins), X, members)

    def _joints(self, configs: Configs) -> TableJoints:
        alpha, of_config = np.unique(configs.numbers("alpha"), return_inverse=True)
        d, classes = self.n_features_in_, len(self.classes_)
        max_rows = rows_per_block(d * (classes * len(configs) + d), 4096)
        densities = Densities(_OneDependence(self._counts, alpha, of_config), max_rows)
        return TableJoints(self._coder, densities, configs.log_priors())


class _OneDependence:
    def __init__(self, counts: PairCounts, alpha: np.ndarray, of_config: np.ndarray) -> None:
        self.counts, self.levels, self.alpha, self.of_config = counts, counts.levels, alpha, of_config
        groups = counts.groups()
        self.whole_table = self.log_factors(groups[0]) if len(groups) == 1 else None

    def log_factors(self, parents: np.ndarray) -> np.ndarray:
        """log p(x_j|c, x_i), as (these levels of x_i, levels of x_j, classes, alphas). At j = i, log p(x_i|c)."""
        table = log_shares_in_columns(self.counts.pairs(parents), self.levels, self.alpha)
        alone = log_shares_in_columns(self.counts.singles, self.levels, self.alpha)
        table[np.arange(len(parents)), parents] = alone[parents]
        return with_zeros_for_no_level(table, axis=1)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """log p(x|c), as (classes, configs, rows)."""
        x = self.levels.of(X)
        is_present = x < self.levels.count
        log_products = np.full((*x.T.shape, len(self.counts.by_class), len(self.alpha)), -np.inf)
        for parents, table in self._tables(x[is_present]):
            first_entry = np.full(self.levels.count + 1, -1, dtype=np.int32)
            first_entry[parents] = np.arange(len(parents)) * table.shape[1]
            factors = table.reshape(-1, *table.shape[2:])
            firsts = first_entry.take(x.T)
            pairs = np.flatnonzero(firsts >= 0)  # Of a column i and a row.
            entries = x.take(pairs % len(x), axis=0)
            entries += firsts.take(pairs)[:, None]
            log_products.reshape(x.size, *factors.shape[1:])[pairs] = sum_entries(factors, entries)
        log_products[0, ~is_present.any(axis=1)] = 0.0  # An empty product.
        log_means = log_sum_exp(log_products) - np.log(is_present.sum(axis=1).clip(min=1))[:, None, None]
        return log_means.transpose(1, 2, 0)[:, self.of_config]

    def _tables(self, needed: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Groups of parent levels with their factors. A table too large to keep is made afresh, where it is needed."""
        if self.whole_table is not None:
            yield np.arange(self.levels.count), self.whole_table
            return
        for parents in self.counts.groups(np.unique(needed)):
            yield parents, self.log_factors(parents)


aode = Classifier(AODE, grid=grids.bins_and_alphas, limits={"bins": (2, None), "alpha": (0, None)}, takes_table=True)
