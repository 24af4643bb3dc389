"""Naive Bayes with a kernel density for each number (John and Langley, 1995)."""

from functools import partial
from typing import NamedTuple

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.categories import IndependentCategories, naive_densities
from bayesbench_classifiers.numerics.joints import LOG_2PI, Densities, rows_per_block
from bayesbench_classifiers.numerics.line_kernels import LineKernels
from bayesbench_classifiers.numerics.rank import without_constants
from bayesbench_classifiers.parameters import Configs, Cost, Priors
from bayesbench_classifiers.table_coding import Table
from bayesbench_classifiers.tables import TableClassifier, TableJoints

_LEAST_SPREAD = 0.01


class _Sample(NamedTuple):
    """A class's distinct values in a column, how often each occurs, and the bandwidth at a width of 1."""

    values: np.ndarray
    counts: np.ndarray
    h: float


class KernelNaiveBayes(TableClassifier):
    """p(x|c) = prod_j p(x_j|c), over the columns that are present in the row.

    For a number, p(x_j|c) = (1/n) sum_i N(x_j; x_ij, h²) over the class's n values, with Silverman's
    h = width * 0.9 min(sd, IQR/1.34) n^(-1/5). That spread is at least a hundredth of the whole column's.
    For one of v categories, p(x_j|c) = (count + alpha) / (total + alpha v). One that training never saw drops out.
    """

    batch_params = ("width", "alpha", "priors", "cost")

    def __init__(self, width: float = 1.0, alpha: float = 1.0, priors: Priors = "empirical", cost: Cost = None) -> None:
        self.width, self.alpha, self.priors, self.cost = width, alpha, priors, cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        self._categories = IndependentCategories(X, self.is_category_, members)
        numbers = np.flatnonzero(~self.is_category_)
        varies = np.fmax.reduce(X)[numbers] > np.fmin.reduce(X)[numbers]
        columns = without_constants(numbers, ~varies, self._name_columns)
        self._samples = {j: _class_samples(X[:, j], members) for j in columns}

    def _joints(self, configs: Configs) -> TableJoints:
        width, of_config = np.unique(configs.numbers("width", lowest=1e-6), return_inverse=True)
        kernels = {
            j: [LineKernels(values, counts, width * h) for values, counts, h in samples]
            for j, samples in self._samples.items()
        }
        numbers = partial(_log_kernel_densities, kernels, (len(self.classes_), len(width)))
        at = partial(naive_densities, numbers, of_config, self._categories, configs.numbers("alpha"))
        max_rows = rows_per_block(max(len(self.classes_) * len(configs), self.n_features_in_), 8192)
        return TableJoints(self._coder, Densities(at, max_rows), configs.log_priors())


def _class_samples(column: np.ndarray, members: list[np.ndarray]) -> list[_Sample]:
    """A class that has no value in the column takes all the column's values."""
    everything = _present(column)
    least_spread = _LEAST_SPREAD * _spread(everything)
    samples = []
    for rows in members:
        x = _present(column[rows])
        if len(x) == 0:
            x = everything
        h = 0.9 * max(_spread(x), least_spread) * len(x) ** (-1 / 5)
        samples.append(_Sample(*np.unique(x, return_counts=True), h))
    return samples


def _present(column: np.ndarray) -> np.ndarray:
    return np.sort(column[~np.isnan(column)])


def _spread(ordered: np.ndarray) -> float:
    """min(sd, IQR/1.34), or sd where the quartiles coincide, as in R's bw.nrd0."""
    if ordered[0] == ordered[-1]:
        return 0.0
    lower, upper = np.interp([0.25, 0.75], np.linspace(0, 1, len(ordered)), ordered)
    sd = float(ordered.std(ddof=1))
    return min(sd, (upper - lower) / 1.34) or sd


def _log_kernel_densities(kernels: dict[int, list[LineKernels]], shape: tuple[int, int], X: np.ndarray) -> np.ndarray:
    """sum_j log p(x_j|c) over the present numbers, as (classes, widths, rows)."""
    sums = np.zeros((*shape, len(X)))
    for j, by_class in kernels.items():
        x, place = np.unique(X[:, j], return_inverse=True)
        present = slice(np.count_nonzero(~np.isnan(x)))  # A gap sorts last, and keeps a log of zero.
        logs = np.zeros((*shape, len(x)))
        for code, each in enumerate(by_class):
            logs[code, :, present] = each.log_means(x[present]) - np.log(each.h[:, None]) - LOG_2PI / 2
        sums += logs.take(place, axis=2)
    return sums


def _grid(X: Table) -> dict[str, list[float]]:
    return grids.by_kind(X, for_numbers={"width": [0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10]}, for_categories={})


kernel_nb = Classifier(KernelNaiveBayes, grid=_grid, limits={"width": (0, None), "alpha": (0, None)}, takes_table=True)
