"""Finds the table behind a --dataset: a file, a plugin, OpenML, a DataFrame or arrays."""

import inspect
import os
import re
from pathlib import Path
from typing import NamedTuple

from bayesbench import limits
from bayesbench.data.numbers import shown_mark
from bayesbench.data.raw import Hints, RawTable, from_arrays
from bayesbench.data.readers import openml
from bayesbench.data.readers.files import read_table, without_gz
from bayesbench.data.reading import Reading
from bayesbench.errors import BayesbenchError, describe, log, unknown
from bayesbench.plugins import registry
from bayesbench.text import show_value
from bayesbench.text.values import parse_value, split_commas

_WITH_ARGUMENTS = re.compile(r"(.*?)(?::(\w+=.*))?", re.DOTALL)
_PLUGIN_FILE = re.compile(r".+\.py(:\w+)?")
_PLUGIN_NAME = re.compile(r"[\w.]+:\w+|[\w-]*")


class Opened(NamedTuple):
    table: RawTable
    name: str | None = None
    bayes_accuracy: float | None = None


def open_source(given: object, reading: Reading, hints: Hints) -> Opened:
    source = _open(given, reading, hints)
    raw = source.table
    raw.decimal = reading.decimal or raw.decimal or hints.decimal
    return source


def _open(given: object, reading: Reading, hints: Hints) -> Opened:
    if isinstance(given, tuple) and len(given) == 2:
        return Opened(_from_python(*given))
    if hasattr(given, "shape"):
        return Opened(_from_python(given))
    if not isinstance(given, str | os.PathLike):
        if not (callable(given) or hasattr(given, "bayesbench_dataset")):
            raise BayesbenchError("A data set is a name, a file, a DataFrame, a tuple (X, y) or a Dataset.")
        return _from_plugin(given, "")

    text = os.fspath(given)
    if isinstance(given, str) and text.startswith(openml.PREFIX):
        return Opened(openml.read(text), text)
    match = _WITH_ARGUMENTS.fullmatch(text)
    assert match is not None
    name, arguments = match[1], match[2] or ""
    is_registered = isinstance(given, str) and name in registry.installed()["dataset"]
    path = Path(os.path.expanduser(text))  # noqa: PTH111 (Path.expanduser raises on unknown users)
    exists = os.path.isfile(path)  # noqa: PTH113 (Path.is_file raises on long names)
    if is_registered and exists:
        log.warning(f"Using the registered data set {name!r}. For the file of that name, write ./{name}.")
    if is_registered or _PLUGIN_FILE.fullmatch(name) or (not exists and _PLUGIN_NAME.fullmatch(name)):
        return _from_plugin(name, arguments)
    return Opened(read_table(path, reading, hints), without_gz(path).stem)


def _from_python(X: object, y: object = None) -> RawTable:
    raw = from_arrays("the data", X, y)
    raw.decimal = shown_mark(raw.frame, raw.declared)
    return raw


def _from_plugin(given: object, written: str) -> Opened:
    plugin = registry.load("dataset", given)
    signature = inspect.signature(plugin.spec.load).parameters
    arguments = {}
    for item in filter(None, split_commas(written)):
        key, _, value = item.partition("=")
        if key not in signature:
            raise unknown(f"parameter of the data set {plugin.name}:", key, signature)
        arguments[key] = parse_value(value)
    shown = ",".join(f"{key}={show_value(value)}" for key, value in arguments.items())
    name = f"{plugin.name}:{shown}" if shown else plugin.name
    defaults = {key: each.default for key, each in signature.items() if each.default is not each.empty}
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
    return Opened(from_arrays(name, X, y), name, None if ceiling is None else float(ceiling))
