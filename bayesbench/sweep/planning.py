"""Turns options into sweeps. Everything that can be refused is refused here, before any work."""

import json
import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from bayesbench import limits
from bayesbench.data.dataset import Data
from bayesbench.data.load import load_data
from bayesbench.errors import BayesbenchError, describe, log, unknown
from bayesbench.experiment import preprocess
from bayesbench.experiment.folds import make_split
from bayesbench.experiment.grid import Config, axis_values, config_key, expand, grid_digest, is_numeric
from bayesbench.experiment.settings import Options
from bayesbench.metrics import BUILT_IN
from bayesbench.plugins import registry
from bayesbench.plugins.fingerprint import ARGUMENTS, digest
from bayesbench.plugins.registry import Plugin
from bayesbench.runner.job import Job
from bayesbench.text import show_value

_UNEVEN_SCALES = 100


@dataclass(frozen=True)
class Plan:
    data: Data
    job: Job
    configs: list[Config]
    """What to store. A nested sweep has one empty config, and its grid in the job."""
    limits: dict[str, Any]
    options: Options

    @property
    def split_identity(self) -> str:
        return digest(self.data.identity, self.job.split.identity)

    @property
    def code(self) -> dict[str, str]:
        return {name: value for name, value in self.job.classifier.code.items() if name != ARGUMENTS}

    @property
    def _setting(self) -> tuple[Any, ...]:
        return self.split_identity, self.job.steps, self.job.classifier.code.get(ARGUMENTS)

    @property
    def lineage(self) -> str:
        """Shared by the sweeps that newer plugin code puts out of date."""
        return digest(self._setting, self.job.classifier.name, self.job.classifier.origin)

    @property
    def identity(self) -> str:
        job, metric = self.job, self.job.metrics[0]
        nested = job.nested_grid and (list(map(config_key, job.nested_grid)), metric.name, metric_code(metric))
        uses_seed = job.classifier.spec.seed_params or job.train_size is not None or nested
        return digest(
            self._setting, sorted(self.code.values()), job.train_size, nested, job.split.seed if uses_seed else None
        )

    def columns(self) -> dict[str, Any]:
        job, split = self.job, self.job.split
        train, _ = job.rows(0)
        sizes = np.bincount(split.assignment[0] + 1)[1:]
        details = {
            "rows": len(self.data.y),
            "features": len(job.features),
            "classes": len(job.classes),
            "train_rows": len(train) - (split.cv == "loo"),
            "test_share": float(sizes.mean() / len(self.data.y)),
            "bayes_accuracy": self.data.bayes_accuracy,
            "limits": self.limits,
            "model": model_identity(job.classifier, self.data),
            "plugin": digest(job.classifier.name, job.classifier.origin),
            "file": self.data.file,
            "origin": self.data.origin,
            "nested_grid": job.nested_grid and grid_digest(job.nested_grid),
            "metric": job.metrics[0].name,
            "grid_size": len(job.nested_grid or self.configs),
            "imputed": "impute" in job.steps,
            "arguments": self.options.arguments(self.data.source, job.classifier.source or job.classifier.name),
        }
        return {
            "lineage": self.lineage,
            "classifier": job.classifier.name,
            "cv": split.cv,
            "folds": split.folds,
            "repeats": split.repeats,
            "seed": split.seed,
            "preprocess": ",".join(self.options.preprocess),
            "train_size": job.train_size,
            "nested": job.nested_grid is not None,
            "code": json.dumps(self.code),
            "details": json.dumps(details, default=float),
        }


def model_identity(plugin: Plugin, data: Data) -> str:
    """Equal for the same code and fixed arguments on the same rows, under any folds."""
    return digest(data.training_identity, sorted(plugin.code.values()))


def metric_code(metric: Plugin) -> str:
    return "" if metric.spec is BUILT_IN.get(metric.name) else digest(sorted(metric.code.values()))


def plan_sweeps(options: Options) -> list[Plan]:
    classifiers = load_classifiers(options)
    metrics = [registry.load("metric", given) for given in options.metric]
    for metric in metrics:
        if metric.spec is not BUILT_IN.get(metric.name, metric.spec):
            raise BayesbenchError(f"The name {metric.name!r} belongs to a built-in metric. Give yours another.")
        for plugin in classifiers:
            estimator = plugin.spec.estimator
            gives_proba = plugin.spec.batch_params is not None or hasattr(estimator, "predict_proba")
            if metric.spec.needs_proba and not gives_proba and isinstance(estimator, type):
                raise BayesbenchError(f"{metric.name} needs probabilities, and {plugin.name} has no predict_proba.")
    given_axes = aim_params(options, classifiers)
    plans = []
    for source in options.dataset:
        data = load_data(source, options.reading)
        split = make_split(data, options)
        steps = steps_for(data.table.one_hot(), options)
        X = scaled_rows(
            data.table.one_hot()[: len(data.table.one_hot()) - data.test_rows], steps
        )  # A fixed test set stays unseen.
        _notice_uneven_scales(data, X, classifiers, options)
        for plugin, given in zip(classifiers, given_axes):
            configs, bounds = make_grid(plugin, X, given)
            limits.enforce("trials", len(configs) * split.parts, "The sweep", "Use a smaller grid or fewer repeats.")
            for train_size in options.train_size or [None]:
                job = Job(
                    plugin, data.table.one_hot(), data.y, data.classes, data.table.feature_names, split, steps, metrics,
                    options.posteriors, train_size, configs if options.nested else None, options.timeout,
                )  # fmt: skip
                for part in range(split.folds if train_size else 0):
                    job.rows(part)  # Refuses a size that some fold can't give.
                plans.append(Plan(data, job, [{}] if options.nested else configs, bounds, options))
    return plans


