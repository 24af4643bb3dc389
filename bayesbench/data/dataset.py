"""A data set ready for sweeping, and what is worth saying about it."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bayesbench.data.features import Coding
from bayesbench.data.matrix import count_duplicates, is_finite, row_blocks
from bayesbench.errors import log
from bayesbench.text import count, show_some


@dataclass
class Data:
    name: str
    X: np.ndarray
    """(rows, features) of float64, with NaN for a missing value."""
    y: np.ndarray
    """Each row's index into `classes`."""
    classes: np.ndarray
    samples: np.ndarray
    """Each row's position among the data rows of its source."""
    coding: Coding
    target: str
    groups: np.ndarray | None = None
    given_folds: np.ndarray | None = None
    """From --fold-column or --test: each row's fold, or -1 for a row that only trains."""
    bayes_accuracy: float | None = None
    test_rows: int = 0
    """How many of the last rows came from --test."""
    source: str = "<given in Python>"
    file: str | None = None
    """The `file_key` of its file."""
    column_options: str = ""
    """The options that chose its columns, as they were typed."""

    @property
    def origin(self) -> str:
        """Stays the same when the file is edited."""
        return f"{self.file or self.name} {self.column_options}"

    @property
    def names(self) -> list[str]:
        """Its name, and then longer ones for a store in which other data has that name."""
        folder = self.file and Path(self.source).expanduser().resolve().parent.name
        longer = [self.column_options and f"{self.name} {self.column_options}", folder and f"{folder}/{self.name}"]
        return [self.name, *filter(None, longer)]

    @cached_property
    def labels(self) -> list[str]:
        return [str(value) for value in self.classes.tolist()]

    @cached_property
    def has_gaps(self) -> bool:
        return not is_finite(self.X) and bool(np.isnan(self.X).any())

    @cached_property
    def identity(self) -> str:
        content = hashlib.sha256(repr((self.X.shape, self.labels)).encode(errors="backslashreplace"))
        for rows in row_blocks(*self.X.shape):
            block = self.X[rows] + 0.0  # Turns -0.0 into 0.0.
            content.update((np.where(np.isnan(block), np.nan, block) if self.has_gaps else block).data)
        content.update(self.y.astype("<i8").data)
        content.update(self.samples.astype("<i8").data)
        return content.hexdigest()[:32]

    @property
    def training_identity(self) -> str:
        """The identity without the rows of a --test file."""
        if not self.test_rows:
            return self.identity
        own = slice(-self.test_rows)
        return replace(self, X=self.X[own], y=self.y[own], samples=self.samples[own]).identity


def introduce(data: Data, notes: list[str]) -> None:
    """Say what was read, and what could flatter a score."""
    rows, features = data.X.shape
    sizes = (f"{label} ({size:,})" for label, size in zip(data.labels, np.bincount(data.y)))
    log.info(f"{data.name}: {count(rows, 'row')}, {count(features, 'feature')}, target {data.target!r}.")
    log.info(f"{count(len(data.classes), 'class')}: {show_some(sizes, 12)}.")
    if data.has_gaps:
        gaps = data.coding.gaps(data.X)
        notes = [
            *notes,
            f"{count(sum(gaps.values()), 'missing value')} in {show_some(name for name in gaps if gaps[name])}: "
            "filled in with each training fold's column mean.",
        ]
    if notes:
        log.info(" ".join(notes))
    if repeats := count_duplicates(data.X):
        log.warning(
            f"{data.name} has {count(repeats, 'duplicate row')}. A copy in the training fold flatters parzen and knn."
        )
    if copies := _copies_of_the_class(data):
        log.warning(f"{show_some(copies)} gives the class away: one value for each class. --drop leaves a column out.")


def _copies_of_the_class(data: Data) -> list[str]:
    if len(data.y) < 3 * len(data.classes):
        return []
    example = np.empty(len(data.classes), dtype=int)
    example[data.y] = np.arange(len(data.y))
    same = np.ptp(data.X[example], axis=0) > 0
    for rows in row_blocks(*data.X.shape):
        same &= (data.X[rows] == data.X[example[data.y[rows]]]).all(axis=0)
        if not same.any():
            return []
    features = data.coding.features
    return [features[at] for at in np.flatnonzero(same)]
