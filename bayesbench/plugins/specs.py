"""What a plugin is: three pluggy plugins, each with one hook."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pluggy

Config = dict[str, Any]

hookspec = pluggy.HookspecMarker("bayesbench")
hookimpl = pluggy.HookimplMarker("bayesbench")


def attributes(target: Any) -> dict[str, Any]:
    state: Any = object.__getstate__(target)  # With __slots__, a pair of dicts.
    return {name: v for part in (state if isinstance(state, tuple) else [state]) for name, v in (part or {}).items()}


class Hooks:
    @hookspec(firstresult=True)
    def bayesbench_classifier(self) -> "Classifier | None":
        """The classifier that this plugin provides."""

    @hookspec(firstresult=True)
    def bayesbench_dataset(self) -> "Dataset | None":
        """The data set that this plugin provides."""

    @hookspec(firstresult=True)
    def bayesbench_metric(self) -> "Metric | None":
        """The metric that this plugin provides."""


@dataclass(eq=False)
class Classifier:
    """A class (or an unfitted object) with `fit` and `predict`, and the grid to sweep it over.

    `grid` maps names to values. `limits` maps names to (lowest, highest), with None for no bound:
    values outside are refused, and a winner at a bound gets no notice. Both may be functions of X.
    `depends_on_scale` asks for a notice when columns differ greatly in scale.
    With `takes_table`, X is a DataFrame with its categories and gaps; without, an array of numbers.
    """

    estimator: Any
    grid: Mapping[str, Any] | Callable[[Any], Mapping[str, Any]] = field(default_factory=dict)
    limits: Mapping[str, Any] | Callable[[Any], Mapping[str, Any]] = field(default_factory=dict)
    depends_on_scale: bool = False
    takes_table: bool = False

    @hookimpl
    def bayesbench_classifier(self) -> "Classifier":
        return self

    @property
    def batch_params(self) -> tuple[str, ...] | None:
        """The parameters that need no refit, or None where there is no batch path."""
        if not hasattr(self.estimator, "batch"):
            return None
        names = getattr(self.estimator, "batch_params", None)
        return None if names is None else tuple(names)

    @cached_property
    def _arguments(self) -> dict[str, Any]:
        if not isinstance(self.estimator, type):
            has_params = hasattr(self.estimator, "get_params")
            return self.estimator.get_params() if has_params else attributes(self.estimator)
        parameters = inspect.signature(self.estimator).parameters.values()
        return {"**" if each.kind is each.VAR_KEYWORD else each.name: each.default for each in parameters}

    @property
    def parameter_names(self) -> list[str] | None:
        """None where the constructor takes any name."""
        return None if "**" in self._arguments else list(self._arguments)

    @cached_property
    def seed_params(self) -> list[str]:
        """Every `random_state` that the author left open."""
        return [
            name
            for name, value in self._arguments.items()
            if name.rpartition("__")[2] == "random_state" and (value is None or isinstance(self.estimator, type))
        ]

    def tells_float_from_int(self, name: str) -> bool:
        """True where scikit-learn reads 1 as a count and 1.0 as a share, as in max_features."""
        path, _, own_name = name.rpartition("__")
        owner = self._arguments.get(path) if path else self.estimator
        rules = getattr(owner, "_parameter_constraints", {}).get(own_name, ())
        return any(getattr(getattr(rule, "type", None), "__name__", "") == "RealNotInt" for rule in rules)

    def build(self, config: Mapping[str, Any], seed: int) -> Any:
        """A new, unfitted estimator."""
        params = dict.fromkeys(self.seed_params, seed) | dict(config)
        if isinstance(self.estimator, type):
            return self.estimator(**params)
        from sklearn.base import clone

        estimator = clone(self.estimator, safe=False)
        if hasattr(estimator, "set_params"):
            estimator.set_params(**params)
        else:
            for name, value in params.items():
                object.__setattr__(estimator, name, value)
        return estimator


@dataclass(eq=False)
class Dataset:
    """A function that returns X, y. Its keyword arguments can be set as `name:rows=500,seed=3`.

    `bayes_accuracy`, where it is known, is a number or a function of the same arguments.
    """

    load: Callable[..., tuple[Any, Any]]
    bayes_accuracy: float | Callable[..., float] | None = None

    @hookimpl
    def bayesbench_dataset(self) -> "Dataset":
        return self


@dataclass(eq=False)
class Metric:
    """`function(actual, predicted)` on labels; with `needs_proba`, `function(actual, probabilities)`.

    Probabilities are (rows, classes), for all classes in sorted order. A function with
    a `labels` argument is also given those classes.
    """

    function: Callable[..., Any]
    greater_is_better: bool = True
    needs_proba: bool = False

    @hookimpl
    def bayesbench_metric(self) -> "Metric":
        return self

    def score(self, actual: Any, answer: Any, classes: Any) -> float:
        takes_labels = "labels" in inspect.signature(self.function).parameters
        return float(self.function(actual, answer, **({"labels": classes} if takes_labels else {})))
