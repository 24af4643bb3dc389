"""Regularised discriminant analysis (Friedman, 1989)."""

from typing import Any

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers.base import Configs
from bayesbench_classifiers.covariance import class_covariances, pool, principal_axes
from bayesbench_classifiers.gaussian import GaussianClassifier, Gaussians


class RDA(GaussianClassifier):
    """p(x|c) = N(x; m, (1 - gamma) A + gamma (tr A / d) I), with A = (1 - pooling) S + pooling T.

    S is the class's covariance and T the pooled one. gamma leaves the eigenvectors of A as they are.
    """

    batch_params = ("gamma", "priors", "cost")

    def __init__(self, pooling: float = 0.5, gamma: float = 0.1, priors: Any = "empirical", cost: Any = None) -> None:
        self.pooling, self.gamma, self.priors, self.cost = pooling, gamma, priors, cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        pooling = self._numbers([{}], "pooling", highest=1)[0]
        self.means_, covariances = class_covariances(X, members)
        T = pool(covariances, self.counts_)
        self._principal = principal_axes([S.blend(T, pooling) for S in covariances])

    def _joints(self, configs: Configs, log_priors: np.ndarray) -> Gaussians:
        gamma = self._numbers(configs, "gamma", highest=1)
        eigenvalues, eigenvectors, ranks = self._principal
        d = self.means_.shape[1]
        sphere = gamma * eigenvalues.sum(axis=1, keepdims=True) / d
        variances = (1 - gamma[:, None]) * eigenvalues[:, None, :] + sphere[..., None]
        variances[(ranks[:, None] < d) & (gamma == 0)] = 0.0
        remedy = "Raise gamma or pooling above 0, and standardize columns of very different scales."
        return self._along_axes(eigenvectors, variances, sphere, log_priors, remedy)


rda = Classifier(
    RDA,
    # gamma starts above 0 so that constant columns and wide data fail no config.
    grid={"pooling": [0, 0.1, 0.25, 0.5, 0.75, 0.9, 1], "gamma": [1e-6, 1e-4, 0.001, 0.01, 0.1, 0.25, 0.5, 0.75, 1]},
    limits={"pooling": (0, 1), "gamma": (0, 1)},
    depends_on_scale=True,
)
