"""Turns a sweep's outcomes into the store's records, and holds them until the next write."""

import itertools
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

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


@dataclass
class Pending:
    trials: list[Trial] = field(default_factory=list)
    additions: list[Trial] = field(default_factory=list)
    """Evidence for trials that are stored."""
    timings: list[Timing] = field(default_factory=list)
    selections: list[Selection] = field(default_factory=list)
    pieces: list[tuple[list[int], Piece]] = field(default_factory=list)
    null_scores: dict[NullTest, dict[int, float | None]] = field(default_factory=dict)
    size: int = 0
    """In bytes, roughly."""

    def __bool__(self) -> bool:
        return bool(self.trials or self.additions or self.pieces or self.null_scores)


class Recorder:
    def __init__(self, store: Store, job: Job, run_id: int, sweep_id: int, config_ids: list[int], mode: Mode) -> None:
        """Make it inside `Store.writing`."""
        self.store, self.job, self.run_id, self.sweep_id = store, job, run_id, sweep_id
        self.config_ids, self.mode = config_ids, mode
        versions = [
            MetricVersion(each.name, each.version(job.classes), each.greater_is_better) for each in job.measures
        ]
        self.metric_ids = dict(zip((each.name for each in versions), sweeps.add_metrics(store, versions)))
        self.pending = Pending()

    def add(self, outcome: Outcome, with_evidence: bool) -> None:
        unit, predictions = outcome.unit, outcome.predictions
        fit_id = time.time_ns() + next(_fit_ids)  # Distinct across stores too, so a merge needs no new numbers.
        if not outcome.was_stopped:
            self.pending.timings.append(
                Timing(unit.part, fit_id, len(unit.configs), outcome.fit_seconds, outcome.predict_seconds)
            )
        setting = to_json(self.job.method.setting(unit.configs[0]))
        self.pending.selections += [Selection(setting, unit.part, name) for name in outcome.selected or ()]
        chosen = to_json(most_common(outcome.chosen)) if outcome.chosen else None
        metric_ids = [self.metric_ids[name] for name in outcome.scores]
        by_config = np.array(list(outcome.scores.values())).T.tolist()
        for at, index in enumerate(unit.indices):
            place = self.config_ids[index], unit.part, self.run_id, fit_id
            if at in outcome.reasons or predictions is None:
                reason = outcome.reasons[at][:_LONGEST_REASON].encode(errors="replace").decode()
                self.pending.trials.append(Trial(*place, reason))
                continue
            labels = packing.label_bytes(predictions, at)
            scores = tuple(Score(key, value) for key, value in zip(metric_ids, by_config[at]) if value == value)
            evidence = packing.evidence_of(predictions, at) if with_evidence else packing.Evidence()
            self.pending.trials.append(
                Trial(*place, None, packing.digest(labels), chosen, scores, packing.cut(labels), evidence)
            )
        if predictions is not None:
            kept = predictions.arrays().values() if with_evidence else [predictions.predicted] * 2
            self.pending.size += sum(values.nbytes for values in kept) + 500 * len(predictions)

    def add_evidence(self, index: int, part: int, predictions: Predictions) -> None:
        """For a stored trial, if it still predicts the same."""
        digest = packing.digest(packing.label_bytes(predictions, 0))
        evidence = packing.evidence_of(predictions, 0)
        self.pending.additions.append(
            Trial(self.config_ids[index], part, self.run_id, None, digest=digest, evidence=evidence)
        )

    def add_piece(self, indices: list[int], piece: Piece) -> None:
        self.pending.pieces.append(([self.config_ids[index] for index in indices], piece))

    def add_null_score(self, test: NullTest, number: int, value: float) -> None:
        self.pending.null_scores.setdefault(test, {})[number] = None if np.isnan(value) else value

    def save(self, patience: float = math.inf) -> None:
        if self.pending:
            with self.writing(patience):
                pass

    @contextmanager
    def writing(self, patience: float = math.inf) -> Iterator[None]:
        """A transaction that writes what is pending before and after the block. If it fails, that stays pending."""
        before = self.pending, self.sweep_id, self.config_ids, self.mode
        try:
            with self.store.writing(patience):
                sweeps.require(self.store, self.sweep_id)
                self._write()
                yield
                self._write()
        except BaseException:
            self.pending, self.sweep_id, self.config_ids, self.mode = before
            raise

    def _write(self) -> None:
        store, pending, self.pending = self.store, self.pending, Pending()
        for config_ids, piece in pending.pieces:
            pieces.add_piece(store, config_ids, piece)
        if pending.trials:
            put_trials(store, pending.trials, self.mode)
            if self.job.split.leaves_out_rows:
                pieces.drop_pieces(store, [each.config_id for each in pending.trials])
        if pending.additions:
            put_trials(store, pending.additions, "extend")
        facts.add_timings(store, self.sweep_id, pending.timings)
        facts.put_selections(store, self.sweep_id, pending.selections)
        for test, values in pending.null_scores.items():
            facts.add_null_scores(store, test, self.metric_ids[test.metric], values)
