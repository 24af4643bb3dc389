"""A short cut for many configs that keep the same leading axes, and give all other directions one variance each.

Such a run of configs needs just two sums over the axes for a row, however many there are:

    score = (the weighted squares along the kept axes) - (the squared length off them) / 2h² + a constant
"""

import numpy as np

from bayesbench_classifiers.numerics.gaussians import Gaussians
from bayesbench_classifiers.numerics.joints import Joints, rows_per_block

_TERMS = 3  # Those of the formula above.


def by_runs(gaussians: Gaussians, kept: np.ndarray) -> Joints:
    """The same joints, by the short cut where it saves half the work. `kept` (classes, configs) counts the axes."""
    _, configs, terms = gaussians.weights.shape
    starts = np.flatnonzero(np.diff(kept, prepend=-1).any(axis=0))
    is_worth_it = 2 * _TERMS * (len(starts) * terms + configs) < configs * terms
    return _Runs(gaussians, kept, starts) if is_worth_it else gaussians


class _Runs(Joints):
    def __init__(self, gaussians: Gaussians, kept: np.ndarray, starts: np.ndarray) -> None:
        classes, configs, terms = gaussians.weights.shape
        self.gaussians, self.bounds = gaussians, np.append(starts, configs)
        self.max_rows = rows_per_block(classes * len(starts) * _TERMS, gaussians.max_rows)
        of_squares, constants = gaussians.weights[..., :-1], gaussians.weights[..., -1]
        is_kept = np.arange(terms - 1) < kept[..., None]

        self.to_sums = np.zeros((classes, len(starts), _TERMS, terms))
        self.to_sums[:, :, 0, :-1] = np.where(is_kept[:, starts], of_squares[:, starts], 0.0)
        self.to_sums[:, :, 1, :-1] = ~is_kept[:, starts]
        self.to_sums[:, :, 2, -1] = 1.0
        off_the_axes = np.where(is_kept[..., -1], 0.0, of_squares[..., -1])
        self.weights = np.stack([np.ones_like(constants), off_the_axes, constants], axis=2)

    def prepare(self, X: np.ndarray) -> np.ndarray:
        """Each run's two sums and a one, as (classes, runs, 3, rows)."""
        classes, runs, _, terms = self.to_sums.shape
        sums = self.to_sums.reshape(classes, -1, terms) @ self.gaussians.prepare(X)
        return sums.reshape(classes, runs, _TERMS, len(X))

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        weights = self.weights[:, configs]
        scores = np.empty((*weights.shape[:2], prepared.shape[-1]))
        bounds = self.bounds.clip(configs.start, configs.stop) - configs.start
        for run in np.flatnonzero(np.diff(bounds)):
            own = slice(bounds[run], bounds[run + 1])
            np.matmul(weights[:, own], prepared[:, run], out=scores[:, own])
        return scores
