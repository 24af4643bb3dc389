"""Intervals for a score that is a share, from the number of independent trials that it is worth."""

import numpy as np
from scipy import special

from bayesbench.analysis.resampling import units_of
from bayesbench.analysis.winner import Ranking
from bayesbench.experiment.likeness import intraclass_correlation
from bayesbench.metrics.metric import BuiltInMetric
from bayesbench.metrics.predictions import TestedRows
from bayesbench.store.reader import SweepReader

Interval = tuple[float, float]
_Z95 = 1.959963984540054
# The likeness of the features counts for as much as this many groups with errors.
_WEIGHT_OF_LIKENESS = 5


def t95(freedom: int) -> float:
    return float(special.stdtrit(max(freedom, 1), 0.975))


def wilson(share: float, size: float) -> Interval:
    centre = share + _Z95**2 / (2 * size)
    half = _Z95 * np.sqrt(share * (1 - share) / size + _Z95**2 / (4 * size**2))
    scale = 1 + _Z95**2 / size
    return max(0.0, float((centre - half) / scale)), min(1.0, float((centre + half) / scale))


def row_worth(rows: TestedRows, is_pooled: bool) -> np.ndarray:
    """A score is a mean over folds, so a row of a small fold counts for more; unless the folds are pooled."""
    sizes = np.bincount(rows.part)
    if is_pooled or sizes.max() <= 1.05 * sizes.min() + 1:
        return np.ones(len(rows), dtype=np.float32)
    return np.asarray(sizes.mean() / sizes[rows.part], dtype=np.float32)


def effective_size(reader: SweepReader, ranking: Ranking, config: int) -> float:
    """The independent trials that a config's score is worth, after Korn and Graubard (1998)."""
    metric, rows = ranking.measure.metric, reader.rows
    if not isinstance(metric, BuiltInMetric):
        return np.nan
    times_tested = np.bincount(rows.samples)[rows.samples]
    weights = row_worth(rows, ranking.is_pooled) * times_tested  # What each row's sample weighs in the score.
    strata = np.zeros_like(rows.actual) if metric.rests_on == "rows" else rows.actual
    classes = len(reader.classes)
    totals = np.bincount(strata, weights / times_tested, classes)
    squares = np.bincount(strata, weights**2 / times_tested, classes)
    shrinkage = 1.0
    if rows.groups is not None:
        group = units_of(rows)
        _, first_rows, cell = np.unique(group * classes + strata, return_index=True, return_inverse=True)
        group_squares = np.bincount(strata[first_rows], np.bincount(cell, weights / times_tested) ** 2, classes)
        correlation = _error_correlation(reader, ranking, config, group)
        squares = (1 - correlation) * squares + correlation * group_squares
        shrinkage = (_Z95 / t95(int(group.max()))) ** 2
    sizes = totals**2 / np.where(squares > 0, squares, 1.0)
    return max(1e-9, shrinkage * metric.effective_size(sizes, reader.classes.positive))


def _error_correlation(reader: SweepReader, ranking: Ranking, config: int, group: np.ndarray) -> float:
    """Within groups. Few errors say little about that, and then the likeness of the rows themselves decides."""
    is_right = reader.predictions([ranking.scores.config_ids[config]]).correct[0]
    _, first_rows, sample = np.unique(reader.rows.samples, return_index=True, return_inverse=True)
    share_right = np.bincount(sample, is_right) / np.bincount(sample)
    observed = intraclass_correlation(share_right, group[first_rows])
    witnesses = min(len(np.unique(group[is_right])), len(np.unique(group[~is_right])))
    likeness = 1.0 if reader.sweep.split.likeness is None else reader.sweep.split.likeness
    return (witnesses * observed + _WEIGHT_OF_LIKENESS * likeness) / (witnesses + _WEIGHT_OF_LIKENESS)
