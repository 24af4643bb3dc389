"""What `bayesbench run` prints for people."""

import io
from collections import defaultdict

import numpy as np

from bayesbench.analysis.score_table import mean_ranks
from bayesbench.analysis.standing import Standing
from bayesbench.api.result import Result
from bayesbench.api.sweep_result import SweepResult
from bayesbench.report.winners import winner_row
from bayesbench.text import count, for_terminal, show_some, tables
from bayesbench.text.tables import Record

_MOST_IN_FULL, _MOST_ROWS = 8, 16


def overview(result: Result) -> str:
    """Each sweep's winner; or for a study of many, a screenful."""
    datasets = {each.ranking.sweep.dataset for each in result.sweeps}
    is_study = len(datasets) > 1 and len(result) > _MOST_IN_FULL
    records, lines = _study(result.sweeps) if is_study else _each_sweep(result.sweeps)
    out = io.StringIO()
    tables.write_records(out, "table", records)
    return out.getvalue() + "\n" + "".join(f"{for_terminal(line)}\n" for line in lines)


def _trials(sweeps: list[SweepResult]) -> str:
    computed, reused, failed = np.sum(
        [(each.tally.computed, each.tally.reused, each.tally.failed) for each in sweeps], axis=0
    )
    return f"{count(computed, 'trial')} computed, {reused:,} reused, {failed:,} failed."


def _each_sweep(sweeps: list[SweepResult]) -> tuple[list[Record], list[str]]:
    lines = []
    for each in sweeps:
        ranking, line = each.ranking, f"Sweep {each.ranking.sweep.sweep_id}: {_trials([each])}"
        if ranges := each.standing.within_one_se:
            others = ", with the other parameters at the winner's" if len(ranges) > 1 else ""
            line += f" Within one standard error of the best{others}: {ranking.show_values(ranges)}."
        if ranking.sweep.preprocess and (chosen := each.selected_columns()):
            folds = ranking.sweep.parts
            line += f" Selected, of {folds} times: {show_some(f'{column.name} ({column.folds})' for column in chosen)}."
        lines.append(line)
    return [winner_row(each.standing) for each in sweeps], lines


def _study(sweeps: list[SweepResult]) -> tuple[list[Record], list[str]]:
    """Data sets by classifiers."""
    grid: dict[str, dict[str, Standing]] = defaultdict(dict)
    for each in sweeps:
        row, name = grid[each.ranking.sweep.dataset], each.ranking.sweep.marked_model
        row[name if name not in row else f"{name} ({len(row) + 1})"] = each.standing
    names = list(dict.fromkeys(name for row in grid.values() for name in row))
    gains = np.array([[row[name].gain if name in row else -np.inf for name in names] for row in grid.values()])
    records: list[Record] = []
    if len(grid) <= _MOST_ROWS:
        for dataset, row in grid.items():
            records.append({"": dataset, **{name: "failed" if s.score is None else s.score for name, s in row.items()}})
    ranking = sweeps[0].ranking
    means = (None if np.isinf(mean) else ranking.sign * mean for mean in gains.mean(axis=0).tolist())
    records.append({"": "mean", **dict(zip(names, means))})
    records.append({"": "mean rank", **dict(zip(names, mean_ranks(gains).tolist()))})
    is_corrected = all(each.standing.is_corrected or each.standing.score is None for each in sweeps)
    what = f"{'Corrected' if is_corrected else 'Partly uncorrected'} {ranking.metric} on {count(len(grid), 'data set')}"
    return records, [f"{what}: {_trials(sweeps)}", "`bayesbench leaderboard`, `compare` and `report` show more."]
