"""Adds sweeps, and keeps track of which are current. Call the functions that write inside `Store.writing`."""

import itertools
import json
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec.structs import asdict
from sqlalchemy import bindparam, func, select, update

from bayesbench.errors import BayesbenchError
from bayesbench.store.connection import Store
from bayesbench.store.records import SweepDetails
from bayesbench.store.schema import config, metric, split, sweep
from bayesbench.text.values import Config

to_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode

# A reused sweep keeps the names under which it was first stored.
_NAMES = ("dataset", "classifier", "lineage", "code", "preprocess")
_BY_ID = select(sweep.c.classifier, sweep.c.data_edited).where(sweep.c.sweep_id == bindparam("id"))
_REVISIONS = select(sweep).where(sweep.c.identity == bindparam("identity")).order_by(sweep.c.used_at.desc())
_LATEST = select(sweep).where(sweep.c.lineage == bindparam("lineage")).order_by(sweep.c.used_at.desc()).limit(1)
_HOLDERS = select(split.c.data, sweep.c.origin).join(split).where(sweep.c.dataset == bindparam("name"))
_MARK_EDITS = (
    update(sweep)
    .where(sweep.c.dataset == bindparam("name"), sweep.c.origin == bindparam("source"))
    .values(
        data_edited=select(split.c.data != bindparam("data"))
        .where(split.c.split_id == sweep.c.split_id)
        .scalar_subquery()
    )
)
_CONFIGS = select(config).where(config.c.sweep_id == bindparam("sweep_id")).order_by(config.c.config_id)
_LAST_CONFIG = select(func.coalesce(func.max(config.c.config_id), 0))
_METRICS = select(metric)


class Earlier(NamedTuple):
    sweep_id: int
    code: dict[str, str]
    used_at: float


class MetricVersion(NamedTuple):
    name: str
    version: str
    greater_is_better: bool


def revisions(store: Store, identity: str) -> list[int]:
    """The sweeps of this identity, the last used first."""
    with store.reading():
        return [row.sweep_id for row in store.execute(_REVISIONS, {"identity": identity})]


def require(store: Store, sweep_id: int) -> None:
    if store.execute(_BY_ID, {"id": sweep_id}).first() is None:
        raise BayesbenchError(f"Sweep {sweep_id} was deleted by another command while this one was computing it.")


def latest_of_lineage(store: Store, lineage: str) -> Earlier | None:
    row = store.execute(_LATEST, {"lineage": lineage}).first()
    return None if row is None else Earlier(row.sweep_id, row.code, row.used_at)


def _now(store: Store, lineage: str) -> float:
    """The sweep last used in a lineage has the current code, even if clocks disagree."""
    latest = latest_of_lineage(store, lineage)
    return max(time.time(), latest.used_at + 0.001) if latest else time.time()


def add_sweep(store: Store, details: SweepDetails, split_id: int) -> int:
    """A new sweep, which is the next revision if there are others of its identity."""
    taken = [row.revision for row in store.execute(_REVISIONS, {"identity": details.identity})]
    state = {"split_id": split_id, "revision": max(taken, default=-1) + 1, "used_at": _now(store, details.lineage)}
    return store.add(sweep, asdict(details) | state | {"is_stale": False, "data_edited": False})


def use_again(store: Store, sweep_id: int, details: SweepDetails) -> None:
    """Make a stored sweep current, and note how it was last asked for."""
    stored = store.execute(_BY_ID, {"id": sweep_id}).one()
    values = {name: value for name, value in asdict(details).items() if name not in _NAMES}
    if stored.classifier == details.classifier:  # The lineage follows a plugin file that was moved.
        values["lineage"] = details.lineage
    if stored.data_edited:  # Its old name may now mean other rows.
        values["dataset"] = details.dataset
    values |= {"used_at": _now(store, details.lineage), "is_stale": False, "data_edited": False}
    store.execute(update(sweep).where(sweep.c.sweep_id == sweep_id), values)


def mark_stale(store: Store, sweep_id: int) -> None:
    """The plugin no longer gives this sweep's results, so those at other sizes and nestings are suspect too."""
    lineage = select(sweep.c.lineage).where(sweep.c.sweep_id == sweep_id).scalar_subquery()
    store.execute(update(sweep).where(sweep.c.lineage == lineage).values(is_stale=True))


def numbered_names(names: Sequence[str]) -> Iterable[str]:
    return itertools.chain(names, (f"{names[0]} ({number})" for number in itertools.count(2)))


def claim_name(store: Store, data: str, origin: str, names: Sequence[str]) -> str:
    """The first name that no other data set has. An edited file keeps its name, and its old sweeps are marked."""
    for name in numbered_names(names):
        holders = store.execute(_HOLDERS, {"name": name}).all()
        if not holders or any(holder.data == data or holder.origin == origin for holder in holders):
            break
    if any(holder.data != data for holder in holders):
        store.execute(_MARK_EDITS, {"name": name, "source": origin, "data": data})
    return name


def config_ids(store: Store, sweep_id: int) -> dict[str, int]:
    """Under each config's `config_key`."""
    with store.reading():
        return {row.canonical: row.config_id for row in store.execute(_CONFIGS, {"sweep_id": sweep_id})}


def read_configs(store: Store, sweep_id: int) -> dict[int, Config]:
    with store.reading():
        rows = store.execute(_CONFIGS, {"sweep_id": sweep_id}).all()
    return dict(zip((row.config_id for row in rows), json.loads(f"[{','.join(row.params for row in rows)}]")))


def add_configs(store: Store, sweep_id: int, configs: Iterable[tuple[str, Config]]) -> list[int]:
    """The ids of configs, each given with its `config_key`."""
    ids = config_ids(store, sweep_id)
    new_ids = itertools.count(store.execute(_LAST_CONFIG).scalar_one() + 1)
    found, new_rows = [], []
    for key, params in configs:
        if key not in ids:
            ids[key] = next(new_ids)
            new_rows.append((ids[key], sweep_id, key, to_json(params)))
        found.append(ids[key])
    store.add_many(config, new_rows)
    return found


def copy_configs(
    source: Store, sweep_id: int, target: Store, target_id: int, only: set[int] | None = None
) -> dict[int, int]:
    """Each config's id in the target sweep, under its id in the source."""
    keys = {key: id_ for key, id_ in config_ids(source, sweep_id).items() if only is None or id_ in only}
    params = read_configs(source, sweep_id)
    return dict(zip(keys.values(), add_configs(target, target_id, ((key, params[id_]) for key, id_ in keys.items()))))


def read_metrics(store: Store) -> dict[int, MetricVersion]:
    with store.reading():
        return {
            row.metric_id: MetricVersion(row.name, row.version, row.greater_is_better)
            for row in store.execute(_METRICS)
        }


def add_metrics(store: Store, wanted: Sequence[MetricVersion]) -> list[int]:
    ids = {(each.name, each.version): metric_id for metric_id, each in read_metrics(store).items()}
    new_rows = []
    for each in wanted:
        if (each.name, each.version) not in ids:
            ids[each.name, each.version] = metric_id = max(ids.values(), default=0) + 1
            new_rows.append((metric_id, *each))
    store.add_many(metric, new_rows)
    return [ids[each.name, each.version] for each in wanted]
