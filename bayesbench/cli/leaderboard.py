"""`bayesbench leaderboard`."""

from typing import TYPE_CHECKING, Literal, Unpack

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr
from bayesbench.cli.startup import heavy_imports
from bayesbench.text import tables

if TYPE_CHECKING:
    from bayesbench.api.selection import Filters


@click.command()
@shared.names
@shared.filters
@shared.db
@shared.output_format("markdown", "latex")
def leaderboard(
    names: tuple[str, ...],
    db: str | None,
    sweep: tuple[int, ...],
    form: Literal["table", "json", "csv", "markdown", "latex"],
    **filters: "Unpack[Filters]",
) -> None:
    """Print the table for a paper.

    One data set: classifiers by --metric A,B,C, with intervals; the first metric picks each one's config.
    Several: data sets by classifiers, with the mean and the mean rank.
    """
    with heavy_imports():
        from bayesbench.api.concluding import leaderboard_table
        from bayesbench.report.leaderboard import as_records, render

    sweep = shared.sort_names(names, sweep, filters)
    with plugins_print_to_stderr() as out:
        board = leaderboard_table(db, sweep, **filters)
        if form == "json" or form == "csv":
            tables.write_records(out, form, as_records(board))
        else:
            out.write(render(board, form))
