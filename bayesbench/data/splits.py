"""The columns that split the rows: --group and --fold-column."""

import numpy as np
import pandas as pd

from bayesbench.data.numbers import distinct_texts
from bayesbench.data.raw import RawTable, as_column, find_column
from bayesbench.errors import BayesbenchError
from bayesbench.text import is_number, show_some

_ONLY_TRAINS = {"train", "training", -1}


def fold_names(given: object, names: list[str]) -> list[str]:
    """The columns that --fold-column names, as they were typed. None of them, if it is an array."""
    if isinstance(given, str):
        return [given] if find_column(given, names) else [name.strip() for name in given.split(",")]
    # A list may also hold each row's fold. Folds repeat, and names do not.
    if isinstance(given, list | tuple) and all(isinstance(name, str) for name in given):
        return list(given) if len(set(given)) == len(given) else []
    return []


def group_column(raw: RawTable, given: object) -> pd.Series | None:
    if given is None:
        return None
    if isinstance(given, str):
        return raw.frame[raw.column(given, "--group")]
    return as_column(given, len(raw.frame), "group").rename(None)


def fold_columns(raw: RawTable, given: object) -> list[pd.Series]:
    if given is None:
        return []
    if names := fold_names(given, list(raw.frame.columns)):
        return [raw.frame[raw.column(name, "--fold-column")] for name in names]
    return [as_column(given, len(raw.frame), "fold_column").rename(None)]


def number_groups(raw: RawTable, column: pd.Series, samples: np.ndarray) -> np.ndarray:
    """Each row's group, as 0, 1, 2 in sorted order."""
    return _number_values(raw, column, samples, "--group")


def number_folds(raw: RawTable, columns: list[pd.Series], samples: np.ndarray) -> np.ndarray:
    """(repeats, rows): folds as 0, 1, 2 in sorted order, and -1 for a row that only trains."""
    folds = np.array([_number_values(raw, column, samples, "--fold-column") for column in columns])
    counts = folds.max(axis=1) + 1
    if len(set(counts)) > 1:
        sizes = show_some(f"{column.name} gives {size}" for column, size in zip(columns, counts))
        raise BayesbenchError(f"Each --fold-column is one repeat, so all must give the same number of folds: {sizes}.")
    return folds


def _number_values(raw: RawTable, column: pd.Series, samples: np.ndarray, option: str) -> np.ndarray:
    codes, texts = distinct_texts(column.iloc[samples])
    if (codes < 0).any():
        raise BayesbenchError(f"{raw.place(int(samples[codes.argmin()]))} has no value for {option}.")
    is_fold = option == "--fold-column"
    values: list[float] | list[str]
    if all(map(is_number, texts)):
        values = [float(text) for text in texts]
    else:
        values = [text.casefold() if is_fold else text for text in texts]
    tested = [value for value in set(values) if not (is_fold and value in _ONLY_TRAINS)]
    if not tested or len(set(values)) < 2:
        raise BayesbenchError(f"{option} needs at least two different values; it has {show_some(texts)}.")
    order = {value: index for index, value in enumerate(sorted(tested))}  # type: ignore[type-var]
    return np.array([order.get(value, -1) for value in values])[codes]
