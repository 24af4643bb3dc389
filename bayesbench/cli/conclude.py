"""`bayesbench report` and `bayesbench compare`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import results_stream, say
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import for_latex, for_markdown, for_terminal


@click.command()
@shared.filters
@click.option("--out", "-o", type=click.Path(), default="report", show_default=True, help="The folder to write to.")
@click.option(
    "--format", "formats", multiple=True, default=["png"], metavar="png,svg,pdf", help="Of the figures. [default: png]"
)
@shared.db
def report(**options: Any) -> None:
    """Write figures, tables and one HTML page from the store alone."""
    from bayesbench.api.calls import write_report

    print(for_terminal(str(write_report(**options))), file=results_stream())


@click.command()
@click.argument("names", nargs=-1, metavar="[CLASSIFIER|SWEEP_ID]...")
@shared.filters
@click.option("--rope", type=float, default=0.01, show_default=True, help="A smaller difference is practically none.")
@click.option("--alpha", type=float, default=0.05, show_default=True, help="The significance level.")
@click.option("--figure", type=click.Path(path_type=Path), help="Draw the critical-difference diagram to this file.")
@shared.db
@shared.output_format("markdown", "latex")
def compare(names: tuple[str, ...], figure: Path | None, form: str, **options: Any) -> None:
    """Say whether one classifier really beats another."""
    from bayesbench.api import calls as api
    from bayesbench.report.leaderboard import comparison_tables
    from bayesbench.text import tables

    options["sweep"] += tuple(int(name) for name in names if name.isdecimal())
    options["plugin"] += tuple(name for name in names if not name.isdecimal())
    comparison, out = api.compare(**options), results_stream()
    for note in comparison.notes:
        log.warning(note)
    if figure:
        if len(comparison.datasets) < 2:
            raise BayesbenchError("A critical-difference diagram needs at least two data sets.")
        from bayesbench.report import overview, style

        style.save(figure, lambda canvas: overview.critical_difference(canvas, comparison))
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
