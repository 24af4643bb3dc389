"""`bayesbench sql`."""

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import results_stream
from bayesbench.text import tables


@click.command()
@click.argument("statement", metavar="QUERY")
@shared.db
@shared.output_format()
def sql(statement: str, db: str | None, form: str) -> None:
    """Run a read-only query.

    The views are runs, sweeps, scores, summary, predictions, posteriors, failures, selections, timings,
    selected_columns and permutations.
    """
    from bayesbench.api.storing import streamed_sql

    out = results_stream()
    with streamed_sql(statement, db) as (columns, batches):
        tables.write(out, form, columns, batches)
    out.flush()
