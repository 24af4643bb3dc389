"""Everything that a worker needs for one sweep, and how the sweep is cut into units."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Protocol, TypeVar

import numpy as np

from bayesbench.arrays import blocks
from bayesbench.data.table import Table
from bayesbench.experiment.folds import Split, subsample
from bayesbench.experiment.method import Method
from bayesbench.experiment.preprocessing import Preprocessing
from bayesbench.metrics.measure import ALWAYS_SCORED, Measure
from bayesbench.metrics.predictions import Classes, Predictions, TestedRows
from bayesbench.runner.sharing import FoldSummaries, KeptFits, WhileInUse
from bayesbench.text.values import Config

Item = TypeVar("Item")
Returned = TypeVar("Returned")

_BYTES_PER_UNIT = 2**27
_MOST_FOLDS_SUMMED = 50  # Each fit joins nearly all the summaries, so that work grows with their square.
_CONFIGS_PER_UNIT = 4096  # With more, a block of rows no longer fits the cache.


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
        self.release()

    def release(self) -> None:
        """Let go of what the units have shared."""
        self.kept = KeptFits()
        self._summaries = WhileInUse[FoldSummaries]()
        self._preprocessings = WhileInUse[Preprocessing]()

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

    @cached_property
    def may_sum_folds(self) -> bool:
        """Whether summaries of the folds can stand in for training rows. Steps and imputation differ for each fit."""
        if not self.method.classifier.spec.has_summaries or self.method.steps or self.table.has_gaps:
            return False
        return 2 < self.split.folds <= _MOST_FOLDS_SUMMED and not self.split.has_fold_without_a_class(self.y)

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
        return self._preprocessings.get(part, lambda: self.preprocessing(*self.rows(part)))

    def fold_summaries(self, part: int) -> FoldSummaries | None:
        """Those of this fold's repeat."""
        if not self.may_sum_folds:
            return None
        repeat = part // self.split.folds
        return self._summaries.get(repeat, lambda: FoldSummaries(self.split.assignment[repeat], self.split.folds))

    @property
    def bytes_of_rows(self) -> int:
        return 8 * len(self.table) * len(self.table.feature_names)

    def bytes_per_config(self, evidence: bool) -> int:
        classes = len(self.classes)
        if evidence or self.scores_need_evidence:
            per_row = 8 + 16 * (classes + 1)
        else:
            per_row = 32 if self.split.leaves_out_rows else 8
        return self.split.largest_fold * per_row + 16 * classes * len(self.table.feature_names)

    def shared_fits(self, configs: Sequence[Config], evidence: bool = False) -> list[list[int]]:
        """The indices of configs that one fit can serve, in groups small enough for memory."""
        room = max(_BYTES_PER_UNIT, self.bytes_of_rows // 2)  # Or the fits would grow in number with the rows.
        size = min(_CONFIGS_PER_UNIT, room // self.bytes_per_config(evidence))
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
