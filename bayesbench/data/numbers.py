"""Columns of text that may be numbers."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import numpy as np
import pandas as pd

from bayesbench.data.problems import Problem
from bayesbench.data.reading import DecimalMark
from bayesbench.data.words import as_text, is_absent, shorten

_SIGNS: dict[DecimalMark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
"""The sign of decimals, and that of thousands."""
_NUMBER = r"[+-]?((\d+|[1-9]\d{{0,2}}([{group} '\xa0\u202f]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?"
_NUMBERS = {style: re.compile(_NUMBER.format(mark=m, group=g), re.ASCII) for style, (m, g) in _SIGNS.items()}
_WORDS = {"true": 1.0, "false": 0.0} | {
    sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")
}
_ABSENT_AMONG_NUMBERS = {"none", "-", "--", ".", "–", "—", "missing"}
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d(:\d\d)?)([ T].*)?")
_WITH_UNIT = re.compile(r"[-(]?[$€£¥]\s*-?[\d.,]+\)?|-?[\d.,]+\s*[%$€£¥]|-?\d*[.,]\d+\s*[^\W\d]{1,5}|\([\d.,]+\)")
_SAMPLED_ROWS = 1000


@dataclass(frozen=True)
class NotNumbers:
    """Why a column is not one of numbers, with the first cell that shows it."""

    why: Literal["words", "stray word", "comma"]
    row: int
    text: str

    def problem(self, column: str, other_ways: str = "") -> Problem:
        holds = f"holds {shorten(self.text)!r}"
        if self.why == "comma":
            remedy = "Say which with --decimal comma or --decimal point."
            return Problem(column, f"{holds}, where the comma may mark decimals or thousands", remedy, self.row)
        remedy = f"Correct it, or empty the cell. {other_ways}".strip()
        return Problem(column, f"{holds}, which is not a plain number", remedy, self.row)


def are_dates(texts: list[str]) -> bool:
    return 2 * sum(_DATE.fullmatch(text) is not None for text in texts[:100]) > len(texts[:100])


def decimal_marks(texts: Iterable[str]) -> set[DecimalMark]:
    """The marks that these cells show. `0,5` and `1.234,5` are numbers with one mark only; `1,234` is with either."""
    marks: set[DecimalMark] = set()
    for text in set(texts):
        if "," in text or "." in text:
            plain = _plain(text).removesuffix("%").rstrip()
            fitting = [style for style, pattern in _NUMBERS.items() if pattern.fullmatch(plain)]
            if len(fitting) == 1 and plain[-1].isdigit():  # `1.` is how German writes "first".
                marks.add(fitting[0])
    return marks


def shown_mark(frame: pd.DataFrame, besides: Collection[object] = ()) -> DecimalMark | None:
    """The one mark that a table's text shows, going by rows from all over it."""
    rows = frame.iloc[:: len(frame) // _SAMPLED_ROWS + 1]
    names = [name for name, kind in frame.dtypes.items() if kind.kind == "O" and name not in besides]
    return sole_mark(decimal_marks(cell for name in names for cell in rows[name].tolist() if isinstance(cell, str)))


def sole_mark(marks: set[DecimalMark]) -> DecimalMark | None:
    return next(iter(marks)) if len(marks) == 1 else None


def as_numbers(column: pd.Series, decimal: DecimalMark | None) -> np.ndarray | NotNumbers:
    """A column of any type as floats. Only text is parsed: a cell that holds a number keeps it."""
    if column.dtype.kind == "m":
        return np.asarray(column.dt.total_seconds(), dtype=float)
    codes, distinct = pd.factorize(column)
    cells = [
        float(cell) if isinstance(cell, int | float | Decimal | np.integer | np.floating) else _plain(as_text(cell))
        for cell in distinct.tolist()
    ]
    is_percent = all(isinstance(cell, str) and (cell.endswith("%") or _is_gap(cell)) for cell in cells)
    if is_percent:
        cells = [str(cell).removesuffix("%").rstrip() for cell in cells]

    def not_numbers(why: Literal["words", "stray word", "comma"], index: int) -> NotNumbers:
        return NotNumbers(why, int(column.index[np.argmax(codes == index)]), as_text(distinct[index]).strip())

    styles: list[DecimalMark] = ["comma", "point"] if decimal == "comma" else ["point", "comma"]
    expected, other = ([_parse(cell, style) for cell in cells] for style in styles)
    parsed = other if other.count(None) < expected.count(None) else expected
    if None in parsed:
        rows = np.bincount(codes[codes >= 0], minlength=len(cells))
        return not_numbers("words" if _is_mostly_words(cells, parsed, rows) else "stray word", parsed.index(None))
    if decimal is None and None not in expected and None not in other:
        for index, cell in enumerate(cells):
            if "," in str(cell) and expected[index] != other[index]:
                return not_numbers("comma", index)
    numbers = np.array([*parsed, np.nan])[codes]
    return numbers / 100 if is_percent else numbers


def _plain(text: str) -> str:
    return text.strip().lower().replace("−", "-")


def _is_gap(text: str) -> bool:
    return is_absent(text) or text in _ABSENT_AMONG_NUMBERS


def _parse(cell: str | float, style: DecimalMark) -> float | None:
    """NaN for a gap, and None for a word."""
    if not isinstance(cell, str):
        return cell
    if _is_gap(cell):
        return np.nan
    if not _NUMBERS[style].fullmatch(cell):
        return _WORDS.get(cell)
    mark, group = _SIGNS[style]
    return float(re.sub(rf"[{group} '\xa0\u202f]", "", cell).replace(mark, "."))


def _is_mostly_words(cells: list[str | float], parsed: list[float | None], rows: np.ndarray) -> bool:
    """`rows` counts the rows that hold each cell. `$12` and `1.5 kg` count as numbers, to be corrected."""
    words = numbers = 0
    for cell, number, size in zip(cells, parsed, rows.tolist()):
        if number is None and not _WITH_UNIT.fullmatch(str(cell)):
            words += size
        elif number is None or not np.isnan(number):
            numbers += size
    return words > numbers
