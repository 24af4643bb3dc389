"""Adds splits, sweeps, configs and trials. Call these inside `Store.writing`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bayesbench.errors import BayesbenchError
from bayesbench.plugins.specs import Config
from bayesbench.store import schema
from bayesbench.store.connection import Store
from bayesbench.store.packing import POWERS, pack_probabilities
from bayesbench.store.schema import CHUNK, STRIDE
from bayesbench.store.trial import Trial, code_type

_to_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False).encode


class Fold(NamedTuple):
    """A fold's test rows: their sample numbers, class codes and, where there are any, groups."""

    samples: np.ndarray
    actual: np.ndarray
    groups: np.ndarray | None


class Record(NamedTuple):
    """A trial as it is stored."""

    config_id: int
    part: int
    run_id: int
    reason: str | None
    digest: int
    has_posteriors: bool
    chosen: str | None
    scores: list[tuple[int, float]]
    chunks: list[tuple[bytes, bytes]]
    posteriors: list[tuple[float | None, bytes]]


def add_split(store: Store, identity: str, data: str, labels: list[str], parts: int, folds: Iterable[Fold]) -> int:
    kind = np.dtype(code_type(len(labels)))
    split_id, is_new = store.find_or_add(
        schema.split, {"identity": identity}, data=data, parts=parts, code_size=kind.itemsize
    )
    if not is_new:
        return split_id
    codes = (position.to_bytes(kind.itemsize, "little") for position in range(len(labels)))
    store.insert(schema.label, ((split_id, code, at, labels[at]) for at, code in enumerate(codes)))
    for part, fold in enumerate(folds):
        actual = fold.actual.astype(kind).tobytes()
        groups = None if fold.groups is None else fold.groups.astype("<u4").tobytes()
        store.insert(schema.fold, [(None, split_id, part, fold.samples.astype("<u4").tobytes(), actual, groups)])
        # json_each makes the rows inside SQLite, several times faster than binding each from Python.
        store.rows(
            f"INSERT INTO _sample SELECT ?1, ?2, key / {CHUNK}, key % {CHUNK}, value, substr(?3, key * ?4 + 1, ?4) "
            "FROM json_each(?5)",
            *(split_id, part, actual, kind.itemsize, _to_json(fold.samples.tolist())),
        )
    return split_id


def add_configs(store: Store, sweep_id: int, configs: Iterable[tuple[str, Config]]) -> list[int]:
    """The ids of configs, each given with its `config_key`."""
    ids = dict(store.rows("SELECT canonical, config_id FROM _config WHERE sweep_id = ?", sweep_id))
    new_rows: list[tuple[Any, ...]] = []
    next_id, found = _next_id(store, "_config"), []
    for key, config in configs:
        if key not in ids:
            ids[key] = next_id + len(new_rows)
            new_rows.append((ids[key], sweep_id, key, _to_json(config)))
        found.append(ids[key])
    store.insert(schema.config, new_rows)
    return found


def drop_outdated_scores(store: Store, sweep_id: int, metric_id: int) -> None:
    """A sweep's scores under other code for this metric, which the views could not tell from the new ones."""
    for (older,) in store.rows(
        "SELECT b.metric_id FROM _metric a JOIN _metric b USING (name) WHERE a.metric_id = ? AND b.code <> a.code",
        metric_id,
    ):
        trials = "SELECT trial_id FROM _config JOIN _trial USING (config_id) WHERE sweep_id = ?"
        store.rows(f"DELETE FROM _score WHERE metric_id = ? AND trial_id IN ({trials})", older, sweep_id)


def add_metric(store: Store, name: str, code: str, greater_is_better: bool) -> int:
    return store.find_or_add(schema.metric, {"name": name, "code": code}, greater_is_better=greater_is_better)[0]


def _next_id(store: Store, table: str) -> int:
    return int(store.rows(f"SELECT ifnull(max(rowid), 0) + 1 FROM {table}")[0][0])


def to_record(trial: Trial, config_id: int, run_id: int, metric_ids: Mapping[str, int], posteriors: bool) -> Record:
    predicted, confidence = trial.predicted, trial.confidence
    size = len(predicted) // max(len(confidence), 1)
    chunks = [
        (predicted[start * size : (start + CHUNK) * size], confidence[start : start + CHUNK])
        for start in range(0, len(confidence), CHUNK)
    ]
    rows: list[Any] = []
    if trial.probabilities is not None:  # SQLite stores a NaN logp as NULL.
        rows = list(zip(trial.logp.tolist(), map(bytes, pack_probabilities(trial.probabilities))))
    scores = [(metric_ids[name], value) for name, value in trial.scores.items()]
    chosen = None if trial.chosen is None else _to_json(trial.chosen)
    reason = trial.reason and trial.reason[:2000].encode(errors="replace").decode()
    return Record(config_id, trial.part, run_id, reason, trial.digest(), posteriors, chosen, scores, chunks, rows)


