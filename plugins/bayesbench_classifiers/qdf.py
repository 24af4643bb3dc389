"""The quadratic discriminant function."""

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers.gaussian import GaussianClassifier
from bayesbench_classifiers.numerics import rank
from bayesbench_classifiers.numerics.covariance import Covariance, pool
from bayesbench_classifiers.numerics.gaussians import Axes, Gaussians
from bayesbench_classifiers.numerics.joints import Densities
from bayesbench_classifiers.numerics.leave_one_out import OwnCovariances
from bayesbench_classifiers.numerics.whitening import Whitener, stack_roots
from bayesbench_classifiers.parameters import Configs, Cost, Priors


class QDF(GaussianClassifier):
    """-2 log p(x|c) = (x - m)' inv(S) (x - m) + log det S + d log 2π, with each class's own m and S.

    With W'W = inv(S), the first term is the sum of the squares of W(x - m).
    `pseudo` takes the pseudo-inverse of a singular S, as MATLAB does. Without it, that is an error.
    """

    def __init__(self, pseudo: bool = False, priors: Priors = "empirical", cost: Cost = None) -> None:
        self.pseudo, self.priors, self.cost = pseudo, priors, cost

    def _fit_covariances(self, S: list[Covariance]) -> None:
        inverses = [whitener.inverse() for whitener in self._invertible(S)]
        self._W = stack_roots(inverses)
        self.log_dets_ = np.array([inverse.log_det for inverse in inverses])
        self._d = inverses[0].whitener.dimension
        self._is_regular = all(inverse.whitener.is_regular for inverse in inverses)

    def _joints(self, configs: Configs) -> Gaussians:
        axes, ones = Axes(self.means_, self._W), np.ones(self._W.shape[1])
        return Gaussians(axes, ones, self.log_dets_[:, None], configs.log_priors(), dimension=self._d)

    def _invertible(self, covariances: list[Covariance]) -> list[Whitener]:
        """Each S without the columns that tell nothing. Raises where one is singular even so."""
        pseudo, name = self._own_config().flags("pseudo").item(), self._name_columns
        columns = rank.varying_columns(self.means_, np.max([S.variances for S in covariances], axis=0), name)
        whiteners = [Whitener(S, columns) for S in covariances]
        if pseudo or all(each.is_regular for each in whiteners):
            return whiteners
        columns = rank.independent_columns(columns, pool(covariances, self.counts_), self.means_, self.counts_, name)
        for label, S in zip(self.classes_.tolist(), covariances):
            if cause := rank.why_singular(S, columns, name):
                raise ValueError(
                    f"The covariance of class {label!r} is singular: {cause}. "
                    "Use a regularised model such as rda, or naive_bayes for categories."
                )
        return [Whitener(S, columns) for S in covariances]

    def _left_out(self, configs: Configs, X: np.ndarray, codes: np.ndarray) -> Densities | None:
        if not self._is_regular:
            return None
        updated = OwnCovariances(X, codes, self.counts_, self._own, self.log_dets_, self._d, len(configs))
        return Densities(updated, self._own.max_rows)


qdf = Classifier(QDF)
