"""The columns that split the rows: --group and --fold-column."""

import re
import shlex
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from bayesbench.data.raw import RawTable, as_column, find_column
from bayesbench.data.words import are_numbers, as_shown, distinct_texts, is_absent, spelling_key
from bayesbench.errors import BayesbenchError
from bayesbench.text import is_number, show_some

_FOLD_OPTION = re.compile(r"(?P<name>.+):(folds|test=(?P<test>.+))")
_ONLY_TRAINS = {"train", "training", Decimal(-1)}
_YES_AND_NO: dict[str | Decimal, str | Decimal] = {
    Decimal(1): Decimal(0),
    "true": "false",
    "t": "f",
    "yes": "no",
    "y": "n",
}
_ROUNDED = re.compile(r"\d(\.\d+)?[eE]\+(1[5-9]|[2-9]\d)")


@dataclass(frozen=True, eq=False)
class FoldColumn:
    values: pd.Series
    """Named after its column. An array has no name."""
    test_value: str | None = None
    """From `COL:test=VALUE`: rows with this value are tested, and the others only train."""
    are_folds: bool = False
    """From `COL:folds`, and for an array: even 0 and 1 are folds."""


def fold_names(given: object, names: list[str]) -> list[str]:
    """The columns that --fold-column names, as they were typed. None of them, if it is an array."""
    return [_split_option(item, names)[0] for item in fold_items(given, names)]


def fold_items(given: object, names: list[str]) -> list[str]:
    """Each of `COL`, `COL:folds` or `COL:test=VALUE` in --fold-column."""
    if isinstance(given, str):
        is_one = find_column(_split_option(given, names)[0], names) is not None and ":test=" not in given
        return [given] if is_one else [item.strip() for item in given.split(",")]
    # A list may also hold each row's fold. Folds repeat, and names do not.
    if isinstance(given, list | tuple) and all(isinstance(item, str) for item in given):
        return list(given) if len(set(given)) == len(given) else []
    return []


def _split_option(item: str, names: list[str]) -> tuple[str, str | None]:
    """The column's name, and the value that marks its test rows."""
    match = _FOLD_OPTION.fullmatch(item)
    if match is None or find_column(item, names):
        return item, None
    return match["name"], match["test"]


def group_column(raw: RawTable, given: object) -> pd.Series | None:
    if given is None:
        return None
    if isinstance(given, str):
        return raw.frame[raw.column(given, "--group")]
    return as_column(given, len(raw.frame), "group").rename(None)


def fold_columns(raw: RawTable, given: object) -> list[FoldColumn]:
    if given is None:
        return []
    columns = []
    for item in fold_items(given, raw.names):
        name, test_value = _split_option(item, raw.names)
        values = raw.frame[raw.column(name, "--fold-column")]
        columns.append(FoldColumn(values, test_value, are_folds=name != item and test_value is None))
    return columns or [FoldColumn(as_column(given, len(raw.frame), "fold_column").rename(None), are_folds=True)]


def number_groups(raw: RawTable, column: pd.Series, samples: np.ndarray) -> np.ndarray:
    """The group of each of these rows, as 0, 1, 2 in sorted order."""
    codes, texts = _distinct_values(raw, column, samples, "--group")
    if rounded := [text for text in texts if _ROUNDED.fullmatch(text)]:
        raise BayesbenchError(
            f"In {raw.name}, the group {rounded[0]} was saved as a floating-point number, which loses the last digits "
            "of a long ID and may have joined groups. Save the IDs as text or as integers."
        )
    keys = _sort_keys(texts)
    return _in_sorted_order(keys, set(), "--group", texts)[codes]


def number_folds(raw: RawTable, columns: list[FoldColumn], samples: np.ndarray) -> np.ndarray:
    """(repeats, rows): folds as 0, 1, 2 in sorted order, and -1 for a row that only trains."""
    found = [_distinct_values(raw, column.values, samples, "--fold-column") for column in columns]
    _refuse_flags(raw, columns, [texts for _, texts in found])
    folds = np.array([_folds_of(column, texts)[codes] for column, (codes, texts) in zip(columns, found)])
    counts = folds.max(axis=1) + 1
    if len(set(counts)) > 1:
        sizes = show_some(f"{column.values.name} gives {size}" for column, size in zip(columns, counts))
        raise BayesbenchError(f"Each --fold-column is one repeat, so all must give the same number of folds: {sizes}.")
    return folds


def _distinct_values(
    raw: RawTable, column: pd.Series, samples: np.ndarray, option: str
) -> tuple[np.ndarray, list[str]]:
    codes, texts = distinct_texts(column.iloc[samples])
    among_numbers = are_numbers(texts)
    is_gap = np.array([*(not text or (among_numbers and is_absent(text)) for text in texts), True])[codes]
    if is_gap.any():
        raise BayesbenchError(f"{raw.place(int(samples[is_gap.argmax()]), column.name)} has no value for {option}.")
    return codes, [as_shown(text) for text in texts]


def _sort_keys(texts: list[str]) -> list[str | Decimal]:
    """Numbers sort as numbers. They are never floats, which can't tell long IDs apart."""
    keys = [spelling_key(text) for text in texts if is_number(text)]
    are_all_numbers = len(keys) == len(texts) and all(isinstance(key, Decimal) for key in keys)
    return keys if are_all_numbers else list(texts)


def _in_sorted_order(
    keys: list[str | Decimal], skipped: set[str | Decimal], option: str, texts: list[str]
) -> np.ndarray:
    """Each key's rank, or -1 for a skipped one."""
    rank = {key: index for index, key in enumerate(sorted(key for key in set(keys) if key not in skipped))}
    if not rank or len(set(keys)) < 2:
        raise BayesbenchError(f"{option} needs at least two different values; it has {show_some(texts)}.")
    return np.array([rank.get(key, -1) for key in keys])


def _folds_of(column: FoldColumn, texts: list[str]) -> np.ndarray:
    """The fold that each of a column's values stands for."""
    if column.test_value is None:
        keys = _sort_keys([text.casefold() for text in texts])
        only_train = {key for key in keys if spelling_key(str(key)) in _ONLY_TRAINS}
        return _in_sorted_order(keys, only_train, "--fold-column", texts)
    is_test = np.array([spelling_key(text) == spelling_key(column.test_value) for text in texts])
    if is_test.all() or not is_test.any():
        raise BayesbenchError(
            f"--fold-column {column.values.name}:test={column.test_value} must mark some rows but not all. "
            f"The column holds {show_some(sorted(texts))}."
        )
    return np.where(is_test, 0, -1)


def _refuse_flags(raw: RawTable, columns: list[FoldColumn], values: list[list[str]]) -> None:
    """A column of 0 and 1 may be two folds or one split, and then either value may mark the test rows."""
    yes_of = {}
    for column, texts in zip(columns, values):
        spelled = {spelling_key(text): text for text in texts}
        for yes, no in _YES_AND_NO.items():
            if spelled.keys() == {yes, no} and not column.are_folds and column.test_value is None:
                yes_of[column.values.name] = spelled[yes]
    if yes_of:
        as_split = shlex.quote(",".join(f"{name}:test={yes}" for name, yes in yes_of.items()))
        as_folds = shlex.quote(",".join(f"{name}:folds" for name in yes_of))
        raise BayesbenchError(
            f"In {raw.name}, the two values of {' and '.join(map(repr, yes_of))} may be two folds or one split. "
            f"For one split, name the value of the test rows, as in --fold-column {as_split}. "
            f"For two folds, use --fold-column {as_folds}."
        )