def put_trials(store: Store, sweep_id: int, records: Sequence[Record], replace: bool) -> list[Record]:
    """Store trials, and return those that disagree with a stored one and, without `replace`, were left out.

    A failure never replaces a result. A trial that predicts the same as the stored one adds to
    its metrics and posteriors.
    """
    if not store.rows("SELECT 1 FROM _sweep WHERE sweep_id = ?", sweep_id):
        raise BayesbenchError(f"Sweep {sweep_id} was deleted by another command while this one was computing it.")
    stored = {
        (config_id, part): rest
        for config_id, part, *rest in store.rows(
            "SELECT config_id, part, trial_id, reason, digest, has_posteriors FROM _trial "
            "WHERE config_id IN (SELECT value FROM json_each(?)) AND part IN (SELECT value FROM json_each(?))",
            _to_json(list({record.config_id for record in records})),
            _to_json(list({record.part for record in records})),
        )
    }
    next_id = _next_id(store, "_trial")
    fresh: list[tuple[int, Record]] = []
    extended: list[tuple[int, Record]] = []
    disputed = []
    for record in records:
        if (old := stored.get((record.config_id, record.part))) is None:
            fresh.append((next_id + len(fresh), record))
            continue
        trial_id, reason, digest, has_posteriors = old
        if record.reason is not None and (reason is None or not replace):
            continue
        if reason is None and digest == record.digest:
            if has_posteriors and not replace:
                record = record._replace(posteriors=[])
            extended.append((trial_id, record))
        elif reason is None and not replace:
            disputed.append(record)
        else:
            remove_trials(store, "trial_id = ?", trial_id)
            fresh.append((trial_id, record))
    store.insert(schema.trial, ((trial_id, *record[:7]) for trial_id, record in fresh))
    store.insert(schema.score, ((trial_id, *score) for trial_id, record in fresh for score in record.scores))
    store.insert(schema.chunk, _numbered((trial_id, record.chunks) for trial_id, record in fresh))
    for trial_id, record in extended:
        _extend(store, trial_id, record, replace)
    if with_posteriors := [(trial_id, record.posteriors) for trial_id, record in fresh + extended if record.posteriors]:
        store.insert(schema.power, POWERS, "INSERT OR IGNORE")
        store.insert(schema.posterior, _numbered(with_posteriors), "REPLACE")
    return disputed


def _numbered(pieces: Iterable[tuple[int, Sequence[tuple[Any, Any]]]]) -> Iterable[tuple[Any, ...]]:
    return ((place, *row) for trial_id, rows in pieces for place, row in enumerate(rows, trial_id * STRIDE))


def _extend(store: Store, trial_id: int, record: Record, replace: bool) -> None:
    # A trial holds one score per metric name, whichever code computed it.
    namesakes = (
        "FROM _score WHERE trial_id = ?1 AND metric_id IN "
        "(SELECT metric_id FROM _metric WHERE name = (SELECT name FROM _metric WHERE metric_id = ?2))"
    )
    for metric_id, value in record.scores:
        if replace:
            store.rows(f"DELETE {namesakes}", trial_id, metric_id)
        store.rows(
            f"INSERT INTO _score SELECT ?1, ?2, ?3 WHERE NOT EXISTS (SELECT 1 {namesakes})", trial_id, metric_id, value
        )
    store.rows(
        "UPDATE _trial SET has_posteriors = max(has_posteriors, ?), run_id = iif(?, ?, run_id) WHERE trial_id = ?",
        *(record.has_posteriors, replace, record.run_id, trial_id),
    )


def remove_trials(store: Store, where: str, *values: Any) -> None:
    for (trial_id,) in store.rows(f"SELECT trial_id FROM _trial WHERE {where}", *values):
        for table in ("_chunk", "_posterior"):
            store.rows(
                f"DELETE FROM {table} WHERE place BETWEEN ? AND ?", trial_id * STRIDE, (trial_id + 1) * STRIDE - 1
            )
        for table in ("_score", "_trial"):
            store.rows(f"DELETE FROM {table} WHERE trial_id = ?", trial_id)
