"""`predict`: fits one model on a whole data set and classifies new rows."""

from dataclasses import replace

import numpy as np
import pandas as pd
from msgspec.structs import replace as replace_fields

from bayesbench.analysis.standing import assess
from bayesbench.analysis.winner import Ranking, rank
from bayesbench.api.one_model import given_config, one_method
from bayesbench.api.selection import stored_measure
from bayesbench.data.dataset import Data
from bayesbench.data.load import load_data, load_rows
from bayesbench.errors import BayesbenchError, log
from bayesbench.experiment.decisions import make_classes
from bayesbench.experiment.identity import model_key
from bayesbench.experiment.method import Method, load_steps
from bayesbench.experiment.options import ONE_MODEL, make_study
from bayesbench.experiment.settings import CostMatrix, Study
from bayesbench.metrics.predictions import probabilities
from bayesbench.plugins.installed import installed
from bayesbench.runner.model import Model
from bayesbench.store import catalog
from bayesbench.store.connection import Store
from bayesbench.store.opening import open_store, store_path
from bayesbench.store.reader import SweepReader
from bayesbench.store.records import Sweep
from bayesbench.text import show_params
from bayesbench.text.values import split_commas

_OPTIONS = (*ONE_MODEL, "db", "jobs", "positive", "cost")


def predict(
    rows: object,
    plugin: object = None,
    dataset: object = None,
    params: object = None,
    *,
    quantile: float = 0.01,
    **options: object,
) -> pd.DataFrame:
    """Each new row's class, posteriors, `logp` and outlier flag. `rows` is a file, "-", a DataFrame or an array.

    A row is an outlier where its `logp` is below that `quantile` of the training rows' held-out `logp`.
    The other arguments are those of `run` that choose the model and read the data.
    """
    if not 0 < quantile < 1:
        raise BayesbenchError(f"--quantile must lie between 0 and 1; got {quantile}.")
    study = make_study(
        {"plugin": plugin, "dataset": dataset, "params": params} | options, uses=_OPTIONS, call="predict"
    )
    method, source = one_method(study), study.sources[0]
    data = load_data(source.given, source.reading)
    model = _choose_model(study, method, data)
    new = load_rows(rows, data, source.reading)
    found = model.classify(new.table, evidence=True)
    posteriors = np.full((len(new.table), len(data.classes)), np.nan)
    if found.posteriors is not None:
        posteriors = probabilities(found.posteriors[0])
    logp, outlier = np.full(len(new.table), np.nan), pd.array([None] * len(new.table), dtype="Int64")
    if found.logp is not None:
        held_out, how = model.held_out_logp(study.execution.jobs)
        threshold = np.quantile(held_out, quantile, method="weibull")
        log.info(f"Outliers have logp below {threshold:.6g}: the {quantile * 100:g}% quantile of the {how} logp.")
        logp, outlier = found.logp[0], (found.logp[0] < threshold).astype(int)
    return pd.DataFrame(
        {"sample": new.samples, "predicted": data.classes[found.predicted[0]]}
        | {f"p_{label}": column for label, column in zip(data.labels, posteriors.T)}
        | {"logp": logp, "outlier": outlier}
    )


def _choose_model(study: Study, method: Method, data: Data) -> Model:
    """The stored winner, else the model's defaults; with each given parameter in place of its own. Says which."""
    positive, cost = study.scoring.positive, study.scoring.cost
    kind = "sweep" if data.groups is None else "grouped sweep"
    stored, origin = {}, f"the model's defaults, as no {kind} of it on these rows and columns is stored"
    if ranking := _best_stored(study, method, data):
        sweep = ranking.sweep
        stored, origin = (
            ranking.best_params or {},
            f"the stored winner by {ranking.metric}, from sweep {sweep.sweep_id}",
        )
        method = method if method.steps else replace(method, steps=load_steps(_steps_of(sweep)))
        positive, cost = positive or sweep.positive, cost or _cost_of(sweep)
    given = given_config(study, method)
    if given:
        origin = f"the given {', '.join(given)}, and otherwise {origin}"
    config = stored | given
    classes = make_classes(data.classes, np.bincount(data.y), positive, cost)
    if method.threshold(config) is not None and classes.positive is None:
        raise BayesbenchError(f"threshold is for two classes, and {data.name} has {len(classes)}.")
    by_cost = cost is not None and method.can_decide_by_cost([config])
    after = f" after {method.preprocess}" if method.steps else ""
    log.info(f"Using {method.name} at {show_params(config)}{after}{', by least cost' if by_cost else ''}: {origin}.")
    return Model(method, config, data.table, data.y, classes, study.splitting.seed, data.groups, by_cost)


def _cost_of(sweep: Sweep) -> CostMatrix | None:
    return tuple(map(tuple, sweep.cost)) if sweep.cost and sweep.decides_by_cost else None


def _steps_of(sweep: Sweep) -> list[str]:
    """A store may come from anyone, so it may name installed steps and scikit-learn's, but no other code to run."""
    steps = list(filter(None, split_commas(sweep.preprocess)))
    for step in steps:
        if step.partition(":")[0] not in installed()["preprocessor"] and not step.startswith("sklearn."):
            raise BayesbenchError(
                f"The best sweep, {sweep.sweep_id}, has steps of your own. Add: --preprocess {sweep.preprocess}"
            )
    return steps


def _best_stored(study: Study, method: Method, data: Data) -> Ranking | None:
    """Among the sweeps of this code on these rows, with the same steps if any were given.

    They are compared by their corrected scores, under the metric and the costs of the last one run. A sweep that
    ignores groups scores too well. So only those with the last one's kind of split count; under --group, grouped ones.
    """
    if not store_path(study.db).exists():
        return None
    key = model_key(method.classifier, data)
    with open_store(study.db) as store:
        sweeps = [
            sweep
            for sweep in sorted(catalog.all_sweeps(store), key=lambda each: -each.used_at)
            if sweep.model_key == key and method.preprocess in ("", sweep.preprocess)
            if not (sweep.is_stale or sweep.nested or sweep.train_size is not None)
            if data.groups is None or _has_groups(store, sweep)
        ]
        if not sweeps:
            return None
        measure = stored_measure(store, sweeps, sweeps[0].metric)
        conditions = [(each.cost, each.cv, _has_groups(store, each)) for each in sweeps]
        rivals = [each for each, its in zip(sweeps, conditions) if its == conditions[0]]
        readers = [SweepReader(store, replace_fields(each, positive=sweeps[0].positive)) for each in rivals]
        rankings = [(reader, ranking) for reader in readers if (ranking := rank(reader, measure)).best is not None]
        if len(rankings) > 1:
            rankings.sort(key=lambda each: -assess(*each).gain)
    return rankings[0][1] if rankings else None


def _has_groups(store: Store, sweep: Sweep) -> bool:
    return SweepReader(store, sweep).rows.groups is not None
