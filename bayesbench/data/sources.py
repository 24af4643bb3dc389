"""Finds the table behind a --dataset: a file, a plugin, a DataFrame or arrays."""

import inspect
import os
import re
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from bayesbench import limits
from bayesbench.data.labels import target_names
from bayesbench.data.raw import RawTable, TextColumns, find_column, from_arrays
from bayesbench.data.readers.files import read_table, without_gz
from bayesbench.data.reading import Reading
from bayesbench.data.splits import fold_names
from bayesbench.errors import BayesbenchError, describe, log, unknown
from bayesbench.plugins import registry
from bayesbench.text import show_value
from bayesbench.text.values import parse_value, split_commas


class Source(NamedTuple):
    table: RawTable
    name: str | None
    is_file: bool = False
    bayes_accuracy: float | None = None


def open_source(given: Any, reading: Reading, text_columns: TextColumns | None = None) -> Source:
    if isinstance(given, tuple) and len(given) == 2:
        return Source(from_arrays("the data", *given), None)
    if isinstance(given, pd.DataFrame) or hasattr(given, "shape"):
        return Source(from_arrays("the data", given), None)
    if not isinstance(given, str | os.PathLike):
        if not (callable(given) or hasattr(given, "bayesbench_dataset")):
            raise BayesbenchError("A data set is a name, a file, a DataFrame, a tuple (X, y) or a Dataset.")
        return _from_plugin(given, "")
    text = os.fspath(given)
    match = re.fullmatch(r"(.+?)(?::(\w+=.*))?", text, flags=re.DOTALL)
    name, arguments = (match[1], match[2] or "") if match else ("", "")
    is_registered = isinstance(given, str) and name in registry.installed()["dataset"]
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on unknown users)
    exists = os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on long names)
    if is_registered and exists:
        log.warning(f"Using the registered data set {name!r}. For the file of that name, write ./{name}.")
    if (
        is_registered
        or re.fullmatch(r".+\.py(:\w+)?", name)
        or (not exists and re.fullmatch(r"[\w.]+:\w+|[\w-]*", name))
    ):
        return _from_plugin(name, arguments)
    table = read_table(path, reading, text_columns or (lambda names: _role_columns(names, reading)))
    return Source(table, without_gz(path).stem, is_file=True)


def _role_columns(names: list[str], reading: Reading) -> list[str]:
    wanted = [reading.group, *fold_names(reading.fold_column, names)]
    roles = (find_column(role, names) for role in wanted if isinstance(role, str))
    return [*target_names(names, reading), *(name for name in roles if name is not None)]


def _from_plugin(given: Any, written: str) -> Source:
    plugin = registry.load("dataset", given)
    signature = inspect.signature(plugin.spec.load).parameters
    defaults = {name: each.default for name, each in signature.items() if each.default is not each.empty}
    arguments = {}
    for item in filter(None, split_commas(written)):
        key, _, value = item.partition("=")
        if key not in signature:
            raise unknown(f"parameter of the data set {plugin.name}:", key, signature)
        arguments[key] = parse_value(value)
    name = plugin.name + ":" * bool(arguments) + ",".join(f"{key}={show_value(v)}" for key, v in arguments.items())
    arguments = defaults | arguments
    try:
        rows, features = arguments.get("rows") or 1, arguments.get("features") or 1
        if isinstance(rows, int | float) and isinstance(features, int | float):
            limits.enforce_shape(int(rows), int(features), name)
        X, y = plugin.spec.load(**arguments)
        ceiling = plugin.spec.bayes_accuracy
        ceiling = ceiling(**arguments) if callable(ceiling) else ceiling
    except BayesbenchError:
        raise
    except Exception as error:
        raise BayesbenchError(f"The data set {name} failed to give X, y: {describe(error)}") from error
    return Source(from_arrays(name, X, y), name, bayes_accuracy=None if ceiling is None else float(ceiling))
