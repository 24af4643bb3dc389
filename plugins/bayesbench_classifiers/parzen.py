"""The Parzen window classifier."""

from functools import partial

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.base import BayesClassifier
from bayesbench_classifiers.numerics.joints import LOG_2PI, Densities, DensityJoints, rows_per_block
from bayesbench_classifiers.numerics.kernel_sums import Kernels, log_mean_kernels
from bayesbench_classifiers.parameters import Configs, Cost, Priors


class Parzen(BayesClassifier):
    """p(x|c) = (1/n) sum_i exp(-|x - x_i|² / 2h²) / (2πh²)^(d/2), over the n training rows x_i of the class.

    The sum is exact: only terms below its rounding error are skipped.
    """

    batch_params = ("h", "priors", "cost")

    def __init__(self, h: float = 1.0, priors: Priors = "empirical", cost: Cost = None) -> None:
        self.h, self.priors, self.cost = h, priors, cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        self._kernels = [Kernels(X, rows) for rows in members]

    def _joints(self, configs: Configs) -> DensityJoints:
        densities = Densities(partial(log_densities, self._kernels, _bandwidths(configs)), self._max_rows(configs))
        return DensityJoints(densities, configs.log_priors())

    def _left_out(self, configs: Configs, X: np.ndarray, codes: np.ndarray) -> Densities:
        h = _bandwidths(configs)
        return Densities(lambda rows: log_densities(self._kernels, h, X[rows], without=rows), self._max_rows(configs))

    def _max_rows(self, configs: Configs) -> int:
        return rows_per_block(len(self.classes_) * len(configs), 512)


def log_densities(
    classes: list[Kernels], h: np.ndarray, X: np.ndarray, without: np.ndarray | None = None
) -> np.ndarray:
    """log p(x|c), as (classes, values of h, rows). Row j leaves out the training row without[j]."""
    d = X.shape[1]
    log_means = log_mean_kernels(classes, X, rates=1 / (2 * h**2), without=without)
    return log_means - d / 2 * (LOG_2PI + np.log(h[:, None] ** 2))


def _bandwidths(configs: Configs) -> np.ndarray:
    h = configs.numbers("h")
    if (h**2 < np.finfo(float).tiny).any():
        raise ValueError("h must be above 0 for a Parzen window.")
    return h


parzen = Classifier(Parzen, grid=lambda X: {"h": grids.bandwidths(X)}, limits={"h": (0, None)}, depends_on_scale=True)
