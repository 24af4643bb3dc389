"""k nearest neighbours, with one search for every k."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesbench import Batch, Classifier, blocks
from bayesbench_classifiers.numerics.joints import rows_per_block
from bayesbench_classifiers.numerics.neighbours import Neighbours
from bayesbench_classifiers.parameters import Config


class KNN(ClassifierMixin, BaseEstimator):
    """P(c|x) is the share of class c among the k nearest training rows.

    Equally distant rows count in the order of the training set, so that the answer for one k
    does not depend on which other values of k were searched with it.
    """

    batch_params = ("k",)

    def __init__(self, k: int = 5) -> None:
        self.k = k

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = validate_data(self, X, y, dtype=np.float64)
        check_classification_targets(labels)
        self.classes_, self._codes = np.unique(labels, return_inverse=True)
        self._neighbours = Neighbours(rows)
        self._own = self.batch([{}])
        return self

    def batch(self, configs: Sequence[Config]) -> "_Votes":
        sizes = [config.get("k", self.k) for config in configs]
        for k in sizes:
            if isinstance(k, bool) or k not in range(1, len(self._codes) + 1):
                raise ValueError(
                    f"k must be a whole number from 1 to the training rows, n_samples={len(self._codes)}; got {k!r}."
                )
        return _Votes(self._neighbours, self._codes, np.array(sizes, dtype=int))

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        votes = [self._own.prepare(rows[block])[:, 0] for block in blocks(len(rows), self._own.max_rows)]
        return np.concatenate(votes, axis=1).T / self._own.sizes[0]

    def predict(self, X: ArrayLike) -> np.ndarray:
        codes = self.predict_proba(X).argmax(axis=1)
        return self.classes_[codes]


class _Votes(Batch):
    def __init__(self, neighbours: Neighbours, codes: np.ndarray, sizes: np.ndarray) -> None:
        self.neighbours, self.codes, self.sizes = neighbours, codes, sizes
        self.classes, self.largest = int(codes.max()) + 1, int(sizes.max())
        self.max_rows = rows_per_block(max(self.classes * len(sizes), self.largest), 1024)
        self.logs = np.append(-np.inf, np.log(np.arange(1, self.largest + 1)))

    def prepare(self, X: np.ndarray) -> np.ndarray:
        """Votes as (classes, configs, rows)."""
        voters = self.codes[self.neighbours.nearest(X, self.largest)]
        running = np.zeros((self.classes, len(X)), dtype=np.int32)
        votes = np.empty((self.classes, len(self.sizes), len(X)), dtype=np.int32)
        for k in range(1, self.largest + 1):
            running[voters[:, k - 1], np.arange(len(X))] += 1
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
