"""A sweep's configs under many weightings of the test rows, from the stored predictions."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from bayesbench.analysis.winner import Ranking
from bayesbench.metrics.metric import Metric
from bayesbench.metrics.predictions import Predictions, TestedRows
from bayesbench.store.reader import SweepReader

_TIE = 1e-12


def units_of(rows: TestedRows) -> np.ndarray:
    """Numbers each row's unit of evidence from 0: its group, or else its sample, which repeats share."""
    if rows.groups is not None:
        return np.asarray(np.unique(rows.groups, return_inverse=True)[1])
    is_tested = np.bincount(rows.samples) > 0
    return np.asarray((is_tested.cumsum() - 1)[rows.samples])


class Resampler:
    """Weights are (weightings, rows), over all of the sweep's test rows. Configs are places in the ranking."""

    def __init__(self, reader: SweepReader, ranking: Ranking, candidates: np.ndarray) -> None:
        assert ranking.measure.metric is not None
        self.reader, self.ranking, self.candidates = reader, ranking, candidates
        self.metric: Metric = ranking.measure.metric
        self._blocks = reader.config_blocks(len(candidates), self.metric.needs)

    def _read(self, configs: np.ndarray) -> Predictions:
        return self.reader.predictions([self.ranking.scores.config_ids[at] for at in configs], self.metric.needs)

    def _distinct(self, configs: np.ndarray) -> tuple[np.ndarray, Predictions]:
        """In a dense grid many configs predict alike, and only the first of them can be picked."""
        predictions = self._read(configs)
        if self.metric.needs != "labels":
            return configs, predictions
        firsts: dict[bytes, int] = {}
        for at, labels in enumerate(predictions.predicted):
            firsts.setdefault(labels.tobytes(), at)
        places = list(firsts.values())
        return configs[places], predictions.labels_of(places)

    @cached_property
    def _only_block(self) -> tuple[np.ndarray, Predictions]:
        return self._distinct(self.candidates)

    def _each_block(self) -> Iterator[tuple[np.ndarray, Predictions]]:
        if len(self._blocks) == 1:
            return iter([self._only_block])
        return (self._distinct(self.candidates[block]) for block in self._blocks)

    def predictions(self, config: int) -> Predictions:
        if len(self._blocks) == 1 and config in (held := self._only_block)[0]:
            at = int(np.flatnonzero(held[0] == config)[0])
            return held[1].take(slice(at, at + 1))
        return self._read(np.array([config]))

    def pick(self, weights: np.ndarray) -> np.ndarray:
        """The best candidate under each weighting. Ties go to grid order, since the log loss would see other rows."""
        picks, best_gains = np.full(len(weights), self.candidates[0]), np.full(len(weights), -np.inf)
        if len(self.candidates) == 1:
            return picks
        for configs, predictions in self._each_block():
            gains = self.ranking.sign * self.metric.score(predictions, weights)
            gains[np.isnan(gains)] = -np.inf
            top = gains.max(axis=1)
            is_better = top > best_gains + _TIE
            picks[is_better] = configs[(gains >= top[:, None] - _TIE).argmax(axis=1)][is_better]
            best_gains[is_better] = top[is_better]
        return picks

    def score_picks(self, picks: np.ndarray, weights: np.ndarray, usual: np.ndarray) -> np.ndarray:
        """Config picks[i] under weighting i, on the scale of the sweep's own score.

        A metric such as F1 over all rows, under their `usual` weights, is not its mean over folds. That gap is no bias.
        """
        scores = np.empty(len(picks))
        for config in np.unique(picks).tolist():
            values = self.metric.score(self.predictions(config), np.vstack([usual, weights[picks == config]]))[:, 0]
            scores[picks == config] = values[1:] + self.ranking.means[config] - values[0]
        return scores
