"""A data set ready for sweeping, and new rows to classify."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from bayesbench.data.matrix import row_blocks
from bayesbench.data.schema import Schema
from bayesbench.data.table import Table


@dataclass
class Data:
    name: str
    table: Table
    y: np.ndarray
    """Each row's index into `classes`."""
    classes: np.ndarray
    """Sorted. Of integers, floats, truth values or text; of Python strings (`object`) if a label is very long."""
    samples: np.ndarray
    """Each row's position among the data rows of its source."""
    schema: Schema
    target: str
    groups: np.ndarray | None = None
    given_folds: np.ndarray | None = None
    """(repeats, rows), from --fold-column or --test: each row's fold, or -1 for a row that only trains."""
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
        names = [self.name]
        if self.column_options:
            names.append(f"{self.name} {self.column_options}")
        if self.file and (folder := Path(self.source).expanduser().resolve().parent.name):
            names.append(f"{folder}/{self.name}")
        return names

    @cached_property
    def labels(self) -> list[str]:
        return [str(value) for value in self.classes.tolist()]

    @cached_property
    def identity(self) -> str:
        """A hash of the one-hot form, the labels and the row numbers. Stored sweeps are found by it."""
        shape = len(self.table), len(self.table.feature_names)
        content = hashlib.sha256(repr((shape, self.labels)).encode(errors="backslashreplace"))
        for rows in row_blocks(*shape):
            block = self.table.take(rows).one_hot() + 0.0  # Turns -0.0 into 0.0.
            if self.table.has_gaps:
                block[np.isnan(block)] = np.nan  # NaN has many bit patterns.
            content.update(block.data)
        content.update(self.y.astype("<i8").data)
        content.update(self.samples.astype("<i8").data)
        return content.hexdigest()[:32]

    @property
    def training_rows(self) -> slice:
        """All but those of a --test file, which nothing may learn from."""
        return slice(len(self.y) - self.test_rows)

    @property
    def training_identity(self) -> str:
        """The identity without the rows of a --test file."""
        if not self.test_rows:
            return self.identity
        own = self.training_rows
        return replace(self, table=self.table.take(own), y=self.y[own], samples=self.samples[own]).identity


@dataclass(frozen=True, eq=False)
class NewRows:
    name: str
    table: Table
    samples: np.ndarray
    """Each row's position among the data rows of its source."""
