"""A sweep's scores and predictions as arrays, without going through the views."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesbench.errors import BayesbenchError
from bayesbench.plugins.specs import Config
from bayesbench.store.catalog import Sweep
from bayesbench.store.connection import Store
from bayesbench.store.packing import unpack_probabilities
from bayesbench.store.schema import STRIDE
from bayesbench.store.trial import code_type
from bayesbench.store.writing import Fold

# The trials of a JSON list of configs; `wanted.key` is a config's place in that list.
_TRIALS = "json_each(?) wanted CROSS JOIN _trial t ON t.config_id = wanted.value"
_OF_TRIAL = f"place BETWEEN t.trial_id * {STRIDE} AND (t.trial_id + 1) * {STRIDE} - 1"


@dataclass(frozen=True)
class Scores:
    config_ids: list[int]
    configs: list[Config]
    values: dict[str, np.ndarray]
    """For each metric, (configs, parts), with NaN where there is no score."""
    greater_is_better: dict[str, bool]
    built_in: set[str]
    reasons: dict[int, str]
    """Why a config failed, by its place in `configs`."""
    chosen: list[Config]
    """What each fold of a nested sweep picked."""


class Tested(NamedTuple):
    """The test rows of every fold, one fold after another."""

    labels: list[str]
    part: np.ndarray
    samples: np.ndarray
    actual: np.ndarray
    groups: np.ndarray | None


def _matrix(rows: list[tuple[float, ...]], columns: int) -> np.ndarray:
    return np.fromiter(itertools.chain.from_iterable(rows), float, len(rows) * columns).reshape(-1, columns)


def stored_trials(
    store: Store, config_ids: list[int], parts: int, metric_ids: Sequence[int], posteriors: bool
) -> np.ndarray:
    """(configs, parts): which trials have a result with these metrics and, if asked, posteriors."""
    has_metric = " AND EXISTS (SELECT 1 FROM _score v WHERE v.trial_id = t.trial_id AND metric_id = ?)"
    query = f"SELECT wanted.key, t.part FROM {_TRIALS} WHERE reason ISNULL AND has_posteriors >= ?"
    query += has_metric * len(metric_ids)
    done = np.zeros((len(config_ids), parts), dtype=bool)
    done[tuple(_matrix(store.rows(query, json.dumps(config_ids), posteriors, *metric_ids), 2).astype(int).T)] = True
    return done


def read_scores(store: Store, sweep: Sweep, config_ids: list[int] | None = None) -> Scores:
    with store.reading():
        params = dict(store.rows("SELECT config_id, params FROM _config WHERE sweep_id = ?", sweep.sweep_id))
        config_ids = config_ids or sorted(params)
        wanted = json.dumps(config_ids)
        rows = store.rows(
            f"SELECT wanted.key, part, run_id, metric_id, v.value FROM {_TRIALS} CROSS JOIN _score v USING (trial_id)",
            wanted,
        )
        notes = store.rows(
            f"SELECT wanted.key, reason, chosen FROM {_TRIALS} WHERE reason NOTNULL OR chosen NOTNULL", wanted
        )
        metrics = {
            row[0]: row[1:] for row in store.rows("SELECT metric_id, name, code, greater_is_better FROM _metric")
        }
    place, part, run, metric, value = _matrix(rows, 5).T
    values, greater, built_in = {}, {}, set[str]()
    # Where a metric's code has changed, the version that ran last wins.
    for metric_id in sorted(np.unique(metric), key=lambda each: run[metric == each].max()):
        name, code, greater_is_better = metrics[int(metric_id)]
        values[name], greater[name] = np.full((len(config_ids), sweep.parts), np.nan), bool(greater_is_better)
        its = metric == metric_id
        values[name][place[its].astype(int), part[its].astype(int)] = value[its]
        built_in = built_in - {name} if code else built_in | {name}
    configs = json.loads(f"[{','.join(params[each] for each in config_ids)}]")
    reasons = {index: reason for index, reason, _ in reversed(notes) if reason}
    return Scores(config_ids, configs, values, greater, built_in, reasons, [json.loads(c) for _, _, c in notes if c])


def read_folds(store: Store, split_id: int) -> tuple[list[str], list[Fold]]:
    with store.reading():
        labels = [
            row[0] for row in store.rows("SELECT label FROM _label WHERE split_id = ? ORDER BY position", split_id)
        ]
        rows = store.rows("SELECT samples, actual, groups FROM _fold WHERE split_id = ? ORDER BY part", split_id)
    if not rows:
        raise BayesbenchError(f"The sweep is no longer in {store.path}.")
    kinds = "<u4", code_type(len(labels)), "<u4"
    return labels, [
        Fold(*(blob and np.frombuffer(blob, kind).astype(int) for blob, kind in zip(row, kinds))) for row in rows
    ]


def read_tested(store: Store, split_id: int) -> Tested:
    labels, folds = read_folds(store, split_id)
    part = np.repeat(np.arange(len(folds)), [len(fold.samples) for fold in folds])
    samples, actual, groups = zip(*folds)
    joined = None if groups[0] is None else np.concatenate(groups)
    return Tested(labels, part, np.concatenate(samples), np.concatenate(actual), joined)


def read_predictions(store: Store, tested: Tested, config_id: int, column: str = "predicted") -> np.ndarray:
    """One config's class codes, or its `confidence`, for the folds that it has results on."""
    with store.reading():
        chunks = store.rows(
            f"SELECT {column} FROM _trial t CROSS JOIN _chunk ON {_OF_TRIAL} WHERE config_id = ? ORDER BY part, place",
            config_id,
        )
    kind = code_type(len(tested.labels)) if column == "predicted" else "u1"
    return np.frombuffer(b"".join([chunk for (chunk,) in chunks]), kind)


def read_posteriors(store: Store, tested: Tested, config_id: int) -> tuple[np.ndarray, np.ndarray] | None:
    """One config's probabilities (rows, classes) and log p(x), if every fold has them."""
    with store.reading():
        rows = store.rows(
            f"SELECT probabilities, logp FROM _trial t CROSS JOIN _posterior ON {_OF_TRIAL} "
            "WHERE config_id = ? ORDER BY part, place",
            config_id,
        )
    if len(rows) < len(tested.part):
        return None
    packed, logp = zip(*rows)
    return unpack_probabilities(b"".join(packed), len(rows)), np.array(logp, dtype=float)
