"""What a plugin is. Each kind is a pluggy plugin with one hook; `Metric` is in bayesbench.metrics."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Protocol, TypeAlias, cast

import numpy as np
import pluggy

from bayesbench.metrics.metric import Metric, hookimpl
from bayesbench.plugins.batch import Batch
from bayesbench.text.values import Config

if TYPE_CHECKING:
    import pandas as pd

hookspec = pluggy.HookspecMarker("bayesbench")

Rows: TypeAlias = "np.ndarray | pd.DataFrame"
Bounds = tuple[float | None, float | None]
_ANSWERING_METHODS = ("predict", "predict_proba", "predict_log_proba", "logp")


class Estimator(Protocol):
    def fit(self, X: Rows, y: np.ndarray, **arguments: np.ndarray) -> object: ...

    def predict(self, X: Rows) -> np.ndarray: ...


class BatchEstimator(Estimator, Protocol):
    def batch(self, configs: Sequence[Mapping[str, object]]) -> Batch: ...

    def batch_loo(self, configs: Sequence[Mapping[str, object]], X: Rows, y: np.ndarray) -> Batch | None: ...


class SummingEstimator(Estimator, Protocol):
    def summarise(self, X: np.ndarray, y: np.ndarray) -> object | None: ...

    def fit_summaries(self, summaries: Sequence[object]) -> object: ...


class Transformer(Protocol):
    def fit(self, X: Rows, y: np.ndarray) -> object: ...

    def transform(self, X: Rows) -> Rows: ...


class Hooks:
    @hookspec(firstresult=True)
    def bayesbench_classifier(self) -> "Classifier | None":
        """The classifier that this plugin provides."""

    @hookspec(firstresult=True)
    def bayesbench_preprocessor(self) -> "Preprocessor | None":
        """The preprocessing step that this plugin provides."""

    @hookspec(firstresult=True)
    def bayesbench_dataset(self) -> "Dataset | None":
        """The data set that this plugin provides."""

    @hookspec(firstresult=True)
    def bayesbench_metric(self) -> Metric | None:
        """The metric that this plugin provides."""


def attributes(target: object) -> dict[str, object]:
    state = object.__getstate__(target)
    parts = state if isinstance(state, tuple) else [state]  # With __slots__, a pair of dicts.
    return {name: value for part in parts if isinstance(part, dict) for name, value in part.items()}


@dataclass(eq=False)
class Tunable:
    """A class, or an unfitted object whose arguments stay fixed, and the grid to sweep it over.

    `grid` maps names to values. `limits` maps names to (lowest, highest), with None for no bound:
    values outside are refused, and a winner at a bound gets no notice. Both may be functions of X.
    """

    estimator: object
    grid: Mapping[str, object] | Callable[[Rows], Mapping[str, object]] = field(default_factory=dict)
    limits: Mapping[str, Bounds] | Callable[[Rows], Mapping[str, Bounds]] = field(default_factory=dict)

    @property
    def estimator_class(self) -> type:
        return self.estimator if isinstance(self.estimator, type) else type(self.estimator)

    @cached_property
    def arguments(self) -> dict[str, object]:
        """Each parameter's value where no config sets it."""
        if isinstance(self.estimator, type):
            parameters = inspect.signature(self.estimator).parameters.values()
            return {"**" if each.kind is each.VAR_KEYWORD else each.name: each.default for each in parameters}
        if hasattr(self.estimator, "get_params"):
            return dict(self.estimator.get_params())
        return attributes(self.estimator)

    def takes(self, parameter: str) -> bool:
        return parameter in self.arguments or "**" in self.arguments

    @cached_property
    def seed_params(self) -> list[str]:
        """Every `random_state` that the author left open."""
        return [
            name
            for name, value in self.arguments.items()
            if name.rpartition("__")[2] == "random_state" and (value is None or isinstance(self.estimator, type))
        ]

    def tells_float_from_int(self, name: str) -> bool:
        """True where scikit-learn reads 1 as a count and 1.0 as a share, as in max_features."""
        path, _, own_name = name.rpartition("__")
        owner = self.arguments.get(path) if path else self.estimator
        rules = getattr(owner, "_parameter_constraints", {}).get(own_name, ())
        return any(getattr(getattr(rule, "type", None), "__name__", "") == "RealNotInt" for rule in rules)

    def _build(self, config: Mapping[str, object], seed: int) -> object:
        params = dict.fromkeys(self.seed_params, seed) | dict(config)
        if isinstance(self.estimator, type):
            return self.estimator(**params)
        from sklearn.base import clone

        return set_params(clone(self.estimator, safe=False), params)


def set_params(estimator: object, params: Mapping[str, object]) -> object:
    if params and hasattr(estimator, "set_params"):
        estimator.set_params(**params)
    else:
        for name, value in params.items():
            object.__setattr__(estimator, name, value)
    return estimator


