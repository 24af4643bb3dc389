"""Everything that a worker needs for one sweep, and how the sweep is cut into units."""

import re
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

import numpy as np

from bayesbench.experiment import preprocess
from bayesbench.experiment.folds import Split, subsample
from bayesbench.experiment.grid import Config, config_key
from bayesbench.metrics import ALWAYS_SCORED, BUILT_IN, CountMetric, RowMetric
from bayesbench.plugins.batch import blocks
from bayesbench.plugins.registry import Plugin
from bayesbench.plugins.specs import Metric

Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Like `map`, in order, but free to use idle threads."""

_BYTES_PER_UNIT = 2**27
_CONFIGS_PER_UNIT = 4096  # With more, a block of rows no longer fits the cache.


class Unit(NamedTuple):
    """Configs that share one fit, on one fold. `indices` are their places in the grid."""

    part: int
    indices: list[int]
    configs: list[Config]


@dataclass
class Matrices:
    """A fold after preprocessing."""

    train: np.ndarray
    labels: np.ndarray
    test: np.ndarray


@dataclass(eq=False)
class Job:
    classifier: Plugin
    X: np.ndarray
    y: np.ndarray
    classes: np.ndarray
    features: list[str]
    split: Split
    steps: list[str]
    metrics: list[Plugin] = field(default_factory=list)
    """Those asked for. The first picks the winner."""
    posteriors: bool = False
    train_size: float | None = None
    nested_grid: list[Config] | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        self._lock = threading.Lock()
        self._in_use: WeakValueDictionary[int, Matrices] = WeakValueDictionary()
        self._latest = threading.local()
        self.scorers: dict[str, Metric] = {name: BUILT_IN[name] for name in ALWAYS_SCORED}
        self.scorers |= {metric.name: metric.spec for metric in self.metrics}
        self.keeps_posteriors = self.posteriors or any(
            metric.needs_proba and not isinstance(metric, CountMetric | RowMetric) for metric in self.scorers.values()
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Job, tuple(getattr(self, name) for name in self.__dataclass_fields__)

    def rows(self, part: int) -> tuple[np.ndarray, np.ndarray]:
        train, test = self.split.rows(part)
        return train if self.train_size is None else subsample(train, self.y, self.train_size, self.split.seed), test

    def matrices(self, train: np.ndarray, test: np.ndarray, part: int | None = None) -> Matrices:
        """Given its `part`, a fold is preprocessed once for all the units that follow each other on it."""
        if part is None:
            X_train, X_test = preprocess.transform(self.steps, self.X.take(train, axis=0), self.X.take(test, axis=0))
            X_train.flags.writeable = X_test.flags.writeable = False
            return Matrices(X_train, self.classes[self.y[train]], X_test)
        with self._lock:
            self._latest.matrices = self._in_use.get(part)
        if self._latest.matrices is None:
            self._latest.matrices = self._in_use[part] = self.matrices(train, test)
        matrices: Matrices = self._latest.matrices
        return matrices

    def with_names(self, message: str) -> str:
        """A plugin's message with each `X[:, 2]` turned into the name of that column."""
        names = preprocess.feature_names(self.steps, self.features)
        return re.sub(r"X\[:, (\d+)\]", lambda m: names[int(m[1])] if int(m[1]) < len(names) else m[0], message)

    def shared_fits(self, configs: Sequence[Config], tested: int) -> list[list[int]]:
        """Indices of configs that one fit can serve, in groups small enough for memory."""
        batch_params = self.classifier.spec.batch_params
        if batch_params is None or self.nested_grid is not None and configs == [{}]:
            return [[index] for index in range(len(configs))]
        groups = defaultdict(list)
        for index, config in enumerate(configs):
            refit = {name: value for name, value in config.items() if name not in batch_params}
            groups[config_key(refit) if refit else ""].append(index)
        classes = len(self.classes)
        per_config = tested * (8 + 16 * (classes + 1) * self.keeps_posteriors) + 16 * classes * self.X.shape[1]
        size = min(_CONFIGS_PER_UNIT, _BYTES_PER_UNIT // per_config)
        return [group[part] for group in groups.values() for part in blocks(len(group), size)]

    def units(self, configs: Sequence[Config], needed: np.ndarray) -> list[Unit]:
        """The work for the trials that `needed` (configs, parts) marks, fold by fold."""
        tested = int(np.bincount(self.split.assignment[0] + 1)[1:].max())
        wanted = np.flatnonzero(needed.any(axis=1))
        groups = [wanted[group] for group in self.shared_fits([configs[index] for index in wanted.tolist()], tested)]
        units = []
        for part in range(self.split.parts):
            for group in groups:
                if indices := group[needed[group, part]].tolist():
                    units.append(Unit(part, indices, [configs[index] for index in indices]))
        return units
