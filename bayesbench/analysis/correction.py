"""Bootstrap bias correction of the winner's score (Tsamardinos, Greasidou and Borboudakis, 2018).

Draw samples with replacement, pick the winner on them, score it on the samples left out, and average.
"""

from dataclasses import dataclass

import numpy as np

from bayesbench.analysis.resampling import NotRecomputable, Rescorer
from bayesbench.analysis.winner import Ranking
from bayesbench.metrics import SHARES
from bayesbench.plugins.batch import blocks
from bayesbench.store.connection import Store
from bayesbench.store.reading import read_tested

_Z95 = 1.959963984540054
# Large data needs few draws, since each varies little.
_MOST_DRAWS, _FEWEST_DRAWS, _DRAWN_ROWS = 1000, 100, 2_000_000
# A config this many of the winner's standard deviations behind it wins no draw.
_HOPELESS = 8


@dataclass(frozen=True)
class Correction:
    score: float | None = None
    interval: tuple[float, float] | None = None
    note: str | None = None
    """Why there is no score, with the remedy."""


def wilson(share: float, size: float) -> tuple[float, float]:
    centre = share + _Z95**2 / (2 * size)
    half = _Z95 * np.sqrt(share * (1 - share) / size + _Z95**2 / (4 * size**2))
    scale = 1 + _Z95**2 / size
    return max(0.0, float((centre - half) / scale)), min(1.0, float((centre + half) / scale))


def correct(store: Store, ranking: Ranking) -> Correction:
    if ranking.best is None:
        return Correction()
    raw, had_choice = float(ranking.means[ranking.best]), len(ranking.scored) > 1
    tested = read_tested(store, ranking.sweep.split_id)
    # Whole samples are drawn across repeats, and whole groups where there are groups.
    unit = np.arange(len(tested.samples))
    if tested.groups is not None or ranking.sweep.repeats > 1:
        _, unit = np.unique(tested.samples if tested.groups is None else tested.groups, return_inverse=True)
    units = int(unit.max()) + 1
    # A score is a mean over folds, so a row of a small fold counts for more.
    sizes = np.bincount(tested.part)
    worth = (sizes.mean() / sizes[tested.part]) if sizes.max() > 1.05 * sizes.min() + 1 else np.ones(len(unit))
    try:
        if units < 2:
            raise NotRecomputable("one test row or group can't be resampled.")
        scores = _left_out_scores(Rescorer(store, ranking, tested), unit, units, worth)
    except NotRecomputable as error:
        return Correction(note=f"No corrected score: {error}") if had_choice else Correction(raw)
    score = float(scores.mean()) if had_choice else raw
    low, high = (float(bound) for bound in np.quantile(scores, [0.025, 0.975]))
    if ranking.metric in SHARES:  # The percentiles collapse near a perfect score.
        score = min(max(score, 0.0), 1.0)
        rows = len(unit) / ranking.sweep.repeats / np.mean(worth**2)
        lowest, highest = wilson(score, rows)
        low, high = max(0.0, min(low, lowest)), min(1.0, max(high, highest))
    return Correction(score, (min(low, score), max(high, score)))


def _left_out_scores(rescorer: Rescorer, unit: np.ndarray, units: int, worth: np.ndarray) -> np.ndarray:
    ranking = rescorer.ranking
    generator = np.random.default_rng(ranking.sweep.seed)
    draws = int(np.clip(_DRAWN_ROWS // len(unit), _FEWEST_DRAWS, _MOST_DRAWS))
    each_row = worth.astype(np.float32)
    loaded, scores = None, []
    for part in blocks(draws, 2**24 // max(len(unit), len(ranking.scored))):
        weights = _draw(generator, part.stop - part.start, units)
        if units < len(unit):  # Otherwise each row is its own unit, and any order will do.
            weights = weights[:, unit]
        weights *= each_row
        if loaded is None:
            contenders = _contenders(rescorer, weights, units)
            loaded = rescorer.load(contenders)
            # In a dense grid many configs predict alike, and only the first of them can be picked.
            firsts = sorted({row.tobytes(): at for at, row in reversed(list(enumerate(loaded)))}.values())
            contenders, loaded = contenders[firsts], loaded[firsts]
            # F1 over all rows is not its mean over folds, least of all in small folds. That gap is no bias.
            gaps = ranking.means[contenders] - rescorer.score(loaded, each_row[None])[0]
        gains = ranking.sign * rescorer.score(loaded, weights)
        # Ties go to grid order: the log loss over all rows would look at those left out.
        picks = (gains >= gains.max(axis=1, keepdims=True) - 1e-12).argmax(axis=1)
        scores.append(rescorer.score_each(loaded, picks, (weights == 0) * each_row) + gaps[picks])
    return np.concatenate(scores)


def _draw(generator: np.random.Generator, draws: int, units: int) -> np.ndarray:
    """How often each unit is drawn, as (draws, units). Each draw leaves at least one out."""
    counts = np.empty((draws, units), dtype=np.float32)
    for part in blocks(draws, 2**16 // units):
        size = part.stop - part.start
        drawn = generator.integers(units, size=(size, units)) + np.arange(size)[:, None] * units
        counts[part] = np.bincount(drawn.ravel(), minlength=size * units).reshape(size, units)
    if (full := counts.all(axis=1)).any():
        counts[full] = _draw(generator, int(full.sum()), units)
    return counts


def _contenders(rescorer: Rescorer, weights: np.ndarray, units: int) -> np.ndarray:
    ranking = rescorer.ranking
    if ranking.metric not in SHARES or len(weights) < 10 or len(ranking.scored) == 1:
        return ranking.scored
    spread = rescorer.score(rescorer.load([ranking.winner]), weights).std()
    # Near a perfect score the spread vanishes, so also allow for some rows of the smallest class.
    sizes = np.bincount(rescorer.tested.actual) / ranking.sweep.repeats
    rows = units if ranking.metric == "accuracy" else min(units, sizes[sizes > 0].min() * np.count_nonzero(sizes))
    behind = ranking.means[ranking.winner] - ranking.means[ranking.scored]
    return ranking.scored[behind <= _HOPELESS * spread + 20 / rows]
