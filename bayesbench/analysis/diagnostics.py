"""Where a winner goes wrong: confusions, per-class scores, calibration and the hardest samples."""

import json
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesbench.analysis.winner import Ranking
from bayesbench.metrics.counts import count_classes
from bayesbench.metrics.predictions import NO_CONFIDENCE, Predictions
from bayesbench.store import facts
from bayesbench.store.reader import SweepReader
from bayesbench.text.values import Config

MOST_CLASSES_SHOWN = 40
_ROWS_SHOWN = 10
_CONFIGS_ASKED = 50


class ClassScores(NamedTuple):
    label: str
    rows: int
    precision: float | None
    recall: float | None
    f1: float | None


class ConfusedPair(NamedTuple):
    actual: str
    predicted: str
    rows: float
    """With repeats, the mean over them."""
    share: float
    """Of the actual class's rows."""


class HardSample(NamedTuple):
    sample: int
    actual: str
    predicted: str
    confidence: float | None
    times_wrong: int
    times_tested: int
    share_of_configs: float
    """How often the best few configs get it wrong."""


class SelectedColumn(NamedTuple):
    name: str
    folds: int
    share: float


@dataclass(frozen=True)
class Diagnostics:
    """Each sample counts once, however many repeats tested it."""

    labels: list[str]
    """The classes shown: all of them, or those with the most errors."""
    confusion: np.ndarray
    per_class: list[ClassScores]
    confused_pairs: list[ConfusedPair]
    reliability: np.ndarray
    """Rows of mean confidence, share correct and count, for each tenth of confidence that occurs."""
    hardest: list[HardSample]
    tied_for_hardest: int
    """How many samples are wrong as often as the first, by the winner and by the other configs."""
    configs_asked: int


def diagnose(reader: SweepReader, ranking: Ranking) -> Diagnostics:
    winner = reader.predictions([ranking.winner_id], confidence=True)
    labels, weights = reader.classes.labels, _once_each(winner)
    hits, sizes, claims = (each[0, 0] for each in count_classes(winner, weights[None])[:3])
    shown = np.sort(np.argsort(hits - sizes, kind="stable")[:MOST_CLASSES_SHOWN])
    per_class = [
        ClassScores(
            labels[code],
            round(sizes[code]),
            precision=_share(hits[code], claims[code]),
            recall=_share(hits[code], sizes[code]),
            f1=_share(2 * hits[code], sizes[code] + claims[code]),
        )
        for code in shown
    ]
    best_first = ranking.scored[np.argsort(-ranking.sign * ranking.means[ranking.scored], kind="stable")][
        :_CONFIGS_ASKED
    ]
    hardest, tied = _hardest(reader, winner, [ranking.scores.config_ids[config] for config in best_first])
    return Diagnostics(
        labels=[labels[code] for code in shown],
        confusion=_confusion(winner, weights, shown),
        per_class=per_class,
        confused_pairs=confused_pairs(winner),
        reliability=_reliability(winner, weights),
        hardest=hardest,
        tied_for_hardest=tied,
        configs_asked=len(best_first),
    )


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole > 1e-9 else None


def _once_each(predictions: Predictions) -> np.ndarray:
    samples = predictions.rows.samples
    return np.asarray(1 / np.bincount(samples)[samples])


def _confusion(winner: Predictions, weights: np.ndarray, shown: np.ndarray) -> np.ndarray:
    side = len(shown) + 1  # The last row and column take the classes that are not shown.
    place = np.full(len(winner.classes), side - 1)
    place[shown] = np.arange(len(shown))
    cells = place[winner.rows.actual] * side + place[winner.predicted[0]]
    return np.bincount(cells, weights, side**2).reshape(side, side)[:-1, :-1].round(9)


def confused_pairs(winner: Predictions) -> list[ConfusedPair]:
    """The most frequent first."""
    actual, labels, weights, is_wrong = (
        winner.rows.actual,
        winner.classes.labels,
        _once_each(winner),
        ~winner.correct[0],
    )
    cells, cell = np.unique((actual * len(labels) + winner.predicted[0])[is_wrong], return_inverse=True)
    counts, sizes = np.bincount(cell, weights[is_wrong]).round(9), np.bincount(actual, weights)
    pairs = []
    for at in np.argsort(-counts, kind="stable"):
        true_class, claimed = divmod(int(cells[at]), len(labels))
        pairs.append(
            ConfusedPair(labels[true_class], labels[claimed], float(counts[at]), float(counts[at] / sizes[true_class]))
        )
    return pairs


def _reliability(winner: Predictions, weights: np.ndarray) -> np.ndarray:
    assert winner.confidence is not None
    is_stated = winner.confidence[0] != NO_CONFIDENCE
    hundredths, weights = winner.confidence[0, is_stated], weights[is_stated]
    tenth = (hundredths // 10).clip(max=9)
    rows = np.bincount(tenth, weights, 10)
    confidence = np.bincount(tenth, weights * hundredths / 100, 10)
    right = np.bincount(tenth, weights * winner.correct[0, is_stated], 10)
    occurs = rows > 0
    return np.column_stack([confidence[occurs] / rows[occurs], right[occurs] / rows[occurs], rows[occurs]])


def _hardest(reader: SweepReader, winner: Predictions, config_ids: list[int]) -> tuple[list[HardSample], int]:
    """The winner alone errs on a sample once per repeat, so the next best configs break the ties."""
    assert winner.confidence is not None
    samples, labels, confidence = winner.rows.samples, winner.classes.labels, winner.confidence[0].astype(int)
    times_tested = np.bincount(samples).clip(min=1)
    parts = reader.config_blocks(len(config_ids), "labels")
    errors = sum((~reader.predictions(config_ids[part]).correct).sum(axis=0) for part in parts)
    by_configs = np.bincount(samples, errors) / (len(config_ids) * times_tested)
    times_wrong = np.bincount(samples, ~winner.correct[0])
    by_winner = times_wrong / times_tested
    wrong = np.flatnonzero(~winner.correct[0])
    wrong = wrong[np.lexsort((-confidence[wrong], -by_configs[samples[wrong]], -by_winner[samples[wrong]]))]
    rows = wrong[np.sort(np.unique(samples[wrong], return_index=True)[1])]
    hardest = [
        HardSample(
            sample=int(samples[row]),
            actual=labels[winner.rows.actual[row]],
            predicted=labels[winner.predicted[0, row]],
            confidence=None if confidence[row] == NO_CONFIDENCE else confidence[row] / 100,
            times_wrong=int(times_wrong[samples[row]]),
            times_tested=int(times_tested[samples[row]]),
            share_of_configs=float(by_configs[samples[row]]),
        )
        for row in rows[:_ROWS_SHOWN]
    ]
    if not hardest:
        return [], 0
    first = hardest[0].sample
    return hardest, int(((by_winner == by_winner[first]) & (by_configs == by_configs[first])).sum())


def selected_columns(reader: SweepReader, ranking: Ranking) -> list[SelectedColumn]:
    """How often a selecting step chose each column, at the winner's setting. The most often first."""
    if ranking.best is None:
        return []
    winner = ranking.scores.configs[ranking.winner]
    stored = facts.read_selections(reader.store, ranking.sweep.sweep_id)
    settings = {each.setting for each in stored}
    own = max((text for text in settings if _is_part_of(text, winner)), key=len, default=None)
    counts = Counter(each.name for each in stored if each.setting == own)
    return [SelectedColumn(name, folds, folds / ranking.sweep.parts) for name, folds in counts.most_common()]


def _is_part_of(setting: str, config: Config) -> bool:
    return all(name in config and config[name] == value for name, value in json.loads(setting).items())
