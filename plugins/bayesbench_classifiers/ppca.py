"""A probabilistic PCA for each class (Tipping and Bishop, 1999)."""

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.gaussian import GaussianClassifier
from bayesbench_classifiers.numerics.covariance import Covariance, stand_in_variance
from bayesbench_classifiers.numerics.gaussians import Gaussians
from bayesbench_classifiers.numerics.principal_axes import PrincipalAxes
from bayesbench_classifiers.parameters import Configs, Cost, Priors


class PPCA(GaussianClassifier):
    """A Gaussian with the eigenvectors of S and the variances l_1, ..., l_k, h², ..., h², as in MQDF2.

    Here h² = (l_{k+1} + ... + l_d) / (d - k), the class's mean discarded eigenvalue. So that h² is above zero,
    a class keeps fewer directions than the rank of its S. One whose rows are all alike takes h² = tr T / d.
    """

    batch_params = ("k", "priors", "cost")

    def __init__(self, k: int = 1, priors: Priors = "empirical", cost: Cost = None) -> None:
        self.k, self.priors, self.cost = k, priors, cost

    def _fit_covariances(self, S: list[Covariance]) -> None:
        self._axes = PrincipalAxes.of(self.classes_, self.means_, S)
        self._stand_in = stand_in_variance(self.means_, S, self.counts_)

    def _joints(self, configs: Configs) -> Gaussians:
        d = self.n_features_in_
        l_i, i, rank = self._axes.eigenvalues, self._axes.index, self._axes.rank
        k = np.minimum(configs.numbers("k", highest=d, whole=True)[:, None], rank - 1)

        discarded = np.where(i > k, l_i, 0.0).sum(axis=2, keepdims=True)
        h2 = np.where(rank > 0, discarded / (d - k), self._stand_in)
        axes = self._axes.leading(k.max())
        variances = np.where(axes.index <= k, axes.eigenvalues, h2)
        return axes.gaussians(variances, configs.log_priors(), remedy="Use mqdf2.")


ppca = Classifier(
    PPCA,
    # h² is a poor estimate where k nears d or a class's number of rows, so the grid stays well below both.
    grid=lambda X: {"k": grids.directions(X, min(X.shape[1] * 3 // 4, len(X) // 8))},
    limits=lambda X: {"k": (1, X.shape[1])},
    depends_on_scale=True,
)
