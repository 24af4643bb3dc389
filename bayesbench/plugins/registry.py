"""Turns a name, `file.py`, `module:Class` or an object into a loaded plugin."""

import importlib
import os
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

from bayesbench.errors import BayesbenchError, describe, unknown
from bayesbench.plugins.fingerprint import LIVE_CODE, VERSION, fingerprint
from bayesbench.plugins.specs import Classifier, Dataset, Hooks, Metric

KINDS = {"classifier": Classifier, "dataset": Dataset, "metric": Metric}
_FILE = re.compile(r"(.+\.py)(?::(\w+))?", re.DOTALL)

# Modules that plugin files imported from their own folders. They are read again at each load.
_helpers: set[str] = set()


@dataclass(frozen=True, eq=False)
class Plugin:
    kind: str
    name: str
    spec: Any
    code: dict[str, str]
    """A digest or version for each piece of code that its results depend on."""
    source: str | None = None
    """How another process can load it; None for an object, which is pickled."""

    @property
    def libraries(self) -> list[str]:
        """The installed packages that it uses, apart from NumPy, SciPy and pandas."""
        return [name.removesuffix(VERSION) for name in self.code if name.endswith(VERSION)]

    @property
    def modules_unlike_their_files(self) -> list[ModuleType]:
        return [sys.modules[name.removesuffix(LIVE_CODE)] for name in self.code if name.endswith(LIVE_CODE)]

    @property
    def origin(self) -> str:
        """Tells apart classifiers of one name: the file, or the module that defines the class."""
        if self.source and (file := _FILE.fullmatch(self.source)):
            return file[1]
        estimator = self.spec.estimator
        return str((estimator if isinstance(estimator, type) else type(estimator)).__module__)

    def __reduce__(self) -> tuple[Any, ...]:
        if self.source is None or self.modules_unlike_their_files:
            return Plugin, (self.kind, self.name, self.spec, self.code)
        return load, (self.kind, self.source)


@cache
def installed() -> dict[str, dict[str, list[EntryPoint]]]:
    """Entry points by kind and name. Imports nothing."""
    found = entry_points()
    index: dict[str, dict[str, list[EntryPoint]]] = {kind: defaultdict(list) for kind in KINDS}
    for kind in KINDS:
        for point in found.select(group=f"bayesbench.{kind}s"):
            index[kind][point.name].append(point)
    return {kind: dict(sorted(points.items())) for kind, points in index.items()}


def package_of(point: EntryPoint) -> str:
    return point.dist.name if point.dist else point.module


def load(kind: str, given: Any) -> Plugin:
    if not isinstance(given, str | os.PathLike):
        spec = _as_spec(kind, given, repr(given))
        name = _object_name(kind, spec)
        return Plugin(kind, name, spec, fingerprint(spec, []))
    text = os.fspath(given)
    try:
        name, source, module, target = _locate(kind, text)
        spec = _as_spec(kind, target, text)
        return Plugin(kind, name, spec, fingerprint(spec, [module]), source)
    except BayesbenchError:
        raise
    except (Exception, SystemExit) as error:
        raise BayesbenchError(f"The {kind} plugin {text!r} failed to load: {describe(error)}") from error


def _locate(kind: str, text: str) -> tuple[str, str, ModuleType, Any]:
    """The plugin's name, its portable source, the module that holds it, and the object."""
    if match := _FILE.fullmatch(text):
        path, attribute = Path(match[1]).resolve(), match[2]
        module = _run_file(path)
        if attribute:
            return attribute, f"{path}:{attribute}", module, _attribute(module, attribute)
        return path.stem, str(path), module, _only_plugin(kind, module, path)
    if re.fullmatch(r"[\w.]+:\w+", text):
        module_name, attribute = text.split(":")
        if "" not in sys.path and str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        module = importlib.import_module(module_name)
        return attribute, text, module, _attribute(module, attribute)
    point = _entry_point(kind, text)
    return text, text, importlib.import_module(point.module), point.load()


