"""From a grid of cells, as text files and sheets hold, to named columns."""

import numpy as np

from bayesbench.data.raw import UNNAMED, RawTable, distinct_names
from bayesbench.data.readers.layout import FRACTION, NUMERIC, Layout
from bayesbench.data.words import is_absent
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import count


def column_names(layout: Layout) -> list[str]:
    used = sorted(max(at for at, cell in enumerate(row.cells) if cell) + 1 for row in layout.data)
    usual = used[len(used) * 3 // 4]
    if layout.header is None:
        return [str(position) for position in range(usual)]
    header = list(layout.header)
    while len(header) > usual and not header[-1]:
        header.pop()
    if len(header) == usual - 1 and _first_column_is_unnamed(layout):
        header.insert(0, "")
    return distinct_names(header)


def _first_column_is_unnamed(layout: Layout) -> bool:
    """Under a header that is one name short: R's row names, or labels that stand before the numbers."""
    first_cells = [row.cells[0] for row in layout.data]
    if len(set(first_cells)) == len(first_cells):
        return not any(map(FRACTION.fullmatch, first_cells))
    others = (cell for row in layout.data for cell in row.cells[1:])
    are_numbers = all(NUMERIC.fullmatch(cell) or is_absent(cell) for cell in others)
    return are_numbers and not any(map(NUMERIC.fullmatch, first_cells))


def name_columns(raw: RawTable, names: list[str], layout: Layout) -> None:
    """Gives a frame with numbered columns its names. Drops the empty rows and columns that stray separators make."""
    frame = raw.frame
    if frame[0].isna().any() and (empty := frame.isna().all(axis=1)).any():
        frame = frame[~empty].reset_index(drop=True)
    beyond = frame.iloc[:, len(names) :].astype(object).replace(r"^\s*$", np.nan, regex=True).notna().any(axis=1)
    if beyond.any():
        raise BayesbenchError(
            f"{raw.place(int(beyond.argmax()))} has more values than the table's {len(names)} columns. "
            "Put quotes around text that holds the separator, or name the extra column."
        )
    frame = frame.iloc[:, : len(names)].set_axis(names, axis=1)
    unnamed = [name for name in names if name.startswith(UNNAMED) or not raw.has_header]
    raw.frame = frame.drop(columns=[name for name, used in frame[unnamed].count().items() if not used])
    if layout.title_lines:
        log.info(f"{raw.name}: skipped {count(layout.title_lines, 'line')} of text above the table.")
