"""Deleting a sweep, and merging another store."""

import json
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Table, delete, select

from bayesbench.errors import BayesbenchError
from bayesbench.store import catalog, schema, writing
from bayesbench.store.connection import Store
from bayesbench.store.reading import read_folds
from bayesbench.store.schema import STRIDE
from bayesbench.store.writing import Record

_OF_SWEEP = "config_id IN (SELECT config_id FROM _config WHERE sweep_id = ?)"
_BYTES_PER_PUT = 2**24


def count_trials(store: Store, sweep_id: int) -> int:
    with store.reading():
        return int(store.rows(f"SELECT count(*) FROM _trial WHERE {_OF_SWEEP}", sweep_id)[0][0])


def delete_sweeps(store: Store, sweep_ids: list[int]) -> None:
    """Remove sweeps, with the folds that no other sweep uses, and give the space back."""
    with store.writing():
        for sweep_id in sweep_ids:
            writing.remove_trials(store, _OF_SWEEP, sweep_id)
            for table in (schema.config, schema.sweep):
                store.core.execute(delete(table).where(table.c.sweep_id == sweep_id))
        unused = select(schema.split.c.split_id).except_(select(schema.sweep.c.split_id))
        for table in (schema.sample, schema.fold, schema.label, schema.split):
            store.core.execute(delete(table).where(table.c.split_id.in_(unused)))
    store.when_free("VACUUM")


@dataclass
class Merged:
    new_sweeps: int = 0
    new_trials: int = 0
    disagreements: list[dict[str, Any]] = field(default_factory=list)


def merge(store: Store, other: Store) -> Merged:
    """Bring in everything that `store` lacks, in one transaction. Where the two disagree, ours stays."""
    if store.path.samefile(other.path):
        raise BayesbenchError(f"{other.path} is the store itself. Name the one to merge into with --db.")
    merged = Merged()
    with ExitStack() as locks:
        # In a fixed order, so that two opposite merges can't wait for each other.
        for each in sorted((store, other), key=lambda each: each.path.resolve()):
            locks.enter_context(each.writing() if each is store else each.reading())
        runs = {
            key: store.find_or_add(schema.run, {"uid": row.pop("uid")}, **row)[0]
            for key, row in _rows(other, schema.run)
        }
        metrics = {key: writing.add_metric(store, **row) for key, row in _rows(other, schema.metric)}
        splits = {}
        for key, row in _rows(other, schema.split):
            labels, folds = read_folds(other, key)
            splits[key] = writing.add_split(store, row["identity"], row["data"], labels, row["parts"], folds)
        for theirs, row in _rows(other, schema.sweep):
            row["split_id"] = splits[row["split_id"]]
            ours, is_new = catalog.add_sweep(store, **row)
            merged.new_sweeps += is_new
            merged.new_trials -= count_trials(store, ours)
            listed = other.rows(
                "SELECT config_id, canonical, params FROM _config WHERE sweep_id = ? ORDER BY 1", theirs
            )
            ids = writing.add_configs(store, ours, ((key, json.loads(params)) for _, key, params in listed))
            configs = {each[0]: config_id for each, config_id in zip(listed, ids)}
            params_of = {config_id: each[2] for each, config_id in zip(listed, ids)}
            for records in _records(other, theirs, configs, runs, metrics):
                for record in writing.put_trials(store, ours, records, replace=False):
                    repeat, fold = divmod(record.part, row["folds"])
                    names = {"sweep_id": ours, "dataset": row["dataset"], "classifier": row["classifier"]}
                    merged.disagreements.append(
                        names | {"params": params_of[record.config_id], "repeat": repeat, "fold": fold}
                    )
            merged.new_trials += count_trials(store, ours)
    return merged


def _rows(store: Store, table: Table) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row's key, and its other columns."""
    key, *_ = table.primary_key
    for row in store.core.execute(select(table).order_by(key)).mappings().all():
        yield row[key.name], {name: value for name, value in row.items() if name != key.name}


def _records(
    store: Store, sweep_id: int, configs: dict[int, int], runs: dict[int, int], metrics: dict[int, int]
) -> Iterator[list[Record]]:
    """A sweep's trials under the other store's ids, a few megabytes at a time."""
    batch, size = [], 0
    for trial_id, config_id, part, run_id, *rest in store.rows(f"SELECT * FROM _trial WHERE {_OF_SWEEP}", sweep_id):
        scores = store.rows("SELECT metric_id, value FROM _score WHERE trial_id = ?", trial_id)
        chunks, posteriors = (
            store.rows(f"SELECT {columns} WHERE place BETWEEN ? AND ?", trial_id * STRIDE, (trial_id + 1) * STRIDE - 1)
            for columns in ("predicted, confidence FROM _chunk", "logp, probabilities FROM _posterior")
        )
        scores = [(metrics[metric_id], value) for metric_id, value in scores]
        batch.append(Record._make([configs[config_id], part, runs[run_id], *rest, scores, chunks, posteriors]))
        size += 500 + sum(2 * len(piece[1]) for piece in chunks + posteriors)
        if size > _BYTES_PER_PUT:
            yield batch
            batch, size = [], 0
    yield batch
