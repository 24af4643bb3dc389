"""`bayesbench explore`."""

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr
from bayesbench.cli.startup import heavy_imports
from bayesbench.text import for_terminal


@click.command()
@shared.model
@click.option(
    "--feature", "features", multiple=True, metavar="COL", help="One to offer; repeat it. [default: the best 6]"
)
@shared.columns
@click.option("--out", "-o", type=click.Path(), default="explore.html", show_default=True, help="The page to write.")
def explore(features: tuple[str, ...], out: str, **options: object) -> None:
    """Write an interactive page of one data set's densities.

    --plugin is the model whose decision regions are drawn. [default: parzen]
    """
    with heavy_imports():
        from bayesbench.api import exploring

    with plugins_print_to_stderr() as results:
        page = exploring.explore(features=features, out=out, **shared.given(options))
        print(for_terminal(str(page)), file=results)
