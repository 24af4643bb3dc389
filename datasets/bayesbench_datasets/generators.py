"""Seeded problems with equally likely classes and a known best accuracy."""

from typing import Any

import numpy as np
from scipy import special, stats

from bayesbench import Dataset

Table = tuple[np.ndarray, np.ndarray]


def _draw(rows: int, features: int, classes: int, seed: int) -> tuple[np.ndarray, np.ndarray, np.random.Generator]:
    """Standard normal noise, labels in equal numbers, and the generator."""
    if min(rows, features, classes) < 1:
        raise ValueError("rows, features and classes must be at least 1")
    generator = np.random.default_rng(seed)
    return generator.standard_normal((rows, features)), generator.permutation(rows) % classes, generator


def _gaussian(rows: int = 1000, features: int = 10, classes: int = 3, separation: float = 3.0, seed: int = 0) -> Table:
    """Unit Gaussians whose means lie on separate axes, each pair `separation` apart."""
    if classes > features or separation < 0:
        raise ValueError("features must be at least classes, and separation at least 0")
    X, y, _ = _draw(rows, features, classes, seed)
    X[np.arange(rows), y] += separation / np.sqrt(2)
    return X, y


def _gaussian_ceiling(classes: int, separation: float, **_: Any) -> float:
    """The chance that the class's own coordinate is the largest."""
    points, weights = np.polynomial.hermite_e.hermegauss(200)
    return float(weights @ special.ndtr(points + separation / np.sqrt(2)) ** (classes - 1) / weights.sum())


def _twonorm(rows: int = 1000, features: int = 20, seed: int = 0) -> Table:
    """Breiman (1996): unit Gaussians at (a, ..., a) and (-a, ..., -a), with a = 2 / sqrt(features)."""
    X, y, _ = _draw(rows, features, 2, seed)
    return X + (1 - 2 * y[:, None]) * 2 / np.sqrt(features), y


def _ringnorm(rows: int = 1000, features: int = 20, seed: int = 0) -> Table:
    """Breiman (1996): N(0, 4I) against N((a, ..., a), I), with a = 1 / sqrt(features)."""
    X, y, _ = _draw(rows, features, 2, seed)
    return np.where(y[:, None] == 0, 2 * X, X + 1 / np.sqrt(features)), y


def _ringnorm_ceiling(features: int, **_: Any) -> float:
    """The narrow class wins inside a ball around 4/3 of its mean, whose length is 1."""
    radius2 = 4 / 9 + 8 / 3 * features * np.log(2)
    return float(stats.ncx2.cdf(radius2, features, 1 / 9) + stats.ncx2.sf(radius2 / 4, features, 4 / 9)) / 2


_TRIANGLES = (6.0 - np.abs(np.arange(1, 22) - np.array([[11], [15], [7]]))).clip(min=0)
_WAVE_PAIRS = _TRIANGLES[[[0, 1], [0, 2], [1, 2]]]


def _waveform(rows: int = 1000, seed: int = 0) -> Table:
    """Breiman et al. (1984): a random blend of two out of three triangular waves, plus unit noise."""
    X, y, generator = _draw(rows, 21, 3, seed)
    share = generator.random((rows, 1))
    return X + share * _WAVE_PAIRS[y, 0] + (1 - share) * _WAVE_PAIRS[y, 1], y


def _waveform_ceiling(**_: Any) -> float:
    """The mean largest posterior over 100,000 draws, under the exact densities: within about 0.001."""
    X, _labels = _waveform(100_000)
    densities = []
    for first, second in _WAVE_PAIRS:
        length, offset = np.linalg.norm(first - second), X - second
        along = offset @ (first - second) / length
        across = np.einsum("ij,ij->i", offset, offset) - along**2
        densities.append(np.exp(-across / 2) * (special.ndtr(along) - special.ndtr(along - length)) / length)
    return float(np.mean(np.max(densities, axis=0) / np.sum(densities, axis=0)))


gaussian = Dataset(_gaussian, _gaussian_ceiling)
twonorm = Dataset(_twonorm, float(special.ndtr(2)))
ringnorm = Dataset(_ringnorm, _ringnorm_ceiling)
waveform = Dataset(_waveform, _waveform_ceiling)
