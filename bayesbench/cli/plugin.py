"""`bayesbench plugin new` and `bayesbench plugin check`."""

import shlex
from pathlib import Path

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr, say
from bayesbench.cli.startup import heavy_imports
from bayesbench.text import tables


@click.group()
def plugin() -> None:
    """Start a plugin package, or test a plugin."""


@plugin.command()
@click.argument("name")
def new(name: str) -> None:
    """Write a small package with a working classifier, in the folder NAME."""
    from bayesbench.plugins.template import write_package

    folder = shlex.quote(f"./{write_package(name, Path())}")
    say(
        f"Wrote {folder}. Next:\n  pip install -e {folder}\n"
        f"  bayesbench plugin check {name}\n  bayesbench run --plugin {name}"
    )


@plugin.command()
@click.argument("name", shell_complete=shared.completing("classifier"))
@click.option("--param", "params", multiple=True, metavar="NAME=VALUES", help="As for run.")
@shared.output_format()
@click.pass_context
def check(context: click.Context, name: str, params: tuple[str, ...], form: str) -> None:
    """Test that a classifier keeps the rules. NAME is as for --plugin."""
    with heavy_imports():
        from bayesbench.api.checking import check_plugin

    with plugins_print_to_stderr() as out:
        results = check_plugin(name, list(params))
        tables.write_records(out, form, results)
    context.exit(int(any(each["result"] == "failed" for each in results)))
