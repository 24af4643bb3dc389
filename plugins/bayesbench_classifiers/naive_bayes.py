"""Gaussian naive Bayes."""

from typing import Any

import numpy as np

from bayesbench import Classifier
from bayesbench_classifiers.base import LOG_2PI, Configs
from bayesbench_classifiers.covariance import centre
from bayesbench_classifiers.gaussian import GaussianClassifier, Gaussians
from bayesbench_classifiers.rank import varying_columns


class NaiveBayes(GaussianClassifier):
    """p(x|c) = prod_j N(x_j; m_j, max(s_j², smoothing * v_j)).

    s_j² is column j's variance in the class and v_j its variance over all rows, so units don't count.
    """

    batch_params = ("smoothing", "priors", "cost")

    def __init__(self, smoothing: float = 1e-9, priors: Any = "empirical", cost: Any = None) -> None:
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

    def _joints(self, configs: Configs, log_priors: np.ndarray) -> Gaussians:
        smoothing, columns = self._numbers(configs, "smoothing"), self._columns
        variances = np.maximum(self.variances_[:, None, columns], smoothing[:, None] * self._overall[columns])
        if (constant := (variances == 0).any(axis=1)).any():
            code = constant.any(axis=1).argmax()
            raise ValueError(
                f"Class {self.classes_.tolist()[code]!r} has no variance in "
                f"{self._name_columns(columns[constant[code]])}. Use smoothing above 0."
            )
        precisions = np.zeros((*log_priors.shape, self.means_.shape[1]))
        precisions[..., columns] = 1 / variances
        left_out = self.means_.shape[1] - len(columns)
        return Gaussians(self.means_, None, precisions, np.log(variances).sum(2) - left_out * LOG_2PI, log_priors)


naive_bayes = Classifier(
    NaiveBayes,
    grid={"smoothing": [1e-9, 1e-6, 1e-4, 0.001, 0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 1]},
    limits={"smoothing": (0, None)},
)
