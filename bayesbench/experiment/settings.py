"""The options of a run, shared by the command line, study files and Python."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from bayesbench.data.reading import Reading
from bayesbench.errors import BayesbenchError, unknown
from bayesbench.experiment.grid import is_numeric, parse_param, parse_values
from bayesbench.text import flag
from bayesbench.text.values import split_commas

CHOICES = {
    "cv": ("stratified", "kfold", "group", "loo"),
    "labels": ("exact", "merge"),
    "missing": ("impute", "drop", "error"),
    "header": ("yes", "no"),
    "decimal": ("point", "comma"),
}
_WHOLE_NUMBERS = {"folds": (2, 10**6), "repeats": (1, 10**4), "seed": (0, 2**32 - 1), "jobs": (1, 4096)}
_NAMES = ("group", "fold_column", "target", "encoding", "sheet", "scheduler")
_NOT_PART_OF_A_SWEEP = (
    *("plugin", "dataset", "params", "db", "metric", "posteriors", "train_size", "nested"),
    *("jobs", "timeout", "scheduler", "force"),
)
_PLURALS = {"plugins": "plugin", "datasets": "dataset", "param": "params", "metrics": "metric"}


@dataclass
class Options:
    """Checks its values, and turns each repeatable option into a list."""

    plugin: Any = ()
    dataset: Any = "iris"
    params: Any = field(default_factory=dict)
    db: Any = None
    cv: str | None = None
    folds: int | None = None
    repeats: int = 1
    seed: int = 17
    group: Any = None
    fold_column: Any = None
    test: Any = None
    target: str | None = None
    drop: Any = ()
    keep: Any = ()
    categorical: Any = ()
    name: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    header: str | None = None
    decimal: str | None = None
    labels: str | None = None
    missing: str = "impute"
    preprocess: Any = ()
    metric: Any = "accuracy"
    posteriors: bool = False
    train_size: Any = ()
    nested: bool = False
    jobs: int | None = None
    timeout: float | None = None
    scheduler: str | None = None
    force: bool = False

    @classmethod
    def of(cls, given: Mapping[str, Any], study: Mapping[str, Any] | None = None) -> "Options":
        """Options by name, over those of a study. None means the default, and an unknown name is an error."""
        known = [each.name for each in fields(cls)]
        for name in given:
            if name not in known:
                raise unknown("option", name, known)
        chosen = {name: value for name, value in given.items() if value is not None}
        params = _params((study or {}).get("params", {})) | _params(chosen.get("params", {}))
        return cls(**{**(study or {}), **chosen, "params": params})

    def __post_init__(self) -> None:
        self.plugin, self.metric = _split(self.plugin), _split(self.metric) or ["accuracy"]
        self.preprocess = [str(step).lower() for step in _split(self.preprocess)]
        self.drop, self.keep = ([str(name) for name in _listed(names)] for names in (self.drop, self.keep))
        self.categorical = [str(name) for name in _listed(self.categorical)]
        is_pair = isinstance(self.dataset, tuple) and not all(map(_is_name, self.dataset))
        self.dataset = [self.dataset] if is_pair else _listed(self.dataset) or ["iris"]
        self.params = _params(self.params)
        self.train_size = _train_sizes(self.train_size)
        if self.jobs == -1:
            self.jobs = None
        if isinstance(self.header, bool):
            self.header = "yes" if self.header else "no"
        self._check_values()

    def _check_values(self) -> None:
        for name, choices in CHOICES.items():
            if (value := getattr(self, name)) is not None and value not in choices:
                raise unknown(f"value of {flag(name)}", value, choices)
        for name, (lowest, highest) in _WHOLE_NUMBERS.items():
            if (value := getattr(self, name)) is None:
                continue
            if isinstance(value, bool) or not hasattr(value, "__index__") or not lowest <= value <= highest:
                raise BayesbenchError(
                    f"{flag(name)} must be a whole number from {lowest} to {highest:,}; got {value!r}."
                )
            setattr(self, name, int(value))
        for name in _NAMES:
            value = getattr(self, name)
            may_be_array = name in ("group", "fold_column") and hasattr(value, "__len__")
            if is_numeric(value):
                setattr(self, name, str(value))
            elif not (value is None or isinstance(value, str) or may_be_array):
                raise BayesbenchError(f"{flag(name)} must be a name; got {value!r}.")
        for name in ("posteriors", "nested", "force"):
            if not isinstance(getattr(self, name), bool):
                raise BayesbenchError(f"{flag(name)} must be true or false; got {getattr(self, name)!r}.")
        if self.timeout is not None and not (is_numeric(self.timeout) and 0.001 <= self.timeout <= 10**7):
            raise BayesbenchError(f"--timeout must be from 0.001 to 10,000,000 seconds; got {self.timeout!r}.")
        if self.timeout and self.scheduler:
            raise BayesbenchError("--timeout stops a fit by ending its process, so it can't go with --scheduler.")
        if self.db is not None and not _is_name(self.db):
            raise BayesbenchError(f"--db must be a path; got {self.db!r}.")

    @property
    def reading(self) -> Reading:
        return Reading(**{name: getattr(self, name) for name in Reading.__struct_fields__})

    def arguments(self, dataset: str, plugin: str) -> list[str]:
        """The options of `bayesbench run` that give one of this run's sweeps, apart from its grid."""
        words = ["--plugin", plugin, "--dataset", dataset]
        for each in fields(self):
            value = getattr(self, each.name)
            if each.name in _NOT_PART_OF_A_SWEEP:
                continue
            if not (value is None or _is_name(value) or isinstance(value, int | list)):
                value = "<given in Python>"
            if value != each.default:
                words += [word for item in _listed(value) for word in (flag(each.name), str(item))]
        return words


