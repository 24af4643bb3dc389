"""How the training table was read, so that test rows and new rows are read the same way."""

from dataclasses import dataclass

import numpy as np

from bayesbench import limits
from bayesbench.data.matrix import as_matrix, is_finite
from bayesbench.data.numbers import NotNumbers, as_numbers, shown_mark
from bayesbench.data.problems import Problem, refuse, refuse_cells_with_parts
from bayesbench.data.raw import RawTable, from_arrays
from bayesbench.data.reading import DecimalMark
from bayesbench.data.table import UNSEEN, Column, Table
from bayesbench.data.words import as_shown, distinct_texts, is_absent, shorten, spelling_key
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import show_some


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    positions: tuple[int, ...]
    """Where the columns stood, for matching rows that have no header."""
    width: int
    """How many columns the source had, the class and those left out among them."""
    has_header: bool
    decimal: DecimalMark | None = None

    def read(self, rows: object) -> Table:
        """A DataFrame, whose columns go by name in any order, or an array laid out like the training table."""
        raw = from_arrays("the rows", rows)
        raw.decimal = shown_mark(raw.frame, raw.declared) or self.decimal
        return self.read_other(raw)

    def read_other(self, raw: RawTable) -> Table:
        """A table other than the one that this schema was learnt from."""
        found = self._find(raw.names, raw.has_header)
        absent = [repr(column.name) for column, name in zip(self.columns, found) if name is None]
        if absent and self.has_header and raw.has_header:
            raise BayesbenchError(
                f"{raw.name} lacks the columns {show_some(absent, 200)}. It has {show_some(raw.names)}."
            )
        if absent:
            raise BayesbenchError(
                f"Without two headers, columns go by position, but {raw.name} has {len(raw.names)} columns "
                f"and the training data {self.width}."
            )
        names = [name for name in found if name is not None]
        refuse_cells_with_parts(raw, names)
        return self.convert(raw, names)

    def categorical_among(self, names: list[str], has_header: bool) -> list[str]:
        """Those of another table's columns that hold categories."""
        found = zip(self.columns, self._find(names, has_header))
        return [name for column, name in found if name is not None and column.categories is not None]

    def convert(self, raw: RawTable, names: list[str]) -> Table:
        """`names` are what the raw table calls this schema's columns."""
        limits.enforce_shape(len(raw.frame), sum(column.width for column in self.columns), raw.name)
        frame = raw.frame[names]
        problems = []
        for column, name, kind in zip(self.columns, names, frame.dtypes):
            if column.categories is not None:
                frame[name] = _category_indices(raw, name, column.categories)
            elif kind.kind not in "biuf":
                numbers = as_numbers(frame[name], raw.decimal)
                if isinstance(numbers, NotNumbers):
                    problems.append(numbers.problem(name))
                else:
                    frame[name] = numbers
        refuse(raw, problems)
        values = as_matrix(frame)
        if not is_finite(values):
            _refuse_infinities(raw, names, values)
        return Table(self.columns, values)

    def _find(self, names: list[str], has_header: bool) -> list[str | None]:
        """What another table calls each column: by name in any letter case if both have headers, else by position."""
        if self.has_header and has_header:
            known = {as_shown(name).casefold(): name for name in names} | {name: name for name in names}
            return [known.get(column.name, known.get(as_shown(column.name).casefold())) for column in self.columns]
        if len(names) == len(self.columns):
            return list(names)
        lacks_only_the_last = len(names) == self.width - 1 and max(self.positions) < len(names)
        if len(names) == self.width or lacks_only_the_last:
            return [names[position] for position in self.positions]
        return [None] * len(self.columns)


def _category_indices(raw: RawTable, name: str, categories: tuple[str, ...]) -> np.ndarray:
    codes, texts = distinct_texts(raw.frame[name])
    exact = {category: index for index, category in enumerate(categories)}
    alike = {spelling_key(category): index for index, category in enumerate(categories)}
    indices = []
    for text in map(as_shown, texts):
        otherwise = np.nan if is_absent(text) else UNSEEN
        indices.append(exact.get(text, alike.get(spelling_key(text), otherwise)))
    if new := [repr(shorten(text)) for text, index in zip(texts, indices) if index == UNSEEN]:
        log.warning(f"{raw.name}, column {name!r}: {show_some(new)} did not occur in training, so no category fits.")
    return np.array([*indices, np.nan])[codes]


def _refuse_infinities(raw: RawTable, names: list[str], values: np.ndarray) -> None:
    infinite = np.isinf(values)
    problems = []
    for position in np.flatnonzero(infinite.any(axis=0)):
        row = int(raw.frame.index[infinite[:, position].argmax()])
        problems.append(Problem(names[position], "is infinite", "Correct it, or empty the cell.", row))
    refuse(raw, problems)
