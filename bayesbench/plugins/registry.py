"""Turns a name, `file.py`, `module:Class` or an object into a loaded plugin."""

import importlib
import os
import re
import sys
import threading
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Generic, Literal, NamedTuple, TypeVar, overload

import pluggy

from bayesbench.errors import BayesbenchError, describe, unknown
from bayesbench.metrics.measure import BUILT_IN, Measure
from bayesbench.metrics.metric import Metric
from bayesbench.plugins.files import MODULE_PREFIX, run_file
from bayesbench.plugins.fingerprint import LIVE_CODE, digest, fingerprint
from bayesbench.plugins.installed import Kind, entry_point
from bayesbench.plugins.installed import installed as installed
from bayesbench.plugins.specs import Classifier, Dataset, Hooks, Preprocessor, Tunable

AnySpec = Classifier | Preprocessor | Dataset | Metric
Spec = TypeVar("Spec", bound=AnySpec, covariant=True)

_SPECS: dict[Kind, type[AnySpec]] = {
    "classifier": Classifier,
    "preprocessor": Preprocessor,
    "dataset": Dataset,
    "metric": Metric,
}
_METHODS = {"classifier": ("fit", "predict"), "preprocessor": ("fit", "transform")}
_FILE = re.compile(r"(.+\.py)(?::(\w+))?", re.DOTALL)

# It is filled as names are asked for, so a broken plugin hurts only those who ask for it.
manager = pluggy.PluginManager("bayesbench")
manager.add_hookspecs(Hooks)
_one_at_a_time = threading.RLock()


@dataclass(frozen=True, eq=False)
class Plugin(Generic[Spec]):
    kind: Kind
    name: str
    spec: Spec
    code: dict[str, str]
    """A digest or version for each piece of code that its results depend on."""
    source: str | None = None
    """How another process can load it; None for an object."""
    module: ModuleType | None = None
    """The one that holds it."""

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Plugin, (self.kind, self.name, self.spec, self.code, self.source)

    @property
    def file(self) -> str | None:
        match = _FILE.fullmatch(self.source or "")
        return match[1] if match else None

    @property
    def origin(self) -> str:
        """Tells apart plugins of one name: the file, or the module that defines the class."""
        return self.file or (self.spec.estimator_class.__module__ if isinstance(self.spec, Tunable) else "")

    @property
    def modules(self) -> list[ModuleType]:
        """The imported modules that count by their source, as opposed to libraries."""
        loaded = [self.module if self.file else None, *(sys.modules.get(name) for name in self.code)]
        return [module for module in loaded if module and str(getattr(module, "__file__", "")).endswith(".py")]

    @property
    def differs_from_its_files(self) -> bool:
        return any(name.endswith(LIVE_CODE) for name in self.code)

    def differs_from_its_file(self, module: ModuleType) -> bool:
        return module.__name__ + LIVE_CODE in self.code


@overload
def load(kind: Literal["classifier"], given: object) -> Plugin[Classifier]: ...
@overload
def load(kind: Literal["preprocessor"], given: object) -> Plugin[Preprocessor]: ...
@overload
def load(kind: Literal["dataset"], given: object) -> Plugin[Dataset]: ...
@overload
def load(kind: Literal["metric"], given: object) -> Plugin[Metric]: ...
@overload
def load(kind: Kind, given: object) -> Plugin[AnySpec]: ...
def load(kind: Kind, given: object) -> Plugin[AnySpec]:
    with _one_at_a_time:
        if not isinstance(given, str | os.PathLike):
            spec = _register(kind, given, "an object", shown=repr(given))
            return Plugin(kind, _object_name(spec), spec, fingerprint(spec, []))
        text = os.fspath(given)
        try:
            found = _locate(kind, text)
            spec = _register(kind, found.target, found.source, shown=text)
            return Plugin(kind, found.name, spec, fingerprint(spec, [found.module]), found.source, found.module)
        except BayesbenchError:
            raise
        except (Exception, SystemExit) as error:
            raise BayesbenchError(f"The {kind} plugin {text!r} failed to load: {describe(error)}") from error


def measure_of(plugin: Plugin[Metric]) -> Measure:
    is_built_in = plugin.spec is BUILT_IN.get(plugin.name)
    code = "" if is_built_in else digest(sorted(plugin.code.values()))
    return Measure(plugin.name, code, plugin.spec.greater_is_better, plugin.spec)


