"""A TOML file of the options of `run`."""

import os
import tomllib
from collections.abc import Collection, Mapping
from pathlib import Path

from bayesbench.errors import BayesbenchError, unknown
from bayesbench.experiment.options import ALL, READING, listed, names_or_objects

_OTHER_SPELLINGS = {"plugins": "plugin", "datasets": "dataset", "param": "params", "metrics": "metric", "file": "path"}


def read_study(path: Path) -> dict[str, object]:
    """The file's options, with its paths made relative to the file."""
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        hint = "" if path.suffix.lower() == ".toml" else " To sweep a data file, put --dataset before it."
        raise BayesbenchError(f"Can't read the study file {path} as UTF-8 TOML: {error}.{hint}") from error
    options = _known_keys(content, ALL, path)
    if isinstance(params := options.get("params"), dict):
        options["params"] = _flatten(params)
    for name in ("plugin", "metric", "preprocess"):
        if name in options:
            options[name] = [_plugin(path, name, item) for item in names_or_objects(options[name])]
    if "dataset" in options:
        options["dataset"] = [_dataset(path, item) for item in listed(options["dataset"])]
    for name in ("test", "db"):
        if name in options:
            options[name] = _beside(path, name, options[name])
    return options


def _known_keys(table: Mapping[str, object], known: Collection[str], path: Path) -> dict[str, object]:
    options: dict[str, object] = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        name = _OTHER_SPELLINGS.get(name, name)
        if name not in known:
            raise unknown(f"key in {path.name}:", key, known)
        if name in options:
            raise BayesbenchError(f"{path.name} sets {name!r} twice, under two spellings. Keep one.")
        options[name] = value
    return options


def _flatten(params: dict[str, object]) -> dict[str, object]:
    """TOML reads `mqdf2.k = ...` as a table inside a table."""
    flat: dict[str, object] = {}
    for name, value in params.items():
        flat |= {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
    return flat


def _plugin(study: Path, option: str, value: object) -> object:
    beside = _beside(study, option, value)
    return beside if str(value).partition(":")[0].endswith(".py") else value


def _dataset(study: Path, entry: object) -> object:
    if isinstance(entry, dict):
        own = _known_keys(entry, ["path", *READING], study)
        if "path" in own:
            own["path"] = _dataset(study, own["path"])
        if "test" in own:
            own["test"] = _beside(study, "test", own["test"])
        return own
    beside = _beside(study, "dataset", entry)
    name = str(entry).partition(":")[0]
    is_file = Path(name).suffix or "*" in name or os.path.isfile(beside)  # noqa: PTH113 (Path raises on long names)
    return beside if is_file else entry


def _beside(study: Path, option: str, value: object) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise BayesbenchError(f"In {study.name}, {option} must be text in quotes; got {value!r}.")
    return str(study.parent / os.path.expanduser(value))  # noqa: PTH111 (Path.expanduser raises on unknown users)
