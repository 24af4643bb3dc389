"""The Python interface. The command line is a thin shell over it."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from bayesbench.errors import log, unknown
from bayesbench.experiment.settings import Options, read_study
from bayesbench.store import catalog, query
from bayesbench.store.connection import Store
from bayesbench.text import count
from bayesbench.text.values import split_commas

if TYPE_CHECKING:
    import pandas as pd

    from bayesbench.analysis.comparison import Comparison
    from bayesbench.api.result import Result
    from bayesbench.sweep.computing import Progress

PathLike = str | os.PathLike[str]
Names = str | Sequence[str]
Ids = int | Sequence[int]


def run(
    plugin: Any = None,
    dataset: Any = None,
    params: Any = None,
    *,
    db: PathLike | None = None,
    study: PathLike | None = None,
    progress: "Progress | None" = None,
    command: str | None = None,
    **options: Any,
) -> "Result":
    """Sweep classifiers over data sets, store every trial, and return the result.

    `plugin` is a name, `file.py`, `module:Class`, an estimator or its class, a Classifier, or a list of those.
    `dataset` is a name, a file, a DataFrame, a tuple (X, y), a Dataset, or a list of those.
    `params` maps names to values, or to text in the syntax of --param.
    The other keywords are the options of `bayesbench run`, with `_` for `-`. They override a `study` file.
    `progress(name, done, total)` is called as trials finish, and `command` is what the run's record shows.
    """
    given = {"plugin": plugin, "dataset": dataset, "params": params, "db": db} | options
    settings = Options.of(given, read_study(Path(study)) if study else {})

    from bayesbench.analysis.winner import Ranking
    from bayesbench.api.result import Result, SweepResult
    from bayesbench.store.reading import read_scores
    from bayesbench.sweep.computing import compute_all
    from bayesbench.sweep.planning import plan_sweeps

    plans = plan_sweeps(settings)
    results = []
    with Store(settings.db, "create") as store:
        for plan, done in zip(
            plans, compute_all(store, plans, command or _as_call(given | {"study": study}), progress)
        ):
            [sweep] = catalog.sweeps(store, done.sweep_id)
            ranking = Ranking(sweep, read_scores(store, sweep, done.config_ids), plan.job.metrics[0].name)
            results.append(SweepResult(store.path, ranking, done.computed, done.reused, done.failed))
            if (sweep.dataset, sweep.classifier) != (plan.data.name, plan.job.classifier.name):
                log.warning(f"{plan.job.classifier.name} on {plan.data.name} is stored as {sweep.title}.")
            if done.failed:
                failed = count(done.failed, "trial")
                log.warning(f"{sweep.title}: {failed} failed (see `failures`; any earlier result stays): {done.reason}")
            for notice in ranking.edge_notices():
                log.warning(notice)
    return Result(results)


def _as_call(given: dict[str, Any]) -> str:
    def show(value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{name!r}: {show(item)}" for name, item in value.items()) + "}"
        if isinstance(value, list | tuple):
            return ("[{}]" if isinstance(value, list) else "({})").format(", ".join(map(show, value)))
        if hasattr(value, "shape") and (len(value.shape) > 1 or value.size > 100):
            return f"<array {value.shape}>"
        plain = os.fspath(value) if isinstance(value, os.PathLike) else value
        return repr(plain.tolist() if hasattr(plain, "tolist") else plain)

    shown = given | ({"dataset": "<X, y>"} if isinstance(given["dataset"], tuple) else {})
    return f"bayesbench.run({', '.join(f'{name}={show(v)}' for name, v in shown.items() if v is not None)})"


def _select(store: Store, dataset: Names, plugin: Names, sweep: Ids) -> list[catalog.Sweep]:
    datasets, plugins = ([names] if isinstance(names, str) else list(names) for names in (dataset, plugin))
    ids = [int(each) for each in (sweep if isinstance(sweep, Sequence) else [sweep])]
    return catalog.select(store, datasets, [name for each in plugins for name in split_commas(each)], ids)


def _metric_for(store: Store, sweeps: list[catalog.Sweep], metric: str | None) -> str:
    """The metric asked for; else the one that all these sweeps were run with; else accuracy."""
    if metric is None:
        used = {sweep.details["metric"] for sweep in sweeps}
        return used.pop() if len(used) == 1 else "accuracy"
    if metric not in (stored := catalog.metric_names(store)):
        raise unknown("stored metric", metric, stored, f"`bayesbench run --metric {shlex.quote(metric)}` adds one.")
    return metric


def load(
    db: PathLike | None = None, sweep: Ids = (), *, dataset: Names = (), plugin: Names = (), metric: str | None = None
) -> "Result":
    """Open stored sweeps without computing anything: those with the given ids, or all current ones."""
    from bayesbench.analysis.winner import Ranking
    from bayesbench.api.result import Result, SweepResult
    from bayesbench.store.reading import read_scores

    with Store(db) as store:
        sweeps = _select(store, dataset, plugin, sweep)
        name = _metric_for(store, sweeps, metric)
        return Result([SweepResult(store.path, Ranking(each, read_scores(store, each), name)) for each in sweeps])


def compare(
    db: PathLike | None = None,
    sweep: Ids = (),
    *,
    dataset: Names = (),
    plugin: Names = (),
    metric: str | None = None,
    rope: float = 0.01,
    alpha: float = 0.05,
) -> "Comparison":
    """Say whether one stored classifier really beats another, on one data set or across several."""
    from bayesbench.analysis import comparison

    with Store(db) as store:
        sweeps = _select(store, dataset, plugin, sweep)
        return comparison.compare(store, sweeps, _metric_for(store, sweeps, metric), rope, alpha)


def write_report(
    db: PathLike | None = None,
    sweep: Ids = (),
    *,
    dataset: Names = (),
    plugin: Names = (),
    metric: str | None = None,
    out: PathLike = "report",
    formats: Names = "png",
) -> Path:
    """Write figures, tables and one HTML page from the store alone. Returns the page's path."""
    with Store(db) as store:
        sweeps = _select(store, dataset, plugin, sweep)

        from bayesbench.report.page import write

        kinds = [kind for each in ([formats] if isinstance(formats, str) else formats) for kind in split_commas(each)]
        return write(store, sweeps, _metric_for(store, sweeps, metric), Path(out), kinds)


def sql(statement: str, db: PathLike | None = None, values: Sequence[Any] = ()) -> "pd.DataFrame":
    """The result of a read-only query. `values` fill its `?` marks."""
    import pandas as pd

    with Store(db) as store:
        columns, rows = query.fetch(store, statement, [values] if isinstance(values, str) else values)
    return pd.DataFrame(rows, columns=columns)
