"""Learns the shape of a Parzen window from how well each row's neighbours predict its class.

The objective is that of neighbourhood components analysis (Goldberger, Roweis, Hinton and Salakhutdinov, 2004),
in logs. A Gaussian prior pulls the window toward a sphere, so small tables keep nearly that.
"""

from collections.abc import Callable

import numpy as np
from scipy.optimize import Bounds, minimize

# A sample of this size shows the shape well enough, and bounds the time on any table.
_MOST_KERNELS = 1500
_MOST_SCORED = 500
_STEPS = 12
_LEAST_POSTERIOR = 0.02  # Keeps a mislabelled row from dominating the loss.
_SCALE_PRIOR = 6.0
_MATRIX_PRIOR = 2.0


class _LeftOutLoss:
    """-sum log P(own class | x) over some rows, each under a Parzen window of the other rows."""

    def __init__(self, X: np.ndarray, codes: np.ndarray, total_variance: float) -> None:
        sample = np.random.default_rng(0).permutation(len(X))[:_MOST_KERNELS]
        rows = X[sample] - X.mean(axis=0)
        self.rows = (rows * np.sqrt(total_variance / (rows.var(axis=0).sum() or 1.0))).astype(np.float32)
        self.is_same_class = (codes[sample[:_MOST_SCORED], None] == codes[sample]).astype(np.float32)

    def __call__(self, Z: np.ndarray) -> tuple[float, np.ndarray]:
        """The loss with the kernel exp(-|z - z_i|²) at the mapped rows Z, and its gradient in Z."""
        scored = Z[: len(self.is_same_class)]
        kernels = scored @ (2 * Z.T)
        kernels -= np.vecdot(Z, Z)
        np.fill_diagonal(kernels, -np.inf)
        kernels -= kernels.max(axis=1, keepdims=True)
        np.exp(kernels.clip(-50.0, 0.0, out=kernels), out=kernels)
        totals = kernels.sum(axis=1)
        posteriors = np.vecdot(kernels, self.is_same_class) / totals

        # The loss's slope in the log of each kernel.
        slopes = np.multiply(kernels, posteriors[:, None] - self.is_same_class, out=kernels)
        slopes /= (totals * (posteriors + _LEAST_POSTERIOR))[:, None]
        gradient = slopes.T @ scored - slopes.sum(axis=0)[:, None] * Z
        gradient[: len(scored)] += slopes @ Z
        return -float(np.log(posteriors + _LEAST_POSTERIOR).sum(dtype=float)), 2 * gradient


def learn_scales(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A factor for each column."""
    left_out = _LeftOutLoss(X, codes, total_variance=4.0)

    def objective(log_scales: np.ndarray) -> tuple[float, np.ndarray]:
        Z = left_out.rows * np.exp(log_scales).astype(np.float32)
        loss, gradient = left_out(Z)
        uneven = log_scales - log_scales.mean()
        return loss + _SCALE_PRIOR * (uneven @ uneven) / 2, (gradient * Z).sum(axis=0) + _SCALE_PRIOR * uneven

    return np.exp(_descend(objective, np.zeros(X.shape[1]), Bounds(-4.0, 4.0)))


def learn_matrix(X: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A linear map (d, d) of the columns."""
    left_out, identity = _LeftOutLoss(X, codes, total_variance=6.0), np.eye(X.shape[1])

    def objective(entries: np.ndarray) -> tuple[float, np.ndarray]:
        W = entries.reshape(identity.shape)
        loss, gradient = left_out(left_out.rows @ W.astype(np.float32))
        uneven = W - W.diagonal().mean() * identity
        slopes = left_out.rows.T @ gradient + _MATRIX_PRIOR * uneven
        return loss + _MATRIX_PRIOR * np.square(uneven).sum() / 2, slopes.ravel()

    return _descend(objective, identity.ravel()).reshape(identity.shape)


def _descend(
    objective: Callable[[np.ndarray], tuple[float, np.ndarray]], start: np.ndarray, bounds: Bounds | None = None
) -> np.ndarray:
    options = {"maxfun": _STEPS, "maxiter": _STEPS}
    return minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
