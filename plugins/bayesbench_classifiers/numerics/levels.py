"""Categories and bins as levels: one numbering, 0 to V - 1, of the values of all columns."""

import numpy as np
from scipy import sparse

# Each kind of column gives codes from 0, or one of these. As indices, they take a table's last two entries.
_GAP, _UNSEEN = -2, -1


class _Categories:
    """A column that holds codes already. These rows may lack some, as an inner fold's do."""

    def __init__(self, column: np.ndarray) -> None:
        self.size = int(np.fmax.reduce(column, initial=_UNSEEN)) + 1

    def codes(self, column: np.ndarray) -> np.ndarray:
        codes = np.fmax(column, _GAP).astype(np.intp)  # fmax takes the number in place of NaN.
        codes[codes >= self.size] = _UNSEEN
        return codes


class _FewNumbers:
    def __init__(self, distinct: np.ndarray) -> None:
        self.size, self.values = len(distinct), np.append(distinct, np.nan)

    def codes(self, column: np.ndarray) -> np.ndarray:
        places = self.values.searchsorted(column)
        return np.where(self.values[places] == column, places, np.where(np.isnan(column), _GAP, _UNSEEN))


class _Bins:
    """A value on a cut belongs to the bin below."""

    def __init__(self, ordered: np.ndarray, second_largest: float, bins: int) -> None:
        positions = np.arange(1, bins) / bins * (len(ordered) - 1)
        quantiles = np.interp(positions, np.arange(len(ordered)), ordered)
        # A cut at the largest value would part nothing, so it goes just below.
        self.cuts = np.unique(np.where(quantiles < ordered[-1], quantiles, second_largest))
        is_filled = np.diff(ordered.searchsorted(self.cuts, side="right"), prepend=0, append=len(ordered)) > 0
        self.size = int(is_filled.sum())
        self.code_of_bin = np.array([_GAP, *np.where(is_filled, is_filled.cumsum() - 1, _UNSEEN)])

    def codes(self, column: np.ndarray) -> np.ndarray:
        bins = (column == column).astype(np.min_scalar_type(len(self.code_of_bin)))  # 0 for a gap, or else from 1.
        for cut in self.cuts:  # For a few cuts, several times faster than a binary search.
            bins += (column > cut).view(np.uint8)
        return self.code_of_bin.take(bins)


def _numbers(column: np.ndarray, bins: int) -> _FewNumbers | _Bins:
    ordered = np.sort(column)  # Gaps sort last.
    ordered = ordered[: ordered.searchsorted(np.nan)]
    is_new = np.ones(len(ordered), dtype=bool)
    is_new[1:] = ordered[1:] > ordered[:-1]
    distinct = ordered[is_new]
    return _FewNumbers(distinct) if len(distinct) <= bins else _Bins(ordered, distinct[-2], bins)


class Levels:
    """The levels that the training rows X have in `columns`. The number V itself stands for no level.

    Numbers are cut into `bins` at their quantiles, unless they have no more distinct values than that.
    """

    def __init__(
        self, X: np.ndarray, is_category: np.ndarray, columns: np.ndarray, bins: int = 2, gap_is_level: bool = False
    ) -> None:
        self.columns = columns
        self.codings = [_Categories(X[:, j]) if is_category[j] else _numbers(X[:, j], bins) for j in columns]
        self.has_gap_level = np.array([gap_is_level and np.isnan(X[:, j]).any() for j in columns], dtype=bool)
        self.sizes = np.array([coding.size for coding in self.codings], dtype=int) + self.has_gap_level
        self.ends = self.sizes.cumsum()
        self.starts = self.ends - self.sizes
        self.column_of = np.repeat(np.arange(len(columns)), self.sizes)
        self.count = len(self.column_of)

    def of(self, X: np.ndarray) -> np.ndarray:
        """Each row's level in each column, as (rows, columns)."""
        levels = np.empty((len(self.columns), len(X)), dtype=np.int32)
        for place, (j, coding) in enumerate(zip(self.columns, self.codings)):
            gap_level = self.ends[place] - 1 if self.has_gap_level[place] else self.count
            level_of_code = np.append(self.starts[place] + np.arange(coding.size), [gap_level, self.count])
            levels[place] = level_of_code.take(coding.codes(X[:, j]))
        return np.ascontiguousarray(levels.T)

    def binned_spans(self) -> list[slice]:
        """The levels of each column that was cut into bins, which are in rising order."""
        codings = zip(self.starts, self.codings)
        return [slice(start, start + coding.size) for start, coding in codings if isinstance(coding, _Bins)]

    def class_counts(self, levels: np.ndarray, members: list[np.ndarray]) -> np.ndarray:
        """The rows of each class at each level, as (levels, classes)."""
        counts = [np.bincount(levels.take(rows, axis=0).ravel(), minlength=self.count + 1) for rows in members]
        return np.column_stack(counts)[:-1]

    def column_totals(self, counts: np.ndarray) -> np.ndarray:
        """For `counts` (..., levels, classes), each level's sum over the levels of its column."""
        is_used = self.sizes > 0
        totals = np.add.reduceat(counts, self.starts[is_used], axis=-2)
        return np.repeat(totals, self.sizes[is_used], axis=-2)


def indicators(places: np.ndarray, width: int, dtype: type = np.float64) -> sparse.csr_array:
    """A matrix (rows, width) with ones at each row's `places`."""
    rows, per_row = places.shape
    index_type = sparse.get_index_dtype(maxval=max(places.size, width))
    starts = np.arange(rows + 1, dtype=index_type) * per_row
    return sparse.csr_array((np.ones(places.size, dtype), places.ravel(), starts), shape=(rows, width))


def sum_entries(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """table[places].sum(axis=1) as a sparse product, which is several times faster and makes no temporary array."""
    sums = indicators(places, len(table)) @ table.reshape(len(table), -1)
    return sums.reshape(len(places), *table.shape[1:])


def with_zeros_for_no_level(table: np.ndarray, axis: int = 0) -> np.ndarray:
    """One more entry along an axis of levels, so that a gap or an unseen category adds nothing to a sum of logs."""
    shape = list(table.shape)
    shape[axis] = 1
    return np.concatenate([table, np.zeros(shape)], axis=axis)
