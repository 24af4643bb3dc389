"""The calls that draw conclusions from a store, and compute no trial."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Unpack

import pandas as pd

from bayesbench.analysis import comparison
from bayesbench.analysis.comparison import Comparison
from bayesbench.analysis.contenders import gather
from bayesbench.analysis.leaderboard import Leaderboard, make_leaderboard
from bayesbench.analysis.winner import rank
from bayesbench.api.outputs import check_output
from bayesbench.api.result import Result
from bayesbench.api.selection import Filters, Ids, selected, stored_measure
from bayesbench.api.sweep_result import SweepResult
from bayesbench.errors import BayesbenchError, log
from bayesbench.experiment.options import names_or_objects
from bayesbench.report.leaderboard import as_records
from bayesbench.store.opening import PathLike
from bayesbench.store.reader import SweepReader


def load(db: PathLike | None = None, sweep: Ids = (), **filters: Unpack[Filters]) -> Result:
    """Open stored sweeps: those with the given ids, or all current ones."""
    with selected(db, sweep, **filters) as selection:
        store = selection.store
        rankings = [rank(SweepReader(store, each), selection.measure) for each in selection.sweeps]
    return Result([SweepResult(store.path, ranking) for ranking in rankings])


def compare(
    db: PathLike | None = None,
    sweep: Ids = (),
    *,
    rope: float = 0.01,
    alpha: float = 0.05,
    figure: PathLike | None = None,
    **filters: Unpack[Filters],
) -> Comparison:
    """Say whether one stored classifier really beats another, on one data set or across several.

    `figure` is a file for the critical-difference diagram.
    """
    with selected(db, sweep, **filters) as selection:
        if figure:
            check_output(Path(figure), selection.store.path)
        found = comparison.compare(gather(selection.store, selection.sweeps, selection.measure), rope, alpha)
    if figure:
        if len(found.datasets) < 2:
            raise BayesbenchError("A critical-difference diagram needs at least two data sets.")
        from bayesbench.report import overview, style

        style.save(Path(figure), lambda canvas: overview.critical_difference(canvas, found))
    return found


def leaderboard_table(db: PathLike | None = None, sweep: Ids = (), **filters: Unpack[Filters]) -> Leaderboard:
    with selected(db, sweep, **filters) as selection:
        board = make_leaderboard(gather(selection.store, selection.sweeps, selection.measures[0]), selection.measures)
    for note in board.notes:
        log.warning(note)
    return board


def leaderboard(db: PathLike | None = None, sweep: Ids = (), **filters: Unpack[Filters]) -> pd.DataFrame:
    """The table for a paper. Classifiers by metrics on one data set, or data sets by classifiers on several."""
    return pd.DataFrame(as_records(leaderboard_table(db, sweep, **filters)))


def write_report(
    db: PathLike | None = None,
    sweep: Ids = (),
    *,
    out: PathLike = "report",
    formats: str | Sequence[str] = "png",
    all_figures: bool = False,
    **filters: Unpack[Filters],
) -> Path:
    """Write figures, tables and one HTML page from the store alone. Returns the page's path.

    Past 30 sweeps their figures are on the page alone, and likewise past 30 data sets, unless `all_figures` is set.
    """
    with selected(db, sweep, **filters) as selection:
        from bayesbench.report.page import Request, write

        store, sweeps = selection.store, selection.sweeps
        request = Request(store, sweeps, selection.measure, partial(stored_measure, store, sweeps), all_figures)
        return write(request, Path(out), [str(kind) for kind in names_or_objects(formats)])
