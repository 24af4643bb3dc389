"""Says what was read, and what could flatter a score."""

import numpy as np

from bayesbench.data.dataset import Data
from bayesbench.data.leaks import constant_in_classes
from bayesbench.data.matrix import count_duplicates
from bayesbench.data.words import shorten
from bayesbench.errors import log
from bayesbench.text import count, show_some


def introduce(data: Data, notes: list[str], brief: bool) -> None:
    """`brief` keeps it to one line and any warning, for a study of many tables."""
    size = f"{data.name}: {count(len(data.table), 'row')}, {count(len(data.table.columns), 'feature')}"
    classes = count(len(data.classes), "class")
    duplicates = count_duplicates(data.table.values)
    copies, markers = _telling_columns(data)
    if brief:
        repeats = f", {count(duplicates, 'duplicate row')}" if duplicates else ""
        log.info(f"{size}, {classes}, target {data.target!r}{repeats}.")
    else:
        log.info(f"{size}, target {data.target!r}.")
        sizes = (f"{shorten(label)} ({rows:,})" for label, rows in zip(data.labels, np.bincount(data.y)))
        log.info(f"{classes}: {show_some(sizes, 12)}.")
        if notes := [*_column_notes(data), *notes]:
            log.info(" ".join(notes))
        if markers:
            log.info(f"Constant within every class: {show_some(markers)}.")
        if duplicates:
            log.warning(
                f"{data.name} has {count(duplicates, 'duplicate row')}. "
                "A copy in the training fold flatters parzen and knn."
            )
    if copies:
        log.warning(f"In {data.name}, {show_some(copies)} gives the class away: it has one value for each class.")
    gaps = data.table.gaps
    if ticks := [each.name for each in data.table.columns if each.categories and each.width == 1 and each.name in gaps]:
        log.warning(
            f"In {data.name}, these hold one value or none, and so tell most models nothing: {show_some(ticks)}. "
            'If a gap there means "no", write that in.'
        )


def _column_notes(data: Data) -> list[str]:
    notes = []
    categorical = [f"{each.name} ({count(each.width, 'value')})" for each in data.table.columns if each.categories]
    if categorical:
        notes.append(f"Categories: {show_some(categorical)}.")
    if gaps := data.table.gaps:
        notes.append(f"{count(sum(gaps.values()), 'missing value')} in {show_some(gaps)}.")
    return notes


def _telling_columns(data: Data) -> tuple[list[str], list[str]]:
    """The columns that tell all classes apart, and those that tell some from the rest."""
    copies, markers = [], []
    for position, value_by_class in constant_in_classes(data.table.values, data.y).items():
        name = data.table.columns[position].name
        alone = value_by_class.drop_duplicates(keep=False).index
        if value_by_class.is_unique:
            copies.append(name)
        elif len(alone) == 1:
            markers.append(f"{name} marks one class ({shorten(data.labels[alone[0]])})")
        else:
            markers.append(name)
    return copies, markers
