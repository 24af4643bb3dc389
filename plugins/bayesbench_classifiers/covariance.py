"""Class means and covariances. With no more rows than columns, no d by d matrix is formed."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesbench import blocks

EPS = float(np.finfo(float).eps)


def centre(X: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A class's mean, and its rows minus that mean.

    Shifting by the first row keeps precision at any offset, and makes a constant column exactly zero.
    """
    first, rows, total = X[members[0]], np.empty((len(members), X.shape[1])), np.zeros(X.shape[1])
    for part in blocks(len(rows), 2**16 // X.shape[1]):  # Three passes, while the rows are in the cache.
        block = X.take(members[part], axis=0, out=rows[part], mode="clip")
        block -= first
        total += np.ones(len(block)) @ block
    shift = total / len(rows)
    rows -= shift
    return first + shift, rows


@dataclass
class Covariance:
    """S itself as `matrix` (d, d), or, for wide data, `root` (rows, d) with S = root' root."""

    matrix: np.ndarray | None = None
    root: np.ndarray | None = None

    @classmethod
    def of(cls, centred: Iterable[np.ndarray], wide: bool, divisor: int) -> "Covariance":
        """The scatter of some blocks of centred rows, over `divisor`."""
        divisor = max(divisor, 1)  # One row has no scatter to divide.
        if wide:
            return cls(root=np.concatenate(list(centred)) / np.sqrt(divisor))
        return cls(matrix=np.asarray(sum(rows.T @ rows for rows in centred)) / divisor)

    def dense(self) -> np.ndarray:
        if self.root is not None:
            return self.root.T @ self.root
        assert self.matrix is not None
        return self.matrix

    @cached_property
    def variances(self) -> np.ndarray:
        return self.dense().diagonal() if self.root is None else np.einsum("ij,ij->j", self.root, self.root)

    @cached_property
    def eigen(self) -> tuple[np.ndarray, np.ndarray]:
        """Eigenvalues from the largest down, and eigenvectors as rows. Any not returned are zero."""
        if self.root is None:
            values, vectors = np.linalg.eigh(self.dense())
            return values[::-1].clip(min=0.0), vectors.T[::-1]
        vectors, singular, _ = np.linalg.svd(self.root.T, full_matrices=False)
        return singular**2, vectors.T

    def correlation(self, columns: np.ndarray) -> "Covariance":
        """The correlation matrix of some columns, none of them constant."""
        deviations = np.sqrt(self.variances[columns])
        if self.root is not None:
            return Covariance(root=self.root[:, columns] / deviations)
        return Covariance(matrix=self.dense()[np.ix_(columns, columns)] / deviations / deviations[:, None])

    def blend(self, other: "Covariance", share: float) -> "Covariance":
        """(1 - share) S + share * other."""
        if share in (0, 1):
            return other if share else self
        if self.root is not None and other.root is not None:
            return Covariance(root=np.concatenate([np.sqrt(1 - share) * self.root, np.sqrt(share) * other.root]))
        return Covariance(matrix=(1 - share) * self.dense() + share * other.dense())


def class_covariances(X: np.ndarray, members: list[np.ndarray]) -> tuple[np.ndarray, list[Covariance]]:
    """The class means (classes, d), and each class's S with divisor n - 1."""
    means, covariances = [], []
    for rows in members:
        mean, centred = centre(X, rows)
        means.append(mean)
        covariances.append(Covariance.of([centred], len(rows) <= X.shape[1], len(rows) - 1))
    return np.array(means), covariances


def pool(covariances: list[Covariance], counts: np.ndarray) -> Covariance:
    """T: the classes' scatter over N - K."""
    shares = (counts - 1) / max(counts.sum() - len(counts), 1)
    if counts.sum() <= len(covariances[0].variances):
        roots = [np.sqrt(share) * each.root for share, each in zip(shares, covariances)]
        return Covariance(root=np.concatenate(roots))
    return Covariance(matrix=np.asarray(sum(share * each.dense() for share, each in zip(shares, covariances))))


def principal_axes(covariances: list[Covariance]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Eigenvalues (classes, r), eigenvectors (classes, r, d) and ranks (classes,), padded with zeros."""
    features = len(covariances[0].variances)
    values = np.zeros((len(covariances), max(len(each.eigen[0]) for each in covariances)))
    vectors = np.zeros((*values.shape, features))
    for index, each in enumerate(covariances):
        size = len(each.eigen[0])
        values[index, :size], vectors[index, :size] = each.eigen
        del each.eigen  # The stacked copy replaces it.
    return values, vectors, (values > values[:, :1] * features * EPS).sum(axis=1)


def inverse_cholesky(covariances: list[Covariance], ridge: float) -> tuple[np.ndarray, np.ndarray] | None:
    """Lower triangular W (classes, d, d) with W'W the inverse of S + ridge I, and the log determinants.

    None for wide data, and where rounding leaves a matrix not positive definite.
    """
    if any(each.matrix is None for each in covariances):
        return None
    matrices = np.array([each.matrix for each in covariances])
    diagonal = np.arange(matrices.shape[1])
    matrices[:, diagonal, diagonal] += ridge
    try:
        pivots = invert_factor(matrices)
    except np.linalg.LinAlgError:
        return None
    return matrices, 2 * np.log(pivots).sum(axis=1)


def invert_factor(matrices: np.ndarray) -> np.ndarray:
    """Overwrite each matrix with the inverse of its Cholesky factor; return that factor's diagonal.

    Halving turns nearly all the work into matrix products, which NumPy runs outside the GIL.
    """
    half = matrices.shape[1] // 2
    if half < 32:
        factors = np.linalg.cholesky(matrices)
        matrices[:] = np.tril(np.linalg.inv(factors))
        return factors.diagonal(axis1=1, axis2=2)
    top, corner, bottom = matrices[:, :half, :half], matrices[:, half:, :half], matrices[:, half:, half:]
    first = invert_factor(top)
    below = corner @ top.mT
    bottom -= below @ below.mT
    second = invert_factor(bottom)
    corner[:] = bottom @ (below @ -top)
    matrices[:, :half, half:] = 0.0
    return np.concatenate([first, second], axis=1)
