"""The modified quadratic discriminant functions of Kimura, Takashina, Tsuruoka and Miyake (1987)."""

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.gaussian import GaussianClassifier
from bayesbench_classifiers.numerics.cholesky import ridge_gaussians
from bayesbench_classifiers.numerics.covariance import Covariance
from bayesbench_classifiers.numerics.gaussians import Gaussians
from bayesbench_classifiers.numerics.joints import Joints
from bayesbench_classifiers.numerics.principal_axes import PrincipalAxes
from bayesbench_classifiers.numerics.shared_axes import by_runs
from bayesbench_classifiers.parameters import Configs, Cost, Priors


class MQDF1(GaussianClassifier):
    """p(x|c) = N(x; m, S + h²I), for a class with mean m and covariance S.

    The eigenvectors are those of S, and each eigenvalue l_i becomes l_i + h².
    """

    batch_params = ("h", "priors", "cost")

    def __init__(self, h: float = 1.0, priors: Priors = "empirical", cost: Cost = None) -> None:
        self.h, self.priors, self.cost = h, priors, cost

    def _fit_covariances(self, S: list[Covariance]) -> None:
        self._S = S

    def _joints(self, configs: Configs) -> Gaussians:
        h, log_priors = configs.numbers("h")[:, None], configs.log_priors()
        if for_one_h := ridge_gaussians(self.means_, self._S, h**2, log_priors):
            return for_one_h
        axes = PrincipalAxes.of(self.classes_, self.means_, self._S)
        l_i = axes.eigenvalues
        return axes.gaussians(l_i + h**2, log_priors, remedy="Use h above 0.")


class MQDF2(GaussianClassifier):
    """A Gaussian with the eigenvectors of S and the variances l_1, ..., l_k, h², ..., h².

    With y_i the projection of x - m on eigenvector i:

        -2 log p(x|c) = sum_{i<=k} (y_i²/l_i + log l_i) + sum_{i>k} (y_i²/h² + log h²) + d log 2π

    It keeps min(k, rank of S) directions. `floor` raises the kept eigenvalues to at least h².
    """

    batch_params = ("k", "h", "floor", "priors", "cost")  # k comes first, so that its configs come in runs.

    def __init__(
        self, h: float = 1.0, k: int = 1, floor: bool = False, priors: Priors = "empirical", cost: Cost = None
    ) -> None:
        self.h, self.k, self.floor, self.priors, self.cost = h, k, floor, priors, cost

    def _fit_covariances(self, S: list[Covariance]) -> None:
        self._axes = PrincipalAxes.of(self.classes_, self.means_, S)

    def _joints(self, configs: Configs) -> Joints:
        h = configs.numbers("h")[:, None]
        k = configs.numbers("k", highest=self.n_features_in_, whole=True)[:, None]
        floor = configs.flags("floor")[:, None]
        axes = self._axes.leading(k.max())
        l_i, i = axes.eigenvalues, axes.index

        kept = np.minimum(k, axes.rank)
        variances = np.where(i <= kept, np.maximum(l_i, np.where(floor, h**2, 0.0)), h**2)
        gaussians = axes.gaussians(variances, configs.log_priors(), remedy="Use h above 0.")
        return gaussians if floor.any() else by_runs(gaussians, kept[..., 0])


mqdf1 = Classifier(MQDF1, grid=lambda X: {"h": grids.ridges(X)}, limits={"h": (0, None)}, depends_on_scale=True)
mqdf2 = Classifier(
    MQDF2,
    grid=lambda X: {"h": grids.ridges(X), "k": grids.directions(X, X.shape[1])},
    limits=lambda X: {"h": (0, None), "k": (1, X.shape[1])},
    depends_on_scale=True,
)
