"""Reads and checks the parameters of a batch of configs."""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

Config = Mapping[str, object]
Priors = str | ArrayLike
Cost = ArrayLike | None


class Configs:
    """Each parameter as an array with one value a config. A config that leaves one out takes the model's own.

    `counts` holds the number of training rows in each class.
    """

    def __init__(self, model: object, configs: Sequence[Config], counts: np.ndarray) -> None:
        self._model, self._configs, self._counts = model, configs, counts

    def __len__(self) -> int:
        return len(self._configs)

    def values(self, name: str) -> list[object]:
        default = getattr(self._model, name)
        return [config.get(name, default) for config in self._configs]

    def numbers(self, name: str, lowest: float = 0, highest: float = np.inf, whole: bool = False) -> np.ndarray:
        values = self.values(name)
        for value in _distinct(values):
            if not _is_within(value, lowest, highest, whole):
                kind = "a whole number" if whole else "a number"
                span = f"at least {lowest:g}" if highest == np.inf else f"from {lowest:g} to {highest:g}"
                raise ValueError(f"{name} must be {kind}, {span}; got {value!r}.")
        return np.array(values, dtype=int if whole else float)

    def flags(self, name: str) -> np.ndarray:
        values = self.values(name)
        for value in values:
            if value not in (True, False):
                raise ValueError(f"{name} must be true or false; got {value!r}.")
        return np.array(values, dtype=bool)

    def priors(self) -> np.ndarray:
        """P(c), as (classes, configs)."""
        values = self.values("priors")
        resolved = {id(value): self._resolve_priors(value) for value in _distinct(values)}
        return np.array([resolved[id(value)] for value in values]).T

    def log_priors(self) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.priors())

    def has_empirical_priors(self) -> np.ndarray:
        return np.array([isinstance(value, str) and value == "empirical" for value in self.values("priors")])

    def costs(self) -> dict[int, np.ndarray]:
        """The cost matrix of each config that has one, by its place."""
        given = enumerate(self.values("cost"))
        costs = {place: np.asarray(cost, dtype=float) for place, cost in given if cost is not None}
        classes = len(self._counts)
        if any(cost.shape != (classes, classes) or not np.isfinite(cost).all() for cost in costs.values()):
            raise ValueError(
                f"cost must be a {classes} by {classes} matrix of finite numbers, with a row for each true "
                "class of the training rows in sorted order."
            )
        return costs

    def _resolve_priors(self, priors: object) -> np.ndarray:
        classes = len(self._counts)
        if isinstance(priors, str):
            weights = {"empirical": self._counts, "uniform": np.ones(classes)}.get(priors, np.zeros(0))
        else:
            weights = np.asarray(priors, dtype=float)
        if weights.shape != (classes,) or weights.min() < 0 or not 0 < weights.sum() < np.inf:
            raise ValueError(
                f"priors must be 'empirical', 'uniform' or {classes} weights, none negative, "
                f"one for each class of the training rows in sorted order; got {priors!r}."
            )
        return weights / weights.sum()


def _distinct(values: list[object]) -> Iterable[object]:
    """By identity, since a value may be a list. A grid's configs share a few objects."""
    return {id(value): value for value in values}.values()


def _is_within(value: object, lowest: float, highest: float, whole: bool) -> bool:
    if isinstance(value, bool) or not isinstance(value, (float, int, Real)):
        return False
    number = float(value)
    if whole and not number.is_integer():
        return False
    return lowest <= number <= highest and number < np.inf
