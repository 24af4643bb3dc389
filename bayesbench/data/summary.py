"""Says what was read, and what could flatter a score."""

import numpy as np

from bayesbench.data.dataset import Data
from bayesbench.data.matrix import count_duplicates, row_blocks
from bayesbench.errors import log
from bayesbench.text import count, show_some


def introduce(data: Data, notes: list[str], brief: bool) -> None:
    """`brief` keeps it to one line, for a study of many tables."""
    size = f"{data.name}: {count(len(data.table), 'row')}, {count(len(data.table.columns), 'feature')}"
    classes = count(len(data.classes), "class")
    duplicates = count_duplicates(data.table.values)
    if brief:
        repeats = f", {count(duplicates, 'duplicate row')}" if duplicates else ""
        log.info(f"{size}, {classes}, target {data.target!r}{repeats}.")
    else:
        log.info(f"{size}, target {data.target!r}.")
        sizes = (f"{label} ({rows:,})" for label, rows in zip(data.labels, np.bincount(data.y)))
        log.info(f"{classes}: {show_some(sizes, 12)}.")
        if notes := [*_column_notes(data), *notes]:
            log.info(" ".join(notes))
        if duplicates:
            log.warning(
                f"{data.name} has {count(duplicates, 'duplicate row')}. "
                "A copy in the training fold flatters parzen and knn."
            )
    if copies := _copies_of_the_class(data):
        log.warning(f"{show_some(copies)} gives the class away: one value for each class. --drop leaves a column out.")


def _column_notes(data: Data) -> list[str]:
    notes = []
    categorical = [
        f"{column.name} ({count(len(column.categories), 'value')})"
        for column in data.table.columns
        if column.categories is not None
    ]
    if categorical:
        notes.append(f"Categories: {show_some(categorical)}.")
    if gaps := data.table.gaps:
        notes.append(f"{count(sum(gaps.values()), 'missing value')} in {show_some(gaps)}.")
    return notes


def _copies_of_the_class(data: Data) -> list[str]:
    if len(data.y) < 3 * len(data.classes):
        return []
    values = data.table.values
    example = np.empty(len(data.classes), dtype=int)
    example[data.y] = np.arange(len(data.y))
    same = np.ptp(values[example], axis=0) > 0
    for rows in row_blocks(*values.shape):
        same &= (values[rows] == values[example[data.y[rows]]]).all(axis=0)
        if not same.any():
            return []
    return [data.table.columns[at].name for at in np.flatnonzero(same)]
