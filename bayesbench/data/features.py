"""Which columns are features, and whether each is numbers or categories."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from bayesbench import limits
from bayesbench.data.numbers import are_dates, as_numbers, as_shown, distinct_texts, is_absent
from bayesbench.data.raw import RawTable
from bayesbench.data.schema import Schema
from bayesbench.data.table import Column
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import show_some

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*)|.*[a-z](Id|ID)")
_ROW_NAME = re.compile(r"unnamed: \d+|index|idx|row.?(names?|id|number|no)?|no\.?|nr\.?|#|sample|case|obs", re.I)


def learn_schema(table: RawTable, roles: set[str], keep: set[str], is_file: bool, spellings: str | None) -> Schema:
    """The type of every column that has no other role.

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
    typed = tuple(Column(name, None if each is None else tuple(each)) for name, each in columns.items())
    positions = tuple(position for position, name in enumerate(frame.columns) if name in columns)
    return Schema(typed, positions, len(frame.columns), table.has_header, table.decimal)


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
