"""Covariance matrices. With no more rows than columns, no d by d matrix is formed."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

EPS = float(np.finfo(float).eps)
# What never varies within a class is given this share of its overall variance there.
LEAST_SHARE = 1e-9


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

    @property
    def variances(self) -> np.ndarray:
        return self.dense().diagonal() if self.root is None else np.einsum("ij,ij->j", self.root, self.root)

    @property
    def eigenvalue_count(self) -> int:
        return len(self.dense()) if self.root is None else min(self.root.shape)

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

    def with_variances(self, columns: np.ndarray, variances: np.ndarray) -> "Covariance":
        """This covariance with `variances` in some columns that had none."""
        root = np.zeros((len(columns), len(self.variances)))
        root[np.arange(len(columns)), columns] = np.sqrt(variances)
        return self + Covariance(root=root)

    def __rmul__(self, weight: float) -> "Covariance":
        if weight == 0:  # A root without rows, so that a sum with wide data stays wide.
            return Covariance(root=np.zeros((0, len(self.variances))))
        if self.root is None:
            return Covariance(matrix=weight * self.dense())
        return Covariance(root=np.sqrt(weight) * self.root)

    def __add__(self, other: "Covariance") -> "Covariance":
        if self.root is not None and other.root is not None:
            return Covariance(root=np.concatenate([self.root, other.root]))
        return Covariance(matrix=self.dense() + other.dense())


def pool(covariances: list[Covariance], counts: np.ndarray) -> Covariance:
    """T from each class's S and number of rows."""
    shares = (counts - 1) / max(counts.sum() - len(counts), 1)
    if counts.sum() <= len(covariances[0].variances):
        return Covariance(root=np.concatenate([np.sqrt(share) * S.root for share, S in zip(shares, covariances)]))
    return Covariance(matrix=np.asarray(sum(share * S.dense() for share, S in zip(shares, covariances))))


def between_variances(means: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each column's variance over all rows, if every row lay at its class's mean."""
    shifted = means - means[0]
    return counts @ (shifted - counts @ shifted / counts.sum()) ** 2 / (counts.sum() - 1)


def stand_in_variance(means: np.ndarray, covariances: list[Covariance], counts: np.ndarray) -> float:
    """A variance for a class whose rows are all alike: tr T / d, or a tiny one if that is zero too."""
    within = (counts - 1) @ [S.variances.mean() for S in covariances] / max(counts.sum() - len(counts), 1)
    return float(within or LEAST_SHARE * between_variances(means, counts).mean() or 1.0)
