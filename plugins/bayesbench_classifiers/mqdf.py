"""The modified quadratic discriminant functions of Kimura, Takashina, Tsuruoka and Miyake (1987)."""

from functools import cached_property
from typing import Any

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.base import Configs
from bayesbench_classifiers.covariance import class_covariances, inverse_cholesky, principal_axes
from bayesbench_classifiers.gaussian import GaussianClassifier, Gaussians


class PrincipalAxesClassifier(GaussianClassifier):
    """Gaussians on each class's own eigenvectors, which no parameter changes."""

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        self.means_, self._covariances = class_covariances(X, members)
        self.__dict__.pop("_principal", None)

    @cached_property
    def _principal(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return principal_axes(self._covariances)

    def _keeping(self, k: np.ndarray, h2: np.ndarray, floor: Any, log_priors: np.ndarray, remedy: str) -> Gaussians:
        """Variances l_1, ..., l_k, h², ..., h². `k` is per config; `h2` per config, or class and config."""
        eigenvalues, eigenvectors, ranks = self._principal
        size = max(1, min(k.max(), ranks.max()))
        if 2 * size > self.means_.shape[1]:
            size = eigenvalues.shape[1]  # Cheaper than measuring what lies off the axes.
        kept = np.arange(size) < np.minimum(k, ranks[:, None])[..., None]
        lowest = (h2 * floor)[..., None]
        variances = np.where(kept, np.maximum(eigenvalues[:, None, :size], lowest), h2[..., None])
        return self._along_axes(eigenvectors[:, :size], variances, h2, log_priors, remedy)


class MQDF1(PrincipalAxesClassifier):
    """p(x|c) = N(x; m, S + h²I), for a class with mean m and covariance S.

    The eigenvectors are those of S, and each eigenvalue l_i becomes l_i + h².
    """

    batch_params = ("h", "priors", "cost")

    def __init__(self, h: float = 1.0, priors: Any = "empirical", cost: Any = None) -> None:
        self.h, self.priors, self.cost = h, priors, cost

    def _joints(self, configs: Configs, log_priors: np.ndarray) -> Gaussians:
        h2 = self._numbers(configs, "h") ** 2
        # With one h there is nothing to share, and a triangular factor is half the work.
        if h2.min() == h2.max() > 0 and (factors := inverse_cholesky(self._covariances, h2[0])):
            axes, log_dets = factors
            precisions = np.ones((*log_priors.shape, axes.shape[1]))
            return Gaussians(self.means_, axes, precisions, log_dets[:, None], log_priors, triangular=True)
        eigenvalues, eigenvectors, ranks = self._principal
        variances = eigenvalues[:, None, :] + h2[:, None]
        variances[(ranks[:, None] < self.means_.shape[1]) & (h2 == 0)] = 0.0
        return self._along_axes(eigenvectors, variances, h2, log_priors, "Use h above 0.")


class MQDF2(PrincipalAxesClassifier):
    """A Gaussian with the eigenvectors of S and the variances l_1, ..., l_k, h², ..., h².

    With y_i the projection of x - m on eigenvector i:

        -2 log p(x|c) = sum_{i<=k} (y_i²/l_i + log l_i) + sum_{i>k} (y_i²/h² + log h²) + d log 2π

    It keeps min(k, rank of S) directions. `floor` raises the kept eigenvalues to at least h².
    """

    batch_params = ("h", "k", "floor", "priors", "cost")

    def __init__(
        self, h: float = 1.0, k: int = 1, floor: bool = False, priors: Any = "empirical", cost: Any = None
    ) -> None:
        self.h, self.k, self.floor, self.priors, self.cost = h, k, floor, priors, cost

    def _joints(self, configs: Configs, log_priors: np.ndarray) -> Gaussians:
        h = self._numbers(configs, "h")
        k = self._numbers(configs, "k", highest=self.means_.shape[1], whole=True)
        return self._keeping(k, h**2, self._flags(configs, "floor"), log_priors, "Use h above 0.")


mqdf1 = Classifier(MQDF1, grid=lambda X: {"h": grids.bandwidths(X)}, limits={"h": (0, None)}, depends_on_scale=True)
mqdf2 = Classifier(
    MQDF2,
    grid=lambda X: {"h": grids.bandwidths(X), "k": grids.directions(X, X.shape[1])},
    limits=lambda X: {"h": (0, None), "k": (1, X.shape[1])},
    depends_on_scale=True,
)
