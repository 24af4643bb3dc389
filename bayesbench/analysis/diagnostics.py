"""Where a winner goes wrong: confusions, per-class scores, calibration and the hardest samples."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesbench.analysis.winner import Ranking
from bayesbench.metrics import count_classes
from bayesbench.store.connection import Store
from bayesbench.store.reading import read_predictions, read_tested
from bayesbench.store.trial import NO_CONFIDENCE

MOST_CLASSES_SHOWN = 40
_SAMPLES_SHOWN = 10
_CONFIGS_ASKED = 50


@dataclass(frozen=True)
class Diagnostics:
    labels: list[str]
    """The classes shown: all of them, or those with the most errors."""
    confusion: np.ndarray
    per_class: list[dict[str, Any]]
    reliability: np.ndarray
    """Rows of mean confidence, share correct and count, for each tenth of confidence that occurs."""
    hardest: list[dict[str, Any]]
    configs_asked: int


def diagnose(store: Store, ranking: Ranking) -> Diagnostics:
    tested = read_tested(store, ranking.sweep.split_id)
    actual, labels, config_ids = tested.actual, tested.labels, ranking.scores.config_ids
    predicted = read_predictions(store, tested, config_ids[ranking.winner])
    confidence = read_predictions(store, tested, config_ids[ranking.winner], "confidence").astype(int)
    right = predicted == actual

    counts = count_classes(actual, predicted[None], len(labels))
    hits, sizes, claims = counts.hits[0], counts.actual, counts.predicted[0]
    shown = np.sort(np.argsort(hits - sizes, kind="stable")[:MOST_CLASSES_SHOWN])
    place = np.full(len(labels), len(shown))
    place[shown] = np.arange(len(shown))
    side = len(shown) + 1
    confusion = np.bincount(place[actual] * side + place[predicted], minlength=side**2).reshape(side, side)[:-1, :-1]
    per_class = [
        {
            "class": labels[code],
            "rows": int(sizes[code]),
            "precision": hits[code] / claims[code] if claims[code] else None,
            "recall": hits[code] / sizes[code] if sizes[code] else None,
            "F1": 2 * hits[code] / (sizes[code] + claims[code]) if sizes[code] + claims[code] else None,
        }
        for code in shown
    ]

    stated = confidence != NO_CONFIDENCE
    tenth = (confidence[stated] // 10).clip(max=9)
    totals = np.array(
        [np.bincount(tenth, each, 10) for each in (confidence[stated] / 100, right[stated], None)], float
    ).T
    totals = totals[totals[:, 2] > 0]
    totals[:, :2] /= totals[:, 2:]

    # The winner alone errs on a sample once per repeat, so the next best configs break the ties.
    best_first = ranking.scored[np.argsort(-ranking.sign * ranking.means[ranking.scored], kind="stable")][
        :_CONFIGS_ASKED
    ]
    errors = sum(read_predictions(store, tested, config_ids[config]) != actual for config in best_first)
    share_wrong = np.bincount(tested.samples, errors) / (len(best_first) * ranking.sweep.repeats)
    times_wrong = np.bincount(tested.samples, ~right)
    wrong = np.flatnonzero(~right)
    samples = tested.samples[wrong]
    wrong = wrong[np.lexsort((-confidence[wrong], -share_wrong[samples], -times_wrong[samples]))]
    firsts = wrong[np.sort(np.unique(tested.samples[wrong], return_index=True)[1])][:_SAMPLES_SHOWN]
    hardest = [
        {
            "sample": int(tested.samples[row]),
            "actual": labels[actual[row]],
            "predicted": labels[predicted[row]],
            "confidence": f"{confidence[row] / 100:.2f}" if stated[row] else None,
            "wrong": f"{times_wrong[tested.samples[row]]:.0f} of {ranking.sweep.repeats}",
            "configs": f"{share_wrong[tested.samples[row]]:.0%}",
        }
        for row in firsts
    ]
    return Diagnostics([labels[code] for code in shown], confusion, per_class, totals, hardest, len(best_first))
