"""LDA's class densities at a training row, under a fit without that row.

Leaving out x from a class of n rows, with u = x - m and a = n / (n - 1), takes a u u' off the
pooled scatter, and puts the class mean at x - a u. No other mean moves.
"""

import numpy as np

from bayesbench import blocks
from bayesbench_classifiers.base import LOG_2PI
from bayesbench_classifiers.covariance import invert_factor
from bayesbench_classifiers.rank import UPDATE_TOLERANCE, Whitener


class LeftOut:
    def __init__(
        self,
        X: np.ndarray,
        codes: np.ndarray,
        means: np.ndarray,
        counts: np.ndarray,
        pooled: np.ndarray,
        gammas: np.ndarray,
        whiteners: list[Whitener],
    ) -> None:
        self.X, self.codes, self.means, self.pooled = X, codes, means, pooled
        self.settings = list(zip(gammas, whiteners))
        self.stretch = counts / np.maximum(counts - 1, 1)
        self.freedom = counts.sum() - len(counts)
        self.max_rows = int(np.clip(2**20 // (max(means.shape) * len(gammas)), 8, 2048))

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """log p(x|c) as (classes, configs, rows); NaN where the update would be singular."""
        own, each = self.codes[rows], np.arange(len(rows))
        a, u = self.stretch[own], self.X[rows] - self.means[own]
        rescale = self.freedom / max(self.freedom - 1, 1)
        densities = {}
        for gamma, whitener in dict.fromkeys(self.settings):
            uu, uv, vv, log_det = (self._shrunk if gamma else self._plain)(u, own, gamma, whitener)
            # With v = x - m for any class, Sherman and Morrison's formula removes b u u'.
            b = (1 - gamma) * a / self.freedom
            remaining = 1 - b * uu
            remaining[~(remaining > UPDATE_TOLERANCE)] = np.nan
            distances = vv + uv**2 * (b / remaining)
            distances[own, each] = a**2 * uu / remaining
            constant = log_det + np.log(remaining) + len(whitener.columns) * (np.log(rescale) + LOG_2PI)
            densities[gamma, whitener] = -0.5 * (distances / rescale + constant)
        return np.stack([densities[setting] for setting in self.settings], axis=1)

    def _plain(self, u: np.ndarray, own: np.ndarray, gamma: float, whitener: Whitener) -> tuple[np.ndarray, ...]:
        """u'Pu (rows,), u'Pv and v'Pv (classes, rows), and log det, for P the inverse of T."""
        precisions, log_det = whitener.inverse()
        whiten = whitener.axes.T * np.sqrt(precisions)
        u, means = u @ whiten, (self.means - self.means.mean(axis=0)) @ whiten
        uu, along = np.einsum("ij,ij->i", u, u), means @ u.T
        toward = along[own, np.arange(len(u))] - along
        present, place = np.unique(own, return_inverse=True)
        gaps = np.array([np.square(means - means[code]).sum(axis=1) for code in present]).T[:, place]
        return uu, uu + toward, uu + 2 * toward + gaps, np.asarray(log_det)

    def _shrunk(self, u: np.ndarray, own: np.ndarray, gamma: float, whitener: Whitener) -> tuple[np.ndarray, ...]:
        """The same under gamma. There diag(T) changes too, so each row has a P of its own."""
        columns, deviations = whitener.columns, whitener.deviations
        correlation = self.pooled[np.ix_(columns, columns)] / deviations / deviations[:, None]
        u, means = u[:, columns] / deviations, self.means[:, columns] / deviations
        diagonal = np.arange(len(columns))
        left = 1 - self.stretch[own, None] * u**2 / self.freedom
        lost = (left < UPDATE_TOLERANCE).any(axis=1)
        left[lost] = 1.0
        uv, vv = np.empty((2, len(means), len(u)))
        log_det = np.empty(len(u))
        for part in blocks(len(u), 2**17 // (len(columns) * max(means.shape))):
            matrices = np.tile((1 - gamma) * correlation, (part.stop - part.start, 1, 1))
            matrices[:, diagonal, diagonal] += gamma * left[part]
            log_det[part] = 2 * np.log(invert_factor(matrices)).sum(axis=1)
            v = ((u[part] + means[own[part]])[:, None] - means) @ matrices.mT
            uv[:, part] = np.einsum("nkd,nd->kn", v, v[np.arange(len(v)), own[part]])
            vv[:, part] = np.einsum("nkd,nkd->kn", v, v)
        uu = np.where(lost, np.nan, vv[own, np.arange(len(u))])
        return uu, uv, vv, log_det + whitener.log_variances
