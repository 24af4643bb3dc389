"""Gives each column of a table its role, and builds the data set."""

import os
import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from msgspec.structs import replace

from bayesbench.data import splits
from bayesbench.data.dataset import Data, NewRows
from bayesbench.data.features import learn_schema
from bayesbench.data.labels import choose_target, encode_labels
from bayesbench.data.raw import RawTable, find_column
from bayesbench.data.reading import Reading
from bayesbench.data.sources import open_source
from bayesbench.data.summary import introduce
from bayesbench.data.table import Table
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import count, file_key, flag, show_some

_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def load_data(source: object, reading: Reading, brief: bool = False) -> Data:
    """Reads a file, a plugin's data set, a DataFrame or (X, y), and logs what it holds: one line, if `brief`."""
    raw, name, is_file, bayes_accuracy = open_source(source, reading)
    if raw.frame.empty:
        raise BayesbenchError(f"{raw.name} holds no data rows or no columns.")

    roles = {raw.column(column, "--drop") for column in reading.drop}
    declared = raw.labels is not None and reading.target in (None, raw.labels.name)
    if raw.labels is not None and declared:
        target, labels = str(raw.labels.name or "y"), raw.labels
    else:
        target = choose_target(raw, reading)
        labels = raw.frame[target]
        roles.add(target)
    group = splits.group_column(raw, reading.group)
    folds = splits.fold_columns(raw, reading.fold_column)
    roles |= {column.name for column in [group, *folds] if column is not None}

    test = None if reading.test is None else _open_test(raw, target, reading)
    raws = [raw] if test is None else [raw, test]
    typed = is_file and not declared and target not in raw.declared
    y, classes = encode_labels(_joined(labels, test), typed, reading.labels, " and ".join(t.name for t in raws))
    y = _drop_unlabelled(raws, y, classes if typed else classes[:0])

    keep = {raw.column(column, "--keep") for column in reading.keep}
    schema = learn_schema(raw, roles, keep, is_file, reading.labels)
    tables = [schema.convert(raw, [column.name for column in schema.columns])]
    if test is not None:
        tables.append(schema.read_other(test))
    complete = np.concatenate([_complete_rows(each, table, reading) for each, table in zip(raws, tables)])
    table = Table.join(tables)
    samples = np.concatenate([each.frame.index for each in raws])
    is_test = np.arange(len(table)) >= len(tables[0])
    if not complete.all():
        table, y, samples, is_test = table.take(complete), y[complete], samples[complete], is_test[complete]
    y, classes = _without_empty_classes(y, classes, f"{target!r} in {raw.name}")

    data = Data("", table, y, classes, samples, schema, target, bayes_accuracy=bayes_accuracy)
    notes = []
    if test is not None:
        _refuse_other_labels(data, is_test, raw.name, test.name)
        data.given_folds, data.test_rows = np.where(is_test, 0, -1)[None], int(is_test.sum())
        notes.append(f"{count(data.test_rows, 'row')} of these are the test set, {test.name}.")
    else:
        data.groups = None if group is None else splits.number_groups(raw, group, samples)
        data.given_folds = splits.number_folds(raw, folds, samples) if folds else None
    data.name = reading.name or name or f"data-{data.identity[:6]}"
    if isinstance(source, str | os.PathLike):
        data.source = os.fspath(source)
        data.file = file_key(source) if is_file else None
    data.column_options = _column_options(reading, test)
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
    reading = replace(reading, sheet=None)
    raw = open_source(source, reading, lambda names: [name for name in names if name == data.target]).table
    table = data.schema.read_other(raw)
    complete = _complete_rows(raw, table, reading)
    if not complete.any():
        raise BayesbenchError(f"{raw.name} holds no row to classify.")
    if not complete.all():
        table = table.take(complete)
    if gaps := table.gaps:
        log.warning(f"{raw.name} has {count(sum(gaps.values()), 'missing value')} in {show_some(gaps)}.")
    return NewRows(raw.name, table, raw.frame.index.to_numpy()[complete])


