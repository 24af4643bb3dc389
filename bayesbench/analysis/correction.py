"""Bootstrap bias correction of the winner's score (Tsamardinos, Greasidou and Borboudakis, 2018).

Draw units with replacement, pick the winner on them, score it on the units left out, and average.
"""

from dataclasses import dataclass

import numpy as np

from bayesbench.analysis.intervals import Interval, effective_size, row_worth, t95, wilson
from bayesbench.analysis.resampling import Resampler, units_of
from bayesbench.analysis.statistics import Difference
from bayesbench.analysis.winner import Ranking
from bayesbench.arrays import blocks
from bayesbench.metrics.metric import BuiltInMetric
from bayesbench.store.reader import SweepReader

# Large data needs few draws, since each varies little.
_MOST_DRAWS, _FEWEST_DRAWS, _DRAWN_ROWS = 1000, 100, 2_000_000
_WEIGHTS_AT_ONCE = 2**24
# A config this many of the winner's standard deviations behind it wins no draw.
_HOPELESS = 8


@dataclass(frozen=True)
class Correction:
    score: float | None = None
    """None where the selection bias could not be taken off."""
    interval: Interval | None = None
    note: str | None = None
    """Why there is no score, with the remedy."""


def correct(reader: SweepReader, ranking: Ranking, reported: Ranking | None = None) -> Correction:
    """The winner's score under its own metric, or under that of `reported`, which played no part in picking it."""
    reported = reported or ranking
    if ranking.best is None or np.isnan(raw := float(reported.means[ranking.best])):
        return Correction()
    obstacle = _obstacle(reader, ranking) or _obstacle(reader, reported)
    metric = reported.measure.metric
    if not isinstance(metric, BuiltInMetric) or not units_of(reader.rows).any():
        score, interval = raw, None
    elif not reported.scores.can_give(metric.needs)[ranking.winner]:
        score, interval = raw, _from_folds(reported, ranking.winner)
    else:
        left_out = _Bootstrap(reader, ranking, reported, repeats_selection=obstacle is None).scores()
        score = float(left_out.mean()) if obstacle is None and ranking.had_choice and len(left_out) else raw
        if metric.span is not None:
            score = float(np.clip(score, *metric.span))
        interval = _interval(score, left_out, metric, effective_size(reader, reported, ranking.winner))
    if obstacle and ranking.had_choice:
        return Correction(None, interval, f"{reported.metric} is uncorrected: {obstacle}")
    return Correction(score, interval)


def _obstacle(reader: SweepReader, ranking: Ranking) -> str | None:
    """Why the choice among the configs can't be repeated on resampled rows."""
    metric, scores = ranking.measure.metric, ranking.scores
    if not isinstance(metric, BuiltInMetric):
        return f"a plugin's {ranking.metric} may be a count, so it is not resampled. --nested gives an unbiased score."
    if not scores.all_can_give(metric.needs):
        if len(ranking.scored) < scores.is_whole.sum():
            return (
                "it covers only the configs whose posteriors were kept, which another metric picked. "
                f"To search the whole grid, run again with --metric {ranking.metric} --posteriors."
            )
        return "that needs every config's posteriors. Add --posteriors, or use --nested."
    if not units_of(reader.rows).any():
        return "one test row or group can't be resampled."
    return None


def _interval(score: float, left_out: np.ndarray, metric: BuiltInMetric, size: float) -> Interval:
    bounds = [score, *(np.quantile(left_out, [0.025, 0.975]).tolist() if len(left_out) else ())]
    if metric.span is None:
        return min(bounds), max(bounds)
    # The percentiles collapse near a perfect score, and are too narrow for few groups or a rare class.
    lowest, highest = metric.span
    bounds += [lowest + (highest - lowest) * each for each in wilson((score - lowest) / (highest - lowest), size)]
    return float(max(lowest, min(bounds))), float(min(highest, max(bounds)))


def _from_folds(ranking: Ranking, config: int) -> Interval | None:
    """Where the store holds nothing finer than a score for each fold."""
    if np.isnan(ranking.stds[config]):
        return None
    spread = Difference.of(ranking.values[config], ranking.sweep.overlap)
    half = t95(spread.freedom) * spread.standard_error
    return spread.mean - half, spread.mean + half


