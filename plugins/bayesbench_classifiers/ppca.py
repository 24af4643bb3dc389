"""A probabilistic PCA for each class (Tipping and Bishop, 1999)."""

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.gaussian import GaussianClassifier
from bayesbench_classifiers.numerics.covariance import class_covariances
from bayesbench_classifiers.numerics.gaussians import Gaussians
from bayesbench_classifiers.numerics.principal_axes import PrincipalAxes
from bayesbench_classifiers.parameters import Configs, Cost, Priors


class PPCA(GaussianClassifier):
    """A Gaussian with the eigenvectors of S and the variances l_1, ..., l_k, h², ..., h², as in MQDF2.

    Here h² = (l_{k+1} + ... + l_d) / (d - k), the class's mean discarded eigenvalue.
    """

    batch_params = ("k", "priors", "cost")

    def __init__(self, k: int = 1, priors: Priors = "empirical", cost: Cost = None) -> None:
        self.k, self.priors, self.cost = k, priors, cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        self.means_, S = class_covariances(X, members)
        self._axes = PrincipalAxes.of(self.classes_, self.means_, S)

    def _joints(self, configs: Configs) -> Gaussians:
        d = self.n_features_in_
        k = configs.numbers("k", highest=d, whole=True)[:, None]
        l_i, i = self._axes.eigenvalues, self._axes.index

        is_discarded = (i > k) & (k < self._axes.rank)
        h2 = np.where(is_discarded, l_i, 0.0).sum(axis=2, keepdims=True) / np.maximum(d - k, 1)
        axes = self._axes.leading(k.max())
        variances = np.where(axes.index <= k, axes.eigenvalues, h2)
        remedy = "Use a k below the rank of that class's rows, or mqdf2."
        return axes.gaussians(variances, configs.log_priors(), remedy)


ppca = Classifier(
    PPCA,
    # A class needs more rows than k, and the grid may not look at labels: stay well below both limits.
    grid=lambda X: {"k": grids.directions(X, min(X.shape[1] * 3 // 4, len(X) // 8))},
    limits=lambda X: {"k": (1, X.shape[1])},
    depends_on_scale=True,
)
