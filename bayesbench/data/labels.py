"""Which column holds the classes, and which classes there are."""

from collections import defaultdict
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd

from bayesbench import limits
from bayesbench.data.numbers import are_dates, as_shown
from bayesbench.data.raw import USUAL_TARGETS, RawTable, find_column
from bayesbench.data.reading import Reading
from bayesbench.data.splits import fold_names
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import is_number, show_some


def target_names(names: list[str], reading: Reading) -> list[str]:
    """The columns that could be the target going by their names: --target, a usual name, or the last."""
    if reading.target is not None:
        return [found] if (found := find_column(reading.target, names)) is not None else []
    roles = [role for role in (*reading.drop, reading.group) if isinstance(role, str)]
    roles += fold_names(reading.fold_column, names)
    taken = {find_column(role, names) for role in roles}
    free = [name for name in names if name not in taken]
    usual = [name for name in free if name.casefold() in USUAL_TARGETS]
    return [name for name in usual if name.casefold() != "y"] or usual or free[-1:]


def choose_target(table: RawTable, reading: Reading) -> str:
    if reading.target is not None:
        return table.column(reading.target, "--target")
    names = target_names(list(table.frame.columns), reading)
    if len(table.frame.columns) < 2 or not names:
        raise BayesbenchError(f"{table.name} needs a column of classes and at least one of features.")
    if len(names) > 1:
        raise BayesbenchError(
            f"In {table.name}, the class could be {' or '.join(map(repr, names))}. Pick one with --target, "
            "and leave the other out with --drop if it gives the answer away."
        )
    if doubt := _doubt(table, names[0]):
        candidates = [repr(name) for name in _candidates(table, names[0])]
        guess = f"The class may be {show_some(candidates)}." if candidates else "No other column looks like one."
        raise BayesbenchError(
            f"In {table.name}, column {names[0]!r} does not look like the class: {doubt}. {guess} "
            "Name it with --target."
        )
    return names[0]


def _kind(column: pd.Series) -> tuple[int, str]:
    """The number of distinct values, and whether they are text, whole numbers or fractions."""
    values = pd.Series(np.asarray(column.dropna().unique(), dtype=object))
    numbers = pd.to_numeric(values[:1000].astype(str).str.replace(",", "."), errors="coerce")
    if 2 * numbers.isna().sum() >= len(numbers):
        return len(values), "text"
    return len(values), "fractions" if (numbers.dropna() % 1).any() else "whole"


def _candidates(table: RawTable, besides: str) -> dict[str, str]:
    names = list(table.frame.columns)
    found = {}
    for name in dict.fromkeys(names[:100] + names[-100:]):
        size, kind = _kind(table.frame[name].iloc[:: len(table.frame) // 20_000 + 1])
        most = {"text": len(table.frame) / 2, "whole": min(10, len(table.frame) / 3), "fractions": 0}[kind]
        if name != besides and 2 <= size <= most:
            found[name] = kind
    return {name: kind for name, kind in found.items() if kind == "text"} or found


def _doubt(table: RawTable, name: str) -> str | None:
    column, rows = table.frame[name], len(table.frame)
    is_named = name.casefold() in USUAL_TARGETS
    if not is_named and 2 * column.count() < rows:
        return f"only {column.count():,} of its {rows:,} rows are filled"
    if not is_named and are_dates(list(map(str, column.iloc[:100].dropna()))):
        return "it holds dates or times"
    if name in table.declared and column.dtype.kind != "f" and column.nunique() <= max(10, 0.9 * rows):
        return None
    size, kind = _kind(column.cat.categories.to_series() if column.dtype == "category" else column)
    if (kind == "fractions" and size > min(10, rows / 3)) or (rows >= 10 and size > rows * (0.9 if is_named else 0.5)):
        return f"it has {size:,} different values in {rows:,} rows" + ", like a measurement" * (kind != "text")
    if is_named:
        return None
    if size < 2:
        return "it has one value only" if _candidates(table, name) else None
    if kind == "text" or (kind == "whole" and size <= (10 if table.has_header else 2)):
        return None
    others = _candidates(table, name)
    if "text" in others.values() or (size > 10 and (table.frame.columns[0] in others or size > rows / 5)):
        return f"it holds {size:,} different numbers, like a measurement"
    return None


def _spelling_key(text: str) -> Any:
    plain = as_shown(text).casefold()
    try:
        return Decimal(number) if is_number(number := plain.replace(",", ".")) else plain
    except InvalidOperation:
        return plain


def encode_labels(column: pd.Series, typed: bool, choice: str | None, source: str) -> tuple[np.ndarray, np.ndarray]:
    """Class codes, -1 where there is no label, and the classes in sorted order.

    `typed` labels are text from a file, whose spellings may or may not mean one class.
    """
    is_coded = typed and isinstance(column.dtype, pd.CategoricalDtype)
    codes, uniques = (column.array.codes, column.cat.categories) if is_coded else pd.factorize(column)
    limits.enforce("classes", len(uniques), source, "Is --target the right column?")
    values: list[Any] = [value.item() if isinstance(value, np.generic) else value for value in uniques]
    if typed or choice == "merge":
        texts = [repr(value).removesuffix(".0") if isinstance(value, float) else str(value) for value in values]
        values = _settle_spellings(texts, codes, choice, source)
    present = [value for value in values if value is not None]
    if typed and all(len(text) < 18 and is_number(text) and text == f"{float(text) + 0:.0f}" for text in present):
        values = [None if value is None else int(value) for value in values]
    elif {type(value) for value in present} not in ({int}, {bool}) and not all(
        isinstance(value, float) and value.is_integer() for value in present
    ):
        values = [None if value is None else str(value) for value in values]
    classes = np.array(sorted({value for value in values if value is not None}))
    position = {value: code for code, value in enumerate(classes.tolist())}
    return np.array([*(position.get(value, -1) for value in values), -1])[codes], classes


def _settle_spellings(texts: list[str], codes: np.ndarray, choice: str | None, source: str) -> list[Any]:
    if choice == "exact":
        return [text if text.strip() else None for text in texts]
    spellings: dict[Any, list[str]] = defaultdict(list)
    sizes = np.bincount(codes[codes >= 0], minlength=len(texts)) if choice == "merge" else np.zeros(len(texts))
    for index in np.argsort(-sizes, kind="stable"):
        if texts[index].strip() not in ("", "?"):
            spellings[_spelling_key(texts[index])].append(texts[index])
    if clashes := [" / ".join(map(repr, each)) for each in spellings.values() if len(each) > 1]:
        if choice is None:
            raise BayesbenchError(
                f"In {source}, some labels differ only in letter case, spaces or number format: "
                f"{show_some(clashes)}. Use --labels merge if each set is one class, or --labels exact if not."
            )
        log.warning(f"Merged each set of labels into its first, most common spelling: {show_some(clashes)}.")
    chosen = {text: each[0].strip() for each in spellings.values() for text in each}
    return [chosen.get(text) for text in texts]
