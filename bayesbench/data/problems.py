"""Faults of single columns, gathered so that one refusal names them all."""

import shlex
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesbench.data.raw import RawTable
from bayesbench.errors import BayesbenchError

_MOST_COLUMNS = 200
_HAS_PARTS = (list, tuple, set, dict, np.ndarray, complex)


@dataclass(frozen=True)
class Problem:
    column: str
    finding: str
    """Follows the column's name, as in "is infinite"."""
    remedy: str
    """{drop}, {keep}, {categorical} and {group} stand for that option, given for each column with this remedy."""
    row: int | None = None


def refuse(raw: RawTable, problems: Iterable[Problem]) -> None:
    """Raises one error, with a paragraph for each kind of problem, if there is any."""
    by_remedy = defaultdict(list)
    for problem in problems:
        by_remedy[problem.remedy].append(problem)
    if by_remedy:
        raise BayesbenchError("\n".join(_paragraph(raw, alike) for alike in by_remedy.values()))


def refuse_cells_with_parts(raw: RawTable, names: list[str]) -> None:
    """A cell must hold one value."""
    kinds = dict(raw.frame.dtypes.items())
    problems = []
    for name in names:
        kind = kinds[name]
        may_have_parts = kind.kind in "cO" and not isinstance(kind, pd.StringDtype | pd.CategoricalDtype)
        if may_have_parts and any(issubclass(each, _HAS_PARTS) for each in set(map(type, raw.frame[name]))):
            parts = "complex numbers" if kind.kind == "c" else "lists or records"
            problems.append(Problem(name, f"holds {parts}", "Give each part a column of its own, or use {drop}."))
    refuse(raw, problems)


def as_options(option: str, columns: Iterable[str]) -> str:
    """Ready to paste into a shell."""
    return " ".join(f"--{option} {shlex.quote(column)}" for column in columns)


def _paragraph(raw: RawTable, problems: list[Problem]) -> str:
    first, *others = shown = problems[:_MOST_COLUMNS]
    # Finding a line number takes a pass over the file, so only the first problem gets one.
    place = f"In {raw.name}, column {first.column!r}" if first.row is None else raw.place(first.row, first.column)
    findings = [f"{place} {first.finding}"]
    for problem in others:
        row = "" if problem.row is None else f" (data row {problem.row})"
        findings.append(f"column {problem.column!r}{row} {problem.finding}")
    if len(problems) > len(shown):
        findings.append(f"and so on in {len(problems) - len(shown):,} more columns")
    columns = [problem.column for problem in shown]
    options = {option: as_options(option, columns) for option in ("drop", "keep", "categorical")}
    return f"{'; '.join(findings)}. {first.remedy.format(**options, group=as_options('group', columns[:1]))}"
