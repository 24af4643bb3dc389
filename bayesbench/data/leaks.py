"""Columns that would give a score that new rows can't match: IDs, and copies of the class."""

import re
from typing import Literal

import numpy as np
import pandas as pd

from bayesbench.data.matrix import row_blocks
from bayesbench.data.raw import UNNAMED, RawTable

_ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid)|id[\W_].*)|.*[a-z](Id|ID)")
_ROW_WORDS = re.compile(r"unnamed \d+|level 0|index|idx|#|no|nr|obs|record|row ?(names?|id|number|no)?")
_ID_WORDS = re.compile(
    r"sample|case|patient|subject|participant|speaker|person|user|customer|client|specimen"
    r"|(.* )?(no|nr|nbr|num|number|serial)"
)
_MEASURE_WORDS = re.compile(
    r"\b(age|year|yr|month|week|day|hour|minute|duration|area|pixel|size|length|width|height|depth|distance|weight|mass"
    r"|volume|dose|temperature|price|cost|income|salary|amount|population|score)s?\b"
)
_DATE_WORDS = re.compile(r"day|(.* )?date")
_FEWEST_ROWS = 8
_FEWEST_GROUPS = 8
_SCREENED_ROWS = 200

Verdict = Literal["row numbers", "an ID", "dates or times", "doubtful"]


def name_words(name: str) -> str:
    """`CaseNo.` and `case_no` are both `case no`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced)).casefold()


def is_id_name(name: str) -> bool:
    """Whether the name alone says so, as `Id` and `plot_id` do."""
    return _ID_NAME.fullmatch(name) is not None


def may_be_id_name(name: str) -> bool:
    """Also names such as `patient` and `case_no`, for which the values decide."""
    words = name_words(name)
    return is_id_name(name) or bool(_ID_WORDS.fullmatch(words) or _ROW_WORDS.fullmatch(words))


def find_numbered(raw: RawTable, names: list[str]) -> dict[str, Verdict]:
    """Those of these columns of numbers that count the rows, or may."""
    if len(raw.frame) < _FEWEST_ROWS or not names:
        return {}
    # Most columns are ruled out by their first rows, all at once.
    head = raw.frame.iloc[:_SCREENED_ROWS][names].to_numpy(dtype=np.float64, na_value=np.nan)
    is_whole = (np.isnan(head) | (head == np.rint(head))).all(axis=0)
    head = np.where(np.isinf(head), np.nan, head)
    seldom_repeats = (np.diff(np.sort(head, axis=0), axis=0) != 0).mean(axis=0) > 0.8
    keeps_one_direction = np.abs(np.nansum(np.sign(np.diff(head, axis=0)), axis=0)) > 0.6 * len(head)
    has_telling_name = np.array([name.startswith(UNNAMED) or name.lower().endswith(("date", "day")) for name in names])
    suspects = np.flatnonzero(is_whole & (seldom_repeats | keeps_one_direction | has_telling_name))
    verdicts = {names[at]: _judge(raw, names[at]) for at in suspects}
    return {name: verdict for name, verdict in verdicts.items() if verdict is not None}


def _judge(raw: RawTable, name: str) -> Verdict | None:
    column = raw.frame[name].dropna()
    values = column.to_numpy(dtype=np.float64)
    if len(values) < _FEWEST_ROWS or not np.isfinite(values).all():
        return None
    if _DATE_WORDS.fullmatch(name_words(name)) and values.min() > 25_000 and values.max() < 60_000:
        return "dates or times"  # As a spreadsheet counts them, in days since 1900.
    is_named = may_be_id_name(name)
    if not is_named and _MEASURE_WORDS.search(name_words(name)):
        return None
    is_headerless_first = name == "0" and not raw.has_header
    verdict = _judge_order(values)
    fills_its_range = np.ptp(values) == len(values) - 1
    if not (verdict or is_named or is_headerless_first or fills_its_range) or (values % 1).any():
        return None
    distinct = column.nunique()
    is_unique = distinct == len(values)
    if verdict == "row numbers" or (fills_its_range and is_unique) or (name.startswith(UNNAMED) and distinct > 10):
        return "row numbers"
    if (is_named or is_headerless_first) and (is_unique or verdict):
        return "an ID"
    if (is_named or is_headerless_first) and distinct > 0.9 * len(values) and len(values) >= 100:
        return "doubtful"
    return verdict


def _judge_order(values: np.ndarray) -> Verdict | None:
    """Whether whole numbers follow the file's order, rising or falling, with gaps and a few restarts."""
    steps = np.diff(values)
    if (steps < 0).sum() > (steps > 0).sum():
        values, steps = values[::-1], -steps[::-1]
    ties, restarts = int((steps == 0).sum()), np.flatnonzero(steps < 0)
    if ties + len(restarts) > len(values) // 20:
        return None
    peaks = values[restarts] - values.min()
    if len(peaks) >= 3 and peaks.min() > 0.85 * peaks.max():
        return None  # A cycle, such as the day of the month.
    # A sorted measurement whose usual step is s ties about once in 3s rows. A count of the rows does not.
    usual_step = np.median(steps)
    ties_of_a_measurement = len(values) / (3 * usual_step)
    if ties_of_a_measurement > 5 + 3 * ties or (usual_step == 1 and not ties):
        return "row numbers"
    return "doubtful"


def repeats(column: pd.Series) -> bool:
    return bool(column.nunique() < 0.9 * column.count())


def marks_groups(column: pd.Series, y: np.ndarray) -> bool:
    """Whether it is named like a patient's ID, has many values that repeat, and these nearly fix the class."""
    if not may_be_id_name(column.name) or _ROW_WORDS.fullmatch(name_words(column.name)):
        return False
    codes, values = pd.factorize(column)
    codes, y = codes[codes >= 0], y[codes >= 0]
    if len(values) < _FEWEST_GROUPS or len(values) <= len(np.unique(y)) or not repeats(column):
        return False
    # The chance that a row's class differs from that of another row: in its own group, and in the whole table.
    group_size = np.bincount(codes)[codes]
    same_class = pd.Series(y).groupby([codes, y]).transform("size").to_numpy()
    has_company = group_size > 1
    within = np.mean((group_size - same_class)[has_company] / (group_size[has_company] - 1))
    overall = 1 - np.sum((np.bincount(y) / len(y)) ** 2)
    return bool(within < 0.25 * overall)


def constant_in_classes(values: np.ndarray, y: np.ndarray) -> dict[int, pd.Series]:
    """The columns that vary between classes and never within one, by position, each with its value by class."""
    present = np.flatnonzero(np.bincount(y))
    example_row = np.zeros(y.max() + 1, dtype=int)
    example_row[y] = np.arange(len(y))
    examples = values[example_row]
    suspects = np.flatnonzero(np.ptp(examples[present], axis=0) != 0)
    for rows in row_blocks(*values.shape):
        own, expected = values[rows, suspects], examples[y[rows]][:, suspects]
        differs = (own < expected) | (own > expected)  # A gap differs from nothing, so it makes a poor example.
        row, column = np.nonzero(np.isnan(expected) & ~np.isnan(own))
        examples[y[rows][row], suspects[column]] = own[row, column]
        suspects = suspects[~differs.any(axis=0)]
        if not len(suspects):
            return {}
    found = {}
    for position in suspects.tolist():
        column = pd.Series(values[:, position])
        lowest, highest = column.groupby(y).min(), column.groupby(y).max()
        if column.count() >= 3 * len(present) and (lowest == highest).all() and lowest.nunique() > 1:
            found[position] = lowest
    return found
