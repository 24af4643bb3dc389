"""Which columns carry information, judged on correlations so that units and offsets don't count."""

from collections.abc import Callable

import numpy as np

from bayesbench_classifiers.notices import notice
from bayesbench_classifiers.numerics.covariance import Covariance

# A correlation eigenvalue this far below the largest is rounding error.
TOLERANCE = 1e-12
Namer = Callable[[np.ndarray], str]


def without_constants(columns: np.ndarray, is_constant: np.ndarray, name: Namer) -> np.ndarray:
    if is_constant.any():
        notice(f"Left out as constant: {name(columns[is_constant])}.")
    return columns[~is_constant]


def varying_columns(means: np.ndarray, variances: np.ndarray, name: Namer) -> np.ndarray:
    """Columns that are not constant over the training set. `variances` are those within classes."""
    is_constant = (variances == 0) & (means == means[0]).all(axis=0)
    return without_constants(np.arange(len(variances)), is_constant, name)


def independent_columns(
    columns: np.ndarray, pooled: Covariance, means: np.ndarray, counts: np.ndarray, name: Namer
) -> np.ndarray:
    """`columns` without those that are linear combinations of earlier ones over the training set."""
    rows = counts.sum()
    if rows <= len(columns):
        return columns
    between = (means - counts @ means / rows) * np.sqrt(counts)[:, None]
    total = Covariance(matrix=pooled.dense() * (rows - len(counts)) + between.T @ between)
    correlation = total.correlation(columns).dense()
    # Cholesky, column by column: a pivot is the share of variance that earlier columns leave unexplained.
    factor = np.zeros_like(correlation)
    for column in range(len(columns)):
        remainder = correlation[column:, column] - factor[column:, :column] @ factor[column, :column]
        if remainder[0] > 100 * TOLERANCE:
            factor[column:, column] = remainder / np.sqrt(remainder[0])
    independent = factor.diagonal() > 0
    if not independent.all():
        left_out = name(columns[~independent])
        notice(f"Left out as a linear combination of other columns: {left_out}. That loses nothing.")
    return columns[independent]


def why_singular(covariance: Covariance, columns: np.ndarray, name: Namer) -> str | None:
    """What makes the covariance of these columns singular, or None if it isn't."""
    if (constant := covariance.variances[columns] == 0).any():
        return f"there is no variance in {name(columns[constant])}"
    if covariance.root is not None and len(covariance.root) <= len(columns):
        return f"there are too few rows ({len(covariance.root)}) for the {len(columns)} columns {name(columns)}"
    values, vectors = covariance.correlation(columns).eigen()
    null = values <= TOLERANCE * values[0]
    if not null.any():
        return None
    involved = np.abs(vectors[null]).max(axis=0) > 1e-4
    return f"the columns {name(columns[involved])} are linearly dependent"
