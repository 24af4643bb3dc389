"""Gaussians on the eigenvectors of each class's covariance, with variances that a model chooses."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesbench_classifiers.numerics.covariance import EPS, Covariance
from bayesbench_classifiers.numerics.gaussians import Axes, Gaussians


@dataclass
class PrincipalAxes:
    """The r leading eigenvectors of each class, and what a formula for the variances along them needs.

    The arrays broadcast to (classes, configs, r + 1). The last place, with an eigenvalue of zero, stands for
    every direction off the r axes, so one formula gives the variances of all d directions.
    """

    labels: np.ndarray
    means: np.ndarray  # (classes, d)
    eigenvectors: np.ndarray  # (classes, r, d)
    eigenvalues: np.ndarray  # (classes, 1, r + 1), from the largest down
    rank: np.ndarray  # (classes, 1, 1)

    @classmethod
    def of(cls, labels: np.ndarray, means: np.ndarray, covariances: list[Covariance]) -> Self:
        classes, d = means.shape
        r = max(each.eigenvalue_count for each in covariances)
        eigenvalues, eigenvectors = np.zeros((classes, 1, r + 1)), np.zeros((classes, r, d))
        for code, each in enumerate(covariances):
            count = each.eigenvalue_count
            eigenvalues[code, 0, :count], eigenvectors[code, :count] = each.eigen()
        rank = (eigenvalues > eigenvalues[..., :1] * d * EPS).sum(axis=2, keepdims=True)
        return cls(labels, means, eigenvectors, eigenvalues, rank)

    @property
    def index(self) -> np.ndarray:
        """The number of each place, from 1."""
        return np.arange(1, self.eigenvalues.shape[2] + 1)

    def leading(self, count: int) -> Self:
        """Enough axes for a model that gives one variance to all directions after the first `count`."""
        r = max(1, min(count, int(self.rank.max())))
        if 2 * r > self.means.shape[1]:
            return self  # Projecting on all axes is cheaper than measuring what lies off so many.
        eigenvalues = self.eigenvalues[..., : r + 1].copy()
        eigenvalues[..., r] = 0.0
        return replace(self, eigenvectors=self.eigenvectors[:, :r], eigenvalues=eigenvalues)

    def gaussians(self, variances: np.ndarray, log_priors: np.ndarray, remedy: str) -> Gaussians:
        """The joints with these variances (classes, configs, r + 1). `remedy` ends the error for a singular class."""
        _, r, d = self.eigenvectors.shape
        # An eigenvalue past the rank is rounding error, and no variance unless the model has changed it.
        is_zero = (variances <= 0) | ((self.index > self.rank) & (variances == self.eigenvalues))
        is_singular = is_zero[..., :d].any(axis=(1, 2))
        if is_singular.any():
            label = self.labels.tolist()[is_singular.argmax()]
            raise ValueError(f"The covariance of class {label!r} is singular. {remedy}")
        axes, along, rest = Axes(self.means, self.eigenvectors), variances[..., :r], variances[..., r]
        log_dets = np.log(along).sum(axis=2)
        if r == d and self.eigenvectors[:, -1].any(axis=1).all():
            return Gaussians(axes, 1 / along, log_dets, log_priors)
        rest = np.where(rest > 0, rest, 1.0)  # Zero is left only in a class whose own axes span everything.
        return Gaussians(axes, 1 / along, log_dets + (d - r) * np.log(rest), log_priors, rest=1 / rest)
