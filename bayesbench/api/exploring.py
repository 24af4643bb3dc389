"""`explore`: the data and decision regions behind one interactive page."""

import base64
import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bayesbench.api.one_model import given_config, one_method
from bayesbench.api.outputs import check_output
from bayesbench.data.dataset import Data
from bayesbench.data.load import load_data
from bayesbench.data.raw import find_column
from bayesbench.data.table import Column, Table
from bayesbench.errors import BayesbenchError, log, unknown
from bayesbench.experiment.decisions import make_classes
from bayesbench.experiment.folds import subsample
from bayesbench.experiment.options import ONE_MODEL, make_study
from bayesbench.report.html import write_page
from bayesbench.runner.model import Model
from bayesbench.store.opening import PathLike, store_path
from bayesbench.text import show_params

_DEFAULT_FEATURES, _MOST_FEATURES = 6, 12
_MOST_ROWS = 5000
_CELLS_A_SIDE = 100


def explore(
    dataset: object = None,
    plugin: object = "parzen",
    params: object = None,
    *,
    features: str | Sequence[str] = (),
    out: PathLike = "explore.html",
    **options: object,
) -> Path:
    """Write one offline page of a data set's class densities and a model's decision regions.

    For each pair of `features`, the model is fitted on those two alone: at `params`, or else at the
    config of its grid that does best in a cross-validation there. The other arguments are those of `run`.
    """
    study = make_study(
        {"plugin": plugin, "dataset": dataset, "params": params} | options, uses=ONE_MODEL, call="explore"
    )
    method, source, seed = one_method(study), study.sources[0], study.splitting.seed
    check_output(Path(out), source.given, store_path(None), *(each.file for each in method.plugins))
    config, data = given_config(study, method), load_data(source.given, source.reading)
    classes = make_classes(data.classes, np.bincount(data.y), None, None)
    columns = _columns(data, [features] if isinstance(features, str) else list(features))
    rows = np.arange(len(data.y))
    if len(rows) > max(_MOST_ROWS, len(data.classes)):
        rows = subsample(rows, data.y, max(_MOST_ROWS, len(data.classes)), seed)
    names = [data.table.feature_names[column] for column in columns]
    X, y = data.table.take(rows).one_hot()[:, columns], data.y[rows]
    low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    margin = np.where(high > low, (high - low) / 12, 0.5)
    ranges = np.array([low - margin, high + margin]).T
    regions = {}
    for pair in itertools.combinations(range(len(columns)), 2):
        table = Table(tuple(Column(names[at]) for at in pair), np.ascontiguousarray(X[:, pair]))
        model = Model(method, config, table, y, classes, seed)
        regions["{},{}".format(*pair)] = _regions(model, ranges[list(pair)])
    content = {
        "labels": data.labels,
        "priors": (np.bincount(data.y) / len(data.y)).tolist(),
        "classes": y.tolist(),
        "features": [
            {"name": name, "range": span.tolist(), "values": [None if np.isnan(v) else v for v in column.tolist()]}
            for name, span, column in zip(names, ranges, X.T)
        ],
        "side": _CELLS_A_SIDE,
        "regions": regions,
    }
    return write_page("explore.html", Path(out), data=data, shown=len(rows), model=method.name, content=content)


def _columns(data: Data, wanted: list[str]) -> list[int]:
    """Those asked for, or else the few whose class means lie furthest apart."""
    names = data.table.feature_names
    if len(wanted) > _MOST_FEATURES:
        raise BayesbenchError(f"A page offers at most {_MOST_FEATURES} features.")
    columns = []
    for each in map(str, wanted):
        starting = [name for name in names if name.casefold().startswith(each.casefold())]
        if (found := find_column(each, names) or (starting[0] if len(starting) == 1 else None)) is None:
            raise unknown("feature", each, names)
        columns.append(names.index(found))
    if columns:
        return list(dict.fromkeys(columns))
    sample = subsample(np.arange(len(data.y)), data.y, min(len(data.y), _MOST_ROWS), 0)
    X, y = data.table.take(sample).one_hot(), data.y[sample]
    X = np.nan_to_num(X - np.nanmean(X, axis=0))
    sums = np.zeros((len(data.classes), X.shape[1]))
    np.add.at(sums, y, X)
    between = (sums**2 / np.maximum(np.bincount(y, minlength=len(sums)), 1)[:, None]).sum(axis=0)
    explained = between / np.maximum((X**2).sum(axis=0), np.finfo(float).tiny)
    return list(np.argsort(-explained, kind="stable")[:_DEFAULT_FEATURES].tolist())


def _regions(model: Model, ranges: np.ndarray) -> dict[str, str]:
    """The predicted class at the centre of each cell, with the first feature changing fastest."""
    steps = (np.arange(_CELLS_A_SIDE) + 0.5) / _CELLS_A_SIDE
    across, up = np.meshgrid(*(low + steps * (high - low) for low, high in ranges))
    try:
        model = model.tuned()
        cells = Table(model.table.columns, np.column_stack([across.ravel(), up.ravel()]))
        predicted = model.classify(cells, quiet=True).predicted[0]
    except BayesbenchError as error:
        log.warning(f"No regions for {' and '.join(model.table.feature_names)}: {error}")
        return {"cells": "", "caption": str(error)}
    caption = f"Regions: {model.method.name} at {show_params(model.config)}, fitted on these two features alone."
    return {"cells": base64.b64encode(predicted.tobytes()).decode(), "caption": caption}
