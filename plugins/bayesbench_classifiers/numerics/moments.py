"""Means and variances of columns with gaps."""

from typing import NamedTuple

import numpy as np


class Moments(NamedTuple):
    """For each column, over its present values: how many, their mean, and their variance with divisor n - 1."""

    counts: np.ndarray
    means: np.ndarray
    variances: np.ndarray


def moments(columns: np.ndarray) -> Moments:
    """Of each row of `columns` (d, rows). A constant one has a variance of exactly zero, and an empty one too."""
    is_gap = np.isnan(columns)
    counts = columns.shape[1] - np.count_nonzero(is_gap, axis=1)
    least = np.nan_to_num(np.fmin.reduce(columns, axis=1))
    centred = columns - least[:, None]  # Keeps precision at any offset.
    centred[is_gap] = 0.0
    shift = centred.sum(axis=1) / np.maximum(counts, 1)
    centred -= shift[:, None]
    centred[is_gap] = 0.0
    return Moments(counts, least + shift, np.vecdot(centred, centred) / np.maximum(counts - 1, 1))


def class_moments(columns: np.ndarray, members: list[np.ndarray], overall: Moments) -> tuple[np.ndarray, np.ndarray]:
    """Means and variances as (classes, d). A class that has no value in a column takes the `overall` ones."""
    means, variances = np.empty((2, len(members), len(columns)))
    for code, rows in enumerate(members):
        own = moments(columns.take(rows, axis=1))
        means[code] = np.where(own.counts > 0, own.means, overall.means)
        variances[code] = np.where(own.counts > 0, own.variances, overall.variances)
    return means, variances
