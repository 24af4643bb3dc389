"""A leaderboard as plain records, aligned text, Markdown or LaTeX."""

import io
from collections.abc import Callable
from typing import Literal

from bayesbench.analysis.leaderboard import Cell, Leaderboard
from bayesbench.arrays import blocks
from bayesbench.text import for_latex, for_markdown, for_terminal, tables
from bayesbench.text.tables import Record

_UNCORRECTED = "Uncorrected: the raw best of many configs, which scores too well."
# What fits a page of LaTeX's article class in \footnotesize.
_ROWS_ON_A_PAGE, _CHARACTERS_ACROSS, _LONGEST_NAME = 48, 78, 30


def as_records(board: Leaderboard) -> list[Record]:
    """Unrounded. A column with intervals is followed by their two ends, and by whether it is corrected."""
    rows = board.rows | board.footer
    records = []
    for name, cells in rows.items():
        record: dict[str, object] = {board.corner: name}
        for at, (column, cell) in enumerate(zip(board.columns, cells)):
            column = f"{column} (classifier)" if column == board.corner else column
            record[column] = cell.value
            if any(each[at].interval for each in rows.values()):
                record[f"{column}_low"], record[f"{column}_high"] = cell.interval or (None, None)
                record[f"{column}_corrected"] = cell.value is not None and not cell.is_uncorrected
        records.append(record)
    return list(records)


def _text(cell: Cell, bold: Callable[[str], str], dash: str = "–", dagger: str = "†") -> str:
    if cell.value is None:
        return "failed" if cell.has_failed else ""
    text = f"{cell.value:.{cell.digits}f}"
    text = (bold(text) if cell.is_best else text) + (dagger if cell.is_uncorrected else "")
    if cell.interval is None:
        return text
    low, high = (f"{bound:.{cell.digits}f}" for bound in cell.interval)
    return f"{text} ({low}{dash if cell.interval[0] >= 0 else ' to '}{high})"


def _has_uncorrected(board: Leaderboard) -> bool:
    return any(cell.is_uncorrected for cells in board.rows.values() for cell in cells)


def render(board: Leaderboard, form: Literal["table", "markdown", "latex"]) -> str:
    return {"table": _aligned, "markdown": _markdown, "latex": _latex}[form](board)


def _aligned(board: Leaderboard) -> str:
    rows = [
        [name, *(_text(cell, "{}*".format) for cell in cells)] for name, cells in (board.rows | board.footer).items()
    ]
    out = io.StringIO()
    tables.write(out, "table", [board.corner, *board.columns], [rows])
    key = f"* The best. † {_UNCORRECTED}" if _has_uncorrected(board) else "* The best."
    return f"{for_terminal(board.caption)}\n\n{out.getvalue()}\n{key}\n"


def _markdown(board: Leaderboard) -> str:
    lines = [[for_markdown(name) for name in (board.corner, *board.columns)], ["---", *["---:"] * len(board.columns)]]
    for name, cells in (board.rows | board.footer).items():
        lines.append([for_markdown(name), *(_text(cell, "**{}**".format) for cell in cells)])
    table = "".join(f"| {' | '.join(line)} |\n" for line in lines)
    key = f" † {_UNCORRECTED}" if _has_uncorrected(board) else ""
    return f"{table}\n{for_markdown(board.caption)}{key}\n"


def _shortened(name: str) -> str:
    """In the middle, since names often differ only at their end."""
    half = _LONGEST_NAME // 2 - 1
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}...{name[-half:]}"


def _column_groups(board: Leaderboard) -> list[list[int]]:
    """As many columns as fit across a page."""
    rows = board.rows | board.footer
    room = _CHARACTERS_ACROSS - max(len(_shortened(name)) for name in (board.corner, *rows))
    groups: list[list[int]] = [[]]
    used = 0.0
    for at, column in enumerate(board.columns):
        heading = max(map(len, _heading_lines(column)))
        width = 1.5 + max(heading, *(len(_text(cells[at], "{} ".format)) for cells in rows.values()))
        if groups[-1] and used + width > room:
            groups.append([])
            used = 0.0
        groups[-1].append(at)
        used += width
    return groups


def _heading_lines(name: str) -> list[str]:
    """A classifier's steps go under its name."""
    model, bracket, rest = name.partition(" (")
    return [_shortened(model), _shortened(f"({rest}")] if bracket else [_shortened(name)]


def _latex(board: Leaderboard) -> str:
    """Tables that each fit a page. They need the package booktabs and no other."""

    def line(name: str, cells: list[Cell], columns: list[int]) -> str:
        texts = (_text(cells[at], r"\textbf{{{}}}".format, "--", r"\textsuperscript{\dag}") for at in columns)
        return " & ".join([for_latex(_shortened(name)), *texts]) + r" \\"

    def heading(name: str) -> str:
        lines = [for_latex(each) for each in _heading_lines(name)]
        return lines[0] if len(lines) == 1 else r"\shortstack[r]{" + r" \\ ".join(lines) + "}"

    names, pieces = list(board.rows), []
    for columns in _column_groups(board):
        for part in blocks(len(names), _ROWS_ON_A_PAGE):
            lines = [
                rf"\noindent\begin{{tabular}}{{l{'r' * len(columns)}}}",
                r"\toprule",
                " & ".join([board.corner, *(heading(board.columns[at]) for at in columns)]) + r" \\",
                r"\midrule",
                *(line(name, board.rows[name], columns) for name in names[part]),
            ]
            if board.footer and part.stop == len(names):
                lines += [r"\midrule", *(line(name, cells, columns) for name, cells in board.footer.items())]
            pieces.append("\n".join([*lines, r"\bottomrule", r"\end{tabular}\par\medskip"]))
    key = rf" \dag\ {_UNCORRECTED}" if _has_uncorrected(board) else ""
    caption = rf"\noindent {for_latex(board.caption)} The best is in bold.{key}\par"
    return "\n".join([r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}", *pieces, caption, r"\endgroup", ""])
