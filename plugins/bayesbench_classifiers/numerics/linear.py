"""Gaussian classes with one covariance, whose scores are linear in x."""

from typing import NamedTuple

import numpy as np

from bayesbench_classifiers.numerics.gaussians import GaussianJoints
from bayesbench_classifiers.numerics.joints import LOG_2PI, log_sum_exp, rows_per_block
from bayesbench_classifiers.numerics.whitening import Inverse


class Discriminant(NamedTuple):
    """The scores slopes.x + intercepts. Adding log N(x; centre, T), which all classes share, gives the joints."""

    slopes: np.ndarray  # (classes, d)
    intercepts: np.ndarray  # (classes,)
    centre: np.ndarray  # (d,)
    inverse: Inverse  # of T


class LinearJoints(GaussianJoints):
    """A discriminant for each config, in coordinates from `origin`.

    `deciding` gives the scores, and `exact` the densities. They differ where small slopes were set to zero.
    """

    def __init__(
        self, origin: np.ndarray, means: np.ndarray, deciding: list[Discriminant], exact: list[Discriminant]
    ) -> None:
        self.origin, self.means, self.deciding, self.exact = origin, means, deciding, exact
        self.max_rows = rows_per_block(max(means.shape), 4096, 2**21)

    def prepare(self, X: np.ndarray) -> np.ndarray:
        return X - self.origin

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return _linear_scores(prepared, self.deciding[configs])

    def joints(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return self.scores(prepared, configs) + _shared_terms(prepared, self.exact[configs])

    def logp(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        exact = self.exact[configs]
        return log_sum_exp(_linear_scores(prepared, exact)) + _shared_terms(prepared, exact)

    def mahal(self, prepared: np.ndarray) -> np.ndarray:
        return np.array([self.exact[0].inverse.distances(prepared - mean) for mean in self.means])

    def boundary_terms(self, one: int, other: int) -> tuple[np.ndarray, np.ndarray]:
        slopes, d = self.deciding[0].slopes, len(self.origin)
        return slopes[one] - slopes[other], np.broadcast_to(0.0, (d, d))


def _linear_scores(rows: np.ndarray, discriminants: list[Discriminant]) -> np.ndarray:
    """All configs in one matrix product: (classes, configs, rows)."""
    slopes = np.stack([each.slopes for each in discriminants], axis=1)
    classes, configs, d = slopes.shape
    scores = (slopes.reshape(-1, d) @ rows.T).reshape(classes, configs, len(rows))
    scores += np.array([each.intercepts for each in discriminants]).T[..., None]
    return scores


def _shared_terms(rows: np.ndarray, discriminants: list[Discriminant]) -> np.ndarray:
    """log N(x; centre, T), as (configs, rows)."""
    terms = np.empty((len(discriminants), len(rows)))
    projected = None
    for config, (_, _, centre, inverse) in enumerate(discriminants):
        if (view := (inverse.whitener, centre.tobytes())) != projected:  # Neighbouring configs mostly share it.
            projected, squares = view, inverse.whitener.squares(rows - centre)
        terms[config] = inverse.distances_from(squares) + inverse.log_det + inverse.whitener.dimension * LOG_2PI
    return -0.5 * terms
