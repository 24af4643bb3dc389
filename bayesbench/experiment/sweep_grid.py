"""A method's grid on one data set: what the plugins declare, with what --param gives in its place."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import numpy as np

from bayesbench import limits
from bayesbench.data.table import Table
from bayesbench.errors import BayesbenchError, describe, unknown
from bayesbench.experiment import warning_sink
from bayesbench.experiment.grid import Axes, axis_values, expand
from bayesbench.experiment.method import THRESHOLD, Method
from bayesbench.experiment.preprocessing import Preprocessing
from bayesbench.plugins.specs import Bounds, Rows, Tunable
from bayesbench.text import show_value
from bayesbench.text.values import Config, Value, is_numeric

Declared = TypeVar("Declared")
_SAMPLED_ROWS = 5000


@dataclass(frozen=True)
class Grid:
    configs: list[Config]
    limits: dict[str, Bounds]


def aim_params(params: Mapping[str, object], methods: Sequence[Method]) -> list[Axes]:
    """Each method's given axes. A plain name goes to all that have it; `mqdf2.k` goes to one, and wins."""
    axes: list[Axes] = [{} for _ in methods]
    for written, given in sorted(params.items(), key=lambda item: (item[0].endswith(THRESHOLD), "." in item[0])):
        aim, _, parameter = written.rpartition(".")
        aimed = [at for at, method in enumerate(methods) if aim in ("", method.name)]
        if not aimed:
            raise unknown(f"plugin in --param {written}:", aim, [method.name for method in methods])
        if isinstance(given, Iterator):
            given = list(islice(given, limits.LIMITS["configs"] + 1))
        takers = {at: taken for at in aimed if (taken := _take(methods[at], parameter, given))}
        if parameter == THRESHOLD:
            takers = {at: axis for at, axis in takers.items() if _can_use_threshold(methods[at], axes[at])}
            if not takers:
                raise BayesbenchError(
                    f"threshold needs probabilities, and {methods[aimed[0]].name} has no predict_proba."
                )
        if not takers:
            known = dict.fromkeys(name for at in aimed for name in _parameter_names(methods[at]))
            raise unknown(f"parameter of {' or '.join(methods[at].name for at in aimed)}:", parameter, known)
        for at, taken in takers.items():
            axes[at] |= taken
    for each in axes:
        limits.enforce("configs", math.prod(map(len, each.values())), "The grid", "Use fewer values.")
    return axes


def _can_use_threshold(method: Method, given: Axes) -> bool:
    return not method.is_threshold(THRESHOLD) or method.gives_probabilities(given)


def _take(method: Method, parameter: str, given: object) -> Axes:
    """The axis under its proper name, or nothing if the method has no such parameter."""
    prefix, _, own_name = parameter.partition("__")
    for step in method.steps:
        if step.name.casefold() == prefix.casefold() and own_name and step.plugin.spec.takes(own_name):
            if own_name in step.fixed:
                raise BayesbenchError(f"{step.text} fixes {parameter}. To sweep it, write --preprocess {step.name}.")
            return {f"{step.name}__{own_name}": _axis(step.plugin.spec, own_name, given)}
    if method.is_threshold(parameter) or method.classifier.spec.takes(parameter):
        return {parameter: _axis(method.classifier.spec, parameter, given)}
    return {}


def _parameter_names(method: Method) -> list[str]:
    of_steps = [f"{step.name}__{name}" for step in method.steps for name in step.plugin.spec.arguments]
    return [*method.classifier.spec.arguments, *of_steps, THRESHOLD]


def _axis(spec: Tunable, name: str, given: object) -> list[Value]:
    return axis_values(name, given, spec.tells_float_from_int(name))


