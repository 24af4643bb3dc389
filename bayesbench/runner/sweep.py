"""One sweep, stage by stage: check what is stored, compute what is missing, and finish the scores."""

import shutil
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace

import numpy as np
from msgspec.structs import replace as replace_fields

from bayesbench.errors import BayesbenchError, log
from bayesbench.experiment import identity
from bayesbench.experiment.grid import config_key, grid_digest
from bayesbench.experiment.plan import Plan
from bayesbench.metrics.predictions import Predictions
from bayesbench.plugins.fingerprint import changed_pieces
from bayesbench.plugins.registry import measure_of
from bayesbench.runner import checking, evidence
from bayesbench.runner.job import Job, Outcome, Shuffle, Unit
from bayesbench.runner.recording import Recorder
from bayesbench.runner.refits import Assembly
from bayesbench.runner.stages import Stage
from bayesbench.store import catalog, facts, pieces, scores, splits, staging, sweeps
from bayesbench.store.connection import Store
from bayesbench.store.facts import NullTest
from bayesbench.store.reader import SweepReader
from bayesbench.store.scores import DROPPED, NO_TRIAL, Scores
from bayesbench.text import show_bytes, show_some

_LARGE_SWEEP_BYTES = 2e8
_MOST_WARNINGS = 5


@dataclass
class Tally:
    """How a sweep's trials came to be."""

    computed: int = 0
    reused: int = 0
    failed: int = 0
    reason: str | None = None
    """Of the first failure."""


def job_of(plan: Plan) -> Job:
    return Job(
        plan.method,
        plan.data.table,
        plan.data.y,
        plan.classes,
        plan.split,
        asked=tuple(map(measure_of, plan.metrics)),
        by_cost=plan.decides_by_cost,
        train_size=plan.train_size,
        nested_grid=plan.grid.configs if plan.is_nested else None,
        timeout=plan.study.execution.timeout,
    )


