"""Which columns are features, and how they become a matrix of numbers."""

import re
from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesbench import limits
from bayesbench.data.matrix import as_matrix, is_finite
from bayesbench.data.numbers import are_dates, as_numbers, as_shown, distinct_texts, is_absent
from bayesbench.data.table import Table
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import count, show_some

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*)|.*[a-z](Id|ID)")
_ROW_NAME = re.compile(r"unnamed: \d+|index|idx|row.?(names?|id|number|no)?|no\.?|nr\.?|#|sample|case|obs", re.I)


@dataclass(frozen=True)
class Coding:
    """The columns in use, each with its categories, or None for numbers."""

    columns: dict[str, list[str] | None]
    positions: list[int]
    """Where they stood, for matching a file without a header."""
    width: int
    has_header: bool

    @property
    def features(self) -> list[str]:
        names: list[str] = []
        for name, categories in self.columns.items():
            names += [name] if categories is None else [f"{name}={category}" for category in categories]
        return names

    @property
    def starts(self) -> np.ndarray:
        """Each column's first feature, and then the number of features."""
        return np.cumsum([0, *(1 if each is None else len(each) for each in self.columns.values())])

    def gaps(self, X: np.ndarray) -> dict[str, int]:
        """How many values each column lacks. A missing category counts once, not once per feature."""
        return dict(zip(self.columns, np.isnan(X).sum(axis=0)[self.starts[:-1]].tolist()))

    def match(self, table: Table) -> list[str]:
        """This coding's columns in another table: by name, in any order and letter case."""
        names = list(table.frame.columns)
        if not (self.has_header and table.has_header):
            if len(names) == len(self.columns):
                return names
            if len(names) == self.width or (len(names) == self.width - 1 and max(self.positions) < len(names)):
                return [names[position] for position in self.positions]
            raise BayesbenchError(
                f"Without two headers, columns go by position, but {table.name} has {len(names)} columns "
                f"and the training data {self.width}."
            )
        known = {name.casefold(): name for name in names} | {name: name for name in names}
        found = [known.get(name, known.get(name.casefold())) for name in self.columns]
        if absent := [repr(name) for name, match in zip(self.columns, found) if match is None]:
            raise BayesbenchError(f"{table.name} lacks the columns {show_some(absent)}. It has {show_some(names)}.")
        return [name for name in found if name is not None]

    def encode(self, table: Table, names: list[str]) -> np.ndarray:
        """The matrix (rows, features) of these columns. NaN marks a missing value."""
        frame, kinds = table.frame, dict(table.frame.dtypes.items())
        categories, starts = list(self.columns.values()), self.starts
        limits.enforce_shape(len(frame), int(starts[-1]), table.name)
        is_plain = [each is None and kinds[name].kind in "biuf" for name, each in zip(names, categories)]
        plain = [name for name, flag in zip(names, is_plain) if flag]
        X = as_matrix(frame if plain == list(kinds) else frame[plain])
        if len(plain) < len(names):
            numbers, X = X, np.empty((len(frame), starts[-1]))
            X[:, starts[:-1][is_plain]] = numbers
            for at in np.flatnonzero(~np.array(is_plain)):
                known = categories[at]
                if known is None:
                    X[:, starts[at]] = as_numbers(table, names[at], required=True)
                else:
                    X[:, starts[at] : starts[at + 1]] = _one_hot(table, names[at], known)
        if not is_finite(X) and (infinite := np.isinf(X)).any():
            row, feature = np.argwhere(infinite)[0]
            column = names[starts.searchsorted(feature, "right") - 1]
            raise BayesbenchError(f"{table.place(int(frame.index[row]), column)} is infinite. Correct it, or empty it.")
        return np.ascontiguousarray(X)


def _one_hot(table: Table, name: str, categories: list[str]) -> np.ndarray:
    codes, texts = distinct_texts(table.frame[name])
    place = {category.casefold(): at for at, category in enumerate(categories)}
    place |= {category: at for at, category in enumerate(categories)}
    found = [place.get(text, place.get(text.casefold(), -1)) for text in map(as_shown, [*texts, ""])]
    indicators = np.equal.outer(found, range(len(categories))).astype(float)
    unknown = ~indicators.any(axis=1)
    absent = np.array([*map(is_absent, texts), True])
    indicators[unknown & absent] = np.nan
    if new := [repr(texts[at]) for at in np.flatnonzero(unknown & ~absent)]:
        log.warning(
            f"{table.name}, column {name!r}: {show_some(new)} did not occur in training, and match no category."
        )
    return indicators[codes]


