"""How the store knows a sweep: by its contents, never by a file's name."""

import os

import msgspec
import numpy as np

from bayesbench.data.dataset import Data
from bayesbench.experiment.folds import subsample
from bayesbench.experiment.grid import axes_of, config_key, grid_digest
from bayesbench.experiment.likeness import group_likeness
from bayesbench.experiment.plan import Plan
from bayesbench.metrics.measure import default_positive
from bayesbench.metrics.predictions import TestedRows
from bayesbench.plugins.fingerprint import ARGUMENTS, digest
from bayesbench.plugins.registry import Plugin, measure_of
from bayesbench.plugins.specs import Classifier
from bayesbench.store.records import SplitDetails, SweepDetails
from bayesbench.text import flag, show_value

IN_PYTHON = "<given in Python>"


def model_key(classifier: Plugin[Classifier], data: Data) -> str:
    """Equal for the same code and fixed arguments on the same rows, under any folds and steps."""
    return digest(data.training_identity, sorted(classifier.code.values()))


def split_identity(plan: Plan) -> str:
    return digest(plan.data.identity, plan.split.identity)


def describe_split(plan: Plan) -> SplitDetails:
    data = plan.data
    return SplitDetails(
        identity=split_identity(plan),
        data=data.identity,
        rows=len(data.y),
        features=len(data.table.feature_names),
        classes=len(data.classes),
        label_type=type(data.classes[:1].tolist()[0]).__name__,
        is_pooled=plan.split.has_fold_without_a_class(data.y),
        likeness=group_likeness(data),
    )


def tested_rows(plan: Plan, part: int) -> TestedRows:
    data, (_, test) = plan.data, plan.split.rows(part)
    groups = None if data.groups is None else data.groups[test]
    return TestedRows(data.y[test], data.samples[test], np.full(len(test), part), groups)


def describe_sweep(plan: Plan) -> SweepDetails:
    data, split, method, classes = plan.data, plan.split, plan.method, plan.classes
    train, _ = split.rows(0)
    if plan.train_size is not None:
        train = subsample(train, data.y, plan.train_size, split.seed)
    setting, code = _setting(plan), _code(plan)
    return SweepDetails(
        identity=digest(setting, sorted(code.values()), plan.train_size, _nesting(plan), _seed(plan), *_extras(plan)),
        lineage=digest(setting, method.name, method.classifier.origin),
        dataset=data.name,
        origin=data.origin,
        file_key=data.file,
        classifier=method.name,
        plugin_key=digest(method.name, method.classifier.origin),
        model_key=model_key(method.classifier, data),
        code=code,
        cv=split.cv,
        folds=split.folds,
        repeats=split.repeats,
        seed=split.seed,
        preprocess=method.preprocess,
        imputed=data.table.has_gaps and not method.keeps_table,
        train_size=plan.train_size,
        train_rows=len(train) - split.leaves_out_rows,
        test_share=float((split.assignment >= 0).sum() / split.parts / len(data.y)),
        nested=plan.is_nested,
        nested_axes=axes_of(plan.grid.configs) if plan.is_nested else None,
        nested_digest=grid_digest(plan.grid.configs) if plan.is_nested else None,
        grid_size=len(plan.grid.configs),
        limits={name: [None if b is None else float(b) for b in pair] for name, pair in plan.grid.limits.items()},
        metric=plan.metrics[0].name,
        metric_source=plan.metrics[0].source or IN_PYTHON,
        positive=None if classes.positive is None else classes.labels[classes.positive],
        cost=None if classes.cost is None else classes.cost.tolist(),
        decides_by_cost=plan.decides_by_cost,
        bayes_accuracy=data.bayes_accuracy,
        arguments=_arguments(plan),
    )


def _setting(plan: Plan) -> tuple[object, ...]:
    """What the user chose. Sweeps that share it, and differ in code, replace each other."""
    imputation = ["impute"] if plan.data.table.has_gaps else []
    steps = [*imputation, *(step.text for step in plan.method.steps)]
    steps += [step.plugin.code[ARGUMENTS] for step in plan.method.steps if ARGUMENTS in step.plugin.code]
    costs = [plan.study.scoring.cost] if plan.decides_by_cost else []
    return split_identity(plan), steps, plan.method.classifier.code.get(ARGUMENTS), *costs


def _code(plan: Plan) -> dict[str, str]:
    pieces = dict(plan.method.classifier.code)
    for step in plan.method.steps:
        pieces |= {f"{name} of the step {step.name}": value for name, value in step.plugin.code.items()}
    return {name: value for name, value in pieces.items() if not name.startswith(ARGUMENTS)}


def _nesting(plan: Plan) -> object:
    """The inner folds' choice depends on the grid and the metric."""
    if not plan.is_nested:
        return None
    measure = measure_of(plan.metrics[0])
    return list(map(config_key, plan.grid.configs)), measure.name, measure.version(plan.classes)


def _seed(plan: Plan) -> int | None:
    is_random = any(plugin.spec.seed_params for plugin in plan.method.plugins)
    return plan.split.seed if is_random or plan.train_size is not None or plan.is_nested else None


def _extras(plan: Plan) -> list[object]:
    """What only some sweeps' predictions depend on."""
    extras: list[object] = []
    if plan.method.classifier.spec.takes_table:
        extras.append([(column.name, column.categories) for column in plan.data.table.columns])
    has_threshold = any(plan.method.threshold(config) is not None for config in plan.grid.configs)
    if has_threshold and plan.classes.positive != default_positive(np.bincount(plan.data.y)):
        extras.append(plan.classes.positive)
    return extras


def _arguments(plan: Plan) -> list[str]:
    """The options of `bayesbench run` that give this sweep, apart from its grid, metric, size and nesting."""
    splitting, scoring = plan.study.splitting, plan.study.scoring
    words = ["--plugin", plan.method.classifier.source or plan.method.name, "--dataset", plan.data.source]
    chosen = _changed(plan.source.reading) | _changed(splitting)
    chosen |= {"preprocess": plan.method.preprocess or None, "positive": scoring.positive}
    chosen |= {"cost": scoring.cost and show_value(scoring.cost)}
    for name, value in chosen.items():
        if value is None or name in ("train_size", "nested"):
            continue
        is_names = isinstance(value, tuple | list) and all(isinstance(each, str) for each in value)
        if name == "fold_column" and is_names:
            value = ",".join(value)  # type: ignore[arg-type]
        for item in value if isinstance(value, tuple) and is_names else [value]:
            is_text = isinstance(item, str | int | os.PathLike)
            words += ["--cv" if name == "splitter" else flag(name), str(item) if is_text else IN_PYTHON]
    return words


def _changed(record: msgspec.Struct) -> dict[str, object]:
    values = {field.name: (getattr(record, field.name), field.default) for field in msgspec.structs.fields(record)}
    return {name: value for name, (value, usual) in values.items() if type(value) is not type(usual) or value != usual}
