"""A mixture of Gaussians for each class."""

from functools import partial

import numpy as np
from sklearn.mixture import GaussianMixture

from bayesbench import Classifier
from bayesbench_classifiers import grids
from bayesbench_classifiers.base import BayesClassifier
from bayesbench_classifiers.numerics.joints import Densities, DensityJoints, rows_per_block
from bayesbench_classifiers.numerics.summaries import centre
from bayesbench_classifiers.parameters import Configs, Cost, Priors


class Mixture(BayesClassifier):
    """p(x|c) = sum_g w_g N(x; m_g, S_g + h²I), fitted by EM in scikit-learn's `GaussianMixture`.

    A class has `components` Gaussians, or one for each distinct row if it has fewer.
    """

    def __init__(
        self,
        components: int = 2,
        h: float = 0.1,
        priors: Priors = "empirical",
        cost: Cost = None,
        random_state: int | None = 0,
    ) -> None:
        self.components, self.h, self.priors, self.cost, self.random_state = components, h, priors, cost, random_state

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        components = self._own_config().numbers("components", lowest=1, whole=True).item()
        h = self._own_config().numbers("h").item()
        self.means_ = np.empty((len(members), X.shape[1]))
        self._mixtures = []
        for code, label in enumerate(self.classes_.tolist()):
            rows = np.empty((len(members[code]), X.shape[1]))
            self.means_[code] = X[members[code][0]] + centre(X, members[code], out=rows)
            if len(rows) == 1:
                rows = np.repeat(rows, 2, axis=0)  # scikit-learn wants two rows, and a copy changes no estimate.
            count = min(components, len(np.unique(rows, axis=0)))
            try:
                self._mixtures.append(GaussianMixture(count, reg_covar=h**2, random_state=self.random_state).fit(rows))
            except ValueError as error:
                raise ValueError(f"A component of class {label!r} has a singular covariance. Raise h.") from error

    def _joints(self, configs: Configs) -> DensityJoints:
        at = partial(_log_densities, self._mixtures, self.means_, len(configs))
        max_rows = rows_per_block(max(len(self.classes_) * len(configs), self.n_features_in_), 4096)
        return DensityJoints(Densities(at, max_rows), configs.log_priors())


def _log_densities(mixtures: list[GaussianMixture], means: np.ndarray, configs: int, X: np.ndarray) -> np.ndarray:
    densities = np.array([mixture.score_samples(X - mean) for mixture, mean in zip(mixtures, means)])
    return np.repeat(densities[:, None], configs, axis=1)


def _grid(X: np.ndarray) -> dict[str, list[float]]:
    bandwidths = grids.bandwidths(X)
    several = [count for count in (2, 3, 5, 8) if 10 * count <= len(X)]
    return {"components": [1, *several], "h": grids.round_numbers(bandwidths[0] / 2, bandwidths[-1], coarse=True)}


mixture = Classifier(Mixture, grid=_grid, limits={"components": (1, None), "h": (0, None)}, depends_on_scale=True)
