"""Works out from the first lines of a text file or a sheet where its table starts, and how text is separated."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from bayesbench import limits
from bayesbench.data.raw import USUAL_TARGETS
from bayesbench.data.words import MISSING
from bayesbench.errors import BayesbenchError

SPACES, GAPS = " ", "  "  # Any run of blanks; or tabs and runs of two or more, so that cells can hold a space.
GAP = re.compile(r" *\t[ \t]*| {2,}")
FRACTION = re.compile(r"[+-]?\d*[.,]\d+")
NUMERIC = re.compile(r"[+\-−]?(\d[\d.,]*|[.,]\d+)([eE][+-]?\d+)?|[+-]?inf(inity)?", re.IGNORECASE)
_SIGNS = ("\t", ";", ",", "|")
_ABSENT = frozenset(MISSING)
SAMPLED_ROWS = 200
_SAMPLED_CELLS = 20_000


@dataclass
class Row:
    start: int
    """The number of lines before this row."""
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass
class Layout:
    header: list[str] | None
    title_lines: int
    data: list[Row]
    """The first rows of data."""
    separator: str = ","
    padded: bool = False
    """Whether spaces around the cells are only layout."""

    @property
    def skip(self) -> int:
        """The number of lines before the data."""
        return self.data[0].start


def split_rows(lines: Iterable[str], separator: str) -> Iterator[Row]:
    """Every row that is not empty."""
    if separator == SPACES:
        lines = (line.strip().replace("\t", " ") for line in lines)
    elif separator == GAPS:
        lines, separator = (GAP.sub("\t", line.strip()) for line in lines), "\t"
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    start = 0
    for cells in reader:
        row = Row(start, reader.line_num, list(map(str.strip, cells)))
        start = reader.line_num
        if any(row.cells):
            yield row


def detect(lines: list[str], name: str, header: str | None) -> Layout:
    widest = max((line.count(each) for line in lines for each in _SIGNS), default=0)
    limits.enforce("features", widest, name, "Select or reduce the features first.")
    separator = max([*_SIGNS, SPACES, GAPS], key=lambda each: _fitness(lines, each))
    layout = of_rows(list(split_rows(lines, separator)), name, header)
    body = "".join(lines[layout.skip :])
    spaced = body.count(f"{separator} ") + body.count(f" {separator}")
    padded = separator == SPACES or 2 * spaced >= body.count(separator)
    return replace(layout, separator=separator, padded=padded)


def of_rows(rows: list[Row], name: str, header: str | None) -> Layout:
    if not rows:
        raise BayesbenchError(f"{name} holds no data rows.")
    start, is_header = _find_start(rows, name, header)
    if not is_header:
        return Layout(None, start, rows[start:])
    if start + 1 == len(rows):
        raise BayesbenchError(f"{name} has a header but no data rows.")
    return Layout(rows[start].cells, start, rows[start + 1 :])


def _usual_width(rows: list[Row]) -> int:
    return Counter(len(row.cells) for row in reversed(rows[len(rows) // 3 :])).most_common(1)[0][0]


def _fitness(lines: list[str], separator: str) -> float:
    """Rows of one width, and cells that are numbers, both speak for a separator."""
    signs = " \t" if separator in (SPACES, GAPS) else separator
    if not any(sign in line for line in lines for sign in signs):
        return 0.0
    try:
        rows = list(split_rows(lines, separator))
    except csv.Error:
        return -1.0
    if not rows or (width := _usual_width(rows)) < 2:
        return 0.0
    even = sum(len(row.cells) == width for row in rows) / len(rows)
    cells = [cell for row in rows for cell in row.cells[: _SAMPLED_CELLS // len(rows)] if cell]
    return even + sum(NUMERIC.fullmatch(cell) is not None for cell in cells) / max(len(cells), 1)


def _find_start(rows: list[Row], name: str, header: str | None) -> tuple[int, bool]:
    """The index of the header or, without one, of the first data row; and which it is."""
    width = _usual_width(rows)
    filled = max(row.filled for row in rows[len(rows) // 3 :])
    fitting = [
        index
        for index, row in enumerate(rows[:30])
        if 2 * row.filled > filled and width - 1 <= len(row.cells) and not any(row.cells[width + 1 :])
    ] or [0]
    best, best_filled = None, 0
    for index in fitting:
        row, below = rows[index], rows[index + 1 :]
        verdict = _is_header(row.cells, [each.cells for each in below])
        if verdict and row.filled >= best_filled and (best is None or _has_numbers(below)):
            best, best_filled = index, row.filled
        elif best is not None:
            break
        elif len(row.cells) >= width and (verdict is False or row.filled >= filled):
            if verdict is None and header is None:
                raise BayesbenchError(
                    f"Line {row.start + 1} of {name} may be a header or a row of data: "
                    f"{', '.join(row.cells[:6])}. Say which with --header yes or --header no."
                )
            break
    if best is not None:
        return best, header != "no"
    if header == "yes":
        return fitting[0], True
    first_full = next(index for index, row in enumerate(rows) if len(row.cells) >= width or _is_short_data(row))
    return next((index for index in range(first_full, fitting[0]) if _has_numbers([rows[index]])), fitting[0]), False


def _is_short_data(row: Row) -> bool:
    return row.filled > 1 and FRACTION.fullmatch(row.cells[0]) is not None


def _has_numbers(rows: list[Row]) -> bool:
    return any(NUMERIC.fullmatch(cell) for row in rows[:5] for cell in row.cells)


def _is_header(cells: list[str], below: list[list[str]]) -> bool | None:
    """Whether a row is unlike the rows below it. None where that can't be told."""
    if not below:
        return not any(map(NUMERIC.fullmatch, cells))
    numbers: list[str] = []
    words = 0  # Words that stand above numbers.
    recurs = lone_text = False  # Whether a word is among those below it; or is not, though those are few.
    whole_below = True
    for position in sorted({*range(min(len(cells), 60)), *range(max(len(cells) - 10, 0), len(cells))}):
        cell = cells[position]
        column = [row[position] for row in below if position < len(row) and row[position] not in _ABSENT]
        if cell in _ABSENT or not column:
            continue
        numeric = list(filter(NUMERIC.fullmatch, column))
        if NUMERIC.fullmatch(cell):
            numbers.append(cell)
            whole_below &= all(map(str.isdigit, numeric))
        elif 2 * len(numeric) >= len(column):
            words += 1
        elif cell in column and cells not in below:
            recurs = True
        else:
            lone_text |= 5 * len(set(column)) <= len(column)
    if recurs and (numbers or words < 2):
        return False
    if not numbers:
        return not set(cells) <= _ABSENT
    if words > len(numbers) or any(cell.casefold() in USUAL_TARGETS for cell in cells):
        return True
    counts_up = len(numbers) > 1 and any(
        numbers[:50] == [str(first + step) for step in range(len(numbers[:50]))] for first in (0, 1)
    )
    if counts_up:
        return True if words or lone_text or not whole_below or len(numbers) > 7 else None
    return None if words or lone_text else False
