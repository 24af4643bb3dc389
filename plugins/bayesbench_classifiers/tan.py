"""Tree-augmented naive Bayes (Friedman, Geiger and Goldszmidt, 1997)."""

from functools import partial

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.categories import log_shares, log_shares_in_columns
from bayesbench_classifiers.numerics.joints import Densities, rows_per_block
from bayesbench_classifiers.numerics.levels import Levels, sum_entries, with_zeros_for_no_level
from bayesbench_classifiers.numerics.pair_counts import PairCounts
from bayesbench_classifiers.parameters import Configs, Cost, Priors
from bayesbench_classifiers.tables import TableClassifier, TableJoints

NO_PARENT = -1


class TAN(TableClassifier):
    """p(x|c) = prod_j p(x_j|c, x_parent(j)), on one tree for all classes, with the first column as its root.

    The tree has the largest sum of I(x_i; x_j | c) over its edges, and `parents_` holds each column's parent.
    Each factor is (count + alpha) / (total + alpha v), for a column with v categories. Numbers are cut into `bins`
    at their quantiles, and a gap is a category. One that training never saw drops out, and its children take p(x_j|c).
    """

    batch_params = ("alpha", "priors", "cost")

    def __init__(self, bins: int = 5, alpha: float = 1.0, priors: Priors = "empirical", cost: Cost = None) -> None:
        self.bins, self.alpha, self.priors, self.cost = bins, alpha, priors, cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        bins = self._own_config().numbers("bins", lowest=2, whole=True).item()
        self._levels = Levels(X, self.is_category_, np.arange(X.shape[1]), bins, gap_is_level=True)
        counts = PairCounts(self._levels, X, members)
        self.parents_ = heaviest_tree(conditional_information(counts, self.counts_))
        self._singles = counts.singles
        self._edges = [counts.between(i, j) for j, i in enumerate(self.parents_) if i != NO_PARENT]

    def _joints(self, configs: Configs) -> TableJoints:
        alpha = configs.numbers("alpha")
        alone = with_zeros_for_no_level(log_shares_in_columns(self._singles, self._levels, alpha))
        given_parent = [log_shares(n, n.sum(axis=1, keepdims=True), n.shape[1], alpha) for n in self._edges]
        log_factors = np.concatenate([alone, *(edge.reshape(-1, *alone.shape[1:]) for edge in given_parent)])
        at = partial(_log_densities, self._levels, self.parents_, log_factors)
        densities = Densities(at, rows_per_block(max(alone[0].size, self.n_features_in_), 4096))
        return TableJoints(self._coder, densities, configs.log_priors())


def conditional_information(counts: PairCounts, n_c: np.ndarray) -> np.ndarray:
    """I(x_i; x_j | c) = sum over a, b and c of (n_abc / N) log(n_abc n_c / (n_ac n_bc)), as (columns, columns)."""
    levels = counts.levels
    information = np.zeros((len(levels.columns), len(levels.columns)))
    for group in counts.groups():
        n_abc, n_ac, n_bc = counts.pairs(group), counts.singles[group, None], counts.singles
        ratios = np.divide(n_abc * n_c, n_ac * n_bc, out=np.ones_like(n_abc), where=n_abc > 0)
        by_levels = np.vecdot(n_abc, np.log(ratios)) / n_c.sum()
        np.add.at(information, levels.column_of[group], np.add.reduceat(by_levels, levels.starts, axis=1))
    return information


def heaviest_tree(weights: np.ndarray) -> np.ndarray:
    """Each node's parent in the spanning tree of the largest weight, from node 0."""
    lengths = np.triu(weights.max() + 1 - weights, 1)  # SciPy takes a length of zero for no edge.
    _, parents = breadth_first_order(minimum_spanning_tree(lengths), 0, directed=False)
    return np.maximum(parents, NO_PARENT)


def _log_densities(levels: Levels, parents: np.ndarray, log_factors: np.ndarray, X: np.ndarray) -> np.ndarray:
    """log p(x|c), as (classes, configs, rows). `log_factors` lists p(x_j|c) by level, then each edge's table."""
    entries = levels.of(X).astype(int)
    is_known, codes = entries < levels.count, entries - levels.starts
    i, j = parents[1:], np.arange(1, len(parents))
    edge_sizes = levels.sizes[i] * levels.sizes[j]
    edge_starts = levels.count + 1 + edge_sizes.cumsum() - edge_sizes
    given_parent = edge_starts + codes[:, i] * levels.sizes[j] + codes[:, j]
    entries[:, j] = np.where(is_known[:, i] & is_known[:, j], given_parent, entries[:, j])
    return sum_entries(log_factors, entries).transpose(1, 2, 0)


tan = Classifier(TAN, grid=grids.bins_and_alphas, limits={"bins": (2, None), "alpha": (0, None)}, takes_table=True)
