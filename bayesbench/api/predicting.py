"""Fits one model on a whole data set and classifies new rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from bayesbench.analysis.winner import Ranking
from bayesbench.data.dataset import Data
from bayesbench.data.load import load_rows
from bayesbench.errors import BayesbenchError, log
from bayesbench.experiment.settings import Options
from bayesbench.plugins.registry import Plugin
from bayesbench.store import catalog
from bayesbench.store.connection import Store, store_path
from bayesbench.store.reading import read_scores
from bayesbench.sweep import planning
from bayesbench.sweep.model import Model
from bayesbench.text import show_params


def _choose_model(options: Options) -> tuple[Model, Data]:
    """The given parameters, else the stored winner's, else the model's defaults. Says which."""
    plugin, config, data = planning.one_model(options)
    origin = "the given parameters"
    if not config:
        origin = "the model's defaults, as no sweep of it on these rows and columns is stored"
        if ranking := _stored_winner(plugin, data, options):
            config, sweep = ranking.scores.configs[ranking.winner], ranking.sweep
            origin = f"the stored winner by {ranking.metric} of sweep {sweep.sweep_id}, the last one run on this data"
            options = replace(options, preprocess=sweep.preprocess)
    after = f" after {','.join(options.preprocess)}" * bool(options.preprocess)
    log.info(f"Using {plugin.name} at {show_params(config)}{after}: {origin}.")
    return Model(
        plugin, config, data.table.one_hot(), data.y, data.classes, data.table.feature_names, options, data.groups
    ), data


def _stored_winner(plugin: Plugin, data: Data, options: Options) -> Ranking | None:
    """From the latest sweep of this code on these rows, with the same preprocessing if any was given."""
    if not store_path(options.db).exists():
        return None
    with Store(options.db) as store:
        for sweep in sorted(catalog.sweeps(store), key=lambda each: -each.used_at):
            is_same = sweep.details["model"] == planning.model_identity(plugin, data)
            is_plain = not sweep.nested and sweep.train_size is None
            if is_same and is_plain and ",".join(options.preprocess) in ("", sweep.preprocess):
                ranking = Ranking(sweep, read_scores(store, sweep), sweep.details["metric"])
                if ranking.best is not None:
                    return ranking
    return None


def predict(
    rows: Any, plugin: Any = None, dataset: Any = None, params: Any = None, *, quantile: float = 0.01, **options: Any
) -> pd.DataFrame:
    """Each new row's class, posteriors, `logp` and outlier flag. `rows` is a file, a DataFrame or an array.

    A row is an outlier where its `logp` is below that `quantile` of the training rows' held-out `logp`.
    The other arguments are those of `run`.
    """
    if not 0 < quantile < 1:
        raise BayesbenchError(f"--quantile must lie between 0 and 1; got {quantile}.")
    model, data = _choose_model(Options.of({"plugin": plugin, "dataset": dataset, "params": params} | options))
    new = load_rows(rows, data, model.options.reading)
    answers = model.classify(new.table.one_hot(), posteriors=True)
    assert answers.probabilities is not None and answers.logp is not None
    probabilities, logp = answers.probabilities[0], answers.logp[0]
    outlier = pd.array([None] * len(logp), dtype="Int64")
    if not np.isnan(logp).all():
        held_out, method = model.held_out_logp()
        threshold = np.quantile(held_out, quantile, method="weibull")
        log.info(f"Outliers have logp below {threshold:.6g}: the {quantile * 100:g}% quantile of the {method} logp.")
        outlier = (logp < threshold).astype(int)
    posteriors = probabilities if probabilities.any() else probabilities * np.nan
    return pd.DataFrame(
        {"sample": new.samples, "predicted": data.classes[answers.predicted[0]]}
        | {f"p_{label}": column for label, column in zip(data.labels, posteriors.T)}
        | {"logp": logp, "outlier": outlier}
    )
