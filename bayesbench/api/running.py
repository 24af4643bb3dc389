"""`run`: sweep, store everything, and return the result."""

import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from bayesbench.analysis.standing import cautions
from bayesbench.analysis.winner import Ranking
from bayesbench.api.result import Result
from bayesbench.api.sweep_result import SweepResult
from bayesbench.errors import log
from bayesbench.experiment.options import make_study
from bayesbench.experiment.plan import MANY_DATASETS, plan_sweeps
from bayesbench.experiment.study_file import read_study
from bayesbench.runner.study import Progress, run_study
from bayesbench.runner.sweep import SweepRun
from bayesbench.store import catalog
from bayesbench.store.connection import Store
from bayesbench.store.opening import PathLike, open_store
from bayesbench.store.reader import SweepReader
from bayesbench.text import count, show_some

_MOST_NOTICES, _MOST_FAILURES = 6, 4


def run(
    plugin: object = None,
    dataset: object = None,
    params: object = None,
    *,
    db: PathLike | None = None,
    study: PathLike | None = None,
    progress: Progress | None = None,
    command: str | None = None,
    **options: object,
) -> Result:
    """Sweep classifiers over data sets, store every trial, and return the result.

    `plugin` is a name, `file.py`, `module:Class`, an estimator or its class, a Classifier, or a list of those.
    `dataset` is a name, a file, a DataFrame, a tuple (X, y), a Dataset, or a list of those.
    `params` maps names to values, or to text in the syntax of --param.
    The other keywords are the options of `bayesbench run`, with `_` for `-`. They override a `study` file.
    `progress(name, done, total)` is called as trials finish, and `command` is what the run's record shows.
    """
    given = {"plugin": plugin, "dataset": dataset, "params": params, "db": db} | options
    settings = make_study(given, read_study(Path(study)) if study else None)
    is_large = len(settings.sources) >= MANY_DATASETS
    with _only_first_notices(is_large) as notices:
        plans = plan_sweeps(settings)
        with notices.all_shown():
            store = open_store(settings.db, "create")
        with store:
            finished = run_study(store, plans, command or _as_call(given | {"study": study}), progress)
            results = [_result_of(store, each) for each in finished]
    _report_failures(results)
    return Result(results)


def _result_of(store: Store, finished: SweepRun) -> SweepResult:
    assert finished.scores is not None
    plan, sweep = finished.plan, catalog.get_sweep(store, finished.sweep_id)
    ranking = Ranking(sweep, finished.scores, finished.job.asked[0])
    if (sweep.dataset, sweep.classifier) != (plan.data.name, plan.method.name):
        log.warning(f"{plan.name} is stored as {sweep.title}.")
    if ranking.best is None and not finished.tally.failed:
        log.warning(f"{sweep.title} has no winner: {ranking.why_no_winner}")
    elif ranking.is_pooled:
        log.info(f"{sweep.title}: some fold lacks a class, so {ranking.metric} is computed on the pooled folds.")
    for notice in cautions(SweepReader(store, sweep), ranking):
        log.warning(notice)
    return SweepResult(store.path, ranking, finished.tally, plan)


def _report_failures(results: list[SweepResult]) -> None:
    """Last, so that they are seen; and those with no winner before those that only lost some configs."""
    failed = sorted((each for each in results if each.tally.failed), key=lambda each: each.ranking.best is not None)
    for each in failed[:_MOST_FAILURES]:
        trials = count(each.tally.failed, "trial")
        log.warning(
            f"{each.ranking.sweep.title}: {trials} failed (see `failures`): {each.tally.reason}",
            extra={"is_last": True},
        )
    if others := [each.ranking.sweep.title for each in failed[_MOST_FAILURES:]]:
        log.warning(f"Trials also failed for {show_some(others, 4)}.", extra={"is_last": True})


class _FirstNotices(logging.Filter):
    """Lowers all but the first few notices to the level DEBUG."""

    def __init__(self) -> None:
        super().__init__()
        self.seen, self._is_paused = 0, False

    def filter(self, record: logging.LogRecord) -> bool:
        if not self._is_paused:
            self.seen += record.levelno >= logging.WARNING
            if record.levelno < logging.WARNING or self.seen > _MOST_NOTICES:
                record.levelno, record.levelname = logging.DEBUG, "DEBUG"
        return True

    @contextmanager
    def all_shown(self) -> Iterator[None]:
        self._is_paused = True
        try:
            yield
        finally:
            self._is_paused = False


@contextmanager
def _only_first_notices(applies: bool) -> Iterator[_FirstNotices]:
    """A hundred tables' notices would bury the result."""
    notices = _FirstNotices()
    if applies:
        log.addFilter(notices)
    try:
        yield notices
    finally:
        log.removeFilter(notices)
    if notices.seen > _MOST_NOTICES:
        log.warning(f"{count(notices.seen - _MOST_NOTICES, 'more notice')} not shown; --verbose shows all.")


def _as_call(given: Mapping[str, object]) -> str:
    shown = {name: _show(value) for name, value in given.items() if value is not None}
    if isinstance(given["dataset"], tuple):
        shown["dataset"] = "<X, y>"
    return f"bayesbench.run({', '.join(f'{name}={text}' for name, text in shown.items())})"


def _show(value: object) -> str:
    """As Python would write it, but for large arrays."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{name!r}: {_show(item)}" for name, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        items = ", ".join(map(_show, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    if (shape := getattr(value, "shape", None)) and (len(shape) > 1 or shape[0] > 100):
        return f"<array {shape}>"
    if isinstance(value, os.PathLike):
        return repr(os.fspath(value))
    return repr(value.tolist() if hasattr(value, "tolist") else value)
