"""`bayesbench run`."""

import shlex
from typing import TYPE_CHECKING, Any, TextIO

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr, progress_display
from bayesbench.errors import log
from bayesbench.text import for_terminal

if TYPE_CHECKING:
    from bayesbench.api.result import SweepResult


@click.command()
@click.argument("study", required=False, type=click.Path(), metavar="[STUDY.toml]")
@shared.model
@shared.one_of("cv", "The kind of split. [default: stratified]")
@click.option("--folds", type=int, help="[default: 5]")
@click.option("--repeats", type=int, help="Shuffle and split this many times. [default: 1]")
@click.option("--test", type=click.Path(), help="A fixed test set, in place of folds.")
@shared.columns
@click.option(
    "--metric",
    multiple=True,
    metavar="NAME",
    shell_complete=shared.completing("metric"),
    help="The first picks the winner; any more are stored too. [default: accuracy]",
)
@click.option("--posteriors", is_flag=True, help="Also store every class's exact posterior, and logp.")
@click.option("--train-size", multiple=True, metavar="SIZES", help="Learning curves: fractions up to 1, or rows.")
@click.option("--nested", is_flag=True, help="Choose the config inside each training fold.")
@click.option("--jobs", type=int, help="[default: all cores]")
@click.option("--timeout", type=float, metavar="SECONDS", help="Fail a fit that takes longer.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--force", is_flag=True, help="Compute stored trials again.")
@shared.db
@shared.output_format()
@click.pass_context
def run(context: click.Context, form: str, **options: Any) -> None:
    """Sweep classifiers over data sets, store everything, print the winners.

    --plugin, --dataset and --param can be repeated. Options override those in a study file.
    """
    from bayesbench.api import calls as api
    from bayesbench.text import tables

    with plugins_print_to_stderr() as out:
        with progress_display() as progress:
            command = shlex.join(["bayesbench", *context.meta["arguments"]])
            sweeps = api.run(**shared.given(options), progress=progress, command=command).sweeps
        for note in dict.fromkeys(each.correction.note for each in sweeps):
            if note:
                log.warning(note)
        if form == "table":
            _write_winners(out, sweeps)
        else:
            tables.write_records(out, form, [each.as_dict() for each in sweeps])
    context.exit(int(any(each.failed for each in sweeps)))


def _write_winners(out: TextIO, sweeps: list["SweepResult"]) -> None:
    from bayesbench.analysis.winner import show_ranges
    from bayesbench.report.leaderboard import winner_row
    from bayesbench.text import tables

    tables.write_records(out, "table", [winner_row(each.ranking, each.correction) for each in sweeps])
    out.write("\n")
    for each in sweeps:
        sweep, ranges = each.ranking.sweep, show_ranges(each.ranking.within_one_se())
        counts = f"{each.computed:,} trials computed, {each.reused:,} reused, {each.failed:,} failed"
        line = f"Sweep {sweep.sweep_id}: {counts}."
        out.write(for_terminal(line + f" Within one standard error of the best: {ranges}." * bool(ranges)) + "\n")
