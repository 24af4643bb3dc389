"""`bayesbench report`."""

from typing import TYPE_CHECKING, Unpack

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr
from bayesbench.cli.startup import heavy_imports
from bayesbench.text import for_terminal

if TYPE_CHECKING:
    from bayesbench.api.selection import Filters


@click.command(cls=shared.WithManyDatasets)
@shared.filters
@click.option("--out", "-o", type=click.Path(), default="report", show_default=True, help="The folder to write to.")
@click.option(
    "--format", "formats", multiple=True, default=["png"], metavar="png,svg,pdf", help="Of the figures. [default: png]"
)
@click.option("--all-figures", is_flag=True, help="Write every figure's file, even past 30 sweeps or data sets.")
@shared.db
def report(
    db: str | None,
    sweep: tuple[int, ...],
    out: str,
    formats: tuple[str, ...],
    all_figures: bool,
    **filters: "Unpack[Filters]",
) -> None:
    """Write figures, tables and one HTML page from the store alone."""
    with heavy_imports():
        import bayesbench.report.page  # noqa: F401 (write_report would import matplotlib later, and more slowly)
        from bayesbench.api.concluding import write_report

    with plugins_print_to_stderr() as results:
        page = write_report(db, sweep, out=out, formats=formats, all_figures=all_figures, **filters)
        print(for_terminal(str(page)), file=results)
