"""`explore`: the data and decision regions behind one interactive page."""

import base64
import itertools
from pathlib import Path
from typing import Any

import numpy as np

from bayesbench.data.dataset import Data
from bayesbench.data.raw import find_column
from bayesbench.errors import BayesbenchError, log, unknown
from bayesbench.experiment.folds import subsample
from bayesbench.experiment.settings import Options
from bayesbench.report.html import write_page
from bayesbench.sweep import planning
from bayesbench.sweep.model import Model
from bayesbench.text import show_params

_DEFAULT_FEATURES, _MOST_FEATURES = 6, 12
_MOST_ROWS = 5000
_CELLS_A_SIDE = 100


def explore(
    dataset: Any = None, plugin: Any = "parzen", params: Any = None, *, features: Any = (), out: Any = "explore.html",
    **options: Any,
) -> Path:  # fmt: skip
    """Write one offline page of a data set's class densities and a model's decision regions.

    For each pair of `features`, the model is fitted on those two alone: at `params`, or else at the
    config of its grid that does best in a cross-validation there. The other arguments are those of `run`.
    """
    settings = Options.of({"plugin": plugin, "dataset": dataset, "params": params} | options)
    plugin, config, data = planning.one_model(settings)
    columns = _columns(data, [features] if isinstance(features, str) else list(features))
    rows = np.arange(len(data.y))
    if len(rows) > max(_MOST_ROWS, len(data.classes)):
        rows = subsample(rows, data.y, max(_MOST_ROWS, len(data.classes)), settings.seed)
    names = [data.table.feature_names[column] for column in columns]
    X, y = data.table.one_hot()[rows[:, None], columns], data.y[rows]
    low, high = np.nanmin(X, axis=0), np.nanmax(X, axis=0)
    margin = np.where(high > low, (high - low) / 12, 0.5)
    ranges = np.array([low - margin, high + margin]).T
    regions = {}
    for pair in itertools.combinations(range(len(columns)), 2):
        model = Model(plugin, config, X[:, pair], y, data.classes, [names[at] for at in pair], settings)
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
    return write_page("explore.html", Path(out), data=data, shown=len(rows), model=plugin.name, content=content)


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
    X, y = (
        np.nan_to_num(data.table.one_hot()[sample] - np.nanmean(data.table.one_hot()[sample], axis=0)),
        data.y[sample],
    )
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
        model.tune()
        predicted = model.classify(np.column_stack([across.ravel(), up.ravel()]), quiet=True).predicted[0]
    except BayesbenchError as error:
        log.warning(f"No regions for {' and '.join(model.features)}: {error}")
        return {"cells": "", "caption": str(error)}
    caption = f"Regions: {model.plugin.name} at {show_params(model.config)}, fitted on these two features alone."
    return {"cells": base64.b64encode(predicted.tobytes()).decode(), "caption": caption}
