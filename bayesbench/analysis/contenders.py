"""For each data set, one sweep for each classifier, all on the same folds."""

import json
import shlex
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from bayesbench.analysis.held_out import held_out_scores
from bayesbench.analysis.standing import Standing, assess
from bayesbench.analysis.winner import Ranking, rank
from bayesbench.errors import BayesbenchError
from bayesbench.experiment.grid import axes_of, grid_digest
from bayesbench.metrics.measure import Measure
from bayesbench.store import catalog
from bayesbench.store.connection import Store
from bayesbench.store.opening import store_path
from bayesbench.store.reader import SweepReader
from bayesbench.store.records import Sweep


@dataclass(eq=False)
class Contender:
    name: str
    reader: SweepReader
    ranking: Ranking

    @property
    def sweep(self) -> Sweep:
        return self.ranking.sweep

    @property
    def has_failed(self) -> bool:
        """As opposed to being unfinished, or lacking the metric."""
        return not self.ranking.scores.is_whole.any() and self.sweep.complete

    @cached_property
    def standing(self) -> Standing:
        return assess(self.reader, self.ranking)

    @cached_property
    def held_out(self) -> np.ndarray:
        return held_out_scores(self.reader, self.ranking)


@dataclass
class Field:
    """The contenders on each data set, and notes on what was left out. Some may have no score."""

    datasets: dict[str, list[Contender]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def run_command(ranking: Ranking, db: Path | None = None, nested: bool = False) -> str:
    """The command that computes this sweep, and picks its winner by this metric."""
    sweep = ranking.sweep
    words = ["bayesbench", "run", *sweep.arguments]
    for name, values in (sweep.nested_axes or axes_of(ranking.scores.configs)).items():
        words += ["--param", f"{name}={','.join(json.dumps(value, separators=(',', ':')) for value in values)}"]
    # The inner folds of a nested sweep chose by its own metric, whichever is shown now.
    metrics = dict.fromkeys([sweep.metric, ranking.metric] if sweep.nested else [ranking.metric])
    sources = [sweep.metric_source if name == sweep.metric else name for name in metrics]
    if sources != ["cost" if sweep.cost else "accuracy"]:
        words += ["--metric", ",".join(sources)]
    if ranking.measure.depends_on_classes and sweep.positive not in (None, *sweep.arguments):
        words += ["--positive", str(sweep.positive)]
    if sweep.positive is None and not nested and _rests_on_all_posteriors(ranking):
        words.append("--posteriors")
    if sweep.train_size is not None:
        words += ["--train-size", str(sweep.train_size)]
    if db is not None and db != store_path(None):
        words += ["--db", str(db)]
    if nested or sweep.nested:
        words.append("--nested")
    return shlex.join(words)


def _rests_on_all_posteriors(ranking: Ranking) -> bool:
    metric, scores = ranking.measure.metric, ranking.scores
    if metric is None or metric.needs == "labels" or not ranking.had_choice:
        return False
    return scores.all_can_give(metric.needs)


def gather(store: Store, sweeps: list[Sweep], measure: Measure) -> Field:
    whole = [sweep for sweep in sweeps if sweep.train_size is None]
    chosen = whole if len(whole) > 1 else sweeps
    found = Field()
    newest = {each.plugin_key: each for each in sorted(catalog.all_sweeps(store), key=lambda sweep: sweep.used_at)}
    for dataset, its_sweeps in _by_dataset(chosen).items():
        on_same_folds = _latest_shared_split(dataset, its_sweeps, found.notes, is_pair=len(sweeps) == 2)
        rankings = _one_for_each_lineage(store, on_same_folds, measure, found.notes)
        found.notes += [note for each in rankings for note in _notes_on(each[1].sweep, newest)]
        found.datasets[dataset] = _named(rankings)
    return found


def _by_dataset(sweeps: list[Sweep]) -> dict[str, list[Sweep]]:
    """The same rows may be stored under two names, and other rows under the same one."""
    by_rows: dict[str, list[Sweep]] = defaultdict(list)
    for sweep in sweeps:
        by_rows[sweep.split.data].append(sweep)
    uses = Counter(its[0].dataset for its in by_rows.values())
    return {
        its[0].dataset if uses[its[0].dataset] == 1 else f"{its[0].dataset} #{its[0].sweep_id}": its
        for its in by_rows.values()
    }


def _latest_shared_split(dataset: str, sweeps: list[Sweep], notes: list[str], is_pair: bool) -> list[Sweep]:
    by_split: dict[int, list[Sweep]] = defaultdict(list)
    for sweep in sweeps:
        by_split[sweep.split_id].append(sweep)
    models = {sweep.model for sweep in sweeps}
    shared = [its for its in by_split.values() if {sweep.model for sweep in its} == models]
    if not shared or (is_pair and len(by_split) == 2):
        listed = "; ".join(f"sweep {sweep.sweep_id}, {sweep.model}: {sweep.split_text}" for sweep in sweeps)
        raise BayesbenchError(
            f"The sweeps on {dataset} were scored on different folds or rows, so they can't be compared "
            f"({listed}). Run them with the same split, or pick some with --plugin or --sweep."
        )
    latest = max(shared, key=lambda its: max(sweep.used_at for sweep in its))
    if len(by_split) > 1:
        notes.append(
            f"{dataset} is stored under several splits; this is the latest that all share: {latest[0].split_text}."
        )
    return latest


def _one_for_each_lineage(
    store: Store, sweeps: list[Sweep], measure: Measure, notes: list[str]
) -> list[tuple[SweepReader, Ranking]]:
    """The newest nested sweep stands for its classifier, unless another grid has been run since."""
    standing_for: dict[tuple[object, ...], tuple[SweepReader, Ranking]] = {}
    for sweep in sorted(sweeps, key=lambda each: (each.nested, each.used_at)):
        reader = SweepReader(store, sweep)
        ranking = rank(reader, measure)
        key = sweep.lineage, sweep.train_size, None if sweep.current else sweep.sweep_id
        earlier = standing_for[key][1] if key in standing_for else None
        if earlier and earlier.best is not None and ranking.best is None:
            notes.append(f"Left out {sweep.title} (sweep {sweep.sweep_id}): {ranking.why_no_winner}")
        elif earlier and _has_another_grid_since(earlier, sweep):
            notes.append(f"Left out {sweep.title} (sweep {sweep.sweep_id}): it has an earlier, different grid.")
        else:
            standing_for[key] = reader, ranking
    return sorted(standing_for.values(), key=lambda each: each[1].sweep.sweep_id)


def _has_another_grid_since(plain: Ranking, nested: Sweep) -> bool:
    if plain.sweep.nested or plain.sweep.used_at < nested.used_at:
        return False
    if nested.nested_axes is not None:
        ours, theirs = axes_of(plain.scores.configs), nested.nested_axes
        has_same_axes = ours.keys() == theirs.keys() and all(v in ours[name] for name in ours for v in theirs[name])
        return not has_same_axes or len(plain.scores.configs) != nested.grid_size
    return nested.nested_digest not in (None, grid_digest(plain.scores.configs))


def _notes_on(sweep: Sweep, newest: dict[str | None, Sweep]) -> list[str]:
    """`newest` holds each plugin's last used sweep in the whole store."""
    notes = []
    if not sweep.complete:
        notes.append(f"{sweep.title} (sweep {sweep.sweep_id}): only configs with every fold count.")
    latest = newest[sweep.plugin_key]
    is_older = any(latest.code.get(name, digest) != digest for name, digest in sweep.code.items())
    if sweep.current and sweep.plugin_key and is_older:
        notes.append(
            f"{sweep.title} (sweep {sweep.sweep_id}) has older code than sweep {latest.sweep_id}, "
            "which is on other data or folds. Run it again to compare the new code."
        )
    return notes


def _named(rankings: list[tuple[SweepReader, Ranking]]) -> list[Contender]:
    sweeps = [ranking.sweep for _, ranking in rankings]
    names = [sweep.model if sweep.train_size is None else sweep.marked_model for sweep in sweeps]
    uses = Counter(names)
    return [
        Contender(name if uses[name] == 1 else f"{name} #{ranking.sweep.sweep_id}", reader, ranking)
        for name, (reader, ranking) in zip(names, rankings)
    ]
