"""Format 1 of the store. A change here needs a new FORMAT and a tested migration."""

from functools import cache
from pathlib import Path
from typing import Any

from sqlalchemy import (
    REAL,
    Column,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    PrimaryKeyConstraint,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"byb\x01")
PAGE_SIZE = 16384
# Predictions per BLOB. A chunk stays well inside a page, or SQLite would read all of it for each row.
CHUNK = 1000
# Chunks and posteriors are numbered trial_id * STRIDE + position, so they need no second index.
STRIDE = 2**26
# A run that has not written for this long counts as dead.
SILENCE_SECONDS = 60

metadata = MetaData()


def _table(name: str, /, *constraints: Any, options: dict[str, Any] | None = None, **columns: Any) -> Table:
    """The first column is the key, unless a constraint gives one."""
    has_key = any(isinstance(each, PrimaryKeyConstraint) for each in constraints)
    first = None if has_key else next(iter(columns))
    made = [
        Column(column, kind, primary_key=True) if column == first else Column(column, kind)
        for column, kind in columns.items()
    ]
    return Table(name, metadata, *made, *constraints, sqlite_with_rowid=not has_key, **(options or {}))


run = _table(
    "_run", UniqueConstraint("uid"),
    run_id=Integer, uid=Text, started_at=Text, finished_at=Text, status=Text, command=Text, versions=Text,
    host=Text, pid=Integer, seen_at=REAL,
)  # fmt: skip
# A data set's labels under one set of folds, shared by every sweep on them.
split = _table(
    "_split", UniqueConstraint("identity"),
    split_id=Integer, identity=Text, data=Text, parts=Integer, code_size=Integer,
)  # fmt: skip
label = _table(
    "_label", PrimaryKeyConstraint("split_id", "code"),
    split_id=Integer, code=LargeBinary, position=Integer, label=Text,
)  # fmt: skip
fold = _table(
    "_fold", UniqueConstraint("split_id", "part"),
    fold_id=Integer, split_id=Integer, part=Integer, samples=LargeBinary, actual=LargeBinary, groups=LargeBinary,
)  # fmt: skip
# Each fold's test rows once more, a row each, for the views to join.
sample = _table(
    "_sample", PrimaryKeyConstraint("split_id", "part", "chunk", "slot"),
    Index("_sample_by_number", "split_id", "sample", "part", "chunk", "actual"),
    split_id=Integer, part=Integer, chunk=Integer, slot=Integer, sample=Integer, actual=LargeBinary,
)  # fmt: skip
sweep = _table(
    "_sweep", UniqueConstraint("identity"), Index("_sweep_by_lineage", "lineage", "used_at"),
    options={"sqlite_autoincrement": True},
    sweep_id=Integer, identity=Text, lineage=Text, used_at=REAL, split_id=Integer, dataset=Text, classifier=Text,
    cv=Text, folds=Integer, repeats=Integer, seed=Integer, preprocess=Text, train_size=Integer, nested=Integer,
    code=Text, details=Text,
)  # fmt: skip
config = _table(
    "_config", UniqueConstraint("sweep_id", "canonical"),
    config_id=Integer, sweep_id=Integer, canonical=Text, params=Text,
)  # fmt: skip
metric = _table(
    "_metric", UniqueConstraint("name", "code"),
    metric_id=Integer, name=Text, code=Text, greater_is_better=Integer,
)  # fmt: skip
trial = _table(
    "_trial", UniqueConstraint("config_id", "part"),
    trial_id=Integer, config_id=Integer, part=Integer, run_id=Integer, reason=Text, digest=Integer,
    has_posteriors=Integer, chosen=Text,
)  # fmt: skip
score = _table(
    "_score", PrimaryKeyConstraint("trial_id", "metric_id"),
    trial_id=Integer, metric_id=Integer, value=REAL,
)  # fmt: skip
chunk = _table("_chunk", place=Integer, predicted=LargeBinary, confidence=LargeBinary)
posterior = _table("_posterior", place=Integer, logp=REAL, probabilities=LargeBinary)
# Powers of two, for decoding probabilities in a shell that has no pow().
power = _table("_power", exponent=Integer, value=REAL)


@cache
def statements() -> list[str]:
    dialect = sqlite.dialect()
    tables: list[Any] = [CreateTable(table) for table in metadata.tables.values()]
    indexes = [CreateIndex(index) for table in metadata.tables.values() for index in table.indexes]

    def digits(first: int, last: int) -> str:
        terms = (
            f"(ifnull(unicode(substr(q.probabilities, l.position * 10 + {at + 1}, 1)), 0) << {7 * (last - at)})"
            for at in range(first, last + 1)
        )
        return "\n        + ".join(terms)

    views = (
        (Path(__file__).parent / "views.sql")
        .read_text(encoding="utf-8")
        .format(
            key="s.sweep_id, s.dataset, s.classifier, c.config_id, c.params",
            place='t.part / s.folds AS "repeat", t.part % s.folds AS fold',
            trials="_sweep s\nCROSS JOIN _config c ON c.sweep_id = s.sweep_id\n"
            "CROSS JOIN _trial t ON t.config_id = c.config_id",
            chunk=CHUNK,
            stride=STRIDE,
            silence=SILENCE_SECONDS,
            exponent=digits(0, 1),
            mantissa=digits(2, 9),
        )
    )
    return [
        *(str(each.compile(dialect=dialect)) for each in [*tables, *indexes]),
        *filter(str.strip, views.split(";\n")),
        f"PRAGMA application_id = {APPLICATION_ID}",
        f"PRAGMA user_version = {FORMAT}",
    ]
