"""A sweep's best config under one metric, and how sharply it is the best."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from bayesbench.experiment.grid import Config, config_key, is_numeric, most_common
from bayesbench.metrics import SHARES, pick_best
from bayesbench.store.catalog import Sweep
from bayesbench.store.reading import Scores
from bayesbench.text import show_some, show_value


@dataclass(frozen=True)
class Ranking:
    sweep: Sweep
    scores: Scores
    metric: str

    @cached_property
    def values(self) -> np.ndarray:
        """(configs, parts), with NaN where there is no score."""
        return self.scores.values.get(self.metric, np.full((len(self.scores.configs), self.sweep.parts), np.nan))

    @cached_property
    def means(self) -> np.ndarray:
        """NaN for a config that lacks a fold, which therefore never wins."""
        return self.values.mean(axis=1)

    @cached_property
    def stds(self) -> np.ndarray:
        return self.values.std(axis=1, ddof=1) if self.sweep.parts > 1 else np.full(len(self.means), np.nan)

    @property
    def sign(self) -> int:
        return 1 if self.scores.greater_is_better.get(self.metric, True) else -1

    @cached_property
    def _log_losses(self) -> np.ndarray:
        losses = self.scores.values.get("log_loss")
        return np.full(len(self.means), np.nan) if losses is None else losses.mean(axis=1)

    def best_of(self, indices: Any) -> int | None:
        best = pick_best(self.means[indices], self.sign > 0, self._log_losses[indices])
        return None if best is None else int(indices[best])

    @cached_property
    def scored(self) -> np.ndarray:
        return np.flatnonzero(~np.isnan(self.means))

    @cached_property
    def best(self) -> int | None:
        return self.best_of(self.scored)

    @property
    def winner(self) -> int:
        assert self.best is not None
        return self.best

    @property
    def best_params(self) -> Config | None:
        """In a nested sweep, the config that most outer folds picked."""
        if self.best is None:
            return None
        if self.scores.chosen:
            return most_common(self.scores.chosen)
        return self.scores.configs[self.best]

    @cached_property
    def axes(self) -> dict[str, tuple[list[Any], np.ndarray]]:
        """For each parameter that varies: its values in order, and each config's place among them.

        A config that leaves a parameter unset has the value `default`.
        """
        axes = {}
        for name in dict.fromkeys(name for config in self.scores.configs for name in config):
            given = [config.get(name, "default") for config in self.scores.configs]
            keys = [value if is_numeric(value) else config_key({name: value}) for value in given]
            distinct = dict(zip(keys, given))
            order = sorted(key for key in distinct if not isinstance(key, str)) + [
                k for k in distinct if isinstance(k, str)
            ]
            if len(order) > 1:
                place = {key: at for at, key in enumerate(order)}
                axes[name] = [distinct[key] for key in order], np.array([place[key] for key in keys])
        return axes

    def profile(self, *names: str) -> np.ndarray:
        """The best config at each value of these parameters, whatever the others; -1 where none was scored."""
        best = np.full([len(self.axes[name][0]) for name in names], -1)
        rising = self.scored[np.lexsort((-self.scored, self.sign * self.means[self.scored]))]
        order = np.append(rising, self.winner)
        best[tuple(self.axes[name][1][order] for name in names)] = order
        return best

    def line(self, name: str) -> np.ndarray:
        """The config at each value of one parameter with the others at the winner's; -1 where there is none.

        Grids that were run at different times may leave no such line. Then it is the profile.
        """
        others = [places == places[self.winner] for other, (_, places) in self.axes.items() if other != name]
        on_line = np.flatnonzero(np.all([np.ones(len(self.means), dtype=bool), *others], axis=0))
        line = np.full(len(self.axes[name][0]), -1)
        line[self.axes[name][1][on_line]] = on_line
        return line if len(on_line) > 1 else self.profile(name)

    def means_at(self, configs: np.ndarray) -> np.ndarray:
        return np.where(configs >= 0, self.means[configs], np.nan)

    @property
    def standard_error(self) -> float:
        """From the spread across folds; with one fold, the binomial one for a score that is a share."""
        sweep, mean = self.sweep, float(self.means[self.winner])
        if sweep.parts > 1:  # Repeats reuse the rows, so they don't shrink it.
            return float(self.stds[self.winner] / np.sqrt(sweep.folds))
        is_share = self.metric in SHARES
        return (
            (mean * (1 - mean) / (sweep.details["rows"] * sweep.details["test_share"])) ** 0.5 if is_share else np.nan
        )

    def within_one_se(self) -> dict[str, list[Any]]:
        """Each parameter's values that stay within one standard error of the best, along its line."""
        if self.best is None or np.isnan(self.standard_error):
            return {}
        ranges = {}
        for name, (values, _) in self.axes.items():
            behind = self.sign * (self.means[self.best] - self.means_at(self.line(name)))
            ranges[name] = [values[at] for at in np.flatnonzero(behind <= self.standard_error + 1e-12)]
        return ranges

    def edge_notices(self) -> list[str]:
        notices = []
        for name, (values, places) in self.axes.items() if self.best is not None else ():
            numbers = [value for value in values if is_numeric(value)]
            place = places[self.winner]
            if len(numbers) < 2 or place not in (0, len(numbers) - 1):
                continue
            is_top = bool(place)
            if values[place] == self.sweep.details["limits"].get(name, (None, None))[is_top] or values[place] == 0:
                continue
            neighbour = self.best_of(np.flatnonzero(places == (place - 1 if is_top else 1)))
            pair = [self.winner, self.winner if neighbour is None else neighbour]
            if neighbour is not None and np.ptp(self.means[pair]) < 1e-12 and np.ptp(self._log_losses[pair]) < 1e-12:
                continue  # The parameter makes no difference here.
            notices.append(
                f"{self.sweep.title}: the winner's {name}={show_value(values[place])} is on the edge of its grid. "
                f"Try {'higher' if is_top else 'lower'} values with --param {name}=..."
            )
        return notices


def show_ranges(ranges: dict[str, list[Any]]) -> str:
    def span(values: list[Any]) -> str:
        if len(values) > 1 and all(map(is_numeric, values)):
            return f"{show_value(values[0])} to {show_value(values[-1])}"
        return show_some(map(show_value, values), 4)

    return "; ".join(f"{name} {span(values)}" for name, values in ranges.items())
