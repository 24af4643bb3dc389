"""Which column holds the classes."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from bayesbench.data.leaks import name_words
from bayesbench.data.numbers import are_dates
from bayesbench.data.raw import UNNAMED, USUAL_TARGETS, RawTable, find_column
from bayesbench.data.reading import Reading
from bayesbench.data.splits import fold_names
from bayesbench.errors import BayesbenchError
from bayesbench.text import show_some

_OUTCOME_NAME = re.compile(
    r"(is |has )?(outcome|diagnosis|survived|survival|churn|churned|attrition|exited|fraud|spam|malignant|died|death"
    r"|labels|classes|(class|target) (label|class|name|variable))( (flag|label|status|event))?"
)
_CLASS_WORD = re.compile(r"\b(class|label|target|status|result|response|type|category|default|outcome|diagnosis)\b|^y$")
_FIRST_UNNAMED = f"{UNNAMED}0"
_SAMPLED_ROWS = 20_000

Kind = Literal["text", "whole", "fractions"]


def target_names(names: list[str], reading: Reading) -> list[str]:
    """The columns that could be the target going by their names: --target, a usual name, or the last."""
    if reading.target is not None:
        return [found] if (found := find_column(reading.target, names)) is not None else []
    free = _free_columns(names, reading)
    usual = [name for name in free if name.casefold() in USUAL_TARGETS]
    return [name for name in usual if name.casefold() != "y"] or usual or free[-1:]


def choose_target(raw: RawTable, reading: Reading) -> str:
    if reading.target is not None:
        return raw.column(reading.target, "--target")
    names = [name for name in _free_columns(raw.names, reading) if name in raw.targets]
    names = names or target_names(raw.names, reading)
    if len(raw.names) < 2 or not names:
        raise BayesbenchError(f"{raw.name} needs a column of classes and at least one of features.")
    if len(names) > 1:
        raise _undecided(raw, names)
    [name] = names
    doubt = _doubt(raw, name)
    rivals = [] if _is_named(raw, name) else _rivals(raw, name, reading)
    if doubt and rivals == [_FIRST_UNNAMED]:
        return _FIRST_UNNAMED
    if doubt:
        candidates = [repr(each) for each in dict.fromkeys([*rivals, *_candidates(raw, name)])]
        guess = f"The class may be {show_some(candidates)}." if candidates else "No other column looks like one."
        raise BayesbenchError(
            f"In {raw.name}, column {name!r} does not look like the class: {doubt}. {guess} Name it with --target."
        )
    if rivals:
        raise _undecided(raw, [*rivals, name])
    return name


def other_likely_targets(raw: RawTable, features: list[str]) -> list[str]:
    """Features with the name and the values of a class."""
    if not raw.has_header:
        return []
    named = [
        name for name in features if _CLASS_WORD.search(words := name_words(name)) or _OUTCOME_NAME.fullmatch(words)
    ]
    return [name for name in named if _kind_of_class(raw, name)]


def _free_columns(names: list[str], reading: Reading) -> list[str]:
    roles = [*reading.drop, reading.group, *fold_names(reading.fold_column, names)]
    taken = {find_column(role, names) for role in roles if isinstance(role, str)}
    return [name for name in names if name not in taken]


def _is_named(raw: RawTable, name: str) -> bool:
    return name in raw.targets or name.casefold() in USUAL_TARGETS


def _undecided(raw: RawTable, names: list[str]) -> BayesbenchError:
    return BayesbenchError(
        f"In {raw.name}, the class could be {' or '.join(map(repr, names))}. Pick one with --target, "
        "and leave the other out with --drop if it gives the answer away."
    )


def _rivals(raw: RawTable, last: str, reading: Reading) -> list[str]:
    """Columns with as good a claim as the last: named like an outcome, or a few words that head the rows."""
    free = [name for name in _free_columns(raw.names, reading) if name != last]
    rivals = [name for name in free if _OUTCOME_NAME.fullmatch(name_words(name)) and _kind_of_class(raw, name)]
    if _FIRST_UNNAMED in free and _kind_of_class(raw, _FIRST_UNNAMED) == "text":
        rivals.append(_FIRST_UNNAMED)
    return rivals


def _describe(column: pd.Series) -> tuple[int, Kind]:
    """The number of distinct values, and what most of them are."""
    values = pd.Series(np.asarray(column.dropna().unique(), dtype=object))
    numbers = pd.to_numeric(values[:1000].astype(str).str.replace(",", "."), errors="coerce")
    if 2 * numbers.isna().sum() >= len(numbers):
        return len(values), "text"
    return len(values), "fractions" if (numbers.dropna() % 1).any() else "whole"


def _kind_of_class(raw: RawTable, name: str) -> Kind | None:
    """What a column holds, if it has few enough values to be the class."""
    rows = len(raw.frame)
    try:
        size, kind = _describe(raw.frame[name].iloc[:: rows // _SAMPLED_ROWS + 1])
    except (TypeError, NotImplementedError):  # A dropped column of lists.
        return None
    most = {"text": rows / 2, "whole": min(10, rows / 3), "fractions": 0}[kind]
    return kind if 2 <= size <= most else None


def _candidates(raw: RawTable, besides: str) -> dict[str, Kind]:
    """The columns near either end that could be the class: those of words, if there are any."""
    names = raw.names
    kinds = {name: _kind_of_class(raw, name) for name in names[:100] + names[-100:] if name != besides}
    found = {name: kind for name, kind in kinds.items() if kind is not None}
    return {name: kind for name, kind in found.items() if kind == "text"} or found


def _doubt(raw: RawTable, name: str) -> str | None:
    """Why a column that was chosen by its name or its place may not be the class."""
    column, rows = raw.frame[name], len(raw.frame)
    is_named = _is_named(raw, name)
    if not is_named and 2 * column.count() < rows:
        return f"only {column.count():,} of its {rows:,} rows are filled"
    if not is_named and are_dates(list(map(str, column.iloc[:100].dropna()))):
        return "it holds dates or times"
    if name in raw.declared and column.nunique() <= max(10, 0.9 * rows):
        return None

    size, kind = _describe(column.cat.categories.to_series() if column.dtype == "category" else column)
    has_many_fractions = kind == "fractions" and size > min(10, rows / 3)
    hardly_repeats = rows >= 10 and size > rows * (0.9 if is_named else 0.5)
    if has_many_fractions or hardly_repeats:
        likeness = "" if kind == "text" else ", like a measurement"
        return f"it has {size:,} different values in {rows:,} rows{likeness}"
    if is_named:
        return None
    if size < 2:
        return "it has one value only" if _candidates(raw, name) else None
    if kind == "text" or (kind == "whole" and size <= (10 if raw.has_header else 2)):
        return None

    others = _candidates(raw, name)
    first_could_be = raw.names[0] in others
    if "text" in others.values() or (size > 10 and (first_could_be or size > rows / 5)):
        return f"it holds {size:,} different numbers, like a measurement"
    return None