@dataclass(eq=False)
class Classifier(Tunable):
    """A class (or an unfitted object) with `fit` and `predict`, with its `grid` and `limits`.

    `depends_on_scale` asks for a notice when columns differ greatly in scale.
    With `takes_table`, X is a DataFrame with its categories and gaps; without, an array of numbers.
    With `takes_groups`, `fit` also gets each row's group as `groups`, where there are groups.
    `prefers_processes` says that its fit is many short steps, between which threads would wait for the GIL.
    """

    depends_on_scale: bool = False
    takes_table: bool = False
    takes_groups: bool = False
    prefers_processes: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.estimator, type) and hasattr(self.estimator, "get_params"):
            self.takes_table |= any(map(_selects_by_name, self.arguments.values()))

    @hookimpl
    def bayesbench_classifier(self) -> "Classifier":
        return self

    def build(self, config: Mapping[str, object], seed: int) -> Estimator:
        """A new, unfitted estimator."""
        return cast(Estimator, self._build(config, seed))

    def fit_arguments(self, groups: np.ndarray | None, rows: np.ndarray | slice) -> dict[str, np.ndarray]:
        """What `fit` gets for these training rows, beside X and y."""
        return {"groups": groups[rows]} if self.takes_groups and groups is not None else {}

    @cached_property
    def batch_params(self) -> tuple[str, ...] | None:
        """The parameters that need no refit, or None where there is no batch path."""
        names = getattr(self.estimator, "batch_params", None)
        if names is None or not self._still_holds("batch", _ANSWERING_METHODS):
            return None
        return tuple(names)

    @cached_property
    def has_batch_loo(self) -> bool:
        return self.batch_params is not None and self._still_holds("batch_loo", ("fit", "batch", *_ANSWERING_METHODS))

    @cached_property
    def has_summaries(self) -> bool:
        return self._still_holds("fit_summaries", ("fit",)) and not (self.takes_table or self.takes_groups)

    def _still_holds(self, shortcut: str, stands_for: tuple[str, ...]) -> bool:
        """An inherited shortcut knows nothing of the methods that a subclass overrides."""
        for ancestor in self.estimator_class.__mro__:
            if shortcut in vars(ancestor):
                return True
            if any(name in vars(ancestor) for name in stands_for):
                return False
        return False

    def offers(self, method: str, config: Config) -> bool:
        """Whether an estimator at this config has the method. scikit-learn's SVC hides `predict_proba` by default."""
        try:
            return hasattr(self.build(config, 0), method)
        except Exception:  # Its trials will fail, with the reason.
            return hasattr(self.estimator, method)

    def learns_priors(self, config: Config) -> bool:
        """Whether its posteriors follow the classes' shares among the training rows."""
        for name, value in (self.arguments | config).items():
            is_fixed = value is not None and not (isinstance(value, str) and value == "empirical")
            if is_fixed and name.rpartition("__")[2] in ("priors", "class_prior"):
                return False
            if isinstance(value, str) and value.startswith("balanced") and name.endswith("class_weight"):
                return False
        return True


def _selects_by_name(step: object) -> bool:
    """Whether this is a ColumnTransformer that needs a DataFrame."""
    transformers = getattr(step, "transformers", None)
    if not isinstance(transformers, list):
        return False
    chosen = [entry[-1] for entry in transformers]
    return any(hasattr(each, "dtype_include") or isinstance(next(iter(np.ravel(each)), None), str) for each in chosen)


@dataclass(eq=False)
class Preprocessor(Tunable):
    """A class (or an unfitted object) with `fit(X, y)` and `transform`, with its `grid` and `limits`.

    `shorthand` is the parameter that `name:VALUE` fixes.
    `rescales` says that it puts each column on a common scale, by itself, and leaves gaps as they are.
    """

    shorthand: str | None = None
    rescales: bool = False

    @hookimpl
    def bayesbench_preprocessor(self) -> "Preprocessor":
        return self

    def build(self, config: Mapping[str, object], seed: int) -> Transformer:
        return cast(Transformer, self._build(config, seed))

    @property
    def batch_params(self) -> tuple[str, ...]:
        """The parameters that only `transform` reads, so that one fit serves all their values."""
        return tuple(getattr(self.estimator, "batch_params", ()))


@dataclass(eq=False)
class Dataset:
    """A function that returns X, y. Its keyword arguments can be set as `name:rows=500,seed=3`.

    `bayes_accuracy`, where it is known, is a number or a function of the same arguments.
    """

    load: Callable[..., tuple[object, object]]
    bayes_accuracy: float | Callable[..., float] | None = None

    @hookimpl
    def bayesbench_dataset(self) -> "Dataset":
        return self
