"""A sweep's result, with all that is needed to judge it."""

from dataclasses import dataclass

import numpy as np

from bayesbench.analysis.correction import Correction, correct
from bayesbench.analysis.intervals import effective_size
from bayesbench.analysis.winner import Ranking
from bayesbench.experiment.grid import grid_digest
from bayesbench.metrics.predictions import Predictions
from bayesbench.plugins.batch import least_cost
from bayesbench.store import facts
from bayesbench.store.facts import NullTest
from bayesbench.store.reader import SweepReader
from bayesbench.text import show_some
from bayesbench.text.values import Value

_ROUNDING = 1e-9
# No correction takes this many standard errors off a score.
_SAFE_LEAD = 6


@dataclass(frozen=True)
class Standing:
    ranking: Ranking
    correction: Correction
    baseline: float | None
    """The score of always predicting the largest class."""
    seconds: float | None
    """Of all the sweep's fits and predictions."""
    permutation_p: float | None
    within_one_se: dict[str, list[Value]]

    @property
    def score(self) -> float | None:
        """The result: the corrected score, or where there is none, the raw one."""
        if self.ranking.best is None:
            return None
        return self.ranking.raw if self.correction.score is None else self.correction.score

    @property
    def is_corrected(self) -> bool:
        return self.correction.score is not None

    @property
    def gain(self) -> float:
        """Higher is better, and a sweep with no score comes last."""
        return -np.inf if self.score is None else self.ranking.sign * self.score

    @property
    def bias(self) -> float:
        """Raw minus corrected, towards the better side. Infinite where it can't be known."""
        if self.correction.score is None:
            return np.inf
        return max(0.0, self.ranking.sign * (self.ranking.raw - self.correction.score))

    @property
    def is_below_baseline(self) -> bool:
        return self.baseline is not None and self.gain < self.ranking.sign * self.baseline - _ROUNDING


def assess(reader: SweepReader, ranking: Ranking) -> Standing:
    within: dict[str, list[Value]] = {}
    if ranking.best is not None and ranking.axes and not np.isnan(error := _standard_error(reader, ranking)):
        within = ranking.within(error)
    seconds = facts.total_seconds(reader.store, ranking.sweep.sweep_id)
    return Standing(
        ranking, correct(reader, ranking), baseline(reader, ranking), seconds, _permutation_p(reader, ranking), within
    )


def _standard_error(reader: SweepReader, ranking: Ranking) -> float:
    has_spread = not np.isnan(ranking.stds[ranking.winner])
    return ranking.standard_error(np.nan if has_spread else effective_size(reader, ranking, ranking.winner))


def baseline_predictions(reader: SweepReader, code: int | None = None) -> Predictions:
    """Always this class, or the largest, with the classes' shares as its posteriors."""
    rows, sizes = reader.rows, reader.split.class_sizes
    shares, shape = sizes / sizes.sum(), (1, len(rows))
    return Predictions(
        reader.classes,
        rows,
        predicted=np.full(shape, sizes.argmax() if code is None else code, reader.classes.code_type),
        posteriors=np.broadcast_to(shares, (*shape, len(shares))),
        truth=shares[rows.actual][None],
        squares=np.full(shape, shares @ shares),
    )


def baseline(reader: SweepReader, ranking: Ranking, code: int | None = None) -> float | None:
    if ranking.measure.metric is None:
        return None
    predictions, parts_each = baseline_predictions(reader, code), ranking.sweep.folds if ranking.is_pooled else 1
    spans = (reader.rows.span(first, parts_each) for first in range(0, ranking.sweep.parts, parts_each))
    score = float(np.mean([ranking.measure.score(predictions.take(rows=span))[0] for span in spans]))
    return None if np.isnan(score) else score


def _permutation_p(reader: SweepReader, ranking: Ranking) -> float | None:
    """(1 + the permutations that did as well) / (1 + all). One in which every config failed counts as doing as well."""
    sweep_id = ranking.sweep.sweep_id
    if ranking.best is None or not facts.has_null_scores(reader.store, sweep_id):
        return None
    version = ranking.scores.metrics[ranking.metric].metric.version
    test = NullTest(sweep_id, grid_digest(ranking.scores.configs), ranking.metric, version)
    scores = list(facts.read_null_scores(reader.store, test).values())
    as_good = sum(each is None or ranking.sign * (each - ranking.raw) >= -_ROUNDING for each in scores)
    return (1 + as_good) / (1 + len(scores)) if scores else None


def cautions(reader: SweepReader, ranking: Ranking) -> list[str]:
    """What a reader of the score alone would miss."""
    if ranking.best is None:
        return []
    title, found = ranking.sweep.title, ranking.edge_notices()
    predicted = reader.predictions([ranking.winner_id]).predicted[0]
    tested, claimed = (np.bincount(codes, minlength=len(reader.classes)) for codes in (reader.rows.actual, predicted))
    if missed := [repr(reader.classes.labels[code]) for code in np.flatnonzero((tested > 0) & (claimed == 0))]:
        found.append(f"{title}: the winner never predicts {show_some(missed, 5)}.")
    constant, answer = None, "the largest class"
    if ranking.metric == "cost" and reader.classes.cost is not None:  # A rarer class may be the cheapest answer.
        constant = int(least_cost(reader.classes.cost, reader.split.class_sizes))
        answer = repr(reader.classes.labels[constant])
    if (floor := baseline(reader, ranking, constant)) is not None:
        score = ranking.raw
        if ranking.had_choice and not ranking.sign * (score - floor) > _SAFE_LEAD * _standard_error(reader, ranking):
            corrected = correct(reader, ranking).score
            score = score if corrected is None else corrected
        if ranking.sign * (score - floor) <= _ROUNDING:
            found.append(
                f"{title}: its {ranking.metric} of {score:.4g} is no better than the baseline of {floor:.4g}, "
                f"which is what always predicting {answer} gives."
            )
    return found
