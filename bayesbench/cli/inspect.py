"""`bayesbench sql` and `bayesbench list`."""

import json
from typing import Any

import click

from bayesbench.cli import options as shared
from bayesbench.cli.output import plugins_print_to_stderr, results_stream
from bayesbench.errors import BayesbenchError

_SECTIONS = ("classifiers", "datasets", "metrics", "sweeps")


@click.command()
@click.argument("statement", metavar="QUERY")
@shared.db
@shared.output_format()
def sql(statement: str, db: str | None, form: str) -> None:
    """Run a read-only query.

    The views are runs, sweeps, scores, summary, predictions, posteriors, failures and selections.
    """
    from bayesbench.store import query
    from bayesbench.store.connection import Store
    from bayesbench.text import tables

    out = results_stream()
    with Store(db) as store, query.stream(store, statement) as (columns, batches):
        tables.write(out, form, columns, batches)
    out.flush()


@click.command("list")
@click.argument("section", required=False, type=click.Choice(_SECTIONS))
@click.option("--check", is_flag=True, help="Import every plugin, and say why any of them fails.")
@shared.db
@shared.output_format()
@click.pass_context
def list_(context: click.Context, section: str | None, check: bool, db: str | None, form: str) -> None:
    """Show classifiers, data sets, metrics and stored sweeps."""
    from bayesbench.text import tables

    with plugins_print_to_stderr() as out:
        found = {
            name: _sweeps(db) if name == "sweeps" else _plugins(name.removesuffix("s"), check)
            for name in ([section] if section else _SECTIONS)
        }
        if form == "json":
            out.write(json.dumps(found, indent=1) + "\n")
        elif form == "csv":
            tables.write_records(out, form, [{"kind": name[:-1]} | row for name, rows in found.items() for row in rows])
        else:
            for name, rows in found.items():
                out.write(f"{name.capitalize().replace('Datasets', 'Data sets')}{'' if rows else ': none'}\n")
                if rows:
                    tables.write_records(out, form, list(map(_for_people, rows)) if name == "sweeps" else rows)
                    out.write("\n")
    context.exit(int(any(row.get("status", "ok") != "ok" for rows in found.values() for row in rows)))


def _plugins(kind: str, check: bool) -> list[dict[str, Any]]:
    from bayesbench.plugins import registry

    rows = []
    for name, points in registry.installed()[kind].items():
        row = {"name": name, "package": " and ".join(sorted(map(registry.package_of, points)))}
        if check:
            try:
                registry.load(kind, name)
                row["status"] = "ok"
            except BayesbenchError as error:
                row["status"] = str(error)
        rows.append(row)
    return rows


def _sweeps(db: str | None) -> list[dict[str, Any]]:
    from bayesbench.store import catalog
    from bayesbench.store.connection import Store, store_path

    if db is None and not store_path(db).exists():
        return []
    public = ("sweep_id", "dataset", "classifier", "cv", "folds", "repeats", "seed", "preprocess", "train_size")
    with Store(db) as store:
        return [
            {name: getattr(sweep, name) for name in (*public, "configs", "nested", "current", "complete")}
            | {"split": sweep.split_text, "notes": sweep.marks}
            for sweep in catalog.sweeps(store)
        ]


def _for_people(sweep: dict[str, Any]) -> dict[str, Any]:
    return {
        name: sweep[name] for name in ("sweep_id", "dataset", "classifier", "preprocess", "split", "configs", "notes")
    }