def _is_name(value: Any) -> bool:
    return isinstance(value, str | os.PathLike)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def _split(value: Any) -> list[Any]:
    pieces = (split_commas(item) if isinstance(item, str) else [item] for item in _listed(value))
    return [item for piece in pieces for item in piece if not isinstance(item, str) or item]


def _params(given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return {str(name): values for name, values in given.items()}
    params: dict[str, Any] = {}
    for name, values in (parse_param(str(item)) for item in _listed(given)):
        params[name] = f"{params[name]},{values}" if name in params else values
    return params


def _train_sizes(given: Any) -> list[float]:
    items = _listed(given.tolist() if hasattr(given, "tolist") else given)
    sizes = [size for item in items for size in (parse_values(item) if isinstance(item, str) else [item])]
    for size in sizes:
        if not is_numeric(size) or not 0 < size < 2**63 or (size > 1 and size != int(size)):
            raise BayesbenchError(f"--train-size takes fractions up to 1 or whole numbers of rows; got {size!r}.")
    return list(dict.fromkeys(int(size) if size > 1 else float(size) for size in sizes))


def read_study(path: Path) -> dict[str, Any]:
    """The options in a TOML study file, with its paths made relative to that file."""
    try:
        content = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError, RecursionError) as error:
        raise BayesbenchError(f"Can't read the study file {path} as UTF-8 TOML: {error}") from error
    known = [each.name for each in fields(Options)]
    study: dict[str, Any] = {}
    for key, value in content.items():
        name = key.lower().replace("-", "_")
        name = _PLURALS.get(name, name)
        if name not in known:
            raise unknown(f"key in {path.name}:", key, known)
        if name in study:
            raise BayesbenchError(f"{path.name} sets {name!r} twice, under two spellings. Keep one.")
        study[name] = value
    if isinstance(study.get("params"), dict):
        study["params"] = _flatten(study["params"])
    for name in ("plugin", "dataset", "metric"):
        if name in study:
            items = _listed(study[name]) if name == "dataset" else _split(study[name])
            study[name] = [_beside(path, name, item) for item in items]
    for name in ("test", "db"):
        if name in study:
            study[name] = _beside(path, name, study[name])
    return study


def _flatten(params: dict[str, Any]) -> dict[str, Any]:
    """TOML reads `mqdf2.k = ...` as a table inside a table."""
    flat: dict[str, Any] = {}
    for name, value in params.items():
        flat |= {f"{name}.{key}": item for key, item in value.items()} if isinstance(value, dict) else {name: value}
    return flat


def _beside(study: Path, option: str, value: Any) -> str:
    if not isinstance(value, str) or "\0" in value:
        raise BayesbenchError(f"In {study.name}, {option} must be text in quotes; got {value!r}.")
    beside = study.parent / os.path.expanduser(value)  # noqa: PTH111 (Path.expanduser raises on unknown users)
    file, _, _ = value.partition(":")
    is_path = {
        "plugin": file.endswith(".py"),
        "metric": file.endswith(".py"),
        "dataset": bool(Path(file).suffix) or os.path.isfile(beside),  # noqa: PTH113 (likewise on long names)
    }.get(option, True)
    return str(beside) if is_path else value
