"""`bayesbench compare`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, TextIO, Unpack

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr, say
from bayesbench.cli.startup import heavy_imports
from bayesbench.errors import log
from bayesbench.text import for_latex, for_markdown, for_terminal, tables

if TYPE_CHECKING:
    from bayesbench.analysis.comparison import Comparison
    from bayesbench.api.selection import Filters


@click.command()
@shared.names
@shared.filters
@click.option("--rope", type=float, default=0.01, show_default=True, help="A smaller difference is practically none.")
@click.option("--alpha", type=float, default=0.05, show_default=True, help="The significance level.")
@click.option("--figure", type=click.Path(), help="Draw the critical-difference diagram to this file.")
@shared.db
@shared.output_format("markdown", "latex")
def compare(
    names: tuple[str, ...],
    db: str | None,
    sweep: tuple[int, ...],
    rope: float,
    alpha: float,
    figure: str | None,
    form: str,
    **filters: "Unpack[Filters]",
) -> None:
    """Say whether one classifier really beats another."""
    with heavy_imports():
        from bayesbench.api import concluding

    sweep = shared.sort_names(names, sweep, filters)
    with plugins_print_to_stderr() as out:
        comparison = concluding.compare(db, sweep, rope=rope, alpha=alpha, figure=figure, **filters)
        for note in comparison.notes:
            log.warning(note)
        _write(out, form, comparison)


def _write(out: TextIO, form: str, comparison: "Comparison") -> None:
    from bayesbench.report.winners import comparison_tables

    if form == "json":
        out.write(json.dumps(asdict(comparison), indent=1) + "\n")
    elif form == "csv":
        tables.write_records(out, form, comparison.pairs)
        say(comparison.conclusion)
    else:
        escape = {"table": for_terminal, "markdown": for_markdown, "latex": for_latex}[form]
        out.write(escape(comparison.method) + ".\n\n")
        for records in comparison_tables(comparison):
            tables.write_records(out, form, records)
            out.write("\n")
        out.write(escape(comparison.conclusion) + "\n")
