"""How often two levels occur together in each class, in bounded memory."""

import numpy as np

from bayesbench import blocks
from bayesbench_classifiers.numerics.levels import Levels, indicators

MOST_COLUMNS = 5000
_MOST_CELLS = 2**23
_ROWS_PER_BLOCK = 2048
# Up to this many levels a column, a dense product beats a sparse one.
_DENSE_LEVELS = 24


class PairCounts:
    """The training rows as `levels`. There are V² counts a class, so they are made for a group of levels at a time."""

    def __init__(self, levels: Levels, X: np.ndarray, members: list[np.ndarray]) -> None:
        if X.shape[1] > MOST_COLUMNS:
            raise ValueError(
                f"This model counts every pair of columns, so it takes at most {MOST_COLUMNS:,}; "
                f"got {X.shape[1]:,}. Use naive_bayes, or select columns first."
            )
        coded = levels.of(X)
        self.levels = levels
        self.by_class = [coded.take(rows, axis=0) for rows in members]
        self.singles = levels.class_counts(coded, members)  # (levels, classes)
        groups = self.groups()
        self._whole = self._count(groups[0]) if len(groups) == 1 else None

    def groups(self, wanted: np.ndarray | None = None) -> list[np.ndarray]:
        """All levels, or the `wanted` ones, in groups whose counts fit in memory."""
        if wanted is None:
            wanted = np.arange(self.levels.count)
        return [wanted[part] for part in blocks(len(wanted), _MOST_CELLS // max(self.singles.size, 1))]

    def pairs(self, group: np.ndarray) -> np.ndarray:
        """The rows that have both levels, as (levels of the group, all levels, classes)."""
        return self._count(group) if self._whole is None else self._whole[group]

    def _count(self, group: np.ndarray) -> np.ndarray:
        V = self.levels.count
        is_dense = _DENSE_LEVELS * len(self.levels.columns) >= V
        counts = np.zeros((len(self.by_class), len(group), V))
        for total, coded in zip(counts, self.by_class):
            for part in blocks(len(coded), _ROWS_PER_BLOCK):  # float32 is exact for counts this small.
                has_level = indicators(coded[part], V + 1, np.float32)
                if not is_dense:
                    total += (has_level[:, group].T @ has_level).toarray()[:, :V]
                    continue
                dense = has_level.toarray()[:, :V]
                total += (dense if len(group) == V else dense[:, group]).T @ dense
        return np.ascontiguousarray(counts.transpose(1, 2, 0))

    def between(self, first: int, second: int) -> np.ndarray:
        """The same for two columns with no gaps, as (levels of the first, levels of the second, classes)."""
        starts, shape = self.levels.starts, self.levels.sizes[[first, second]]
        cells = [
            (coded[:, first] - starts[first]) * shape[1] + coded[:, second] - starts[second] for coded in self.by_class
        ]
        return np.stack([np.bincount(each, minlength=shape.prod()).reshape(shape) for each in cells], axis=-1)
