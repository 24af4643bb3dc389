"""Gaussian densities at a training row, under a fit without that row, by Sherman and Morrison's formula.

Leaving out x from a class of n rows, with u = x - m and a = n / (n - 1), takes a u u' off the
scatter, and puts the class mean at x - a u. No other mean moves.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesbench import blocks
from bayesbench_classifiers.numerics.cholesky import inverse_factors
from bayesbench_classifiers.numerics.gaussians import GaussianJoints
from bayesbench_classifiers.numerics.joints import LOG_2PI
from bayesbench_classifiers.numerics.whitening import Whitener

# An update loses precision as it nears a singular matrix. Past this, the row gets NaN, which asks for a refit.
_TOLERANCE = 1e-6


@dataclass
class OwnCovariances:
    """Each class has its own covariance, so only the density of the row's own class changes."""

    X: np.ndarray
    codes: np.ndarray
    counts: np.ndarray
    gaussians: GaussianJoints
    log_dets: np.ndarray
    dimension: int
    configs: int

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """log p(x|c), as (classes, configs, rows)."""
        own, each, d = self.codes[rows], np.arange(len(rows)), self.dimension
        distances = self.gaussians.mahal(self.gaussians.prepare(self.X[rows]))
        minus_twice = distances + self.log_dets[:, None]
        n, D = self.counts[own], distances[own, each]
        remaining = 1 - n * D / (n - 1) ** 2  # The determinant of the scatter shrinks by this factor.
        remaining[remaining < _TOLERANCE] = np.nan
        rescale = (n - 1) / np.maximum(n - 2, 1)
        distance = (n / (n - 1)) ** 2 * D / (remaining * rescale)
        minus_twice[own, each] = distance + self.log_dets[own] + np.log(remaining) + d * np.log(rescale)
        densities = -0.5 * (minus_twice + d * LOG_2PI)
        return np.repeat(densities[:, None], self.configs, axis=1)


class _Products(NamedTuple):
    """With P an inverse covariance, and v = x - m for any class's mean m."""

    uPu: np.ndarray  # (rows,)
    uPv: np.ndarray  # (classes, rows)
    vPv: np.ndarray  # (classes, rows)
    log_det: np.ndarray | float


@dataclass
class PooledCovariance:
    """The classes share (1 - gamma) T + gamma diag(T). `settings` holds each config's gamma and whitener of T."""

    X: np.ndarray
    codes: np.ndarray
    counts: np.ndarray
    means: np.ndarray
    T: np.ndarray
    settings: list[tuple[float, Whitener]]

    def __post_init__(self) -> None:
        self.a = self.counts / np.maximum(self.counts - 1, 1)
        self.freedom = self.counts.sum() - len(self.counts)

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """log p(x|c), as (classes, configs, rows)."""
        own = self.codes[rows]
        u = self.X[rows] - self.means[own]
        distinct = {setting: self._densities(u, own, *setting) for setting in set(self.settings)}
        return np.stack([distinct[setting] for setting in self.settings], axis=1)

    def _densities(self, u: np.ndarray, own: np.ndarray, gamma: float, whitener: Whitener) -> np.ndarray:
        uPu, uPv, vPv, log_det = self._shrunk(u, own, gamma, whitener) if gamma else self._plain(u, own, whitener)
        a = self.a[own]
        b = (1 - gamma) * a / self.freedom  # The covariance loses b u u'.
        remaining = 1 - b * uPu
        remaining[~(remaining > _TOLERANCE)] = np.nan
        distances = vPv + uPv**2 * (b / remaining)
        distances[own, np.arange(len(u))] = a**2 * uPu / remaining
        rescale = self.freedom / max(self.freedom - 1, 1)
        constant = log_det + np.log(remaining) + len(whitener.columns) * (np.log(rescale) + LOG_2PI)
        return -0.5 * (distances / rescale + constant)

    def _plain(self, u: np.ndarray, own: np.ndarray, whitener: Whitener) -> _Products:
        """For P the inverse of T."""
        inverse = whitener.inverse()
        whiten = inverse.root().T
        u, means = u @ whiten, (self.means - self.means.mean(axis=0)) @ whiten
        uPu, along = np.einsum("ij,ij->i", u, u), means @ u.T
        toward = along[own, np.arange(len(u))] - along
        present, place = np.unique(own, return_inverse=True)
        between_means = np.array([np.square(means - means[code]).sum(axis=1) for code in present]).T[:, place]
        return _Products(uPu, uPu + toward, uPu + 2 * toward + between_means, inverse.log_det)

    def _shrunk(self, u: np.ndarray, own: np.ndarray, gamma: float, whitener: Whitener) -> _Products:
        """Under gamma, diag(T) changes too, so each row has a P of its own."""
        columns, deviations = whitener.columns, whitener.deviations
        correlation = self.T[np.ix_(columns, columns)] / deviations / deviations[:, None]
        u, means = u[:, columns] / deviations, self.means[:, columns] / deviations
        diagonal = np.arange(len(columns))
        variances = 1 - self.a[own, None] * u**2 / self.freedom
        loses_a_column = (variances < _TOLERANCE).any(axis=1)
        variances[loses_a_column] = 1.0
        uPv, vPv = np.empty((2, len(means), len(u)))
        log_det = np.empty(len(u))
        for part in blocks(len(u), 2**17 // (len(columns) * max(means.shape))):
            matrices = np.tile((1 - gamma) * correlation, (part.stop - part.start, 1, 1))
            matrices[:, diagonal, diagonal] += gamma * variances[part]
            factors, log_det[part] = inverse_factors(matrices)
            v = ((u[part] + means[own[part]])[:, None] - means) @ factors.mT
            uPv[:, part] = np.einsum("nkd,nd->kn", v, v[np.arange(len(v)), own[part]])
            vPv[:, part] = np.einsum("nkd,nkd->kn", v, v)
        uPu = np.where(loses_a_column, np.nan, vPv[own, np.arange(len(u))])
        return _Products(uPu, uPv, vPv, log_det + whitener.log_variances)
