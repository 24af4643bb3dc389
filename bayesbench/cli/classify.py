"""`bayesbench predict` and `bayesbench explore`."""

from pathlib import Path
from typing import Any

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr
from bayesbench.text import for_terminal


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@shared.model
@shared.columns
@click.option("--quantile", type=float, default=0.01, show_default=True, help="The share of ordinary rows to flag.")
@shared.db
@shared.output_format()
def predict(file: Path, form: str, **options: Any) -> None:
    """Classify new rows, with posteriors, logp and an outlier flag.

    The model is fitted on the whole data set: at --param, else at the stored winner, else at its defaults.
    """
    from bayesbench.api import predicting as prediction
    from bayesbench.plugins.batch import blocks
    from bayesbench.text import tables

    with plugins_print_to_stderr() as out:
        frame = prediction.predict(file, **shared.given(options))
        frame["predicted"] = frame["predicted"].astype(str)
        parts = (frame.iloc[rows] for rows in blocks(len(frame), 5000))
        batches = (part.astype(object).where(part.notna(), None).to_numpy().tolist() for part in parts)
        tables.write(out, form, list(frame.columns), batches)


@click.command()
@shared.model
@click.option(
    "--feature", "features", multiple=True, metavar="COL", help="One to offer; repeat it. [default: the best 6]"
)
@shared.columns
@click.option("--out", "-o", type=click.Path(), default="explore.html", show_default=True, help="The page to write.")
def explore(**options: Any) -> None:
    """Write an interactive page of one data set's densities.

    --plugin is the model whose decision regions are drawn. [default: parzen]
    """
    from bayesbench.api.exploring import explore

    with plugins_print_to_stderr() as out:
        print(for_terminal(str(explore(**shared.given(options)))), file=out)
