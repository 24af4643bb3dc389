"""A metric under many weightings of the test rows at once, from stored predictions."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from bayesbench.analysis.winner import Ranking
from bayesbench.errors import BayesbenchError
from bayesbench.metrics import BUILT_IN, CountMetric, Counts, RowMetric, Rows
from bayesbench.plugins.batch import blocks
from bayesbench.store.connection import Store
from bayesbench.store.reading import Tested, read_posteriors, read_predictions

_CELLS = 2**22


class NotRecomputable(BayesbenchError):
    """The store lacks what the metric needs. The message names the remedy."""


class Rescorer:
    """Weights are (weightings, rows), over the rows of `tested`."""

    def __init__(self, store: Store, ranking: Ranking, tested: Tested) -> None:
        self.store, self.ranking, self.tested = store, ranking, tested
        self.name = ranking.metric
        self.metric = BUILT_IN.get(self.name) if self.name in ranking.scores.built_in else None
        if not isinstance(self.metric, CountMetric | RowMetric):
            raise NotRecomputable(
                f"{self.name} can't be recomputed on resampled rows; --nested gives an unbiased score."
            )
        self.is_mean = self.name == "accuracy" or isinstance(self.metric, RowMetric)

    def load(self, configs: Sequence[int] | np.ndarray) -> np.ndarray:
        """(configs, rows): predicted codes, or for a mean over rows, each row's own value."""
        with self.store.reading():
            return np.array([self._load(self.ranking.scores.config_ids[config]) for config in configs])

    def _load(self, config_id: int) -> np.ndarray:
        tested = self.tested
        if not isinstance(self.metric, RowMetric):
            predicted = read_predictions(self.store, tested, config_id)
            return predicted == tested.actual if self.is_mean else predicted
        if (stored := read_posteriors(self.store, tested, config_id)) is None:
            raise NotRecomputable(
                f"{self.name} can't be recomputed without the posteriors; add --posteriors, or use --nested."
            )
        probabilities, logp = stored
        truth = probabilities[np.arange(len(logp)), tested.actual]
        return np.asarray(
            self.metric.function(Rows(truth, np.square(probabilities).sum(axis=1), logp, len(tested.labels)))
        )

    def score(self, loaded: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Every config under every weighting: (weightings, configs)."""
        if self.is_mean:
            # Sums of whole numbers are exact in float32 up to 2**24, and twice as fast.
            kind = np.float32 if loaded.dtype == bool and loaded.shape[1] < 2**23 else np.float64
            weights = weights.astype(kind, copy=False)
            sums = [weights @ loaded[part].astype(kind).T for part in blocks(len(loaded), _CELLS // loaded.shape[1])]
            return np.concatenate(sums, axis=1).astype(float) / weights.sum(axis=1, dtype=float)[:, None]
        by_row = np.ascontiguousarray(weights.T, dtype=np.float32 if loaded.shape[1] < 2**23 else np.float64)
        size = _CELLS // max(loaded.shape[1], len(weights) * len(self.tested.labels))
        return np.concatenate([self._from_counts(loaded[part], by_row) for part in blocks(len(loaded), size)], axis=1)

    def _from_counts(self, predicted: np.ndarray, by_row: np.ndarray) -> np.ndarray:
        actual, classes = self.tested.actual, len(self.tested.labels)

        def tally(cells: np.ndarray, rows: np.ndarray, configs: int) -> np.ndarray:
            marks = sparse.csr_array(
                (np.ones(len(rows), by_row.dtype), (cells, rows)), (configs * classes, len(actual))
            )
            return (marks @ by_row).T.reshape(-1, configs, classes).astype(float)

        config, row = np.nonzero(predicted != actual)
        sizes = tally(actual, np.arange(len(actual)), 1)
        hits = sizes - tally(config * classes + actual[row], row, len(predicted))
        claims = hits + tally(config * classes + predicted[config, row], row, len(predicted))
        assert self.metric is not None
        return np.asarray(self.metric.function(Counts(hits, sizes, claims)))

    def score_each(self, loaded: np.ndarray, picks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Config picks[i] under weighting i."""
        scores = np.empty(len(picks))
        for config in np.unique(picks):
            scores[picks == config] = self.score(loaded[config : config + 1], weights[picks == config])[:, 0]
        return scores
