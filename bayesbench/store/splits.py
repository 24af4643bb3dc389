"""A data set's labels and test rows, which all sweeps on the same folds share."""

import json
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict
from sqlalchemy import LargeBinary, bindparam, func, insert, select

from bayesbench.errors import BayesbenchError
from bayesbench.metrics.predictions import Classes, TestedRows
from bayesbench.store.connection import Store
from bayesbench.store.packing import NUMBER
from bayesbench.store.records import SplitDetails, Sweep
from bayesbench.store.schema import ROWS_PER_CHUNK, fold, label, sample, split

_LABEL_TYPES: dict[str, Callable[[str], object]] = {"int": int, "float": float, "bool": lambda text: text == "True"}
_FIND = select(split.c.split_id).where(split.c.identity == bindparam("identity"))
_LABELS = select(label).where(label.c.split_id == bindparam("split_id")).order_by(label.c.position)
_FOLDS = select(fold).where(fold.c.split_id == bindparam("split_id")).order_by(fold.c.part)

# json_each makes the rows inside SQLite, several times faster than binding each from Python.
_numbers = func.json_each(bindparam("samples")).table_valued("key", "value")
_ADD_SAMPLES = insert(sample).from_select(
    list(sample.c),
    select(
        bindparam("split_id"),
        bindparam("part"),
        _numbers.c.key.op("/")(ROWS_PER_CHUNK),
        _numbers.c.key.op("%")(ROWS_PER_CHUNK),
        _numbers.c.value,
        func.substr(bindparam("codes", type_=LargeBinary), _numbers.c.key * bindparam("width") + 1, bindparam("width")),
    ),
)


class StoredSplit(NamedTuple):
    values: np.ndarray
    """The labels, in sorted order."""
    class_sizes: np.ndarray
    """Among all rows, tested or not."""
    rows: TestedRows


def find_split(store: Store, identity: str) -> int | None:
    return store.execute(_FIND, {"identity": identity}).scalar()


def add_split(
    store: Store, details: SplitDetails, classes: Classes, class_sizes: np.ndarray, folds: Iterable[TestedRows]
) -> int:
    split_id, width = store.add(split, asdict(details)), classes.code_type.itemsize
    described = enumerate(zip(classes.labels, class_sizes.tolist()))
    store.add_many(label, ((split_id, at.to_bytes(width, "little"), at, text, size) for at, (text, size) in described))
    for part, rows in enumerate(folds):
        codes = rows.actual.astype(classes.code_type).tobytes()
        groups = None if rows.groups is None else rows.groups.astype(NUMBER).tobytes()
        store.add_many(fold, [(split_id, part, rows.samples.astype(NUMBER).tobytes(), codes, groups)])
        samples = json.dumps(rows.samples.tolist())
        store.execute(
            _ADD_SAMPLES, {"split_id": split_id, "part": part, "samples": samples, "codes": codes, "width": width}
        )
    return split_id


def read_split(store: Store, sweep: Sweep) -> StoredSplit:
    with store.reading():
        labels = store.execute(_LABELS, {"split_id": sweep.split_id}).all()
        folds = store.execute(_FOLDS, {"split_id": sweep.split_id}).all()
    if not folds:
        raise BayesbenchError(f"Sweep {sweep.sweep_id} is no longer in {store.path}.")
    if convert := _LABEL_TYPES.get(sweep.split.label_type):
        values = np.array([convert(row.label) for row in labels])
    else:
        values = np.array([row.label for row in labels], dtype=object)

    def joined(column: str, kind: np.dtype) -> np.ndarray:
        return np.frombuffer(b"".join(getattr(row, column) for row in folds), kind).astype(np.intp)

    rows = TestedRows(
        actual=joined("actual", Classes(values).code_type),
        samples=joined("samples", NUMBER),
        part=np.repeat(np.arange(len(folds)), [len(row.samples) // NUMBER.itemsize for row in folds]),
        groups=None if folds[0].groups is None else joined("groups", NUMBER),
        left_out_in_turn=sweep.cv == "loo" and sweep.parts == 1,
    )
    return StoredSplit(values, np.array([row.size for row in labels]), rows)