def _entry_point(kind: str, name: str) -> EntryPoint:
    if name not in installed()[kind]:
        installed.cache_clear()  # It may have been installed since the first look.
    points = installed()[kind].get(name)
    if not points:
        raise unknown(kind, name, installed()[kind], "A file or module:Name works too.")
    if len(points) > 1:
        packages = " and ".join(sorted(map(package_of, points)))
        raise BayesbenchError(
            f"The packages {packages} both provide the {kind} {name!r}. "
            f"Uninstall one, or give its full name, such as {points[0].value}."
        )
    return points[0]


def _attribute(module: ModuleType, name: str) -> Any:
    if not hasattr(module, name):
        public = [each for each in dir(module) if not each.startswith("_")]
        raise unknown(f"name in {module.__name__.removeprefix('_plugin_')}:", name, public)
    return getattr(module, name)


def _run_file(path: Path) -> ModuleType:
    """Run a plugin file and its helpers from their source as it is now, never from a cache."""
    if not path.is_file():
        raise BayesbenchError(f"There is no plugin file {path}.")
    while _helpers:
        sys.modules.pop(_helpers.pop(), None)
    folder = str(path.parent)
    sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]
    importlib.invalidate_caches()
    module = ModuleType("_plugin_" + re.sub(r"\W", "_", path.stem))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    before, writes_no_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    finally:
        sys.dont_write_bytecode = writes_no_bytecode
        for name in set(sys.modules) - before:
            top = path.parent / name.partition(".")[0]
            file = getattr(sys.modules[name], "__file__", None) or ""
            if file.startswith((f"{top}.py", f"{top}{os.sep}")) and top.name != "bayesbench":
                _helpers.add(name)
    return module


def _is_estimator(target: Any) -> bool:
    return hasattr(target, "fit") and hasattr(target, "predict")


def _only_plugin(kind: str, module: ModuleType, path: Path) -> Any:
    names = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    found = {name: value for name, value in names.items() if isinstance(value, KINDS[kind])}
    if not found and kind == "classifier":
        found = {
            name: value
            for name, value in names.items()
            if isinstance(value, type) and _is_estimator(value) and value.__module__ == module.__name__
        }
    if len(found) == 1:
        return next(iter(found.values()))
    if found:
        raise BayesbenchError(f"{path.name} holds {', '.join(found)}. Pick one, as in {path.name}:{min(found)}.")
    also = " or a class with fit and predict" if kind == "classifier" else ""
    raise BayesbenchError(f"{path.name} must define a bayesbench.{KINDS[kind].__name__}{also}.")


def _as_spec(kind: str, target: Any, shown: str) -> Any:
    hook = f"bayesbench_{kind}"
    if not hasattr(target, hook):
        if not (_is_estimator(target) if kind == "classifier" else callable(target)):
            needs = "fit and predict" if kind == "classifier" else "to be a function"
            raise BayesbenchError(f"{shown} is not a {kind}: it needs {needs}.")
        if kind == "metric":
            raise BayesbenchError(f"{shown} must declare its direction: Metric(function, greater_is_better).")
        target = KINDS[kind](target)
    manager = pluggy.PluginManager("bayesbench")
    manager.add_hookspecs(Hooks)
    manager.register(target, shown)
    spec = getattr(manager.hook, hook)()
    if not isinstance(spec, KINDS[kind]) or (isinstance(spec, Classifier) and not _is_estimator(spec.estimator)):
        raise BayesbenchError(f"{shown} does not provide a {kind}. A classifier needs fit and predict.")
    return spec


def _object_name(kind: str, spec: Any) -> str:
    inner = getattr(spec, {"classifier": "estimator", "dataset": "load", "metric": "function"}[kind])
    if steps := getattr(inner, "steps", None):
        return "+".join(type(step).__name__ for _, step in steps)
    return getattr(inner, "__name__", type(inner).__name__)
