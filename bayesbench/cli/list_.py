"""`bayesbench list`."""

import json
from collections.abc import Sequence
from typing import TextIO

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr
from bayesbench.text import tables
from bayesbench.text.tables import Record

_HEADINGS = {
    "classifiers": "Classifiers",
    "preprocessors": "Preprocessing steps",
    "datasets": "Data sets",
    "metrics": "Metrics",
    "sweeps": "Sweeps",
}
_FOR_PEOPLE = ("sweep_id", "dataset", "classifier", "preprocess", "split", "configs", "notes")


@click.command("list")
@click.argument("section", required=False, type=click.Choice(tuple(_HEADINGS)))
@click.option("--check", is_flag=True, help="Import every plugin, and say why any of them fails.")
@shared.db
@shared.output_format()
@click.pass_context
def list_(context: click.Context, section: str | None, check: bool, db: str | None, form: str) -> None:
    """Show classifiers, preprocessing steps, data sets, metrics and stored sweeps."""
    from bayesbench.api.listing import list_plugins, list_sweeps
    from bayesbench.plugins.installed import KINDS

    found: dict[str, Sequence[Record]] = {}
    with plugins_print_to_stderr() as out:
        for kind in KINDS:
            if section in (None, f"{kind}s"):
                found[f"{kind}s"] = list_plugins(kind, check)
        if section in (None, "sweeps"):
            found["sweeps"] = list_sweeps(db)
        _write(out, form, found)
    context.exit(int(any(row.get("status", "ok") != "ok" for rows in found.values() for row in rows)))


def _write(out: TextIO, form: str, found: dict[str, Sequence[Record]]) -> None:
    if form == "json":
        out.write(json.dumps(found, indent=1) + "\n")
    elif form == "csv":
        tables.write_records(out, form, [{"kind": name[:-1], **row} for name, rows in found.items() for row in rows])
    else:
        for name, rows in found.items():
            if not rows:
                out.write(f"{_HEADINGS[name]}: none\n")
                continue
            if name == "sweeps":
                rows = [{column: row[column] for column in _FOR_PEOPLE} for row in rows]
            out.write(f"{_HEADINGS[name]}\n")
            tables.write_records(out, form, rows)
            out.write("\n")