def _column_options(reading: Reading, test: RawTable | None) -> str:
    folds = reading.fold_column
    chosen = {
        "sheet": reading.sheet,
        "target": reading.target,
        "group": reading.group,
        "fold_column": folds if isinstance(folds, str) else ",".join(splits.fold_names(folds, [])),
        "labels": reading.labels,
        "missing": "drop" if reading.missing == "drop" else None,
        "drop": ",".join(reading.drop),
        "keep": ",".join(reading.keep),
        "categorical": ",".join(reading.categorical),
        "test": None if test is None else test.name,
    }
    return " ".join(f"{flag(name)} {value}" for name, value in chosen.items() if isinstance(value, str) and value)


def _without_empty_classes(y: np.ndarray, classes: np.ndarray, subject: str) -> tuple[np.ndarray, np.ndarray]:
    occurs = np.bincount(y, minlength=len(classes)) > 0
    if occurs.sum() < 2:
        found = f"only {str(classes[occurs][0])!r}" if occurs.any() else "no labelled row"
        raise BayesbenchError(f"At least two classes are needed, but {subject} has {found}.")
    if occurs.all():
        return y, classes
    new_codes = occurs.cumsum() - 1
    return new_codes[y], classes[occurs]


def _refuse_other_labels(data: Data, is_test: np.ndarray, train_name: str, test_name: str) -> None:
    theirs, ours = np.unique(data.y[is_test]), np.unique(data.y[~is_test])
    if len(theirs) and not np.isin(theirs, ours).any():
        raise BayesbenchError(
            f"{test_name} has the labels {show_some(map(repr, data.classes[theirs].tolist()), 4)}, "
            f"but {train_name} has {show_some(map(repr, data.classes[ours].tolist()), 4)}. None match."
        )


def _open_test(train: RawTable, target: str, reading: Reading) -> RawTable:
    """The test table, with its classes in `labels`."""
    train_names = list(train.frame.columns)

    def find_target(names: list[str]) -> list[str]:
        found = find_column(target, names, by_position=False)
        if found is None and target in train_names and names == [str(at) for at in range(len(train_names))]:
            found = names[train_names.index(target)]
        return [] if found is None else [found]

    test = open_source(reading.test, reading, find_target).table
    if test.labels is None:
        if not (found := find_target(list(test.frame.columns))):
            raise BayesbenchError(f"The test set {test.name} lacks the class column {target!r}.")
        test.labels = test.frame[found[0]]
    return test


def _joined(labels: pd.Series, test: RawTable | None) -> pd.Series:
    if test is None or test.labels is None:
        return labels
    return pd.concat([labels.astype(object), test.labels.astype(object)])


def _drop_unlabelled(tables: list[RawTable], y: np.ndarray, typed_classes: np.ndarray) -> np.ndarray:
    """Also a last row of totals, whose heading is no class."""
    start, totals = 0, [code for code, label in enumerate(typed_classes.tolist()) if _TOTAL.fullmatch(str(label))]
    for table in tables:
        own = y[start : start + len(table.frame)]
        for code in totals:
            if len(rows := np.flatnonzero(own == code)) == 1 and rows[0] >= max(10, len(own) - 3):
                own[rows] = -1
                log.warning(f"{table.place(int(rows[0]))} is headed {str(typed_classes[code])!r}, which is no label.")
        labelled = own >= 0
        start += len(labelled)
        if not labelled.any():
            raise BayesbenchError(f"No row of {table.name} has a label. Is --target the right column?")
        if not labelled.all():
            first = table.place(int(labelled.argmin()))
            log.warning(f"Left out {count(int((~labelled).sum()), 'row')} with no label, first at {first}.")
            table.frame = table.frame[labelled].copy()
    return y[y >= 0] if y.min() < 0 else y


def _complete_rows(raw: RawTable, table: Table, reading: Reading) -> np.ndarray:
    """Which rows stay, under --missing."""
    if reading.missing == "impute" or not (gaps := np.isnan(table.values)).any():
        return np.ones(len(table), dtype=bool)
    row, feature = np.argwhere(gaps)[0]
    place = raw.place(int(raw.frame.index[row]), table.columns[feature].name)
    if reading.missing == "error":
        raise BayesbenchError(f"{place} has no value. Fill it in, or use --missing impute or --missing drop.")
    incomplete = gaps.any(axis=1)
    log.warning(f"Left out {count(int(incomplete.sum()), 'row')} with missing values, first at {place}.")
    return ~incomplete
