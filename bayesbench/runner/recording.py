"""Turns a sweep's outcomes into the store's records, and holds them until the next write."""

import itertools
import time

import numpy as np

from bayesbench.experiment.grid import most_common
from bayesbench.metrics.predictions import Predictions
from bayesbench.runner.job import Job, Outcome
from bayesbench.store import facts, packing, pieces, sweeps
from bayesbench.store.connection import Store
from bayesbench.store.facts import NullTest, Selection, Timing
from bayesbench.store.pieces import Piece
from bayesbench.store.sweeps import MetricVersion, to_json
from bayesbench.store.trials import Mode, Score, Trial, put_trials

_LONGEST_REASON = 2000
_fit_ids = itertools.count()


class Recorder:
    def __init__(self, store: Store, job: Job, run_id: int, sweep_id: int, config_ids: list[int], mode: Mode) -> None:
        """Make it inside `Store.writing`."""
        self.store, self.job, self.run_id, self.sweep_id = store, job, run_id, sweep_id
        self.config_ids, self.mode = config_ids, mode
        versions = [MetricVersion(m.name, m.version(job.classes), m.greater_is_better) for m in job.measures]
        self.metric_ids = dict(zip((each.name for each in versions), sweeps.add_metrics(store, versions)))
        self._clear()

    def _clear(self) -> None:
        self.trials: list[Trial] = []
        self._additions: list[Trial] = []
        self._timings: list[Timing] = []
        self._selections: list[Selection] = []
        self._pieces: list[tuple[list[int], Piece]] = []
        self._null_scores: dict[NullTest, dict[int, float | None]] = {}
        self.pending_bytes = 0

    @property
    def has_pending(self) -> bool:
        return bool(self.trials or self._additions or self._pieces or self._null_scores)

    def add(self, outcome: Outcome, with_evidence: bool) -> None:
        unit, predictions = outcome.unit, outcome.predictions
        fit_id = time.time_ns() + next(_fit_ids)  # Distinct across stores too, so a merge needs no new numbers.
        if not outcome.was_stopped:
            self._timings.append(
                Timing(unit.part, fit_id, len(unit.configs), outcome.fit_seconds, outcome.predict_seconds)
            )
        setting = to_json(self.job.method.setting(unit.configs[0]))
        self._selections += [Selection(setting, unit.part, name) for name in outcome.selected or ()]
        chosen = to_json(most_common(outcome.chosen)) if outcome.chosen else None
        metric_ids = [self.metric_ids[name] for name in outcome.scores]
        by_config = np.array(list(outcome.scores.values())).T.tolist()
        for at, index in enumerate(unit.indices):
            place = self.config_ids[index], unit.part, self.run_id, fit_id
            if at in outcome.reasons or predictions is None:
                reason = outcome.reasons[at][:_LONGEST_REASON].encode(errors="replace").decode()
                self.trials.append(Trial(*place, reason))
                continue
            labels = packing.label_bytes(predictions, at)
            scores = [Score(metric_id, value) for metric_id, value in zip(metric_ids, by_config[at]) if value == value]
            evidence = packing.evidence_of(predictions, at) if with_evidence else packing.Evidence()
            self.trials.append(
                Trial(*place, None, packing.digest(labels), chosen, scores, packing.cut(labels), evidence)
            )
        if predictions is not None:
            self.pending_bytes += (
                sum(values.nbytes for values in predictions.arrays().values())
                if with_evidence
                else 2 * predictions.predicted.nbytes
            )

    def add_evidence(self, index: int, part: int, predictions: Predictions) -> None:
        """For a stored trial, if it still predicts the same."""
        digest = packing.digest(packing.label_bytes(predictions, 0))
        evidence = packing.evidence_of(predictions, 0)
        self._additions.append(Trial(self.config_ids[index], part, self.run_id, None, digest=digest, evidence=evidence))

    def add_piece(self, indices: list[int], piece: Piece) -> None:
        self._pieces.append(([self.config_ids[index] for index in indices], piece))

    def add_null_score(self, test: NullTest, number: int, value: float) -> None:
        self._null_scores.setdefault(test, {})[number] = None if np.isnan(value) else value

    def write(self) -> None:
        """Call it inside `Store.writing`, and `written` once that has committed."""
        store = self.store
        sweeps.require(store, self.sweep_id)
        for config_ids, piece in self._pieces:
            pieces.add_piece(store, config_ids, piece)
        if self.trials:
            put_trials(store, self.trials, self.mode)
            if self.job.split.leaves_out_rows:
                pieces.drop_pieces(store, [each.config_id for each in self.trials])
        if self._additions:
            put_trials(store, self._additions, "extend")
        facts.add_timings(store, self.sweep_id, self._timings)
        facts.put_selections(store, self.sweep_id, self._selections)
        for test, values in self._null_scores.items():
            facts.add_null_scores(store, test, self.metric_ids[test.metric], values)

    def written(self) -> None:
        self._clear()
