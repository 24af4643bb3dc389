"""A probabilistic PCA for each class (Tipping and Bishop, 1999)."""

from typing import Any

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.base import Configs
from bayesbench_classifiers.gaussian import Gaussians
from bayesbench_classifiers.mqdf import PrincipalAxesClassifier


class PPCA(PrincipalAxesClassifier):
    """MQDF2 with h² = (l_{k+1} + ... + l_d) / (d - k), the class's mean discarded eigenvalue."""

    batch_params = ("k", "priors", "cost")

    def __init__(self, k: int = 1, priors: Any = "empirical", cost: Any = None) -> None:
        self.k, self.priors, self.cost = k, priors, cost

    def _joints(self, configs: Configs, log_priors: np.ndarray) -> Gaussians:
        d = self.means_.shape[1]
        k = self._numbers(configs, "k", highest=d, whole=True)
        eigenvalues, _, ranks = self._principal
        from_each_on = np.pad(eigenvalues[:, ::-1].cumsum(axis=1)[:, ::-1], ((0, 0), (0, 1)))
        discarded = from_each_on[:, k.clip(max=eigenvalues.shape[1])] * (k < ranks[:, None])
        remedy = "Use a k below the rank of that class's rows, or mqdf2."
        return self._keeping(k, discarded / np.maximum(d - k, 1), False, log_priors, remedy)


ppca = Classifier(
    PPCA,
    # A class needs more rows than k, and the grid may not look at labels: stay well below both limits.
    grid=lambda X: {"k": grids.directions(X, min(X.shape[1] * 3 // 4, len(X) // 8))},
    limits=lambda X: {"k": (1, X.shape[1])},
    depends_on_scale=True,
)
