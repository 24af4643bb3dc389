"""Inverses by Cholesky's factor, for a covariance that no other config shares."""

import numpy as np
from scipy.linalg.lapack import dtrtri

from bayesbench_classifiers.numerics.covariance import Covariance
from bayesbench_classifiers.numerics.gaussians import Axes, Gaussians


def inverse_factors(matrices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each matrix A of a stack, the lower triangular W with W'W = inv(A); and log det A."""
    factors = np.linalg.cholesky(matrices)  # NumPy's releases the GIL, which SciPy's does not.
    log_dets = 2 * np.log(factors.diagonal(axis1=1, axis2=2)).sum(axis=1)
    for upper in factors.mT:  # The transpose is in Fortran's order, so LAPACK inverts it in place.
        dtrtri(upper, overwrite_c=True)
    return factors, log_dets


def ridge_gaussians(
    means: np.ndarray, covariances: list[Covariance], ridges: np.ndarray, log_priors: np.ndarray
) -> Gaussians | None:
    """The joints of N(m, S + ridge I) where all configs have one ridge: half the work of finding eigenvectors.

    None for several ridges, for wide data, and where rounding leaves a matrix not positive definite.
    """
    if not ridges.min() == ridges.max() > 0 or any(each.matrix is None for each in covariances):
        return None
    matrices = np.array([each.matrix for each in covariances])
    diagonal = np.arange(means.shape[1])
    matrices[:, diagonal, diagonal] += ridges[0]
    try:
        factors, log_dets = inverse_factors(matrices)
    except np.linalg.LinAlgError:
        return None
    return Gaussians(Axes(means, factors, is_triangular=True), np.ones(len(diagonal)), log_dets[:, None], log_priors)