def load_classifiers(options: Options) -> list[Plugin]:
    if not options.plugin:
        names = ", ".join(registry.installed()["classifier"])
        raise BayesbenchError(f"Name a classifier with --plugin, as in --plugin mqdf2. Installed: {names}.")
    return [registry.load("classifier", given) for given in options.plugin]


def one_model(options: Options) -> tuple[Plugin, Config, Data]:
    """For the commands that fit one classifier, with one value of each parameter, on one data set."""
    plugins = load_classifiers(options)
    if len(plugins) > 1 or len(options.dataset) > 1:
        raise BayesbenchError("Give one --plugin and one --dataset.")
    [axes] = aim_params(options, plugins)
    if several := [name for name, values in axes.items() if len(values) > 1]:
        raise BayesbenchError(f"Give {several[0]} one value here. `bayesbench run` finds the best of several.")
    return (
        plugins[0],
        {name: values[0] for name, values in axes.items()},
        load_data(options.dataset[0], options.reading),
    )


def steps_for(X: np.ndarray, options: Options) -> list[str]:
    preprocess.check_steps(options.preprocess, X.shape[1])
    return ["impute"] * bool(np.isnan(X.min())) + list(options.preprocess)


def scaled_rows(X: np.ndarray, steps: list[str]) -> np.ndarray:
    """Rows on the scale that a classifier will see, for declaring its grid."""
    X = X.view()
    if steps:
        X = X[:: max(1, len(X) // max(5000, 3 * X.shape[1]))]
        try:
            X, _ = preprocess.transform(steps, X, X[:1])
        except ValueError as error:
            raise BayesbenchError(f"--preprocess failed: {error}") from error
    X.flags.writeable = False
    return X


def aim_params(options: Options, classifiers: list[Plugin]) -> list[dict[str, list[Any]]]:
    """Each classifier's axes. A plain name goes to all that have it; `mqdf2.k` goes to one and wins."""
    axes: list[dict[str, list[Any]]] = [{} for _ in classifiers]
    for written, given in sorted(options.params.items(), key=lambda item: "." in item[0]):
        aim, _, name = written.rpartition(".")
        aimed = [at for at, plugin in enumerate(classifiers) if aim in ("", plugin.name)]
        if not aimed:
            raise unknown(f"plugin in --param {written}:", aim, [plugin.name for plugin in classifiers])
        known = {at: classifiers[at].spec.parameter_names for at in aimed}
        takers = [at for at, names in known.items() if names is None or name in names]
        if not takers:
            owners = " or ".join(classifiers[at].name for at in aimed)
            raise unknown(f"parameter of {owners}:", name, dict.fromkeys(n for names in known.values() for n in names))
        given = list(islice(given, limits.LIMITS["configs"] + 1)) if isinstance(given, Iterator) else given
        for at in takers:
            axes[at][name] = _axis(classifiers[at], name, given)
    for each in axes:
        limits.enforce("configs", math.prod(map(len, each.values())), "The grid", "Use fewer values.")
    return axes


def _axis(plugin: Plugin, name: str, given: Any) -> list[Any]:
    return axis_values(name, given, plugin.spec.tells_float_from_int(name))


def declared(plugin: Plugin, what: str, X: np.ndarray) -> dict[str, Any]:
    value = getattr(plugin.spec, what)
    try:
        return dict(value(X) if callable(value) else value or {})
    except Exception as error:
        raise BayesbenchError(f"The {what} of {plugin.name} failed: {describe(error)}") from error


def make_grid(plugin: Plugin, X: np.ndarray, given: dict[str, list[Any]]) -> tuple[list[Config], dict[str, Any]]:
    axes = {name: _axis(plugin, name, values) for name, values in declared(plugin, "grid", X).items()} | given
    bounds = declared(plugin, "limits", X)
    check_bounds(plugin.name, axes, bounds)
    return expand(axes), bounds


def check_bounds(plugin: str, axes: dict[str, list[Any]], bounds: dict[str, Any]) -> None:
    for name, (lowest, highest) in bounds.items():
        for value in axes.get(name, ()):
            if (
                not is_numeric(value)
                or (lowest is not None and value < lowest)
                or (highest is not None and value > highest)
            ):
                span = " and ".join(
                    f"at {side} {b}" for side, b in (("least", lowest), ("most", highest)) if b is not None
                )
                raise BayesbenchError(
                    f"{name}={show_value(value)} is out of range for {plugin}: here {name} is a number, {span}."
                )


def _notice_uneven_scales(data: Data, X: np.ndarray, classifiers: list[Plugin], options: Options) -> None:
    affected = [plugin.name for plugin in classifiers if plugin.spec.depends_on_scale]
    if not affected or {"standardize", "minmax", "power"} & set(options.preprocess):
        return
    sample = (data.table.one_hot() if options.preprocess else X)[:: max(1, len(X) // 2000)]
    spread = (
        np.nan_to_num(np.nanstd(sample - sample[0], axis=0))
        if data.table.has_gaps
        else (sample - sample[0]).std(axis=0)
    )
    varying = np.flatnonzero(spread)
    # The lower quartile, since a few nearly constant columns (a picture's corners) do no harm.
    order = varying[spread[varying].argsort()]
    if len(order) > 1 and spread[order[-1]] > _UNEVEN_SCALES * spread[small := order[len(order) // 4]]:
        features = data.table.feature_names
        log.warning(
            f"Columns differ greatly in scale: {features[order[-1]]} varies {spread[order[-1]] / spread[small]:,.0f} "
            f"times as much as {features[small]}. That matters to {', '.join(affected)}; try --preprocess standardize."
        )
