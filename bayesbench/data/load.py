"""From a source and the reading options to a data set, and to new rows that are read like it."""

import os
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from msgspec.structs import replace

from bayesbench.data import splits
from bayesbench.data.dataset import Data, NewRows
from bayesbench.data.features import read_features
from bayesbench.data.labels import LabelRules, read_labels, read_test_labels, without_empty_classes
from bayesbench.data.problems import Problem, refuse
from bayesbench.data.raw import Hints, RawTable, find_column
from bayesbench.data.reading import Reading
from bayesbench.data.roles import Roles, assign_roles, text_columns
from bayesbench.data.schema import Schema
from bayesbench.data.sources import open_source
from bayesbench.data.summary import introduce
from bayesbench.data.table import Table
from bayesbench.data.target import other_likely_targets
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import count, file_key, flag, show_some


class _Rows(NamedTuple):
    table: Table
    y: np.ndarray
    samples: np.ndarray


def load_data(source: object, reading: Reading, brief: bool = False) -> Data:
    """Reads a file, a named data set, a DataFrame or (X, y), and logs what it holds: one line, if `brief`."""
    raw, name, bayes_accuracy = open_source(source, reading, Hints(lambda names, _: text_columns(names, reading)))
    if raw.frame.empty:
        raise BayesbenchError(f"{raw.name} holds no data rows or no columns.")
    roles = assign_roles(raw, reading)
    data, test_name = _read_rows(raw, roles, reading)
    if test_name is None and roles.group is not None:
        data.groups = splits.number_groups(raw, roles.group, data.samples)
    if test_name is None and roles.folds:
        data.given_folds = splits.number_folds(raw, roles.folds, data.samples)

    data.name = reading.name or name or f"data-{data.identity[:6]}"
    data.bayes_accuracy = bayes_accuracy
    data.column_options = _column_options(reading, test_name)
    if isinstance(source, str | os.PathLike):
        data.source = os.fspath(source)
        data.file = file_key(source) if raw.is_file else None

    notes = []
    if test_name is not None:
        notes.append(f"{count(data.test_rows, 'row')} of these are the test set, {test_name}.")
    features = [column.name for column in data.table.columns]
    if reading.target is None and raw.labels is None and (others := other_likely_targets(raw, features)):
        notes.append(f"If the class is rather {show_some(map(repr, others))}, name it with --target.")
    introduce(data, notes, brief)
    return data


def load_rows(source: object, data: Data, reading: Reading) -> NewRows:
    """Rows to classify, read as `data` was: from a file, "-" for standard input, a DataFrame or an array."""
    if isinstance(source, str) and source == "-":
        with TemporaryDirectory() as folder:  # Readers go over a file more than once.
            path = Path(folder) / "standard input"
            with path.open("wb") as copy:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            return load_rows(path, data, reading)
    raw = _open_other(source, data.schema, data.target, replace(reading, sheet=None))
    table = data.schema.read_other(raw)
    complete = _complete_rows(raw, table, reading)
    if not complete.any():
        raise BayesbenchError(f"{raw.name} holds no row to classify.")
    if not complete.all():
        table = table.take(complete)
    if gaps := table.gaps:
        log.warning(f"{raw.name} has {count(sum(gaps.values()), 'missing value')} in {show_some(gaps)}.")
    return NewRows(raw.name, table, raw.frame.index.to_numpy()[complete])