def learn_coding(
    table: Table, roles: set[str], keep: set[str], is_file: bool, spellings: str | None
) -> tuple[Coding, list[str]]:
    """The coding of every column that has no other role, and notes on what was left out or coded.

    Text columns that turn out to be numbers are replaced in the table.
    """
    frame = table.frame
    kinds = {name: kind.kind for name, kind in frame.dtypes.items() if name not in roles}
    numeric = [name for name, kind in kinds.items() if kind in "biuf"]
    columns: dict[str, list[str] | None] = dict.fromkeys(kinds)
    left_out: dict[str, str] = {}
    for name in kinds:
        if kinds[name] == "c":
            raise BayesbenchError(f"{table.name}, column {name!r} holds complex numbers. Split them into two columns.")
        if kinds[name] in "biuf":
            continue
        numbers = (
            None if name in table.declared or _is_id_name(name, keep) else as_numbers(table, name, False, name in keep)
        )
        if numbers is not None:
            frame[name] = numbers
            numeric.append(name)
            continue
        texts = distinct_texts(frame[name])[1]
        texts = sorted({as_shown(text) for text in texts if name in table.declared or not is_absent(text)})
        if name not in keep and (reason := _why_not_categories(texts, int(frame[name].count()))):
            left_out[name] = reason
        columns[name] = texts
    first_row_lacks = frame.iloc[0].isna()
    for name in first_row_lacks.index[first_row_lacks]:
        if name in kinds and not frame[name].count():
            left_out[name] = "empty"
    if is_file or table.has_header:
        left_out |= dict.fromkeys((name for name in kinds if _is_id_name(name, keep)), "an ID")
        left_out |= dict.fromkeys(_row_numbers(frame, [name for name in numeric if name not in keep]), "row numbers")
    columns = {name: categories for name, categories in columns.items() if name not in left_out}
    if left_out:
        named = show_some(f"{name} ({reason})" for name, reason in left_out.items())
        log.warning(f"Left out of {table.name}: {named}. --keep COLUMN uses one as a feature.")
    for name, reason in left_out.items():
        if _is_id_name(name, keep) and reason != "row numbers" and frame[name].nunique() < 0.9 * frame[name].count():
            log.warning(
                f"{name} repeats. If rows that share it are alike, the scores will flatter: use --group {name}."
            )
    if not columns:
        raise BayesbenchError(f"{table.name} has no feature column left.")
    for name, categories in columns.items():
        if categories and is_file and name not in table.declared:
            columns[name] = _settle_case(categories, spellings, f"{table.name}, column {name!r}")
    coded = {name: len(categories) for name, categories in columns.items() if categories is not None}
    for name, size in coded.items():
        limits.enforce("categories", size, f"{table.name}, column {name!r},", "Leave it out with --drop.")
    sizes = show_some(f"{name} ({count(size, 'value')})" for name, size in coded.items())
    notes = [f"One-hot coded: {sizes}."] if coded else []
    positions = [position for position, name in enumerate(frame.columns) if name in columns]
    return Coding(columns, positions, len(frame.columns), table.has_header), notes


def _settle_case(categories: list[str], choice: str | None, place: str) -> list[str]:
    alike = defaultdict(list)
    for category in categories:
        alike[category.casefold()].append(category)
    if choice is None and (clashes := [" / ".join(map(repr, each)) for each in alike.values() if len(each) > 1]):
        raise BayesbenchError(
            f"In {place}, some values differ only in letter case: {show_some(clashes)}. "
            "Use --labels merge if each set is one category, or --labels exact if not."
        )
    return sorted(each[-1] for each in alike.values()) if choice == "merge" else categories


def _is_id_name(name: str, keep: set[str]) -> bool:
    return name not in keep and _ID_NAME.fullmatch(name) is not None


def _why_not_categories(texts: list[str], rows: int) -> str | None:
    if not texts:
        return "empty"
    if are_dates(texts):
        return "dates or times"
    return "a different text in nearly every row" if rows >= 10 and len(texts) > 0.9 * rows else None


def _row_numbers(frame: pd.DataFrame, names: list[str]) -> list[str]:
    """Whole numbers that never repeat, and either leave few gaps or have a name such as `index`."""
    if len(frame) < 8 or not names:
        return []
    head = frame.iloc[:200][names].to_numpy(dtype=np.float64, na_value=np.nan)
    suspects = (head == np.rint(head)).all(axis=0) & np.diff(np.sort(head, axis=0), axis=0).all(axis=0)
    found = []
    for name in (names[at] for at in np.flatnonzero(suspects)):
        column = frame[name]
        is_dense = column.max() - column.min() < len(column) * (1.25 if column.is_monotonic_increasing else 1)
        if (is_dense or _ROW_NAME.fullmatch(name)) and column.is_unique:
            found.append(name)
    return found
