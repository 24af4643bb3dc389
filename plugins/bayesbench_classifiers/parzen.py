"""The Parzen window classifier."""

from typing import Any

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.base import LOG_2PI, BayesClassifier, Configs, Joints
from bayesbench_classifiers.kernel_sums import Kernels


class Parzen(BayesClassifier):
    """p(x|c) = (1/n) sum_i N(x; x_i, h²I), over the n training rows x_i of the class.

    The sum is exact: only terms below its rounding error are skipped.
    """

    batch_params = ("h", "priors", "cost")

    def __init__(self, h: float = 1.0, priors: Any = "empirical", cost: Any = None) -> None:
        self.h, self.priors, self.cost = h, priors, cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        self._kernels = [Kernels(X[rows]) for rows in members]
        self._place = np.empty(len(X), dtype=int)
        for rows in members:
            self._place[rows] = np.arange(len(rows))

    def _densities(self, configs: Configs) -> "_Densities":
        h = self._numbers(configs, "h")
        if (h**2 < np.finfo(float).tiny).any():
            raise ValueError("h must be above 0 for a Parzen window.")
        return _Densities(self._kernels, h)

    def _joints(self, configs: Configs, log_priors: np.ndarray) -> Joints:
        return _Windows(self._densities(configs), log_priors)

    def _left_out(self, configs: Configs, X: np.ndarray, codes: np.ndarray) -> "_LeftOut":
        return _LeftOut(self._densities(configs), X, codes, self._place)


class _Densities:
    def __init__(self, kernels: list[Kernels], h: np.ndarray) -> None:
        self.kernels = kernels
        self.h, self.of_config = np.unique(h, return_inverse=True)
        self.max_rows = int(np.clip(2**22 // (len(kernels) * len(h)), 8, 512))

    def __call__(self, X: np.ndarray, codes: np.ndarray | None = None, place: Any = None) -> np.ndarray:
        """log p(x|c) as (classes, configs, rows). Given `codes`, rows skip their own kernel at `place`."""
        densities = np.empty((len(self.kernels), len(self.h), len(X)))
        for code, kernels in enumerate(self.kernels):
            skipped = np.full(len(X), -1) if codes is None else np.where(codes == code, place, -1)
            n = np.maximum(len(kernels.rows) - (skipped >= 0), 1)
            densities[code] = kernels.log_sums(X, 1 / (2 * self.h**2), skipped) - np.log(n)
        densities -= X.shape[1] * (np.log(self.h) + LOG_2PI / 2)[:, None]
        return densities[:, self.of_config]


class _Windows(Joints):
    def __init__(self, densities: _Densities, log_priors: np.ndarray) -> None:
        self.densities, self.log_priors, self.max_rows = densities, log_priors, densities.max_rows

    def prepare(self, X: np.ndarray) -> np.ndarray:
        return self.densities(X)

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return prepared[:, configs] + self.log_priors[:, configs, None]


class _LeftOut:
    def __init__(self, densities: _Densities, X: np.ndarray, codes: np.ndarray, place: np.ndarray) -> None:
        self.densities, self.X, self.codes, self.place = densities, X, codes, place
        self.max_rows = densities.max_rows

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        return self.densities(self.X[rows], self.codes[rows], self.place[rows])


parzen = Classifier(Parzen, grid=lambda X: {"h": grids.bandwidths(X)}, limits={"h": (0, None)}, depends_on_scale=True)
