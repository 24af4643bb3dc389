"""Turns a study into sweeps. Everything that can be refused is refused here, before any work."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from bayesbench import limits
from bayesbench.data.dataset import Data
from bayesbench.data.load import load_data
from bayesbench.errors import BayesbenchError, log
from bayesbench.experiment.decisions import make_classes
from bayesbench.experiment.folds import Split, subsample
from bayesbench.experiment.grid import Axes
from bayesbench.experiment.method import THRESHOLD, Method, load_steps
from bayesbench.experiment.options import to_record
from bayesbench.experiment.scales import notice_uneven_scales
from bayesbench.experiment.settings import CostMatrix, Methods, Scoring, Source, Study
from bayesbench.experiment.splitting import make_split
from bayesbench.experiment.sweep_grid import Grid, aim_params, make_grid
from bayesbench.metrics.metric import Metric
from bayesbench.metrics.predictions import Classes
from bayesbench.plugins import registry
from bayesbench.plugins.installed import installed
from bayesbench.plugins.registry import Plugin, load_metric, measure_of
from bayesbench.text import count
from bayesbench.text.values import Config, is_numeric

MANY_DATASETS = 4
"""From this many on, each is described in one line."""


@dataclass(frozen=True, eq=False)
class Plan:
    """One sweep: a method's grid on one data set, under one split."""

    study: Study
    source: Source
    data: Data
    classes: Classes
    split: Split
    method: Method
    grid: Grid
    metrics: tuple[Plugin[Metric], ...]
    """Those asked for. The first picks the winner."""
    train_size: float | None
    decides_by_cost: bool

    @property
    def name(self) -> str:
        return f"{self.method.name} on {self.data.name}"

    @property
    def is_nested(self) -> bool:
        return self.study.splitting.nested

    @property
    def configs(self) -> list[Config]:
        """What to store. A nested sweep has one empty config, since each fold picks its own."""
        return [{}] if self.is_nested else self.grid.configs


def load_methods(settings: Methods) -> list[Method]:
    if not settings.plugin:
        names = ", ".join(installed()["classifier"])
        raise BayesbenchError(f"Name a classifier with --plugin, as in --plugin mqdf2. Installed: {names}.")
    classifiers = [registry.load("classifier", given) for given in settings.plugin]
    steps = load_steps(settings.preprocess)
    return [Method(classifier, steps) for classifier in classifiers]


def plan_sweeps(study: Study) -> list[Plan]:
    methods = load_methods(study.methods)
    given_axes = aim_params(study.methods.params, methods)
    cost = study.scoring.cost or _single_cost(given_axes)
    metrics = tuple(map(load_metric, study.scoring.metric or ["accuracy" if cost is None else "cost"]))
    for method, given in zip(methods, given_axes):
        _check_method(method, given, metrics, study.scoring)
    plans: list[Plan] = []
    problems = []
    for source in study.sources:
        try:
            plans += _plans_on(source, study, dict(zip(methods, given_axes)), metrics, cost)
        except BayesbenchError as error:
            if len(study.sources) == 1:
                raise
            name = source.reading.name or (source.given if isinstance(source.given, str) else "a data set")
            problems.append(f"- {name}: {error}")
    if problems:
        heading = f"{count(len(problems), 'data set')} of {len(study.sources)} can't be run, so nothing was."
        raise BayesbenchError("\n".join([heading, *problems]))
    return plans


def _single_cost(given_axes: Sequence[Axes]) -> CostMatrix | None:
    """One cost matrix as a parameter says what matters, as --cost does."""
    matrices = [value for axes in given_axes for value in axes.get("cost", ())]
    if not matrices or any(each != matrices[0] for each in matrices) or np.ndim(np.array(matrices[0], object)) != 2:
        return None
    return to_record(Scoring, {"cost": matrices[0]}).cost


def _check_method(method: Method, given: Axes, metrics: Sequence[Plugin[Metric]], scoring: Scoring) -> None:
    for metric in metrics:
        if metric.spec.needs == "labels" or method.gives_probabilities(given):
            continue
        if not (metric.spec.needs == "ranks" and method.may_offer("decision_function", given)):
            raise BayesbenchError(f"{metric.name} needs probabilities, and {method.name} has no predict_proba.")
    thresholds = given.get(THRESHOLD, []) if method.is_threshold(THRESHOLD) else []
    if not all(each is None or (is_numeric(each) and 0 <= each <= 1) for each in thresholds):
        raise BayesbenchError("threshold is a posterior of the positive class, from 0 to 1.")
    if scoring.cost is not None and "cost" in given:
        raise BayesbenchError("--cost decides for every classifier, so it can't go with --param cost.")


def _check_posteriors(
    data: Data, split: Split, classes: Classes, metrics: Sequence[Plugin[Metric]], scoring: Scoring
) -> None:
    """Some metrics take all classes' posteriors at once: a fold's, or where folds are pooled, a repeat's."""
    whole = [each.spec for each in metrics if each.spec.needs_whole_posteriors]
    if whole or scoring.posteriors:
        is_pooled = any(each.needs_every_class(classes) for each in whole) and split.has_fold_without_a_class(data.y)
        rows = int((split.assignment >= 0).sum(axis=1).max()) if is_pooled else split.largest_fold
        subject = f"With {rows:,} rows scored together and {len(classes):,} classes, {data.name}"
        limits.enforce("posteriors", rows * len(classes), subject, "Use a metric of labels, or log_loss.")


def _plans_on(
    source: Source,
    study: Study,
    methods: dict[Method, Axes],
    metrics: tuple[Plugin[Metric], ...],
    cost: CostMatrix | None,
) -> Iterator[Plan]:
    is_brief = len(study.sources) >= MANY_DATASETS
    data = load_data(source.given, source.reading, brief=is_brief)
    split = make_split(data, study.splitting, source.reading)
    classes = make_classes(data.classes, np.bincount(data.y), study.scoring.positive, cost)
    for metric in metrics:
        measure_of(metric).check_applies(classes, data.name)
    _check_posteriors(data, split, classes, metrics, study.scoring)
    if len(classes) != 2 and any(THRESHOLD in given and m.is_threshold(THRESHOLD) for m, given in methods.items()):
        raise BayesbenchError(f"threshold is for two classes, and {data.name} has {len(classes)}. --cost suits more.")
    if classes.positive is not None and study.scoring.positive is None and not is_brief:
        log.info(f"The positive class is {classes.labels[classes.positive]!r}; --positive names the other.")
    for size in study.splitting.train_size:
        for part in range(split.parts):
            subsample(split.rows(part)[0], data.y, size, split.seed)  # Refuses a size that a fold can't give.
    table, labels = data.table.take(data.training_rows), data.classes[data.y[data.training_rows]]
    notice_uneven_scales(data.name, table, list(methods))
    for method, given in methods.items():
        grid = make_grid(method, table, labels, given, split.seed)
        limits.enforce("trials", len(grid.configs) * split.parts, "The sweep", "Use a smaller grid or fewer repeats.")
        by_cost = study.scoring.cost is not None and method.can_decide_by_cost(grid.configs)
        for train_size in study.splitting.train_size or [None]:
            yield Plan(study, source, data, classes, split, method, grid, metrics, train_size, by_cost)
