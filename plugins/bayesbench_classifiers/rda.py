"""Regularised discriminant analysis, by the formula of R's klaR. It follows Friedman (1989), but does not weight
S and T by their numbers of rows as he does."""

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers.gaussian import GaussianClassifier
from bayesbench_classifiers.numerics.covariance import Covariance, pool, stand_in_variance
from bayesbench_classifiers.numerics.gaussians import Gaussians
from bayesbench_classifiers.numerics.principal_axes import PrincipalAxes
from bayesbench_classifiers.parameters import Configs, Cost, Priors


class RDA(GaussianClassifier):
    """p(x|c) = N(x; m, (1 - gamma) A + gamma (tr A / d) I), with A = (1 - pooling) S + pooling T.

    S is the class's covariance and T the pooled one. gamma keeps the eigenvectors of A, and moves its
    eigenvalues l_i toward their mean. Where A is zero, as for a class of one row, T stands in for it in tr A.
    """

    batch_params = ("gamma", "priors", "cost")

    def __init__(
        self, pooling: float = 0.5, gamma: float = 0.1, priors: Priors = "empirical", cost: Cost = None
    ) -> None:
        self.pooling, self.gamma, self.priors, self.cost = pooling, gamma, priors, cost

    def _fit_covariances(self, S: list[Covariance]) -> None:
        pooling = self._own_config().numbers("pooling", highest=1).item()
        T = pool(S, self.counts_)
        A = [(1 - pooling) * own + pooling * T for own in S]
        self._axes = PrincipalAxes.of(self.classes_, self.means_, A)
        self._stand_in = stand_in_variance(self.means_, S, self.counts_)

    def _joints(self, configs: Configs) -> Gaussians:
        gamma = configs.numbers("gamma", highest=1)[:, None]
        l_i, d = self._axes.eigenvalues, self.n_features_in_

        trace = l_i.sum(axis=2, keepdims=True)
        variances = (1 - gamma) * l_i + gamma * np.where(trace > 0, trace / d, self._stand_in)
        remedy = "Raise gamma or pooling above 0, and standardize columns of very different scales."
        return self._axes.gaussians(variances, configs.log_priors(), remedy)


rda = Classifier(
    RDA,
    # gamma starts above 0 so that constant columns and wide data fail no config.
    grid={"pooling": [0, 0.1, 0.25, 0.5, 0.75, 0.9, 1], "gamma": [1e-6, 1e-4, 0.001, 0.01, 0.1, 0.25, 0.5, 0.75, 1]},
    limits={"pooling": (0, 1), "gamma": (0, 1)},
    depends_on_scale=True,
)
