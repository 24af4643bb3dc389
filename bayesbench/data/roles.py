"""What the options make of each column: the class, a split, dropped, or a feature."""

from dataclasses import dataclass

import pandas as pd

from bayesbench.data import splits
from bayesbench.data.problems import Problem, refuse, refuse_cells_with_parts
from bayesbench.data.raw import RawTable, find_column
from bayesbench.data.reading import Reading
from bayesbench.data.target import choose_target, target_names


@dataclass(frozen=True, eq=False)
class Roles:
    target: str
    labels: pd.Series
    group: pd.Series | None
    folds: list[splits.FoldColumn]
    features: list[str]
    """The columns with no other role. Some may yet be left out."""
    keep: set[str]
    categorical: set[str]


def text_columns(names: list[str], reading: Reading) -> list[str]:
    """The columns whose spelling counts: in a label, a group or a category, `007` is not the number 7."""
    wanted = [reading.group, *splits.fold_names(reading.fold_column, names), *reading.categorical]
    found = [find_column(name, names) for name in wanted if isinstance(name, str)]
    return [*target_names(names, reading), *(name for name in found if name is not None)]


def assign_roles(raw: RawTable, reading: Reading) -> Roles:
    dropped = {raw.column(name, "--drop") for name in reading.drop}
    keep = {raw.column(name, "--keep") for name in reading.keep}
    categorical = {raw.column(name, "--categorical") for name in reading.categorical}
    refuse_cells_with_parts(raw, [name for name in raw.names if name not in dropped])
    group = splits.group_column(raw, reading.group)
    folds = splits.fold_columns(raw, reading.fold_column)

    taken = dict.fromkeys(dropped, "is left out by --drop")
    taken |= {fold.values.name: "gives the folds" for fold in folds}
    if group is not None:
        taken[group.name] = "gives the groups"
    remedy = "Leave that option out."
    idle = []
    if raw.labels is not None and reading.target in (None, raw.labels.name):
        target, labels = str(raw.labels.name or "y"), raw.labels
    else:
        target = choose_target(raw, reading)
        labels = raw.frame[target]
        taken[target] = "is the class"
        if target in dropped:
            idle.append(Problem(target, "is the class, so --drop has no effect on it", remedy))
    for option, names in (("--keep", keep), ("--categorical", categorical)):
        for name in sorted(names & taken.keys()):
            idle.append(Problem(name, f"{taken[name]}, so {option} has no effect on it", remedy))
    refuse(raw, idle)
    return Roles(target, labels, group, folds, [name for name in raw.names if name not in taken], keep, categorical)
