"""Nearest neighbours in a fixed order: by distance, then by place in the training set."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from bayesbench import blocks

_SPARE = 6  # Rows searched past the k-th, to see where a tie with it ends.


class Neighbours:
    def __init__(self, X: np.ndarray) -> None:
        self.origin = X[0].copy()  # The search squares coordinates, which a large offset would ruin.
        self.search = NearestNeighbors().fit(X - self.origin)

    def nearest(self, X: np.ndarray, k: int) -> np.ndarray:
        """The numbers of the k nearest training rows, as (rows, k)."""
        return self._nearest(X - self.origin, k, k + _SPARE)

    def _nearest(self, X: np.ndarray, k: int, searched: int) -> np.ndarray:
        """Searches further wherever a tie runs past the last row found."""
        everything = self.search.n_samples_fit_
        searched = min(searched, everything)
        distances, rows = self.search.kneighbors(X, searched)
        nearest = np.take_along_axis(rows, np.lexsort((rows, distances))[:, :k], axis=1)
        if searched < everything:
            tied = np.flatnonzero(distances[:, k - 1] == distances[:, -1])
            for part in blocks(len(tied), 2**20 // searched):
                nearest[tied[part]] = self._nearest(X[tied[part]], k, 4 * searched)
        return nearest
