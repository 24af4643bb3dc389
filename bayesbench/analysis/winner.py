"""A sweep's best config under one metric, and how sharply it is the best."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesbench.experiment.grid import config_key, most_common
from bayesbench.metrics.measure import Measure, pick_best
from bayesbench.metrics.metric import BuiltInMetric
from bayesbench.store.reader import SweepReader
from bayesbench.store.records import Sweep
from bayesbench.store.scores import Scores, fill, read_scores
from bayesbench.text import show_some, show_value
from bayesbench.text.values import Config, Value, is_numeric

NO_CONFIG = -1


class Axis(NamedTuple):
    values: list[Value]
    """Numbers in rising order, and then the others. A config that leaves the parameter unset has `default`."""
    places: np.ndarray
    """Each config's index into `values`."""


def rank(reader: SweepReader, measure: Measure, scores: Scores | None = None) -> "Ranking":
    """With any score that is not stored computed from the stored predictions."""
    scores = scores or read_scores(reader)
    if measure.depends_on_classes:
        measure.check_applies(reader.classes, reader.sweep.dataset)
    fill(reader, scores, measure)
    return Ranking(reader.sweep, scores, measure)


@dataclass(frozen=True)
class Ranking:
    sweep: Sweep
    scores: Scores
    measure: Measure

    @property
    def metric(self) -> str:
        return self.measure.name

    @property
    def sign(self) -> int:
        return self.measure.sign

    @property
    def is_pooled(self) -> bool:
        return self.scores.metrics[self.metric].pooled

    @property
    def values(self) -> np.ndarray:
        """(configs, parts), or if pooled (configs, repeats). NaN where there is no score."""
        return self.scores.metrics[self.metric].values

    @cached_property
    def means(self) -> np.ndarray:
        return self.scores.means(self.metric)

    @cached_property
    def stds(self) -> np.ndarray:
        return self.scores.metrics[self.metric].stds

    @cached_property
    def _log_losses(self) -> np.ndarray:
        return self.scores.means("log_loss")

    def best_of(self, configs: np.ndarray) -> int | None:
        best = pick_best(self.means[configs], self.measure.greater_is_better, self._log_losses[configs])
        return None if best is None else int(configs[best])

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
    def winner_id(self) -> int:
        return self.scores.config_ids[self.winner]

    @property
    def raw(self) -> float:
        return float(self.means[self.winner])

    @property
    def had_choice(self) -> bool:
        return int(self.scores.is_whole.sum()) > 1

    @property
    def best_params(self) -> Config | None:
        """In a nested sweep, the config that most outer folds picked."""
        if self.best is None:
            return None
        return most_common(self.scores.chosen.values()) if self.scores.chosen else self.scores.configs[self.best]

    @property
    def why_no_winner(self) -> str:
        if not self.scores.is_whole.any():
            return (
                f"it failed: {next(iter(self.scores.reasons.values()))}" if self.scores.reasons else "it is incomplete."
            )
        if self.measure.metric is None:
            return (
                f"it has no {self.metric} from that metric's latest code. Run it again with that metric, or name "
                "the metric's file in --metric."
            )
        if self.scores.evidence[self.scores.is_whole].all():
            return f"its classifier does not give what {self.metric} needs."
        return f"{self.metric} needs posteriors, which were not kept. Run it again with --metric {self.metric}."

    @cached_property
    def axes(self) -> dict[str, Axis]:
        """Of the parameters that vary."""
        axes = {}
        for name in dict.fromkeys(name for config in self.scores.configs for name in config):
            given = [config.get(name, "default") for config in self.scores.configs]
            keys = [value if is_numeric(value) else config_key({name: value}) for value in given]
            distinct = dict(zip(keys, given))
            numbers = sorted(key for key in distinct if not isinstance(key, str))
            order: list[float | str] = [*numbers, *(key for key in distinct if isinstance(key, str))]
            if len(order) > 1:
                place = {key: at for at, key in enumerate(order)}
                axes[name] = Axis([distinct[key] for key in order], np.array([place[key] for key in keys]))
        return axes

    def profile(self, *names: str) -> np.ndarray:
        """The best config at each value of these parameters, whatever the others; NO_CONFIG where none was scored."""
        best = np.full([len(self.axes[name].values) for name in names], NO_CONFIG)
        worst_first = self.scored[np.lexsort((-self.scored, self.sign * self.means[self.scored]))]
        order = np.append(worst_first, self.winner)  # Later ones overwrite earlier ones.
        best[tuple(self.axes[name].places[order] for name in names)] = order
        return best

    def line(self, name: str) -> np.ndarray:
        """The config at each value of one parameter, with the others at the winner's; NO_CONFIG where there is none."""
        is_on_line = np.ones(len(self.means), dtype=bool)
        for other, axis in self.axes.items():
            if other != name:
                is_on_line &= axis.places == axis.places[self.winner]
        line = np.full(len(self.axes[name].values), NO_CONFIG)
        line[self.axes[name].places[is_on_line]] = np.flatnonzero(is_on_line)
        return line

    def means_at(self, configs: np.ndarray) -> np.ndarray:
        return np.where(configs != NO_CONFIG, self.means[configs], np.nan)

    def standard_error(self, effective_size: float) -> float:
        """From the spread across folds; without that, the binomial one for a score that is a share."""
        sweep, metric = self.sweep, self.measure.metric
        if not np.isnan(self.stds[self.winner]):  # Repeats reuse the rows, so they don't shrink it.
            return float(self.stds[self.winner] / np.sqrt(sweep.folds))
        if not isinstance(metric, BuiltInMetric) or metric.span is None:
            return np.nan
        lowest, highest = metric.span
        return float(np.sqrt(max(0.0, (self.raw - lowest) * (highest - self.raw)) / effective_size))

    def within(self, margin: float) -> dict[str, list[Value]]:
        """Each parameter's values that stay within a margin of the best, with the others at the winner's."""
        ranges = {}
        for name, axis in self.axes.items():
            behind = self.sign * (self.raw - self.means_at(self.line(name)))
            ranges[name] = [axis.values[at] for at in np.flatnonzero(behind <= margin + 1e-12)]
        return ranges

    def show_values(self, ranges: dict[str, list[Value]]) -> str:
        """ "h 0.1 to 0.5; k 3, 4, 14". A span stands only for numbers that are neighbours in the grid."""
        shown = []
        for name, values in ranges.items():
            runs: list[list[Value]] = [[]]
            for value in self.axes[name].values:
                if value in values and is_numeric(value):
                    runs[-1].append(value)
                else:
                    runs += [[value], []] if value in values else [[]]
            texts: list[str] = []
            for run in runs:
                texts += [f"{show_value(run[0])} to {show_value(run[-1])}"] if len(run) > 2 else map(show_value, run)
            shown.append(f"{name} {show_some(texts, 6)}")
        return "; ".join(shown)

    def edge_notices(self) -> list[str]:
        if self.best is None:
            return []
        notices = []
        for name, axis in self.axes.items():
            if direction := self._edge(name, axis):
                value = show_value(axis.values[axis.places[self.winner]])
                notices.append(
                    f"{self.sweep.title}: the winner's {name}={value} is on the edge of its grid. "
                    f"Try {direction} values with --param {name}=..."
                )
        return notices

    def _edge(self, name: str, axis: Axis) -> str | None:
        """Which way the grid should grow, unless it ends at a limit or the parameter makes no difference there."""
        last, place = sum(map(is_numeric, axis.values)) - 1, axis.places[self.winner]
        if last < 1 or place not in (0, last):
            return None
        is_top = bool(place == last)
        if axis.values[place] in (0, self.sweep.limits.get(name, [None, None])[is_top]):
            return None
        neighbour = self.best_of(np.flatnonzero(axis.places == (last - 1 if is_top else 1)))
        if neighbour is not None:
            pair = [self.winner, neighbour]
            if np.ptp(self.means[pair]) < 1e-12 and np.ptp(self._log_losses[pair]) < 1e-12:
                return None
        return "higher" if is_top else "lower"
