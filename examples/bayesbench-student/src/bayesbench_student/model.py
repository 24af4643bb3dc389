"""Classes as multivariate Student distributions, with one fit for all degrees of freedom."""

from typing import Any, Self

import numpy as np
from scipy.special import gammaln, softmax

from bayesbench import Batch, Classifier


class Student:
    """p(x|c) ∝ (1 + D / nu)^(-(nu + d) / 2) / sqrt(det S), with D the squared Mahalanobis distance."""

    batch_params = ("nu",)

    def __init__(self, nu: float = 4.0) -> None:
        self.nu = nu

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, counts = np.unique(y, return_counts=True)
        rows = [X[y == label] for label in self.classes_]
        factors = np.linalg.cholesky([np.atleast_2d(np.cov(each, rowvar=False)) for each in rows])
        self.means_, self.whiteners_ = np.array([each.mean(axis=0) for each in rows]), np.linalg.inv(factors)
        self.offsets_ = np.log(counts / len(y)) - np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
        return self

    def batch(self, configs: list[dict[str, Any]]) -> "Joints":
        return Joints(self, np.array([config.get("nu", self.nu) for config in configs], dtype=float))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        batch = self.batch([{}])
        return softmax(batch.scores(batch.prepare(X), slice(0, 1))[:, 0], axis=0).T

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class Joints(Batch):
    def __init__(self, model: Student, nu: np.ndarray) -> None:
        self.model, self.nu = model, nu

    def prepare(self, X: np.ndarray) -> np.ndarray:
        """The distances (classes, rows), which nu does not change."""
        whitened = self.model.whiteners_ @ (X.T - self.model.means_[:, :, None])
        return (whitened**2).sum(axis=1)

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        nu, d = self.nu[configs, None], self.model.means_.shape[1]
        constant = gammaln((nu + d) / 2) - gammaln(nu / 2) - d / 2 * np.log(nu * np.pi)
        return self.model.offsets_[:, None, None] + constant - (nu + d) / 2 * np.log1p(prepared[:, None] / nu)


student = Classifier(Student, grid={"nu": [1, 2, 3, 5, 10, 30, 100]})
