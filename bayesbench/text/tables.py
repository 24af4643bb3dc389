"""Rows as aligned text, CSV, JSON, Markdown or LaTeX, with users' text kept as text."""

import csv
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, TextIO

from bayesbench.arrays import blocks
from bayesbench.text import for_latex, for_markdown, for_spreadsheet, for_terminal

if TYPE_CHECKING:
    import pandas as pd

Record = Mapping[str, object]
Batches = Iterable[Sequence[Sequence[object]]]


def write_records(out: TextIO, form: str, records: Sequence[Record]) -> None:
    columns = list(dict.fromkeys(name for record in records for name in record))
    write(out, form, columns, [[[record.get(name) for name in columns] for record in records]], ".4f")


def write_frame(out: TextIO, form: str, frame: "pd.DataFrame") -> None:
    parts = (frame.iloc[rows] for rows in blocks(len(frame), 5000))
    batches = (part.astype(object).where(part.notna(), None).to_numpy().tolist() for part in parts)
    write(out, form, list(frame.columns), batches)


def write(out: TextIO, form: str, columns: Sequence[str], batches: Batches, floats: str = ".6g") -> None:
    """Writes each batch of rows as it comes. `floats` rounds the forms that are for people to read."""
    if form == "csv":
        _write_csv(out, columns, batches)
    elif form == "json":
        _write_json(out, columns, batches)
    elif form == "table":
        _write_aligned(out, columns, batches, floats)
    else:
        rows = [row for batch in batches for row in batch]
        out.write({"markdown": _markdown, "latex": _latex}[form](columns, rows, floats))


def show_cell(value: object, floats: str = ".4f") -> str:
    if isinstance(value, float):
        return format(value, ".2g" if floats == ".4f" and 0 < abs(value) < 1e-4 else floats)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else value.hex() if isinstance(value, bytes) else str(value)


def _numeric_columns(rows: Sequence[Sequence[object]], size: int) -> list[bool]:
    return [any(type(row[at]) in (int, float) for row in rows) for at in range(size)]


class _EndingInNewline:
    def __init__(self, out: TextIO) -> None:
        self.out = out

    def write(self, row: str) -> None:
        self.out.write(row[:-2] + "\n")


def _write_csv(out: TextIO, columns: Sequence[str], batches: Batches) -> None:
    is_terminal = out.isatty()

    def safe(value: object) -> object:
        if isinstance(value, str):
            return for_spreadsheet(for_terminal(value) if is_terminal else value)
        if isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False)
        return value.hex() if isinstance(value, bytes) else value

    def safe_column(values: tuple[object, ...]) -> Iterable[object]:
        kinds = set(map(type, values))
        if kinds <= {int, float, type(None)}:
            return values
        return map({text: safe(text) for text in set(values)}.get, values) if kinds == {str} else map(safe, values)

    # The writer quotes only the line breaks that its terminator holds, and a bare carriage return must be quoted too.
    writer = csv.writer(_EndingInNewline(out), lineterminator="\r\n")
    writer.writerow(map(safe, columns))
    for batch in batches:
        writer.writerows(zip(*map(safe_column, zip(*batch))))


def _write_json(out: TextIO, columns: Sequence[str], batches: Batches) -> None:
    # A query may give two columns one name, and an object would keep only the last.
    names = [f"{name}:{at}" if name in columns[:at] else name for at, name in enumerate(columns)]
    encode = json.JSONEncoder(allow_nan=False, default=bytes.hex).encode
    separator = "\n"
    out.write("[")
    for batch in filter(None, batches):
        try:
            lines = [encode(dict(zip(names, row))) for row in batch]
        except ValueError:  # JSON has no infinity.
            finite = ([str(v) if isinstance(v, float) and not math.isfinite(v) else v for v in row] for row in batch)
            lines = [encode(dict(zip(names, row))) for row in finite]
        out.write(separator + ",\n".join(lines))
        separator = ",\n"
    out.write("\n]\n")


def _write_aligned(out: TextIO, columns: Sequence[str], batches: Batches, floats: str) -> None:
    """The first batch sets the widths. Nothing is cut off or wrapped."""
    widths: list[int] = []
    to_right: list[bool] = []

    def plain(text: str) -> str:
        return text if text.isprintable() else for_terminal(text).replace("\n", "\\n").replace("\t", " ")

    def write_rows(rows: Iterable[Sequence[str]]) -> None:
        out.write("".join("  ".join(map(_pad, row, widths, to_right)).rstrip() + "\n" for row in rows))

    header = [plain(name) for name in columns]
    for batch in filter(None, batches):
        cells = [[plain(show_cell(value, floats)) for value in row] for row in batch]
        if not widths:
            widths += [max(map(_width, column)) for column in zip(header, *cells)]
            to_right += _numeric_columns(batch, len(header))
            write_rows([header, ["-" * width for width in widths]])
        write_rows(cells)
    if not widths:
        out.write("  ".join(header) + "\n")


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _pad(text: str, width: int, to_right: bool) -> str:
    gap = " " * (width - _width(text))
    return gap + text if to_right else text + gap


def _markdown(columns: Sequence[str], rows: Sequence[Sequence[object]], floats: str) -> str:
    header, *body = ([for_markdown(show_cell(value, floats)) for value in row] for row in [columns, *rows])
    rule = ["---:" if numeric else "---" for numeric in _numeric_columns(rows, len(columns))]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, rule, *body])


def _latex(columns: Sequence[str], rows: Sequence[Sequence[object]], floats: str) -> str:
    header, *body = (
        " & ".join(for_latex(show_cell(value, floats)) for value in row) + r" \\" for row in [columns, *rows]
    )
    alignment = "".join("r" if numeric else "l" for numeric in _numeric_columns(rows, len(columns)))
    lines = [
        rf"\begin{{tabular}}{{{alignment}}}",
        r"\toprule",
        header,
        r"\midrule",
        *body,
        r"\bottomrule",
        r"\end{tabular}",
    ]
    return "\n".join(lines) + "\n"
