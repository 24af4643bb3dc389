"""How alike the rows of a group are."""

import numpy as np

from bayesbench.data.dataset import Data

_MOST_COLUMNS = 200


def intraclass_correlation(values: np.ndarray, group: np.ndarray) -> float:
    """From 0 to 1, by the analysis of variance. Groups are numbered 0, 1, 2 and so on."""
    sizes, rows = np.bincount(group), len(group)
    if len(sizes) in (1, rows):
        return 1.0
    means = np.bincount(group, values) / sizes
    between = (sizes * (means - values.mean()) ** 2).sum() / (len(sizes) - 1)
    within = ((values - means[group]) ** 2).sum() / (rows - len(sizes))
    typical_size = (rows - (sizes**2).sum() / rows) / (len(sizes) - 1)
    return float((between - within) / (between + (typical_size - 1) * within)) if between > within else 0.0


def group_likeness(data: Data) -> float | None:
    """The largest intraclass correlation of any column, once the classes' means are taken off.

    Where a classifier makes few errors, this is the only evidence of whether they come a group at a time.
    """
    if data.groups is None:
        return None
    _, group = np.unique(data.groups, return_inverse=True)
    largest = 0.0
    for column in data.table.values.T[:: max(1, len(data.table.columns) // _MOST_COLUMNS)]:
        is_filled = ~np.isnan(column)
        filled = np.where(is_filled, column - column[is_filled.argmax()], 0.0)
        class_means = np.bincount(data.y, filled) / np.bincount(data.y, is_filled).clip(min=1)
        largest = max(largest, intraclass_correlation(np.where(is_filled, filled - class_means[data.y], 0.0), group))
    return largest
