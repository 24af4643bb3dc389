"""`explore`: the data and decision regions behind one interactive page."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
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
from bayesbench.experiment.sweep_grid import make_grid
from bayesbench.report import explorer
from bayesbench.report.axes import told_apart
from bayesbench.report.explorer import Exploration, Feature, Regions
from bayesbench.runner.model import Model
from bayesbench.store.opening import PathLike, store_path
from bayesbench.text import count, show_params

_DEFAULT_FEATURES, _MOST_FEATURES = 6, 12
_MOST_ROWS = 5000
_CELLS_A_SIDE = 100
# A value is a far outlier if it lies this many times the width of the middle nine tenths beyond them.
_FAR = 3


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
    X, y = data.table.take(rows).one_hot()[:, columns], data.y[rows]
    shown = [_feature(data.table.feature_names[column], values) for column, values in zip(columns, X.T)]
    model = Model(method, config, _table(shown[:2], X[:, :2]), y, classes, seed)
    # This refuses a value that is out of range.
    make_grid(method, model.table, classes.values[y], {name: [value] for name, value in config.items()}, seed)
    regions = [_regions(model, shown, *pair) for pair in itertools.combinations(range(len(shown)), 2)]
    failed = [each.caption for each in regions if each.cells is None]
    if failed and len(failed) == len(regions):
        raise BayesbenchError(failed[0])
    for caption in failed:
        log.warning(caption)
    summary = _summary(data, len(rows), len(shown))
    exploration = Exploration(summary, method.name, data.labels, told_apart(data.labels, 24), y, shown, regions)
    return explorer.write(exploration, data.name, Path(out))


def _summary(data: Data, rows: int, features: int) -> str:
    sentences = [f"{count(len(data.y), 'row')}, {count(len(data.labels), 'class')}."]
    if rows < len(data.y):
        sentences.append(f"The page uses a stratified sample of {rows:,} rows.")
    if features < (offered := len(data.table.feature_names)):
        sentences.append(f"It offers {features} of the {offered:,} features; --feature picks others.")
    return " ".join(sentences)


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


def _bulk(values: np.ndarray) -> np.ndarray:
    """Without gaps and far outliers."""
    values = values[~np.isnan(values)]
    if not len(values):
        return np.zeros(1)
    low, high = np.quantile(values, 0.05, method="higher"), np.quantile(values, 0.95, method="lower")
    reach = _FAR * (high - low) if high > low else np.inf
    return np.asarray(values[(low - reach <= values) & (values <= high + reach)])


def _feature(name: str, values: np.ndarray) -> Feature:
    bulk = _bulk(values)
    low, high = float(bulk.min()), float(bulk.max())
    margin = (high - low) / 12 or abs(high) / 10 or 0.5
    return Feature(name, values, (low - margin, high + margin))


def _table(features: Sequence[Feature], X: np.ndarray) -> Table:
    return Table(tuple(Column(each.name) for each in features), np.ascontiguousarray(X))


def _scaling(model: Model, pair: Sequence[Feature]) -> tuple[np.ndarray, str]:
    """What to divide each feature by, and a sentence on it. Unscaled, the wider one would decide alone, in stripes."""
    method, unscaled = model.method, np.ones(len(pair))
    if method.steps:
        return unscaled, f"Its preprocessing is {method.preprocess}."
    if not method.classifier.spec.depends_on_scale:
        return unscaled, ""
    if model.config:  # A given bandwidth is in the features' own units, as in `run`.
        return unscaled, "They are not scaled, so the wider one counts for more; --preprocess standardize evens that."
    spreads = np.array([_bulk(each.values).std() or 1.0 for each in pair])
    return spreads, "For the fit, each is divided by its standard deviation."


def _regions(model: Model, features: Sequence[Feature], across: int, up: int) -> Regions:
    """From a fit on the rows in view. One far outlier would stretch the default grid past any useful value."""
    pair = features[across], features[up]
    lacking = f"No regions for {pair[0].name} and {pair[1].name}:"
    X = np.column_stack([each.values for each in pair])
    lows, highs = np.array([each.span for each in pair]).T
    in_view = ((lows <= X) & (highs >= X)).all(axis=1)  # Which a gap is not.
    if len(np.unique(model.y[in_view])) < 2:
        return Regions(across, up, None, f"{lacking} fewer than two classes have rows with both.")
    scales, scaling = _scaling(model, pair)
    steps = (np.arange(_CELLS_A_SIDE) + 0.5) / _CELLS_A_SIDE
    x, y = np.meshgrid(*(low + steps * (high - low) for low, high in zip(lows, highs)))
    centres = _table(pair, np.column_stack([x.ravel(), y.ravel()]) / scales)
    try:
        model = replace(model, table=_table(pair, X[in_view] / scales), y=model.y[in_view]).tuned()
        cells = model.classify(centres, quiet=True).predicted[0].reshape(x.shape)
    except BayesbenchError as error:
        return Regions(across, up, None, f"{lacking} {error}")
    caption = f"Regions: {model.method.name} at {show_params(model.config)}, fitted on these two features alone."
    return Regions(across, up, cells, f"{caption} {scaling}".strip())
