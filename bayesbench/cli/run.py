"""`bayesbench run`."""

import logging
import shlex

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr, progress_display
from bayesbench.cli.startup import heavy_imports
from bayesbench.errors import log
from bayesbench.text import tables


@click.command(cls=shared.WithManyDatasets)
@click.argument("study", required=False, type=click.Path(), metavar="[STUDY.toml]")
@shared.model
@shared.one_of("cv", "stratified|kfold|group|loo", "The kind of split. [default: stratified]")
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
@shared.decisions
@click.option("--posteriors", is_flag=True, help="Store every config's posteriors and logp, not only the winner's.")
@click.option("--permutations", type=int, metavar="N", help="Test the whole sweep against N on shuffled labels.")
@click.option("--train-size", multiple=True, metavar="SIZES", help="Learning curves: fractions up to 1, or rows.")
@click.option("--nested", is_flag=True, help="Choose the config inside each training fold.")
@click.option("--jobs", type=int, help="[default: all cores]")
@click.option("--timeout", type=float, metavar="SECONDS", help="Fail a fit that takes longer.")
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--force", is_flag=True, help="Compute stored trials again.")
@click.option("--verbose", "-v", is_flag=True, help="Show every notice of a large study.")
@shared.db
@shared.output_format()
@click.pass_context
def run(context: click.Context, form: str, verbose: bool, **options: object) -> None:
    """Sweep classifiers over data sets, store everything, print the winners.

    --plugin, --dataset and --param can be repeated, and --dataset takes several files. Options override those in a
    study file.
    """
    with heavy_imports():
        from bayesbench.api import running
        from bayesbench.api.overview import overview

    if verbose:
        context.meta["notices"].setLevel(logging.DEBUG)
    with plugins_print_to_stderr() as out:
        with progress_display() as progress:
            command = shlex.join(["bayesbench", *context.meta["arguments"]])
            result = running.run(**shared.given(options), progress=progress, command=command)
        for note in dict.fromkeys(filter(None, (each.standing.correction.note for each in result.sweeps))):
            log.warning(note)
        if form == "table":
            out.write(overview(result))
        else:
            tables.write_records(out, form, [each.winner() for each in result.sweeps])
    context.exit(int(any(each.tally.failed for each in result.sweeps)))
