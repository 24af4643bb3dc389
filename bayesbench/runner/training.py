"""The first stage of a unit: one fit, for configs that can share it."""

import re
from collections.abc import Mapping
from functools import partial
from typing import cast

import numpy as np

from bayesbench.errors import describe
from bayesbench.experiment.preprocessing import Inputs, Preprocessing
from bayesbench.metrics.predictions import Classes
from bayesbench.plugins.specs import Estimator, SummingEstimator
from bayesbench.runner.job import Job, Spread
from bayesbench.runner.sharing import Fit, FoldSummaries
from bayesbench.text.values import Config

# A plugin may call sys.exit; that too fails its own trials only.
FAULTS = (Exception, SystemExit)


class PluginFault(ValueError):
    """A plugin's answer has the wrong form."""


def reason_for(error: BaseException, names: list[str]) -> str:
    text = str(error) if isinstance(error, PluginFault) else describe(error).removeprefix("ValueError: ")
    return with_names(text, names)


def with_names(message: str, names: list[str]) -> str:
    """A plugin's message with each `X[:, 2]` turned into the name of that feature."""
    return re.sub(r"X\[:, (\d+)\]", lambda m: names[int(m[1])] if int(m[1]) < len(names) else m[0], message)


def train(job: Job, config: Config, inputs: Inputs, rows: np.ndarray) -> Fit:
    """`rows` are the training rows' numbers."""
    present = np.flatnonzero(np.bincount(job.y[rows]))
    estimator = _build(job, config, present)
    # Batch classifiers share read-only rows; the others may write to theirs.
    is_shared = job.method.has_batch_path and isinstance(inputs.train, np.ndarray)
    X, y = inputs.train if is_shared else inputs.train.copy(), job.classes.values[job.y[rows]]
    estimator.fit(X, y, **job.method.classifier.spec.fit_arguments(job.split.groups, rows))
    return Fit(estimator, _known_classes(job, estimator, present), inputs.test, inputs.names)


def train_from_summaries(
    job: Job, config: Config, preprocessing: Preprocessing, folds: FoldSummaries, spread: Spread
) -> Fit | None:
    """Training rows that are whole folds need only those folds' summaries. None where the fit needs the rows."""
    present = np.flatnonzero(np.bincount(job.y[preprocessing.train]))

    def summarise(rows: np.ndarray) -> object:
        unfitted = cast(SummingEstimator, _build(job, config, present))
        return unfitted.summarise(job.table.take(rows).one_hot(), job.classes.values[job.y[rows]])

    summaries = folds.of(preprocessing.train, partial(spread, summarise))
    if summaries is None:
        return None
    estimator = cast(SummingEstimator, _build(job, config, present))
    estimator.fit_summaries(summaries)
    test = job.table.take(preprocessing.test).one_hot()
    test.flags.writeable = False
    return Fit(estimator, _known_classes(job, estimator, present), test, job.table.feature_names)


def _build(job: Job, config: Config, present: np.ndarray) -> Estimator:
    return job.method.classifier.spec.build(classifier_params(job, config, present), job.split.seed)


def _known_classes(job: Job, fitted: Estimator, present: np.ndarray) -> np.ndarray:
    own = getattr(fitted, "classes_", None)
    return present if own is None else class_codes(job.classes, np.asarray(own), "classes_")


def classifier_params(job: Job, config: Config, present: np.ndarray) -> Mapping[str, object]:
    """Priors and costs are written for all classes, so cut them down where a fold lacks one."""
    params = job.method.classifier_params(config)
    if len(present) == len(job.classes):
        return params
    narrowed: dict[str, object] = dict(params)
    for name, value in (job.method.classifier.spec.arguments | params).items():
        kind = name.rpartition("__")[2]
        if (
            kind in ("priors", "cost")
            and isinstance(value, list | tuple | np.ndarray)
            and len(value) == len(job.classes)
        ):
            kept = np.asarray(value, dtype=float)[present]
            narrowed[name] = (kept / kept.sum() if kind == "priors" else kept[:, present]).tolist()
    return narrowed


def class_codes(classes: Classes, labels: np.ndarray, origin: str) -> np.ndarray:
    try:
        return classes.codes_of(labels)
    except KeyError as error:
        raise PluginFault(f"{origin} holds the unknown label {error.args[0]!r}.") from None