def load_metric(given: object) -> Plugin[Metric]:
    plugin = load("metric", given)
    if plugin.spec is not BUILT_IN.get(plugin.name, plugin.spec):
        raise BayesbenchError(f"The name {plugin.name!r} belongs to a built-in metric. Give yours another.")
    return plugin


class _Found(NamedTuple):
    name: str
    source: str
    module: ModuleType
    target: object


def _locate(kind: Kind, text: str) -> _Found:
    if match := _FILE.fullmatch(text):
        path, attribute = Path(match[1]).resolve(), match[2]
        module = run_file(path)
        if attribute:
            return _Found(attribute, f"{path}:{attribute}", module, _attribute(module, attribute))
        return _Found(path.stem, str(path), module, _only_plugin(kind, module, path))
    if re.fullmatch(r"[\w.]+:\w+", text):
        module_name, attribute = text.split(":")
        if "" not in sys.path and str(Path.cwd()) not in sys.path:
            sys.path.append(str(Path.cwd()))
        module = importlib.import_module(module_name)
        return _Found(attribute, text, module, _attribute(module, attribute))
    point = entry_point(kind, text)
    return _Found(text, text, importlib.import_module(point.module), point.load())


def _attribute(module: ModuleType, name: str) -> object:
    if not hasattr(module, name):
        public = [each for each in dir(module) if not each.startswith("_")]
        raise unknown(f"name in {module.__name__.removeprefix(MODULE_PREFIX)}:", name, public)
    return getattr(module, name)


def _has_methods(kind: Kind, target: object) -> bool:
    return kind in _METHODS and all(hasattr(target, method) for method in _METHODS[kind])


def _only_plugin(kind: Kind, module: ModuleType, path: Path) -> object:
    public = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    specs = {name: value for name, value in public.items() if isinstance(value, _SPECS[kind])}
    classes = {
        name: value
        for name, value in public.items()
        if isinstance(value, type) and value.__module__ == module.__name__ and _has_methods(kind, value)
    }
    found = specs or classes
    if len(found) == 1:
        return next(iter(found.values()))
    if found:
        raise BayesbenchError(f"{path.name} holds {', '.join(found)}. Pick one, as in {path.name}:{min(found)}.")
    also = f" or a class with {' and '.join(_METHODS[kind])}" if kind in _METHODS else ""
    raise BayesbenchError(f"{path.name} must define a bayesbench.{_SPECS[kind].__name__}{also}.")


def _register(kind: Kind, target: object, source: str, shown: str) -> AnySpec:
    """Hand the target to pluggy, in place of an earlier one from that source, and call its hook."""
    hook, name = f"bayesbench_{kind}", f"{kind} from {source}"
    plugin = target if hasattr(target, hook) else _wrap(kind, target, shown)
    if not manager.is_registered(plugin):
        if manager.has_plugin(name):
            manager.unregister(name=name)
        manager.register(plugin, name)
    others = [each for each in manager.get_plugins() if each is not plugin]
    spec = manager.subset_hook_caller(hook, remove_plugins=others)()
    if not isinstance(spec, _SPECS[kind]):
        raise BayesbenchError(f"{shown} does not provide a {kind}.")
    if isinstance(spec, Tunable) and not _has_methods(kind, spec.estimator):
        raise BayesbenchError(f"{shown} is not a {kind}: it needs {' and '.join(_METHODS[kind])}.")
    return spec


def _wrap(kind: Kind, target: object, shown: str) -> AnySpec:
    """A bare class, object or function as a plugin."""
    if kind == "classifier":
        return Classifier(target)
    if kind == "preprocessor":
        return Preprocessor(target)
    if not callable(target):
        raise BayesbenchError(f"{shown} is not a {kind}: it needs to be a function.")
    if kind == "metric":
        raise BayesbenchError(f"{shown} must declare its direction: Metric(function, greater_is_better).")
    return Dataset(target)


def _object_name(spec: AnySpec) -> str:
    inner = spec.estimator if isinstance(spec, Tunable) else spec.load if isinstance(spec, Dataset) else spec.function
    if steps := getattr(inner, "steps", None):
        return "+".join(type(step).__name__ for _, step in steps)
    return getattr(inner, "__name__", type(inner).__name__)
