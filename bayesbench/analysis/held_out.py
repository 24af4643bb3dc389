"""What a test between classifiers runs on: scores at configs that were not chosen on the rows being scored."""

import numpy as np

from bayesbench.analysis.resampling import Resampler, units_of
from bayesbench.analysis.winner import Ranking
from bayesbench.arrays import blocks
from bayesbench.errors import BayesbenchError
from bayesbench.metrics.means import MeanMetric
from bayesbench.metrics.measure import pick_best
from bayesbench.metrics.metric import Metric
from bayesbench.metrics.predictions import Predictions
from bayesbench.store.reader import SweepReader

_PARTS_OF_ONE_FOLD = 5
_MOST_JACKKNIFE_BLOCKS = 200
_WEIGHTS_AT_ONCE = 2**23


def held_out_scores(reader: SweepReader, ranking: Ranking) -> np.ndarray:
    """Values whose mean is the score and whose spread is its uncertainty. See `observations`."""
    if ranking.sweep.folds > 1 and not ranking.is_pooled:
        return _from_fold_scores(ranking)
    metric = ranking.measure.metric
    if metric is None or not ranking.scores.can_give(metric.needs)[ranking.winner]:
        if ranking.sweep.repeats > 1 and not ranking.is_pooled:
            return np.asarray(ranking.values[ranking.winner])
        remedy = "Name its file in --metric." if metric is None else "Run it again with --posteriors."
        raise BayesbenchError(
            f"With {ranking.sweep.split_text}, a comparison computes {ranking.metric} on parts of the rows, "
            f"and can't for {ranking.sweep.title}. {remedy}"
        )
    return observations(reader, ranking, _chosen_elsewhere(reader, ranking, metric))


def _from_fold_scores(ranking: Ranking) -> np.ndarray:
    """Each fold at the config that is best on the other folds of its repeat."""
    sweep, scored = ranking.sweep, ranking.scored
    values = ranking.values[scored]
    stored = ranking.scores.metrics.get("log_loss")
    losses = np.full(values.shape, np.nan) if stored is None else stored.values[scored]
    scores = np.empty(sweep.parts)
    for part in range(sweep.parts):
        first = part - part % sweep.folds
        others = [each for each in range(first, first + sweep.folds) if each != part]
        best = pick_best(values[:, others].mean(axis=1), ranking.sign > 0, losses[:, others].mean(axis=1))
        scores[part] = values[best, part]
    return scores


def _dealt(reader: SweepReader, parts: int) -> np.ndarray:
    """Each row's place among some seeded parts, which keep units whole and share out each class."""
    unit = units_of(reader.rows)
    label = np.empty(unit.max() + 1, dtype=int)
    label[unit] = reader.rows.actual
    order = np.lexsort((np.random.default_rng(reader.sweep.seed).random(len(label)), label))
    return np.asarray((order.argsort() % parts)[unit])


def _chosen_elsewhere(reader: SweepReader, ranking: Ranking, metric: Metric) -> Predictions:
    """One config's worth of predictions, in which each fold's come from the config that is best on the others."""
    rows, sweep = reader.rows, ranking.sweep
    resampler = Resampler(reader, ranking, ranking.scored[ranking.scores.can_give(metric.needs)[ranking.scored]])
    mixed = resampler.predictions(ranking.winner).take([0])
    if len(resampler.candidates) == 1:
        return mixed
    repeat = rows.part // sweep.folds
    block = rows.part if sweep.folds > 1 else rows.part * _PARTS_OF_ONE_FOLD + _dealt(reader, _PARTS_OF_ONE_FOLD)
    numbers, first_rows = np.unique(block, return_index=True)
    for some in blocks(len(numbers), _WEIGHTS_AT_ONCE // len(rows)):
        others = (block != numbers[some, None]) & (repeat == repeat[first_rows[some], None])
        with np.errstate(all="ignore"):
            picks = resampler.pick(others.astype(np.float32))
        for config in np.unique(picks).tolist():
            mixed.copy_rows(resampler.predictions(config), np.isin(block, numbers[some][picks == config]))
    return mixed


def observations(reader: SweepReader, ranking: Ranking, predictions: Predictions) -> np.ndarray:
    """A score for each fold; or with one fold, a value for each row.

    Where folds are pooled, or rows come in groups, or the metric is no mean over rows, the jackknife's pseudo-values
    take their place.
    """
    rows, sweep, metric = reader.rows, ranking.sweep, ranking.measure.metric
    assert metric is not None
    if ranking.is_pooled:
        repeats = (predictions.take(rows=rows.span(first, sweep.folds)) for first in range(0, sweep.parts, sweep.folds))
        return np.concatenate([_jackknife(metric, each, each.rows.part) for each in repeats])
    if sweep.parts > 1:
        return np.array([metric.score(predictions.take(rows=rows.span(part)))[0, 0] for part in range(sweep.parts)])
    if isinstance(metric, MeanMetric) and rows.groups is None and (values := metric.function(predictions)) is not None:
        return values[0].astype(float)
    block = _dealt(reader, _MOST_JACKKNIFE_BLOCKS)
    if metric.takes_weights or metric.needs_every_class(reader.classes):
        return _jackknife(metric, predictions, block)
    numbers = np.unique(block)  # A count adds up over the blocks.
    return np.asarray(len(numbers) * metric.score(predictions, block == numbers[:, None])[:, 0])


def _jackknife(metric: Metric, predictions: Predictions, block: np.ndarray) -> np.ndarray:
    """For a mean over rows and blocks of one size, these are the blocks' own scores."""
    numbers = np.unique(block)
    whole = metric.score(predictions)[0, 0]
    with np.errstate(all="ignore"):
        parts = blocks(len(numbers), _WEIGHTS_AT_ONCE // len(block))
        without = np.concatenate(
            [metric.score(predictions, (block != numbers[part, None]).astype(float))[:, 0] for part in parts]
        )
    without = np.where(np.isfinite(without), without, whole)
    return np.asarray(whole + (len(numbers) - 1) * (without.mean() - without))