def make_grid(method: Method, table: Table, labels: np.ndarray, given: Axes, seed: int) -> Grid:
    """Each step's and the classifier's declarations see the rows as the setting before them leaves them."""
    if method.steps or table.has_gaps or table.has_categories:
        sample = slice(None, None, max(1, len(table) // max(_SAMPLED_ROWS, 3 * len(table.feature_names))))
        table, labels = table.take(sample), labels[sample]
    preprocessing = Preprocessing.of_all_rows(method, table, labels, seed)
    grid = Grid([{}], {})
    for depth, step in enumerate(method.steps):
        own = {name.partition("__")[2]: values for name, values in given.items() if method.step_of(name) is step}
        grid = _Layer(step.name, step.plugin.spec, f"{step.name}__", own, step.fixed).extend(grid, preprocessing, depth)
    own = {name: values for name, values in given.items() if not method.step_of(name)}
    return _Layer(method.name, method.classifier.spec, "", own, {}).extend(grid, preprocessing, None)


@dataclass(frozen=True)
class _Layer:
    """The axes of one step, or of the classifier."""

    name: str
    spec: Tunable
    prefix: str
    given: Axes
    fixed: Config

    def extend(self, grid: Grid, preprocessing: Preprocessing, steps_before: int | None) -> Grid:
        """A value is left out under the settings whose limits it passes, and refused if it passes them all."""
        configs: list[Config] = []
        widest: dict[str, Bounds] = {}
        for setting in grid.configs:
            is_fixed = not (callable(self.spec.grid) or callable(self.spec.limits))
            X = np.empty((0, 0)) if is_fixed else _rows(preprocessing, setting, steps_before)
            bounds = self._declared("limits", self.spec.limits, X)
            axes = self._axes(X)
            for name, pair in bounds.items():
                widest[name] = _union(widest.get(name, pair), pair)
                if name in axes:
                    axes[name] = [value for value in axes[name] if _lies_within(value, pair)]
            if all(_lies_within(value, bounds[name]) for name, value in self.fixed.items() if name in bounds):
                configs += [setting | each for each in expand({self.prefix + n: v for n, v in axes.items()})]
            limits.enforce("configs", len(configs), "The grid", "Use fewer values, or sweep in stages.")
        for name, values in (self.given | {name: [value] for name, value in self.fixed.items()}).items():
            for value in values:
                if name in widest and not _lies_within(value, widest[name]):
                    raise self._out_of_range(name, value, widest[name])
        if not configs:
            raise BayesbenchError(f"No config of {self.name} lies within its limits.")
        return Grid(configs, grid.limits | {self.prefix + name: pair for name, pair in widest.items()})

    def _axes(self, X: Rows) -> Axes:
        declared = {
            name: _axis(self.spec, name, values) for name, values in self._declared("grid", self.spec.grid, X).items()
        }
        return {name: values for name, values in (declared | self.given).items() if name not in self.fixed}

    def _declared(
        self, what: str, declaration: Mapping[str, Declared] | Callable[[Rows], Mapping[str, Declared]], X: Rows
    ) -> dict[str, Declared]:
        try:
            return dict(declaration(X) if callable(declaration) else declaration or {})
        except Exception as error:
            raise BayesbenchError(f"The {what} of {self.name} failed: {describe(error)}") from error

    def _out_of_range(self, name: str, value: Value, bounds: Bounds) -> BayesbenchError:
        span = " and ".join(f"at {side} {bound}" for side, bound in zip(("least", "most"), bounds) if bound is not None)
        return BayesbenchError(
            f"{self.prefix}{name}={show_value(value)} is out of range for {self.name}: here {name} is a number, {span}."
        )


def _rows(preprocessing: Preprocessing, setting: Config, steps: int | None) -> Rows:
    try:
        with warning_sink.collecting():  # The folds will raise the same ones.
            return preprocessing.inputs(setting, steps).train
    except Exception as error:
        raise BayesbenchError(f"--preprocess failed: {describe(error).removeprefix('ValueError: ')}") from error


def _lies_within(value: Value, bounds: Bounds) -> bool:
    lowest, highest = bounds
    return is_numeric(value) and (lowest is None or value >= lowest) and (highest is None or value <= highest)


def _union(one: Bounds, other: Bounds) -> Bounds:
    lowest = None if one[0] is None or other[0] is None else min(one[0], other[0])
    highest = None if one[1] is None or other[1] is None else max(one[1], other[1])
    return lowest, highest
