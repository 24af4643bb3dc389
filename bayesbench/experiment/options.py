"""Turns loose options, from a command line, a study file or a call, into checked settings."""

import glob
import os
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Literal, TypeVar, get_args, get_origin

import msgspec
from msgspec import Meta, Struct

from bayesbench.data.reading import Reading
from bayesbench.errors import BayesbenchError, unknown
from bayesbench.experiment.grid import as_value, parse_param, parse_values
from bayesbench.experiment.settings import Execution, Methods, Scoring, Source, Splitting, Study
from bayesbench.text import flag
from bayesbench.text.values import is_numeric, parse_value, split_commas

Options = Mapping[str, object]
Record = TypeVar("Record", bound=Struct)

READING = Reading.__struct_fields__
ALL = (
    *("dataset", "db"),
    *Methods.__struct_fields__,
    *READING,
    *(name for name in Splitting.__struct_fields__ if name != "splitter"),
    *Scoring.__struct_fields__,
    *Execution.__struct_fields__,
)
# What a call that fits one model on one data set can use.
ONE_MODEL = ("dataset", *Methods.__struct_fields__, *(name for name in READING if name != "test"), "seed")


def make_study(given: Options, from_file: Options | None = None, uses: Collection[str] = ALL, call: str = "") -> Study:
    """`given` overrides `from_file`, and None means the default. An option outside `uses` is refused."""
    for name in given:
        if name not in ALL:
            raise unknown("option", name, uses)
        if name not in uses:
            raise BayesbenchError(f"{call} does not use the option {name!r}. It takes: {', '.join(uses)}.")
    given = {name: value for name, value in given.items() if value is not None}
    from_file = from_file or {}
    options = {**from_file, **given}
    options["params"] = _params(from_file.get("params", {})) | _params(given.get("params", {}))
    if not isinstance(options.get("cv", ""), str):
        options["splitter"] = options.pop("cv")
    execution = to_record(Execution, options)
    if execution.timeout and execution.scheduler:
        raise BayesbenchError("--timeout stops a fit by ending its process, so it can't go with --scheduler.")
    db = options.get("db")
    if not (db is None or isinstance(db, str | os.PathLike)):
        raise BayesbenchError(f"--db must be a path; got {db!r}.")
    return Study(
        _sources(options, given),
        to_record(Methods, options),
        to_record(Splitting, options),
        to_record(Scoring, options),
        execution,
        Path(db) if db else None,
    )


def to_record(kind: type[Record], options: Options) -> Record:
    values = {}
    for field in msgspec.structs.fields(kind):
        if (value := options.get(field.name)) is None:
            continue
        try:
            values[field.name] = msgspec.convert(_TIDIERS.get(field.name, _plain)(value), field.type)
        except msgspec.ValidationError:
            raise _refusal(field.name, value, field.type) from None
    return kind(**values)


def _refusal(name: str, value: object, kind: object) -> BayesbenchError:
    for part in _parts_of(kind):
        if get_origin(part) is Literal:
            return unknown(f"value of {flag(name)}", value, get_args(part))
        if isinstance(part, Meta):
            return BayesbenchError(f"{flag(name)} must be {part.description}; got {value!r}.")
    return BayesbenchError(f"{flag(name)} must be {'true or false' if kind is bool else 'a name'}; got {value!r}.")


def _parts_of(kind: object) -> list[object]:
    return [kind, *(part for inner in get_args(kind) for part in _parts_of(inner))]


def _sources(options: Options, overrides: Options) -> tuple[Source, ...]:
    """A data set may be a table of its own reading options, with its source under `path`."""
    given = options.get("dataset", ())
    is_pair = isinstance(given, tuple) and not all(isinstance(each, str | os.PathLike | dict) for each in given)
    sources = []
    for entry in [given] if is_pair else listed(given) or ["iris"]:
        own = dict(entry) if isinstance(entry, dict) else {"path": entry}
        if "path" not in own:
            raise BayesbenchError("A data set with options of its own needs `path`: a file, or a data set's name.")
        source = own.pop("path")
        for name in own:
            if name not in READING:
                raise unknown("option of one data set:", name, ["path", *READING])
        # The more particular setting wins: a data set's own over those given beside it.
        layers = (options, own) if "dataset" in overrides else (options, own, overrides)
        reading = to_record(Reading, {name: value for layer in layers for name, value in layer.items()})
        sources += [Source(each, reading) for each in _matching_files(source)]
    names = [source.reading.name for source in sources if source.reading.name]
    if len(set(names)) < len(names):
        raise BayesbenchError(f"Several data sets would be called {max(names, key=names.count)!r}. Name each one.")
    return tuple(sources)


def _matching_files(source: object) -> list[object]:
    """A pattern that no shell has expanded, as in a study file."""
    if isinstance(source, str) and "*" in source and not os.path.lexists(source):
        if not (files := sorted(glob.glob(os.path.expanduser(source)))):  # noqa: PTH111, PTH207 (Path can't do these)
            raise BayesbenchError(f"No file matches {source}.")
        return list(files)
    return [source]


def listed(value: object) -> list[object]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def names_or_objects(value: object) -> list[object]:
    """Text may hold several names, with commas between them."""
    items: list[object] = []
    for item in listed(value):
        items += filter(None, split_commas(item)) if isinstance(item, str) else [item]
    return items


def _plain(value: object) -> object:
    """NumPy's numbers as Python's."""
    return value.item() if getattr(value, "shape", None) == () and hasattr(value, "item") else value


def _name(value: object) -> object:
    """A column, a sheet or a class may be given as a number."""
    value = _plain(value)
    return str(value) if isinstance(value, int | float) else value


def _column_or_array(value: object) -> object:
    value = _name(value)
    if not hasattr(value, "__len__"):
        raise msgspec.ValidationError
    return value


def _names(value: object) -> list[str]:
    return [str(name) for name in listed(value)]


def _params(given: object) -> dict[str, object]:
    if isinstance(given, Mapping):
        return {str(name): values for name, values in given.items()}
    params: dict[str, object] = {}
    for item in listed(given):
        name, values = parse_param(str(item))
        params[name] = f"{params[name]},{values}" if name in params else values
    return params


def _train_sizes(given: object) -> list[int | float]:
    sizes: list[int | float] = []
    for item in listed(as_value(given)):
        for size in parse_values(item) if isinstance(item, str) else [item]:
            if not is_numeric(size) or not 0 < size < 2**63 or (size > 1 and size != int(size)):
                raise BayesbenchError(f"--train-size takes fractions up to 1 or whole numbers of rows; got {size!r}.")
            sizes.append(int(size) if size > 1 else float(size))
    return list(dict.fromkeys(sizes))


_TIDIERS: dict[str, Callable[[object], object]] = {
    **dict.fromkeys(("plugin", "metric", "preprocess"), names_or_objects),
    **dict.fromkeys(("drop", "keep", "categorical"), _names),
    **dict.fromkeys(("target", "sheet", "name", "positive"), _name),
    **dict.fromkeys(("group", "fold_column"), _column_or_array),
    "train_size": _train_sizes,
    "header": lambda value: ("yes" if value else "no") if isinstance(value, bool) else value,
    "jobs": lambda value: None if _plain(value) == -1 else _plain(value),
    "cost": lambda value: parse_value(value) if isinstance(value, str) else as_value(value),
}
