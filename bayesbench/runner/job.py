"""Everything that a worker needs for one sweep, and how the sweep is cut into units."""

import pickle
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Protocol, TypeVar
from weakref import WeakValueDictionary

import numpy as np

from bayesbench.arrays import blocks
from bayesbench.data.table import Table
from bayesbench.experiment.folds import Split, subsample
from bayesbench.experiment.method import Method
from bayesbench.experiment.preprocessing import Preprocessing
from bayesbench.metrics.measure import ALWAYS_SCORED, Measure
from bayesbench.metrics.predictions import Classes, Predictions, TestedRows
from bayesbench.plugins.specs import Estimator, Rows
from bayesbench.text.values import Config

Item = TypeVar("Item")
Returned = TypeVar("Returned")

_BYTES_PER_UNIT = 2**27
_CONFIGS_PER_UNIT = 4096  # With more, a block of rows no longer fits the cache.
_BYTES_OF_KEPT_FITS = 2**29


class Spread(Protocol):
    """Like `map`, and in order, but free to use idle threads."""

    def __call__(self, function: Callable[[Item], Returned], items: Sequence[Item], /) -> Iterable[Returned]: ...


def in_turn(function: Callable[[Item], Returned], items: Sequence[Item], /) -> Iterable[Returned]:
    return map(function, items)


@dataclass(frozen=True)
class Unit:
    """Configs that share one fit, on one fold."""

    part: int
    indices: list[int]
    """The configs' places in the grid."""
    configs: list[Config]
    evidence: bool = False
    """Whether to return every class's posterior and log p(x), or only the predicted class."""
    keeps_fit: bool = False
    """Whether the same fit may be asked for again."""
    rows: range | None = None
    """In leave-one-out by refits, the rows to leave out in turn."""


@dataclass(frozen=True)
class Shuffle:
    """The whole grid on shuffled labels, for a permutation test."""

    number: int
    configs: list[Config]


Task = Unit | Shuffle


@dataclass
class Outcome:
    """What a task gave. Configs are known here by their place in the task."""

    task: Task
    predictions: Predictions | None = None
    scores: dict[str, np.ndarray] = field(default_factory=dict)
    """NaN where a config has none."""
    reasons: dict[int, str] = field(default_factory=dict)
    """Why configs failed. Their predictions mean nothing."""
    chosen: list[Config] = field(default_factory=list)
    """What the inner folds picked, for each fit of a nested sweep."""
    selected: list[str] | None = None
    fit_seconds: float = 0.0
    predict_seconds: float = 0.0
    warnings: list[str] = field(default_factory=list)
    needs_refits: bool = False
    """The classifier has no shortcut for leave-one-out at these configs, so nothing was computed."""
    was_stopped: bool = False
    """Its process crashed or ran out of time."""

    @property
    def unit(self) -> Unit:
        assert isinstance(self.task, Unit)
        return self.task

    @classmethod
    def stopped(cls, task: Task, reason: str) -> "Outcome":
        return cls(task, reasons=dict.fromkeys(range(len(task.configs)), reason), was_stopped=True)


@dataclass(frozen=True)
class Fit:
    estimator: Estimator
    known: np.ndarray
    """The code of each class that it has seen, in its own order."""
    test: Rows
    names: list[str]
    """Of the features."""


class KeptFits:
    """Fits that the winner's posteriors will need, for as long as they take little memory."""

    def __init__(self) -> None:
        self.fits: dict[tuple[int, str], Fit] = {}
        self._room = _BYTES_OF_KEPT_FITS

    def offer(self, part: int, key: str, fit: Fit) -> None:
        if self._room <= 0:
            return
        arrays: list[pickle.PickleBuffer] = []
        try:  # Pickling hands over the arrays without copying them, so it is a quick way to weigh a fit.
            size = len(pickle.dumps(fit, protocol=5, buffer_callback=arrays.append))
        except Exception:
            size = 0
        self._room -= size + sum(memoryview(array).nbytes for array in arrays) if size else self._room // 2 + 1
        if self._room >= 0:
            self.fits[part, key] = fit


