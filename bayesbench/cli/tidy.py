"""`bayesbench delete` and `bayesbench merge`."""

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import results_stream, say
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import count, show_bytes


@click.command()
@click.argument("sweep_ids", nargs=-1, required=True, type=int, metavar="SWEEP_ID...")
@click.option("--yes", "-y", is_flag=True, help="Don't ask.")
@shared.db
def delete(sweep_ids: tuple[int, ...], yes: bool, db: str | None) -> None:
    """Remove a sweep and give its space back."""
    from bayesbench.store import catalog, housekeeping
    from bayesbench.store.connection import Store

    with Store(db, "write") as store:
        for sweep in catalog.select(store, sweep_ids=sweep_ids):
            trials = count(housekeeping.count_trials(store, sweep.sweep_id), "trial")
            say(f"To remove: sweep {sweep.sweep_id}, {sweep.title}: {count(sweep.configs, 'config')}, {trials}.")
        try:
            agreed = yes or click.confirm("Remove for good?", err=True)
        except click.Abort:
            agreed = False
        if not agreed:
            raise BayesbenchError("Nothing was removed. Answer y, or add --yes.")
        before = store.path.stat().st_size
        housekeeping.delete_sweeps(store, list(sweep_ids))
        say(f"Removed. The store went from {show_bytes(before)} to {show_bytes(store.path.stat().st_size)}.")


@click.command()
@click.argument("other", type=click.Path(), metavar="OTHER.db")
@shared.db
@shared.output_format()
@click.pass_context
def merge(context: click.Context, other: str, db: str | None, form: str) -> None:
    """Bring in another store's sweeps.

    Trials on which the two stores disagree are printed, and keep this store's result.
    """
    from bayesbench.store import housekeeping
    from bayesbench.store.connection import Store
    from bayesbench.text import tables

    with Store(other, option="OTHER.db") as theirs, Store(db, "create") as ours:
        merged = housekeeping.merge(ours, theirs)
    say(f"Added {count(merged.new_sweeps, 'sweep')} and {count(merged.new_trials, 'trial')}.")
    if merged.disagreements:
        log.warning(
            f"The stores disagree on {count(len(merged.disagreements), 'trial')}. This store's results were kept."
        )
    if merged.disagreements or form == "json":
        tables.write_records(results_stream(), form, merged.disagreements)
    context.exit(int(bool(merged.disagreements)))
