"""What a sweep holds beside its trials: timings, the columns that a step selected, and scores on shuffled labels."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import bindparam, delete, func, select

from bayesbench.store.connection import Store
from bayesbench.store.schema import config, metric, null_score, selected_column, timing, trial

_SECONDS = select(func.sum(timing.c.fit_seconds + timing.c.predict_seconds)).where(timing.c.sweep_id == bindparam("id"))
_FITS_IN_USE = (
    select(trial.c.fit_id).join(config).where(config.c.sweep_id == bindparam("id"), trial.c.fit_id.is_not(None))
)
_ANY_NULL_SCORE = select(null_score.c.permutation).where(null_score.c.sweep_id == bindparam("id")).limit(1)
_DROP_UNUSED = delete(timing).where(timing.c.sweep_id == bindparam("id"), timing.c.fit_id.not_in(_FITS_IN_USE))


class Timing(NamedTuple):
    part: int
    fit_id: int
    """Shared with the trials that this fit served."""
    configs: int
    fit_seconds: float
    predict_seconds: float


class Selection(NamedTuple):
    setting: str
    part: int
    name: str


class NullTest(NamedTuple):
    """Scores on shuffled labels hold for one grid and one metric."""

    sweep_id: int
    grid_digest: int
    metric: str
    version: str


def add_timings(store: Store, sweep_id: int, timings: Iterable[Timing]) -> None:
    store.add_many(timing, ((sweep_id, *each) for each in timings), "INSERT OR IGNORE")


def copy_timings(source: Store, sweep_id: int, target: Store, target_id: int) -> None:
    rows = source.execute(select(timing).where(timing.c.sweep_id == sweep_id)).all()
    add_timings(target, target_id, (Timing._make(row[1:]) for row in rows))


def drop_unused_timings(store: Store, sweep_id: int) -> None:
    """Those of fits whose trials were all replaced, or never taken."""
    store.execute(_DROP_UNUSED, {"id": sweep_id})


def total_seconds(store: Store, sweep_id: int) -> float | None:
    with store.reading():
        return store.execute(_SECONDS, {"id": sweep_id}).scalar()


def put_selections(store: Store, sweep_id: int, selections: Iterable[Selection], overwrite: bool = True) -> None:
    by_fit: dict[tuple[str, int], list[Selection]] = {}
    for each in selections:
        by_fit.setdefault((each.setting, each.part), []).append(each)
    columns = selected_column.c
    for (setting, part), chosen in by_fit.items():
        of_this_fit = columns.sweep_id == sweep_id, columns.setting == setting, columns.part == part
        if overwrite:
            store.execute(delete(selected_column).where(*of_this_fit))
        if store.execute(select(columns.name).where(*of_this_fit)).first() is None:
            store.add_many(selected_column, ((sweep_id, *each) for each in chosen), "INSERT OR IGNORE")


def read_selections(store: Store, sweep_id: int, setting: str | None = None) -> list[Selection]:
    rows = select(selected_column).where(selected_column.c.sweep_id == sweep_id)
    if setting is not None:
        rows = rows.where(selected_column.c.setting == setting)
    with store.reading():
        return [Selection(row.setting, row.part, row.name) for row in store.execute(rows)]


def add_null_scores(store: Store, test: NullTest, metric_id: int, scores: Mapping[int, float | None]) -> None:
    rows = ((test.sweep_id, test.grid_digest, metric_id, number, value) for number, value in scores.items())
    store.add_many(null_score, rows, "REPLACE")


def has_null_scores(store: Store, sweep_id: int) -> bool:
    with store.reading():
        return store.execute(_ANY_NULL_SCORE, {"id": sweep_id}).first() is not None


def read_null_scores(store: Store, test: NullTest) -> dict[int, float | None]:
    """Under each permutation's number."""
    rows = (
        select(null_score)
        .join(metric)
        .where(null_score.c.sweep_id == test.sweep_id, null_score.c.grid_digest == test.grid_digest)
        .where(metric.c.name == test.metric, metric.c.version == test.version)
    )
    with store.reading():
        return {row.permutation: row.value for row in store.execute(rows)}


def drop_null_scores(store: Store, sweep_id: int) -> None:
    store.execute(delete(null_score).where(null_score.c.sweep_id == sweep_id))


def copy_null_scores(
    source: Store, sweep_id: int, target: Store, target_id: int, metric_ids: Mapping[int, int]
) -> None:
    rows = source.execute(select(null_score).where(null_score.c.sweep_id == sweep_id)).all()
    copies = ((target_id, row.grid_digest, metric_ids[row.metric_id], row.permutation, row.value) for row in rows)
    target.add_many(null_score, copies, "INSERT OR IGNORE")
