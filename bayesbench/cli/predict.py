"""`bayesbench predict`."""

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr
from bayesbench.cli.startup import heavy_imports


@click.command()
@click.argument("file", type=click.Path(allow_dash=True))
@shared.model
@shared.columns
@shared.decisions
@click.option("--quantile", type=float, default=0.01, show_default=True, help="The share of ordinary rows to flag.")
@shared.db
@shared.output_format()
def predict(file: str, form: str, quantile: float, **options: object) -> None:
    """Classify new rows, with posteriors, logp and an outlier flag. FILE may be - for standard input.

    The model is fitted on the whole data set: at the stored winner, or else at its defaults. A --param replaces
    only that parameter.
    """
    with heavy_imports():
        from bayesbench.api import predicting
        from bayesbench.text import tables

    with plugins_print_to_stderr() as out:
        frame = predicting.predict(file, quantile=quantile, **shared.given(options))
        tables.write_frame(out, form, frame.astype({"predicted": str}))
