"""k nearest neighbours, with one search for every k."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.neighbors import NearestNeighbors
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesbench import Batch, Classifier, blocks


class KNN(ClassifierMixin, BaseEstimator):
    """P(c|x) is the share of class c among the k nearest training rows.

    Equally distant rows count in the order of the training set, so that the answer for one k
    does not depend on which other values of k were searched with it.
    """

    batch_params = ("k",)

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(y)
        self.classes_, self._codes = np.unique(y, return_inverse=True)
        self._origin = X[0].copy()  # The search squares coordinates, which a large offset would ruin.
        self._search = NearestNeighbors().fit(X - self._origin)
        self._own = self.batch([{}])
        return self

    def batch(self, configs: Sequence[Mapping[str, Any]]) -> "_Votes":
        sizes = [config.get("k", self.k) for config in configs]
        for k in sizes:
            if isinstance(k, bool) or k not in range(1, len(self._codes) + 1):
                raise ValueError(
                    f"k must be a whole number from 1 to the training rows, n_samples={len(self._codes)}; got {k!r}."
                )
        return _Votes(self._search, self._origin, self._codes, np.array(sizes, dtype=int))

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        votes = [self._own.prepare(X[rows])[:, 0] for rows in blocks(len(X), self._own.max_rows)]
        return np.concatenate(votes, axis=1).T / self._own.sizes[0]

    def predict(self, X: Any) -> np.ndarray:
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]


class _Votes(Batch):
    def __init__(self, search: NearestNeighbors, origin: np.ndarray, codes: np.ndarray, sizes: np.ndarray) -> None:
        self.search, self.origin, self.codes, self.sizes = search, origin, codes, sizes
        self.classes = int(codes.max()) + 1
        self.max_rows = int(np.clip(2**22 // max(self.classes * len(sizes), sizes.max()), 8, 1024))
        self.logs = np.append(-np.inf, np.log(np.arange(1, sizes.max() + 1)))

    def _nearest(self, X: np.ndarray, k: int, searched: int) -> np.ndarray:
        """The k nearest rows. Searches further wherever a tie runs past the last row found."""
        searched = min(searched, len(self.codes))
        distances, rows = self.search.kneighbors(X, searched)
        nearest = np.take_along_axis(rows, np.lexsort((rows, distances))[:, :k], axis=1)
        if searched < len(self.codes):
            tied = np.flatnonzero(distances[:, k - 1] == distances[:, -1])
            for part in blocks(len(tied), 2**20 // searched):
                nearest[tied[part]] = self._nearest(X[tied[part]], k, 4 * searched)
        return nearest

    def prepare(self, X: np.ndarray) -> np.ndarray:
        """Votes as (classes, configs, rows)."""
        most = int(self.sizes.max())
        neighbours = self.codes[self._nearest(X - self.origin, most, most + 6)]
        running = np.zeros((self.classes, len(X)), dtype=np.int32)
        votes = np.empty((self.classes, len(self.sizes), len(X)), dtype=np.int32)
        for k in range(1, most + 1):
            running[neighbours[:, k - 1], np.arange(len(X))] += 1
            votes[:, self.sizes == k] = running[:, None]
        return votes

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return self.logs[prepared[:, configs]]


knn = Classifier(
    KNN,
    grid=lambda X: {"k": [k for k in (1, 3, 5, 7, 9, 11, 15, 21, 31, 51) if k <= max(1, len(X) // 3)]},
    limits={"k": (1, None)},
    depends_on_scale=True,
)