def _read_rows(raw: RawTable, roles: Roles, reading: Reading) -> tuple[Data, str | None]:
    """The labelled rows of the training table and then of any --test table, and the latter's name."""
    is_typed = not raw.exact_labels and roles.target not in raw.declared
    rules = LabelRules(is_typed, raw.is_file, reading.labels)
    y, classes = read_labels(raw, roles.labels, rules)
    schema, table = read_features(raw, y, roles, reading)
    rows = _complete(raw, table, y, reading)

    test_name, test_rows = None, 0
    if reading.test is not None:
        test = _open_other(reading.test, schema, roles.target, reading)
        labels = _test_labels(test, raw.names, roles.target)
        test_y, new_codes, classes = read_test_labels(test, labels, classes, rules, raw.name)
        tested = _complete(test, schema.read_other(test), test_y, reading)
        test_name, test_rows = test.name, len(tested.y)
        rows = _Rows(
            Table.join([rows.table, tested.table]),
            np.concatenate([new_codes[rows.y], tested.y]),
            np.concatenate([rows.samples, tested.samples]),
        )

    y, classes = without_empty_classes(rows.y, classes, f"{roles.target!r} in {raw.name}")
    data = Data("", rows.table, y, classes, rows.samples, schema, roles.target, test_rows=test_rows)
    if test_name is not None:
        is_test = np.arange(len(y)) >= len(y) - test_rows
        data.given_folds = np.where(is_test, 0, -1)[None]
    return data, test_name


def _open_other(source: object, schema: Schema, target: str, reading: Reading) -> RawTable:
    """A test table or new rows, with the training table's categories and decimal mark."""

    def as_text(names: list[str], has_header: bool) -> list[str]:
        # Without a header, any column that is no feature may be the class.
        labels = [find_column(target, names, by_position=False)]
        if not has_header and len(names) == schema.width:
            features = set(schema.positions)
            labels = [name for position, name in enumerate(names) if position not in features]
        return [*(name for name in labels if name is not None), *schema.categorical_among(names, has_header)]

    hints = Hints(as_text, schema.decimal, tuple(column.name for column in schema.columns))
    return open_source(source, reading, hints).table


def _test_labels(test: RawTable, train_names: list[str], target: str) -> pd.Series:
    if test.labels is not None:
        return test.labels
    if found := find_column(target, test.names, by_position=False):
        return test.frame[found]
    if not test.has_header and target in train_names and len(test.names) == len(train_names):
        return test.frame.iloc[:, train_names.index(target)]
    raise BayesbenchError(f"The test set {test.name} lacks the class column {target!r}.")


def _complete(raw: RawTable, table: Table, y: np.ndarray, reading: Reading) -> _Rows:
    samples = raw.frame.index.to_numpy()
    stays = _complete_rows(raw, table, reading)
    return _Rows(table, y, samples) if stays.all() else _Rows(table.take(stays), y[stays], samples[stays])


def _complete_rows(raw: RawTable, table: Table, reading: Reading) -> np.ndarray:
    """Which rows stay, under --missing."""
    if reading.missing == "impute" or not table.has_gaps:
        return np.ones(len(table), dtype=bool)
    gaps = np.isnan(table.values)
    if reading.missing == "error":
        remedy = "Fill it in, or use --missing impute or --missing drop."
        first_rows = raw.frame.index[gaps.argmax(axis=0)].tolist()
        lacking = np.flatnonzero(gaps.any(axis=0))
        refuse(raw, [Problem(table.columns[at].name, "has no value", remedy, first_rows[at]) for at in lacking])
    row, position = np.argwhere(gaps)[0]
    place = raw.place(int(raw.frame.index[row]), table.columns[position].name)
    incomplete = gaps.any(axis=1)
    if incomplete.all():
        raise BayesbenchError(f"Every row of {raw.name} has a gap, first at {place}. Use --missing impute.")
    log.warning(f"Left out {count(int(incomplete.sum()), 'row')} with missing values, first at {place}.")
    return ~incomplete


def _column_options(reading: Reading, test_name: str | None) -> str:
    folds = reading.fold_column
    chosen = {
        "sheet": reading.sheet,
        "target": reading.target,
        "group": reading.group,
        "fold_column": folds if isinstance(folds, str) else ",".join(splits.fold_items(folds, [])),
        "labels": reading.labels,
        "missing": "drop" if reading.missing == "drop" else None,
        "drop": ",".join(reading.drop),
        "keep": ",".join(reading.keep),
        "categorical": ",".join(reading.categorical),
        "test": test_name,
    }
    return " ".join(f"{flag(name)} {value}" for name, value in chosen.items() if isinstance(value, str) and value)
