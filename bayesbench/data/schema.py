"""How the training table was read, so that test rows and new rows are read the same way."""

from dataclasses import dataclass, replace

import numpy as np

from bayesbench import limits
from bayesbench.data.matrix import as_matrix, is_finite
from bayesbench.data.numbers import as_numbers, as_shown, distinct_texts, is_absent
from bayesbench.data.raw import RawTable, from_arrays
from bayesbench.data.reading import DecimalMark
from bayesbench.data.table import UNSEEN, Column, Table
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
        return self.read_other(from_arrays("the rows", rows))

    def read_other(self, raw: RawTable) -> Table:
        """A table other than the one that this schema was learnt from."""
        return self.convert(replace(raw, decimal=raw.decimal or self.decimal), self._match(raw))

    def convert(self, raw: RawTable, names: list[str]) -> Table:
        """`names` are what the raw table calls this schema's columns."""
        features = sum(1 if column.categories is None else len(column.categories) for column in self.columns)
        limits.enforce_shape(len(raw.frame), features, raw.name)
        frame = raw.frame[names]
        for column, name, kind in zip(self.columns, names, frame.dtypes):
            if column.categories is not None:
                frame[name] = _category_indices(raw, name, column.categories)
            elif kind.kind not in "biuf":
                frame[name] = as_numbers(raw, name, required=True)
        values = as_matrix(frame)
        if not is_finite(values) and np.isinf(values).any():
            row, position = np.argwhere(np.isinf(values))[0]
            place = raw.place(int(frame.index[row]), names[position])
            raise BayesbenchError(f"{place} is infinite. Correct it, or empty it.")
        return Table(self.columns, values)

    def _match(self, raw: RawTable) -> list[str]:
        """What another table calls these columns: found by name, in any order and letter case."""
        names = list(raw.frame.columns)
        if not (self.has_header and raw.has_header):
            return self._match_by_position(raw)
        known = {name.casefold(): name for name in names} | {name: name for name in names}
        found = {column.name: known.get(column.name, known.get(column.name.casefold())) for column in self.columns}
        if absent := [repr(name) for name, match in found.items() if match is None]:
            raise BayesbenchError(f"{raw.name} lacks the columns {show_some(absent)}. It has {show_some(names)}.")
        return [match for match in found.values() if match is not None]

    def _match_by_position(self, raw: RawTable) -> list[str]:
        names = list(raw.frame.columns)
        if len(names) == len(self.columns):
            return names
        lacks_only_the_last = len(names) == self.width - 1 and max(self.positions) < len(names)
        if len(names) == self.width or lacks_only_the_last:
            return [names[position] for position in self.positions]
        raise BayesbenchError(
            f"Without two headers, columns go by position, but {raw.name} has {len(names)} columns "
            f"and the training data {self.width}."
        )


def _category_indices(raw: RawTable, name: str, categories: tuple[str, ...]) -> np.ndarray:
    codes, texts = distinct_texts(raw.frame[name])
    index_of = {category.casefold(): index for index, category in enumerate(categories)}
    index_of |= {category: index for index, category in enumerate(categories)}
    indices = []
    for text in map(as_shown, texts):
        otherwise = np.nan if is_absent(text) else UNSEEN
        indices.append(index_of.get(text, index_of.get(text.casefold(), otherwise)))
    if new := [repr(text) for text, index in zip(texts, indices) if index == UNSEEN]:
        log.warning(f"{raw.name}, column {name!r}: {show_some(new)} did not occur in training, and match no category.")
    return np.array([*indices, np.nan])[codes]