@dataclass(eq=False)
class Job:
    method: Method
    table: Table
    y: np.ndarray
    classes: Classes
    split: Split
    asked: tuple[Measure, ...] = ()
    """The metrics without which a trial fails. The first picks the winner."""
    always: tuple[str, ...] = ALWAYS_SCORED
    by_cost: bool = False
    train_size: float | None = None
    nested_grid: list[Config] | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        self.kept = KeptFits()
        self._lock = threading.Lock()
        self._in_use: WeakValueDictionary[int, Preprocessing] = WeakValueDictionary()
        self._latest: Preprocessing | None = None

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Job, tuple(getattr(self, each.name) for each in fields(self))

    @cached_property
    def measures(self) -> list[Measure]:
        by_name = {name: Measure.built_in(name) for name in self.always} | {each.name: each for each in self.asked}
        return list(by_name.values())

    @cached_property
    def pooled(self) -> set[str]:
        """The metrics that no single fold can be given."""
        if not self.split.has_fold_without_a_class(self.y):
            return set()
        return {each.name for each in self.measures if each.metric and each.metric.needs_every_class(self.classes)}

    @cached_property
    def scores_need_evidence(self) -> bool:
        """Whether some metric reads more of the posteriors than their summaries hold."""
        return any(each.metric and each.metric.needs_whole_posteriors for each in self.asked)

    @cached_property
    def scores_need_logp(self) -> bool:
        return any(each.metric and each.metric.needs == "densities" for each in self.asked)

    @property
    def may_skip_refits(self) -> bool:
        """Preprocessing is fitted on the data, so it rules out a shortcut for leave-one-out."""
        is_imputed = self.table.has_gaps and not self.method.keeps_table
        return self.method.classifier.spec.has_batch_loo and not (self.method.steps or is_imputed or self.nested_grid)

    def rows(self, part: int) -> tuple[np.ndarray, np.ndarray]:
        train, test = self.split.rows(part)
        if self.train_size is not None:
            train = subsample(train, self.y, self.train_size, self.split.seed)
        return train, test

    def tested(self, test: np.ndarray, part: int) -> TestedRows:
        return TestedRows(self.y[test], test, np.full(len(test), part), None, self.split.leaves_out_rows)

    def preprocessing(self, train: np.ndarray, test: np.ndarray) -> Preprocessing:
        labels = self.classes.values[self.y[train]]
        return Preprocessing(self.method, self.table, train, test, labels, self.split.seed)

    def shared_preprocessing(self, part: int) -> Preprocessing:
        """One for all the units that follow each other on a fold. It goes once the next fold has begun."""
        with self._lock:
            found = self._in_use.get(part) or self.preprocessing(*self.rows(part))
            self._in_use[part] = self._latest = found
        return found

    def release(self) -> None:
        self._latest = None
        self.kept = KeptFits()

    def bytes_per_config(self, evidence: bool) -> int:
        classes = len(self.classes)
        if evidence or self.scores_need_evidence:
            per_row = 8 + 16 * (classes + 1)
        else:
            per_row = 32 if self.split.leaves_out_rows else 8
        return self.split.largest_fold * per_row + 16 * classes * len(self.table.feature_names)

    def shared_fits(self, configs: Sequence[Config], evidence: bool = False) -> list[list[int]]:
        """The indices of configs that one fit can serve, in groups small enough for memory."""
        size = min(_CONFIGS_PER_UNIT, _BYTES_PER_UNIT // self.bytes_per_config(evidence))
        return [group[block] for group in self.method.shared_fits(configs) for block in blocks(len(group), size)]

    def units(
        self, configs: Sequence[Config], needed: np.ndarray, evidence: bool = False, keeps_fit: bool = False
    ) -> Iterator[Unit]:
        """The work for the trials that `needed` (configs, parts) marks, fold by fold."""
        wanted = np.flatnonzero(needed.any(axis=1))
        groups = [wanted[group] for group in self.shared_fits([configs[at] for at in wanted.tolist()], evidence)]
        for part in range(self.split.parts):
            for group in groups:
                if indices := group[needed[group, part]].tolist():
                    yield Unit(part, indices, [configs[at] for at in indices], evidence, keeps_fit)
