"""Options that several commands share."""

from collections.abc import Callable
from typing import Any

import click

from bayesbench.experiment.settings import CHOICES

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def completing(kind: str) -> Callable[..., list[Any]]:
    def complete(_: click.Context, __: click.Parameter, start: str) -> list[Any]:
        from click.shell_completion import CompletionItem

        from bayesbench.plugins.registry import installed

        return [name for name in installed()[kind] if name.startswith(start)] or [CompletionItem(start, type="file")]

    return complete


def one_of(name: str, help: str) -> Decorator:
    """Options checks the value, and suggests the nearest."""
    return click.option(
        f"--{name}",
        metavar="|".join(CHOICES[name]),
        shell_complete=lambda _, __, start: [each for each in CHOICES[name] if each.startswith(start)],
        help=help,
    )


def output_format(*more: str) -> Decorator:
    choice = click.Choice(["table", "json", "csv", *more], case_sensitive=False)
    return click.option("--format", "form", type=choice, default="table", help="How to print the results.")


def given(options: dict[str, Any]) -> dict[str, Any]:
    """Those that were set, so that a study file or the defaults give the rest."""
    return {name: list(v) if isinstance(v, tuple) else v for name, v in options.items() if v != () and v is not False}


db = click.option("--db", type=click.Path(), help="The store. [default: $BAYESBENCH_DB, else results.db]")

model = together(
    click.option(
        "--plugin",
        multiple=True,
        metavar="NAME",
        shell_complete=completing("classifier"),
        help="A classifier's name, file.py or module:Class.",
    ),
    click.option(
        "--dataset",
        multiple=True,
        metavar="NAME",
        shell_complete=completing("dataset"),
        help="A name or a file. [default: iris]",
    ),
    click.option(
        "--param",
        "params",
        multiple=True,
        metavar="NAME=VALUES",
        help="h=0.1,0.5  k=1:16  h=0.2:2.9:0.1  h=log:0.01:10:25",
    ),
    click.option("--preprocess", multiple=True, metavar="STEPS", help="Any of standardize, minmax, pca:N, power."),
    click.option("--seed", type=int, help="For the folds and any random_state. [default: 17]"),
)

columns = together(
    click.option("--target", metavar="COL", help="The column of classes."),
    click.option("--drop", multiple=True, metavar="COL", help="Leave a column out."),
    click.option("--keep", multiple=True, metavar="COL", help="Use a column that looks like an ID, or as categories."),
    click.option("--categorical", multiple=True, metavar="COL", help="Treat a column of numbers as categories."),
    click.option("--group", metavar="COL", help="Keep rows with the same value in one fold."),
    click.option("--fold-column", metavar="COL", help="Take the folds from a column."),
    click.option("--encoding", metavar="NAME", help="Of a text file. [default: utf-8]"),
    click.option("--sheet", metavar="NAME", help="Of a spreadsheet."),
    one_of("header", "Whether the first row holds names, where that is unclear."),
    one_of("decimal", "The decimal mark, where that is unclear."),
    one_of("labels", "Whether spellings such as 1 and 1.0 are two classes or one."),
    one_of("missing", "What to do about missing values. [default: impute]"),
)

filters = together(
    click.option("--dataset", multiple=True, metavar="NAME", help="Only this data set. Repeatable."),
    click.option("--plugin", multiple=True, metavar="NAME", help="Only these classifiers."),
    click.option(
        "--sweep", multiple=True, type=int, metavar="ID", help="Only this sweep, even with older code. Repeatable."
    ),
    click.option(
        "--metric",
        metavar="NAME",
        shell_complete=completing("metric"),
        help="[default: the one that the sweeps ran with]",
    ),
)
