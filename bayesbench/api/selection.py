"""The stored sweeps and the metric that `load`, `compare`, `leaderboard` and `report` are asked about."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NotRequired, TypedDict, Unpack

from msgspec.structs import replace

from bayesbench.errors import BayesbenchError, log, unknown
from bayesbench.experiment.decisions import make_classes
from bayesbench.experiment.options import names_or_objects, to_record
from bayesbench.experiment.settings import Scoring
from bayesbench.metrics.measure import BUILT_IN, Measure
from bayesbench.plugins.installed import installed
from bayesbench.plugins.registry import load_metric, measure_of
from bayesbench.store import catalog, sweeps
from bayesbench.store.connection import Store
from bayesbench.store.opening import PathLike, open_store
from bayesbench.store.reader import SweepReader
from bayesbench.store.records import Sweep
from bayesbench.store.scores import read_scores
from bayesbench.text import show_some

Names = str | PathLike | Sequence[str | PathLike]
Ids = int | Sequence[int]


class Filters(TypedDict):
    dataset: NotRequired[Names]
    plugin: NotRequired[Names]
    metric: NotRequired[object]
    """A name, a file or a Metric. The default is the one that all the sweeps were run with, or else accuracy."""
    positive: NotRequired[object]
    cost: NotRequired[object]


@dataclass(frozen=True)
class Selection:
    store: Store
    sweeps: list[Sweep]
    measures: list[Measure]

    @property
    def measure(self) -> Measure:
        if len(self.measures) > 1:
            raise BayesbenchError("Give one --metric here. `bayesbench leaderboard` shows several side by side.")
        return self.measures[0]


@contextmanager
def selected(db: PathLike | None, sweep: Ids, **filters: Unpack[Filters]) -> Iterator[Selection]:
    for name in filters:
        if name not in Filters.__annotations__:
            raise unknown("option", name, Filters.__annotations__)
    given = filters.get("dataset") or ()
    datasets = [os.fspath(each) for each in ([given] if isinstance(given, str | os.PathLike) else given)]
    plugins = [str(each) for each in names_or_objects(filters.get("plugin") or ())]
    scoring = to_record(Scoring, filters)
    with open_store(db) as store:
        ids = [int(each) for each in (sweep if isinstance(sweep, Sequence) else [sweep])]
        found = _with_same_classes(store, catalog.find_sweeps(store, datasets, plugins, ids), scoring)
        metrics = scoring.metric or ["cost" if scoring.cost else _usual_metric(found)]
        yield Selection(store, found, [_measure(store, found, each) for each in metrics])


def _usual_metric(found: list[Sweep]) -> str:
    run_with = sorted({each.metric for each in found})
    if len(run_with) == 1:
        return run_with[0]
    log.warning(f"The sweeps were run with {show_some(run_with)}, so this uses accuracy. --metric names another.")
    return "accuracy"


def _with_same_classes(store: Store, found: list[Sweep], scoring: Scoring) -> list[Sweep]:
    """All sweeps on a data set are scored with one positive class and cost matrix: those given, or the latest used."""
    positives: dict[str, str] = {}
    costs: dict[str, list[list[float]]] = {}
    for sweep in sorted(found, key=lambda each: each.used_at):
        data = sweep.split.data
        if scoring.positive is not None or scoring.cost is not None:
            split = SweepReader(store, sweep).split
            make_classes(split.values, split.class_sizes, scoring.positive, scoring.cost)  # Refuses what does not fit.
        if (positive := scoring.positive or sweep.positive) is not None:
            positives[data] = positive
        if cost := scoring.cost or sweep.cost:
            costs[data] = [list(row) for row in cost]
    return [replace(each, positive=positives.get(each.split.data), cost=costs.get(each.split.data)) for each in found]


def _measure(store: Store, found: list[Sweep], given: object) -> Measure:
    is_stored_name = isinstance(given, str) and any(each.name == given for each in sweeps.read_metrics(store).values())
    if isinstance(given, str) and (is_stored_name or given in BUILT_IN):
        return stored_measure(store, found, given)
    return measure_of(load_metric(given))


def stored_measure(store: Store, found: list[Sweep], name: str) -> Measure:
    """An installed metric, or else one known by the scores of its latest version. A store never says what to run."""
    if name in BUILT_IN:
        return Measure.built_in(name)
    if name in installed()["metric"]:
        return measure_of(load_metric(name))
    for sweep in sorted(found, key=lambda each: (each.metric == name, each.used_at), reverse=True):
        if stored := read_scores(SweepReader(store, sweep)).metrics.get(name):
            return Measure(name, stored.metric.version, stored.metric.greater_is_better, None)
    return Measure(name, "", True, None)
