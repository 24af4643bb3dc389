"""Brings another store's sweeps into this one."""

from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import TypedDict

from msgspec.structs import asdict, replace
from sqlalchemy import select, update

from bayesbench.store import catalog, facts, schema, splits, sweeps
from bayesbench.store.connection import Store
from bayesbench.store.reader import SweepReader
from bayesbench.store.records import Sweep
from bayesbench.store.trials import Trial, count_trials, put_trials, read_trials


class Disagreement(TypedDict):
    sweep_id: int
    dataset: str
    classifier: str
    params: str
    repeat: int
    fold: int


@dataclass
class Merged:
    new_sweeps: int = 0
    new_trials: int = 0
    disagreements: list[Disagreement] = field(default_factory=list)
    """Trials that the two stores predict differently. This store's results were kept."""


def merge(store: Store, other: Store) -> Merged:
    """Bring in everything that `store` lacks, in one transaction. Where the two disagree, ours stays."""
    with ExitStack() as locks:
        # In a fixed order, so that two opposite merges can't wait for each other.
        for each in sorted((store, other), key=lambda each: each.path.resolve()):
            locks.enter_context(each.writing() if each is store else each.reading())
        merger = _Merger(store, other)
        for sweep in catalog.all_sweeps(other):
            merger.bring(sweep)
    return merger.merged


class _Merger:
    def __init__(self, store: Store, other: Store) -> None:
        self.store, self.other, self.merged = store, other, Merged()
        ours = catalog.all_sweeps(store)
        self.our_sweeps = {(sweep.identity, sweep.revision): sweep for sweep in ours}
        self.rows_named = {sweep.dataset: sweep.split.data for sweep in ours if not sweep.data_edited}
        self.run_ids = self._copy_runs()
        versions = sweeps.read_metrics(other)
        self.metric_ids = dict(zip(versions, sweeps.add_metrics(store, list(versions.values()))))

    def _copy_runs(self) -> dict[int, int]:
        ours = {row.uid: row.run_id for row in self.store.execute(select(schema.run))}
        ids = {}
        for row in self.other.execute(select(schema.run)).mappings().all():
            values = {name: value for name, value in row.items() if name != "run_id"}
            ids[row["run_id"]] = ours.get(row["uid"]) or self.store.add(schema.run, values)
        return ids

    def bring(self, theirs: Sweep) -> None:
        store, other = self.store, self.other
        sweep_id = self._find_or_add(theirs)
        before = count_trials(store, sweep_id)
        config_ids = sweeps.copy_configs(other, theirs.sweep_id, store, sweep_id)
        disputed: list[Trial] = []
        for batch in read_trials(other, theirs.sweep_id):
            disputed += put_trials(store, [self._renumbered(each, config_ids) for each in batch], "keep")
        facts.copy_timings(other, theirs.sweep_id, store, sweep_id)
        facts.drop_unused_timings(store, sweep_id)
        facts.put_selections(store, sweep_id, facts.read_selections(other, theirs.sweep_id), overwrite=False)
        facts.copy_null_scores(other, theirs.sweep_id, store, sweep_id, self.metric_ids)
        self.merged.new_trials += count_trials(store, sweep_id) - before
        configs = sweeps.read_configs(store, sweep_id) if disputed else {}
        for each in disputed:
            repeat, fold = divmod(each.part, theirs.folds)
            params = sweeps.to_json(configs[each.config_id])
            self.merged.disagreements.append(
                Disagreement(
                    sweep_id=sweep_id,
                    dataset=theirs.dataset,
                    classifier=theirs.classifier,
                    params=params,
                    repeat=repeat,
                    fold=fold,
                )
            )

    def _renumbered(self, theirs: Trial, config_ids: dict[int, int]) -> Trial:
        scores = [replace(each, metric_id=self.metric_ids[each.metric_id]) for each in theirs.scores]
        return replace(
            theirs, config_id=config_ids[theirs.config_id], run_id=self.run_ids[theirs.run_id], scores=scores
        )

    def _find_or_add(self, theirs: Sweep) -> int:
        if ours := self.our_sweeps.get((theirs.identity, theirs.revision)):
            if theirs.used_at > ours.used_at:  # Whichever store was used last knows best which code is current.
                is_it = schema.sweep.c.sweep_id == ours.sweep_id
                self.store.execute(
                    update(schema.sweep).where(is_it).values(used_at=theirs.used_at, is_stale=theirs.is_stale)
                )
            return ours.sweep_id
        self.merged.new_sweeps += 1
        values = {
            name: value for name, value in asdict(theirs).items() if name in schema.sweep.c and name != "sweep_id"
        }
        return self.store.add(
            schema.sweep, values | {"split_id": self._split_id(theirs), "dataset": self._name(theirs)}
        )

    def _split_id(self, theirs: Sweep) -> int:
        if split_id := splits.find_split(self.store, theirs.split.identity):
            return split_id
        reader = SweepReader(self.other, theirs)
        folds = (reader.rows.take(reader.rows.span(part)) for part in range(theirs.parts))
        return splits.add_split(self.store, theirs.split, reader.classes, reader.split.class_sizes, folds)

    def _name(self, theirs: Sweep) -> str:
        """Other rows under a name of ours are another data set, never an edit."""
        if theirs.data_edited:
            return theirs.dataset
        names = sweeps.numbered_names([theirs.dataset])
        return next(name for name in names if self.rows_named.setdefault(name, theirs.split.data) == theirs.split.data)
