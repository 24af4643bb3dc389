"""What some configs predicted for some test rows. The runner makes these, and the store returns them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Self

import numpy as np

from bayesbench.arrays import blocks

NO_CONFIDENCE = 127
# Below this, a float has no full precision left, so a posterior is kept as its logarithm.
LOG_OF_SMALLEST = float(np.log(np.finfo(float).tiny))
_CELLS_IN_CACHE = 2**17

Index = slice | np.ndarray | list[int]


@dataclass(frozen=True)
class Classes:
    values: np.ndarray
    """The user's labels, in sorted order. A class code is an index into these."""
    positive: int | None = None
    """The code of the positive class, where there are two."""
    cost: np.ndarray | None = None
    """(true class, predicted class)"""

    def __len__(self) -> int:
        return len(self.values)

    @cached_property
    def labels(self) -> list[str]:
        return [str(value) for value in self.values.tolist()]

    @cached_property
    def _codes(self) -> dict[object, int]:
        return {value: code for code, value in enumerate(self.values.tolist())}

    def codes_of(self, labels: np.ndarray) -> np.ndarray:
        """Raises KeyError for a label that is no class."""
        return np.fromiter(map(self._codes.__getitem__, labels.tolist()), np.intp, len(labels))

    @property
    def code_type(self) -> np.dtype:
        return np.dtype("u1" if len(self) <= 256 else "<u2")


@dataclass(frozen=True)
class TestedRows:
    """Test rows, fold after fold. A sample occurs once in each repeat that tests it."""

    actual: np.ndarray
    samples: np.ndarray
    part: np.ndarray
    """Each row's fold, with the folds of all repeats numbered in one sequence."""
    groups: np.ndarray | None = None
    left_out_in_turn: bool = False
    """Leave-one-out: the rows share one fold number, but each had a fit of its own."""

    def __len__(self) -> int:
        return len(self.actual)

    def take(self, rows: Index) -> "TestedRows":
        groups = None if self.groups is None else self.groups[rows]
        return TestedRows(self.actual[rows], self.samples[rows], self.part[rows], groups, self.left_out_in_turn)

    def span(self, first_part: int, parts: int = 1) -> slice:
        """The rows of some consecutive folds."""
        start, stop = self.part.searchsorted([first_part, first_part + parts])
        return slice(int(start), int(stop))

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> "TestedRows":
        groups = [piece.groups for piece in pieces if piece.groups is not None]
        return cls(
            np.concatenate([piece.actual for piece in pieces]),
            np.concatenate([piece.samples for piece in pieces]),
            np.concatenate([piece.part for piece in pieces]),
            np.concatenate(groups) if groups else None,
            pieces[0].left_out_in_turn,
        )


@dataclass(eq=False)
class Predictions:
    """Every array starts with the axes (configs, rows). Those that are None were not given or not kept."""

    classes: Classes
    rows: TestedRows
    predicted: np.ndarray
    """Class codes."""
    confidence: np.ndarray | None = None
    """The predicted class's posterior in hundredths, or NO_CONFIDENCE."""
    posteriors: np.ndarray | None = None
    """For each class, the probability; or its logarithm, which is negative, where the probability underflows."""
    decisions: np.ndarray | None = None
    """For each class, the decision function of a classifier that has no probabilities."""
    logp: np.ndarray | None = None
    truth: np.ndarray | None = None
    """The true class's posterior. With `squares`, it stands in for posteriors that are too many to keep."""
    squares: np.ndarray | None = None
    """The sum of the squared posteriors."""
    class_counts: list[dict[int, np.ndarray]] | None = None
    """For each config and fold, the training rows of each class, where the fit learned its priors from them."""

    def __len__(self) -> int:
        return len(self.predicted)

    def arrays(self) -> dict[str, np.ndarray]:
        held = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in held.items() if isinstance(value, np.ndarray)}

    def take(self, configs: Index = slice(None), rows: Index = slice(None)) -> "Predictions":
        counts = self.class_counts and [self.class_counts[at] for at in np.arange(len(self))[configs]]
        taken = replace(self, rows=self.rows.take(rows), class_counts=counts)
        for name, values in self.arrays().items():
            setattr(taken, name, values[configs][:, rows])
        return taken

    def copy_rows(self, source: "Predictions", rows: np.ndarray) -> None:
        """Take some rows from other predictions of the same shape."""
        self.truth = self.squares = None
        for derived in ("correct", "misses_and_hits"):
            vars(self).pop(derived, None)
        for name, values in self.arrays().items():
            values[:, rows] = getattr(source, name)[:, rows]

    def labels_of(self, configs: Index) -> "Predictions":
        return Predictions(self.classes, self.rows, self.predicted[configs])

    @classmethod
    def join(cls, folds: Sequence["Predictions"]) -> "Predictions":
        """The same configs on the rows of several folds."""
        joined = cls(folds[0].classes, TestedRows.join([fold.rows for fold in folds]), folds[0].predicted)
        for name in set.intersection(*(set(fold.arrays()) for fold in folds)):
            setattr(joined, name, np.concatenate([getattr(fold, name) for fold in folds], axis=1))
        joined.class_counts = [{} for _ in range(len(joined))]
        for fold in folds:
            for by_part, more in zip(joined.class_counts, fold.class_counts or ()):
                by_part.update(more)
        return joined

    @cached_property
    def correct(self) -> np.ndarray:
        return np.asarray(self.predicted == self.rows.actual.astype(self.predicted.dtype))

    @cached_property
    def misses_and_hits(self) -> np.ndarray:
        """How often each class was predicted wrongly, and how often rightly, as (2, configs, classes)."""
        counts = []
        for part in blocks(len(self), _CELLS_IN_CACHE // max(len(self.rows), 1)):
            predicted = self.predicted[part]
            size = len(predicted) * len(self.classes)
            kind = np.min_scalar_type(2 * size)
            cells = self.correct[part] * kind.type(size) + predicted
            cells += np.arange(0, size, len(self.classes), dtype=kind)[:, None]
            counts.append(np.bincount(cells.ravel(), minlength=2 * size).reshape(2, len(predicted), -1))
        return np.concatenate(counts, axis=1)

    def summarise_posteriors(self) -> None:
        """Fill in `truth` and `squares`."""
        if self.truth is None and self.posteriors is not None:
            shares = probabilities(self.posteriors)
            self.truth = shares[:, np.arange(len(self.rows)), self.rows.actual]
            self.squares = np.einsum("crk,crk->cr", shares, shares)


def probabilities(posteriors: np.ndarray) -> np.ndarray:
    """A posterior that is kept as a logarithm counts as 0."""
    return np.maximum(posteriors, 0.0)


def log_probabilities(posteriors: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.where(posteriors < 0, posteriors, np.log(np.abs(posteriors)))


def from_logs(logs: np.ndarray) -> np.ndarray:
    """Log posteriors in the form of `Predictions.posteriors`."""
    return np.where(logs < LOG_OF_SMALLEST, logs, np.exp(logs.clip(min=LOG_OF_SMALLEST)))
