"""`bayesbench delete`."""

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import say
from bayesbench.text import show_bytes


@click.command()
@click.argument("sweep_ids", nargs=-1, required=True, type=int, metavar="SWEEP_ID...")
@click.option("--yes", "-y", is_flag=True, help="Don't ask.")
@shared.db
def delete(sweep_ids: tuple[int, ...], yes: bool, db: str | None) -> None:
    """Remove a sweep and give its space back."""
    from bayesbench.api import storing

    def confirm(sweeps: list[str]) -> bool:
        for each in sweeps:
            say(f"To remove: {each}.")
        try:
            return yes or click.confirm("Remove for good?", err=True)
        except click.Abort:
            return False

    deleted = storing.delete(sweep_ids, db, confirm=confirm)
    say(f"Removed. The store went from {show_bytes(deleted.bytes_before)} to {show_bytes(deleted.bytes_after)}.")
