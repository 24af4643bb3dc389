"""Options that several commands share."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

    from bayesbench.api.selection import Filters
    from bayesbench.plugins.installed import Kind

Decorator = Callable[[Any], Any]


class WithManyDatasets(click.Command):
    """Takes `--dataset A B C`, as a shell's glob gives it. A .toml file among them is still the study."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spelled_out: list[str] = []
        follows_a_dataset = False
        for previous, word in zip(["", *args], args):
            is_bare = not word.startswith("-")
            if follows_a_dataset and is_bare and not word.lower().endswith(".toml"):
                spelled_out.append("--dataset")
            spelled_out.append(word)
            follows_a_dataset = (
                previous == "--dataset" or word.startswith("--dataset=") or (follows_a_dataset and is_bare)
            )
        return super().parse_args(ctx, spelled_out)


def together(*options: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


def completing(kind: "Kind") -> Callable[[click.Context, click.Parameter, str], "list[CompletionItem]"]:
    def complete(_: click.Context, __: click.Parameter, start: str) -> "list[CompletionItem]":
        from click.shell_completion import CompletionItem

        from bayesbench.plugins.installed import installed

        names = [CompletionItem(name) for name in installed()[kind] if name.startswith(start)]
        return names or [CompletionItem(start, type="file")]

    return complete


def one_of(name: str, choices: str, help: str) -> Decorator:
    """The settings check the value, and suggest the nearest."""
    return click.option(
        f"--{name}",
        metavar=choices,
        shell_complete=lambda _, __, start: [each for each in choices.split("|") if each.startswith(start)],
        help=help,
    )


def output_format(*more: str) -> Decorator:
    choice = click.Choice(["table", "json", "csv", *more], case_sensitive=False)
    return click.option("--format", "form", type=choice, default="table", help="How to print the results.")


def given(options: dict[str, object]) -> dict[str, Any]:
    """Those that were set, so that a study file or the defaults give the rest."""
    return {name: list(v) if isinstance(v, tuple) else v for name, v in options.items() if v != () and v is not False}


def sort_names(names: tuple[str, ...], sweep: tuple[int, ...], filters: "Filters") -> tuple[int, ...]:
    """Adds the classifiers among the arguments to the filters, and returns all the sweep ids."""
    filters["plugin"] = [*filters["plugin"], *(name for name in names if not name.isdecimal())]  # type: ignore[misc]
    return *sweep, *(int(name) for name in names if name.isdecimal())


names = click.argument("names", nargs=-1, metavar="[CLASSIFIER|SWEEP_ID]...")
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
    click.option(
        "--preprocess",
        multiple=True,
        metavar="STEPS",
        shell_complete=completing("preprocessor"),
        help="In order: standardize, minmax, power, rank, snv, pca, select, fisher, or module:Class.",
    ),
    click.option("--seed", type=int, help="For the folds and any random_state. [default: 17]"),
)

columns = together(
    click.option("--target", metavar="COL", help="The column of classes."),
    click.option("--drop", multiple=True, metavar="COL", help="Leave a column out."),
    click.option("--keep", multiple=True, metavar="COL", help="Use a column that looks like an ID, or as categories."),
    click.option("--categorical", multiple=True, metavar="COL", help="Treat a column of numbers as categories."),
    click.option("--group", metavar="COL", help="Keep rows with the same value in one fold."),
    click.option("--fold-column", metavar="COL", help="Take the folds from a column; several, as A,B,C, are repeats."),
    click.option("--name", help="What to call the data set. [default: its file's name]"),
    click.option("--encoding", metavar="NAME", help="Of a text file. [default: utf-8]"),
    click.option("--sheet", metavar="NAME", help="Of a spreadsheet."),
    one_of("header", "yes|no", "Whether the first row holds names, where that is unclear."),
    one_of("decimal", "point|comma", "The decimal mark, where that is unclear."),
    one_of("labels", "exact|merge", "Whether spellings such as 1 and 1.0 are two classes or one."),
    one_of("missing", "impute|drop|error", "What to do about missing values. [default: impute]"),
)

decisions = together(
    click.option("--positive", metavar="LABEL", help="The positive class of two. [default: the rarer]"),
    click.option("--cost", metavar="MATRIX", help="What each error costs, a row per true class: [[0,1],[5,0]]"),
)

filters = together(
    click.option("--dataset", multiple=True, metavar="NAME", help="Only this data set. Repeatable."),
    click.option("--plugin", multiple=True, metavar="NAME", help="Only these classifiers."),
    click.option(
        "--sweep",
        multiple=True,
        type=int,
        metavar="ID",
        help="Only this sweep, even with older code or data. Repeatable.",
    ),
    click.option(
        "--metric",
        multiple=True,
        metavar="NAME",
        shell_complete=completing("metric"),
        help="Any metric, from the stored predictions. [default: the one that the sweeps ran with]",
    ),
    decisions,
)