class _Bootstrap:
    """Whole samples are drawn across repeats, and whole groups where there are groups."""

    def __init__(self, reader: SweepReader, ranking: Ranking, reported: Ranking, repeats_selection: bool) -> None:
        self.reader, self.ranking, self.reported, self.repeats_selection = reader, ranking, reported, repeats_selection
        self.unit = units_of(reader.rows)
        self.units = int(self.unit.max()) + 1
        self.generator = np.random.default_rng(ranking.sweep.seed)
        self.strata = self._strata()

    def _strata(self) -> list[np.ndarray]:
        """Sets of units of which each draw must leave one out: each class's, for a metric that needs them all."""
        metrics = [each.measure.metric for each in (self.ranking, self.reported)]
        if not any(metric.needs_every_class(self.reader.classes) for metric in metrics if metric):
            return []
        pairs = np.unique(self.reader.rows.actual * self.units + self.unit)
        return np.split(pairs % self.units, np.flatnonzero(np.diff(pairs // self.units)) + 1)

    def _draw(self, draws: int) -> np.ndarray:
        """How often each row's unit is drawn, as (draws, rows)."""
        counts = np.empty((draws, self.units), dtype=np.float32)
        for part in blocks(draws, 2**16 // self.units):
            size = part.stop - part.start
            drawn = self.generator.integers(self.units, size=(size, self.units)) + np.arange(size)[:, None] * self.units
            counts[part] = np.bincount(drawn.ravel(), minlength=size * self.units).reshape(size, self.units)
        for members in self.strata or [np.arange(self.units)]:
            if len(members) < 100:  # More are never all drawn.
                all_drawn = np.flatnonzero(counts[:, members].all(axis=1))
                counts[all_drawn, self.generator.choice(members, len(all_drawn))] = 0
        return counts if self.units == len(self.unit) and not self.strata else counts[:, self.unit]

    def scores(self) -> np.ndarray:
        """Each draw's winner on the rows that it left out."""
        reader, rows = self.reader, self.reader.rows
        draws = int(np.clip(_DRAWN_ROWS // len(rows), _FEWEST_DRAWS, _MOST_DRAWS))
        picking_worth, worth = (row_worth(rows, each.is_pooled) for each in (self.ranking, self.reported))
        picker = scorer = None
        scores = []
        for part in blocks(draws, _WEIGHTS_AT_ONCE // max(len(rows), len(self.ranking.scored))):
            counts = self._draw(part.stop - part.start)
            left_out = (counts == 0) * worth
            counts *= picking_worth
            if picker is None or scorer is None:
                candidates = self._candidates(counts)
                picker = scorer = Resampler(reader, self.reported, candidates)
                if self.ranking is not self.reported and len(candidates) > 1:
                    picker = Resampler(reader, self.ranking, candidates)
            with np.errstate(all="ignore"):
                scores.append(scorer.score_picks(picker.pick(counts), left_out, worth))
        joined = np.concatenate(scores)
        return joined[np.isfinite(joined)]

    def _candidates(self, weights: np.ndarray) -> np.ndarray:
        """The configs that could win a draw."""
        ranking, metric = self.ranking, self.ranking.measure.metric
        winner = np.array([ranking.winner])
        if not self.repeats_selection or not isinstance(metric, BuiltInMetric):
            return winner
        if metric.span is None or len(weights) < 10 or len(ranking.scored) == 1:
            return ranking.scored
        with np.errstate(all="ignore"):
            scores = metric.score(Resampler(self.reader, ranking, winner).predictions(ranking.winner), weights)
        spread = np.nan_to_num(scores, nan=ranking.raw).std()
        # Near a perfect score the spread vanishes, so also allow for some rows of the smallest class.
        sizes = np.bincount(self.reader.rows.actual) / ranking.sweep.repeats
        trials = (
            self.units
            if metric.rests_on == "rows"
            else min(self.units, sizes[sizes > 0].min() * np.count_nonzero(sizes))
        )
        behind = ranking.raw - ranking.means[ranking.scored]
        return ranking.scored[behind <= _HOPELESS * spread + 20 / trials]