class SweepRun:
    def __init__(self, store: Store, plan: Plan, run_id: int) -> None:
        self.store, self.plan, self.run_id = store, plan, run_id
        self.job, self.details = job_of(plan), identity.describe_sweep(plan)
        self.keeping = evidence.what_to_keep(self.job, len(plan.configs), plan.study.scoring.posteriors)
        self.tally = Tally()
        self.done = 0.0
        """Trials' worth of work finished, for the progress bar."""
        self.total = len(plan.configs) * plan.split.parts * (1 + plan.study.scoring.permutations)
        self.recorder: Recorder | None = None
        self.scores: Scores | None = None
        """Of the plan's configs, once the sweep has finished."""
        self._keys = [config_key(config) for config in plan.configs]
        self._is_new = False
        self._changed: list[int] = []  # Stored sweeps of this identity that the plugin no longer reproduces.
        self._warnings: set[str] = set()
        self._has_evidence: set[int] = set()  # The folds for which the shelf held the winner's posteriors.

    def stages(self) -> Iterator[Stage]:
        sweep_id, is_forced = yield from self._find_sweep()
        needed = self._register(sweep_id, is_forced)
        with closing(evidence.Shelf()) as shelf:
            yield from self._compute_missing(needed, shelf)
            self._complete_scores(is_forced, shelf)
        yield from self._predict_winner_again()
        self.job.release()
        yield from self._shuffle_labels()

    @property
    def sweep_id(self) -> int:
        return self._recorder.sweep_id

    @property
    def _recorder(self) -> Recorder:
        assert self.recorder is not None
        return self.recorder

    def _reader(self, sweep_id: int, staged: bool = False) -> SweepReader:
        """With the positive class and the costs of this run."""
        stored = catalog.get_sweep(self.store, sweep_id)
        return SweepReader(
            self.store, replace_fields(stored, positive=self.details.positive, cost=self.details.cost), staged
        )

    def _find_sweep(self) -> Generator[Stage, None, tuple[int | None, bool]]:
        """The stored sweep to go on with, if any; and whether this run replaces its trials."""
        for sweep_id in sweeps.revisions(self.store, self.details.identity):
            has_staged = staging.has_staged(self.store, sweep_id)
            if self.plan.study.execution.force or has_staged:
                if has_staged and not (yield from self._still_holds(sweep_id, staged=True)):
                    with self.store.writing():
                        staging.discard(self.store, sweep_id)
                return sweep_id, True
            if (yield from self._still_holds(sweep_id, staged=False)):
                self._mark_stale(f"so it goes on with sweep {sweep_id}, which it does reproduce")
                return sweep_id, False
            self._changed.append(sweep_id)
        self._mark_stale("so this is a new sweep")
        return None, False

    def _still_holds(self, sweep_id: int, staged: bool) -> Generator[Stage, None, bool]:
        reader = self._reader(sweep_id, staged)
        with self.store.reading():  # Another command may be adding configs.
            stored, known = scores.read_scores(reader), sweeps.config_ids(self.store, sweep_id)
        asked_for = stored.take([known[key] for key in self._keys if key in known])
        has_results = (asked_for.trial_ids != NO_TRIAL).any()
        verdict = yield from checking.check_stored(self.job, reader, asked_for if has_results else stored)
        if verdict == "random":
            log.warning(
                f"{self.plan.name} gives other results each time, so its stored trials are reused unchecked. "
                "A random_state argument, from which it draws alone, would make it repeatable."
            )
        if verdict == "unknown":
            log.warning(
                f"{self.plan.name}: the fit that checks its stored trials was stopped, so they are reused unchecked."
            )
        return verdict != "changed"

    def _mark_stale(self, consequence: str) -> None:
        if self._changed:
            with self.store.writing():
                sweeps.mark_stale(self.store, self._changed[0])
            log.warning(
                f"{self.plan.name} no longer gives the results of sweep {self._changed[0]}: something that it depends "
                f"on has changed, {consequence}."
            )

    def _register(self, sweep_id: int | None, is_forced: bool) -> np.ndarray:
        """Make the sweep current. Returns which trials (configs, parts) are to be computed."""
        store, plan, data = self.store, self.plan, self.plan.data
        with store.writing():
            name = sweeps.claim_name(store, data.identity, data.origin, data.names)
            self.details = replace_fields(self.details, dataset=name)
            if sweep_id is None:  # Another command may have begun it since we looked.
                stored = sweeps.revisions(store, self.details.identity)
                sweep_id = next((each for each in stored if each not in self._changed), None)
            self._is_new = sweep_id is None
            if sweep_id is None:
                sweep_id = self._add_sweep()
            else:
                sweeps.use_again(store, sweep_id, self.details)
            config_ids = sweeps.add_configs(store, sweep_id, zip(self._keys, plan.configs))
            self.recorder = Recorder(
                store, self.job, self.run_id, sweep_id, config_ids, "stage" if is_forced else "replace"
            )
            needed = np.ones((len(config_ids), plan.split.parts), bool) if self._is_new else self._missing(is_forced)
            self._check_space(int(needed.sum()))
        self.tally.reused = int((~needed).sum())
        self.total -= self.tally.reused
        return needed

    def _add_sweep(self) -> int:
        store, plan = self.store, self.plan
        earlier = sweeps.latest_of_lineage(store, self.details.lineage)
        if earlier and (changed := changed_pieces(earlier.code, self.details.code)):
            log.warning(
                f"The code of {plan.method.name} has changed since sweep {earlier.sweep_id} "
                f"({show_some(changed, 4)}), so this is a new sweep."
            )
        split_id = splits.find_split(store, identity.split_identity(plan))
        if split_id is None:
            folds = (identity.tested_rows(plan, part) for part in range(plan.split.parts))
            split_id = splits.add_split(
                store, identity.describe_split(plan), plan.classes, np.bincount(plan.data.y), folds
            )
        return sweeps.add_sweep(store, self.details, split_id)

    def _missing(self, staged: bool) -> np.ndarray:
        """Trials with no result; and those whose posteriors were dropped, where they are needed now."""
        reader = self._reader(self.sweep_id, staged)
        stored = scores.read_scores(reader).take(self._recorder.config_ids)
        needs_evidence = np.full(stored.trial_ids.shape, self.plan.study.scoring.posteriors)
        for measure in self.job.asked:
            if measure.metric is not None and measure.metric.needs != "labels":
                held = scores.align(reader, stored, measure)
                lacks = np.isnan(held.values).repeat(self.plan.split.folds if held.pooled else 1, axis=1)
                needs_evidence |= lacks
        return np.asarray((stored.trial_ids == NO_TRIAL) | (needs_evidence & (stored.evidence == DROPPED)))

    def _check_space(self, trials: int) -> None:
        job = self.job
        rows = (job.split.assignment >= 0).sum()
        per_config = rows * (1.1 + job.classes.code_type.itemsize)
        if self.keeping == "all":
            per_config += 1.1 * evidence.bytes_per_config(job)
        size = trials * (200 + per_config / job.split.parts)
        if size > _LARGE_SWEEP_BYTES:
            free = shutil.disk_usage(self.store.path.parent).free
            expected = f"{self.plan.name} will take about {show_bytes(size)} on disk, where {show_bytes(free)} is free."
            if size > free:
                raise BayesbenchError(f"{expected} Use a smaller grid, or put the store elsewhere with --db.")
            log.warning(expected)

    def _compute_missing(self, needed: np.ndarray, shelf: evidence.Shelf) -> Iterator[Stage]:
        def collect(outcome: Outcome) -> None:
            self._recorder.add(outcome, with_evidence=self.keeping == "all")
            if self.keeping == "shelf":
                shelf.put(outcome)
            self.tally.failed += len(outcome.reasons)
            self.tally.computed += len(outcome.unit.configs) - len(outcome.reasons)
            self.tally.reason = self.tally.reason or next(iter(outcome.reasons.values()), None)

        units = self.job.units(
            self.plan.configs, needed, self.keeping in ("all", "shelf"), self.keeping == "second pass"
        )
        yield from self._compute(units, collect)

    def _compute(self, units: Iterable[Unit], collect: Callable[[Outcome], None]) -> Iterator[Stage]:
        """Hands each unit's whole trials to `collect`."""
        by_refits: list[Unit] = []

        def take(outcome: Outcome) -> None:
            self._say(outcome.warnings)
            if outcome.needs_refits:
                by_refits.append(outcome.unit)
            else:
                self.done += len(outcome.unit.configs)
                collect(outcome)

        if self.job.split.leaves_out_rows and not self.job.may_skip_refits:
            by_refits += units
        else:
            yield Stage(units, take)
        if by_refits:
            yield from self._refit(sorted(by_refits, key=lambda unit: unit.indices), collect)

    def _refit(self, units: list[Unit], collect: Callable[[Outcome], None]) -> Iterator[Stage]:
        job = self.job
        assemblies = {unit.indices[0]: Assembly(job, unit) for unit in units}
        for assembly in assemblies.values():
            yield from self._resume(assembly)

        def take(outcome: Outcome) -> None:
            self._say(outcome.warnings)
            if (assembly := assemblies.get(outcome.unit.indices[0])) is None:
                return  # All its configs have failed already.
            self.done += len(outcome.unit.configs) * len(outcome.unit.rows or ()) / len(job.y)
            if piece := assembly.take(outcome):
                self._recorder.add_piece(outcome.unit.indices, piece)
            if assembly.is_done:
                collect(assemblies.pop(outcome.unit.indices[0]).finish())

        yield Stage((task for assembly in list(assemblies.values()) for task in assembly.tasks()), take)

    def _resume(self, assembly: Assembly) -> Iterator[Stage]:
        """Take over the pieces of an interrupted run, if the first of them still comes out the same."""
        job, unit = self.job, assembly.unit
        config_ids = [self._recorder.config_ids[index] for index in unit.indices]
        found = pieces.read_pieces(
            self.store, config_ids, job.classes, lambda at, rows: job.tested(np.arange(at, at + rows), 0)
        )
        usable = [piece for piece in found if assembly.can_use(piece)][: len(assembly.missing) - 1]
        if usable:
            first = replace(unit, rows=assembly.missing[usable[0].first_row])
            if (yield from checking.check_outcome(job, Outcome(first, usable[0].predictions))) != "changed":
                for piece in usable:
                    assembly.add(piece)
                    self.done += len(unit.configs) * len(piece.predictions.rows) / len(job.y)

    def _say(self, warnings: list[str]) -> None:
        """Each of a classifier's warnings once."""
        for text in (warning.strip().partition("\n")[0] for warning in warnings):
            if text not in self._warnings and len(self._warnings) < _MOST_WARNINGS:
                self._warnings.add(text)
                log.warning(f"{self.plan.name}: {text}")

    def _complete_scores(self, is_forced: bool, shelf: evidence.Shelf) -> None:
        """Add the scores that no single fit could give: pooled ones, and new metrics of stored trials."""
        store, recorder = self.store, self._recorder
        with recorder.writing():
            if is_forced:
                self._promote()
            reader = self._reader(self.sweep_id)
            stored = scores.read_scores(reader)
            for measure in self.job.measures:
                places = scores.fill(reader, stored, measure)
                if len(places) or stored.metrics[measure.name].has_outdated_rivals:
                    scores.save(reader, stored, measure.name, places)
            if not self._is_new:
                facts.drop_unused_timings(store, self.sweep_id)
            self.scores = stored.take(recorder.config_ids)
            if (winner := self.scores.best(self.job.asked[0])) is not None:
                for part in range(self.plan.split.parts):
                    if (predictions := shelf.get(winner, part)) is not None:
                        self._add_evidence(winner, part, predictions)

    def _add_evidence(self, index: int, part: int, predictions: Predictions) -> None:
        self._recorder.add_evidence(index, part, predictions)
        self._has_evidence.add(part)

    def _promote(self) -> None:
        store, recorder = self.store, self._recorder
        target = self.sweep_id
        if staging.would_blend(store, self.sweep_id):
            sweeps.mark_stale(store, self.sweep_id)
            target = self._add_sweep()
            log.warning(
                f"{self.plan.name} now gives other results than sweep {self.sweep_id}, which also holds configs that "
                f"were not computed again. So the new ones are sweep {target}."
            )
        staging.promote(store, self.sweep_id, target)
        facts.drop_null_scores(store, target)
        recorder.sweep_id, recorder.mode = target, "replace"
        recorder.config_ids = sweeps.add_configs(store, target, zip(self._keys, self.plan.configs))

    def _predict_winner_again(self) -> Iterator[Stage]:
        """For its posteriors. A run that only adds a metric fits nothing, even if that has another winner."""
        stored = self.scores
        assert stored is not None
        winner = stored.best(self.job.asked[0])
        has_some = (stored.evidence != DROPPED).all(axis=1).any()
        if winner is None or self.keeping == "none" or (has_some and not self.tally.computed):
            return
        needed = np.zeros(stored.evidence.shape, dtype=bool)
        needed[winner] = stored.evidence[winner] == DROPPED
        needed[winner, list(self._has_evidence)] = False
        if not needed.any():
            return

        def collect(outcome: Outcome) -> None:
            if outcome.predictions is not None and not outcome.reasons:
                self._recorder.add_evidence(winner, outcome.unit.part, outcome.predictions)

        self.total += int(needed.sum())
        yield from self._compute(self.job.units(self.plan.configs, needed, evidence=True), collect)
        self._recorder.save()

    def _shuffle_labels(self) -> Iterator[Stage]:
        plan, measure = self.plan, self.job.asked[0]
        if not plan.study.scoring.permutations:
            return
        test = NullTest(self.sweep_id, grid_digest(plan.configs), measure.name, measure.version(plan.classes))
        stored = facts.read_null_scores(self.store, test)
        numbers = [number for number in range(plan.study.scoring.permutations) if number not in stored]
        trials_each = len(plan.configs) * plan.split.parts
        self.total -= (plan.study.scoring.permutations - len(numbers)) * trials_each

        def collect(outcome: Outcome) -> None:
            assert isinstance(outcome.task, Shuffle)
            self.done += trials_each
            value = np.nan if outcome.was_stopped else float(outcome.scores[measure.name][0])
            self._recorder.add_null_score(test, outcome.task.number, value)

        yield Stage((Shuffle(number, plan.configs) for number in numbers), collect)
        self._recorder.save()
