"""Gaussian naive Bayes."""

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers.gaussian import GaussianClassifier
from bayesbench_classifiers.numerics.covariance import centre
from bayesbench_classifiers.numerics.gaussians import Axes, Gaussians
from bayesbench_classifiers.numerics.rank import varying_columns
from bayesbench_classifiers.parameters import Configs, Cost, Priors


class NaiveBayes(GaussianClassifier):
    """p(x|c) = prod_j N(x_j; m_j, max(s_j², smoothing * v_j)).

    s_j² is column j's variance in the class and v_j its variance over all rows, so units don't count.
    """

    batch_params = ("smoothing", "priors", "cost")

    def __init__(self, smoothing: float = 1e-9, priors: Priors = "empirical", cost: Cost = None) -> None:
        self.smoothing, self.priors, self.cost = smoothing, priors, cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        self.means_, scatter = np.empty((2, len(members), X.shape[1]))
        for code, rows in enumerate(members):
            self.means_[code], centred = centre(X, rows)
            scatter[code] = np.einsum("ij,ij->j", centred, centred)
        self.variances_ = scatter / np.maximum(self.counts_ - 1, 1)[:, None]
        self._columns = varying_columns(self.means_, scatter.sum(axis=0), self._name_columns)
        between = self.counts_ @ (self.means_ - self.counts_ @ self.means_ / len(X)) ** 2
        self._overall = (scatter.sum(axis=0) + between) / (len(X) - 1)

    def _joints(self, configs: Configs) -> Gaussians:
        smoothing, columns = configs.numbers("smoothing"), self._columns
        variances = np.maximum(self.variances_[:, None, columns], smoothing[:, None] * self._overall[columns])
        if (constant := (variances == 0).any(axis=1)).any():
            code = constant.any(axis=1).argmax()
            raise ValueError(
                f"Class {self.classes_.tolist()[code]!r} has no variance in "
                f"{self._name_columns(columns[constant[code]])}. Use smoothing above 0."
            )
        precisions = np.zeros((len(self.classes_), len(configs), self.n_features_in_))
        precisions[..., columns] = 1 / variances
        log_dets = np.log(variances).sum(axis=2)
        return Gaussians(Axes(self.means_), precisions, log_dets, configs.log_priors(), dimension=len(columns))


naive_bayes = Classifier(
    NaiveBayes,
    grid={"smoothing": [1e-9, 1e-6, 1e-4, 0.001, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1]},
    limits={"smoothing": (0, None)},
)
