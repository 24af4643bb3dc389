"""`bayesbench merge`."""

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import results_stream, say
from bayesbench.text import count, tables


@click.command()
@click.argument("other", type=click.Path(), metavar="OTHER.db")
@shared.db
@shared.output_format()
@click.pass_context
def merge(context: click.Context, other: str, db: str | None, form: str) -> None:
    """Bring in another store's sweeps.

    Trials on which the two stores disagree are printed, and keep this store's result.
    """
    from bayesbench.api import storing

    merged = storing.merge(other, db)
    say(f"Added {count(merged.new_sweeps, 'sweep')} and {count(merged.new_trials, 'trial')}.")
    if merged.disagreements or form == "json":
        tables.write_records(results_stream(), form, merged.disagreements)
    context.exit(int(bool(merged.disagreements)))
