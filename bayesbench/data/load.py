"""Gives each column of a table its role, and builds the data set."""

import os
import re
from typing import Any

import numpy as np
import pandas as pd

from bayesbench.data.dataset import Data, introduce
from bayesbench.data.features import Coding, learn_coding
from bayesbench.data.labels import choose_target, encode_labels
from bayesbench.data.numbers import distinct_texts
from bayesbench.data.reading import Reading
from bayesbench.data.sources import open_source
from bayesbench.data.table import Table, as_column, find_column
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import count, file_key, flag, is_number, show_some

_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)


def load_data(given: Any, reading: Reading) -> Data:
    data, notes = _build(given, reading)
    introduce(data, notes)
    return data


def _build(given: Any, reading: Reading) -> tuple[Data, list[str]]:
    table, name, is_file, bayes_accuracy = open_source(given, reading)
    if table.frame.empty:
        raise BayesbenchError(f"{table.name} holds no data rows or no columns.")
    roles = {table.column(column, "--drop") for column in reading.drop}
    declared = table.labels is not None and reading.target in (None, table.labels.name)
    if table.labels is not None and declared:
        target, labels = str(table.labels.name or "y"), table.labels
    else:
        target = choose_target(table, reading)
        labels = table.frame[target]
        roles.add(target)
    extras = {role: _extra_column(table, role, reading, roles) for role in ("group", "fold_column")}
    test = None if reading.test is None else _open_test(table, target, reading)
    typed = is_file and not declared and target not in table.declared
    tables = [table] if test is None else [table, test]
    y, classes = encode_labels(_joined(labels, test), typed, reading.labels, " and ".join(t.name for t in tables))
    y = _drop_unlabelled(tables, y, classes if typed else classes[:0])
    keep = {table.column(column, "--keep") for column in reading.keep}
    coding, notes = learn_coding(table, roles, keep, is_file, reading.labels)
    matrices = [coding.encode(table, list(coding.columns))]
    if test is not None:
        matrices.append(coding.encode(test, coding.match(test)))
    complete = np.concatenate([complete_rows(each, X, coding, reading) for each, X in zip(tables, matrices)])
    X = matrices[0] if test is None else np.concatenate(matrices)
    samples = table.frame.index.to_numpy() if test is None else np.concatenate([table.frame.index, test.frame.index])
    is_test = np.repeat([False, True], [len(matrices[0]), len(X) - len(matrices[0])])
    if not complete.all():
        X, y, samples, is_test = X[complete], y[complete], samples[complete], is_test[complete]
    occurs = np.bincount(y, minlength=len(classes)) > 0
    if occurs.sum() < 2:
        found = f"only {str(classes[occurs][0])!r}" if occurs.any() else "no labelled row"
        raise BayesbenchError(f"At least two classes are needed, but {target!r} in {table.name} has {found}.")

    groups, folds = (
        None if column is None else _number_values(table, column, samples[~is_test], role)
        for role, column in extras.items()
    )
    if test is not None:
        if is_test.any() and not np.isin(y[is_test], y[~is_test]).any():
            theirs, ours = (
                show_some(map(repr, classes[np.unique(y[rows])].tolist()), 4) for rows in (is_test, ~is_test)
            )
            raise BayesbenchError(f"{test.name} has the labels {theirs}, but {table.name} has {ours}. None match.")
        folds = is_test - 1
        groups = None
        notes.append(f"{count(int(is_test.sum()), 'row')} of these are the test set, {test.name}.")
    if not occurs.all():
        y = (occurs.cumsum() - 1)[y]
    data = Data(
        name or "", X, y, classes[occurs], samples, coding, target, groups, folds, bayes_accuracy, int(is_test.sum())
    )
    if name is None:
        data.name = f"data-{data.identity[:6]}"
    if isinstance(given, str | os.PathLike):
        data.source, data.file = os.fspath(given), file_key(given) if is_file else None
    chosen = {name: getattr(reading, name) for name in ("sheet", "target", "group", "fold_column", "labels")}
    chosen |= {"missing": "drop"} if reading.missing == "drop" else {}
    chosen |= {"drop": ",".join(reading.drop), "keep": ",".join(reading.keep), "test": test and test.name}
    data.column_options = " ".join(f"{flag(name)} {v}" for name, v in chosen.items() if isinstance(v, str) and v)
    return data, notes


def _extra_column(table: Table, role: str, reading: Reading, roles: set[str]) -> pd.Series | None:
    given = getattr(reading, role)
    if given is None:
        return None
    if not isinstance(given, str):
        return as_column(given, len(table.frame), role)
    name = table.column(given, flag(role))
    roles.add(name)
    return table.frame[name]


def _open_test(train: Table, target: str, reading: Reading) -> Table:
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


def _joined(labels: pd.Series, test: Table | None) -> pd.Series:
    if test is None or test.labels is None:
        return labels
    return pd.concat([labels.astype(object), test.labels.astype(object)])


def _drop_unlabelled(tables: list[Table], y: np.ndarray, typed_classes: np.ndarray) -> np.ndarray:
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


def complete_rows(table: Table, X: np.ndarray, coding: Coding, reading: Reading) -> np.ndarray:
    """Which rows stay, under --missing."""
    if reading.missing == "impute" or not (gaps := np.isnan(X)).any():
        return np.ones(len(X), dtype=bool)
    row, feature = np.argwhere(gaps)[0]
    place = table.place(int(table.frame.index[row]), coding.features[feature])
    if reading.missing == "error":
        raise BayesbenchError(f"{place} has no value. Fill it in, or use --missing impute or --missing drop.")
    incomplete = gaps.any(axis=1)
    log.warning(f"Left out {count(int(incomplete.sum()), 'row')} with missing values, first at {place}.")
    return ~incomplete


def _number_values(table: Table, column: pd.Series, samples: np.ndarray, role: str) -> np.ndarray:
    """Groups or folds as 0, 1, 2 in sorted order. The folds `train` and -1 are never tested."""
    codes, texts = distinct_texts(column.iloc[samples])
    if (codes < 0).any():
        raise BayesbenchError(f"{table.place(int(samples[codes.argmin()]))} has no value for {flag(role)}.")
    values: list[Any] = [float(text) for text in texts] if all(map(is_number, texts)) else list(texts)
    if role == "fold_column":
        values = [value.casefold() if isinstance(value, str) else value for value in values]
    only_train = {"train", "training", -1} if role == "fold_column" else set()
    order = {value: index for index, value in enumerate(sorted(set(values) - only_train))}
    if not order or len(set(values)) < 2:
        raise BayesbenchError(f"{flag(role)} needs at least two different values; it has {show_some(texts)}.")
    return np.array([order.get(value, -1) for value in values])[codes]
