"""What a plugin's results depend on, so that an edit never meets a stale result.

Code in files counts by its source, with every helper module that it imports. Libraries count
by version. Code with no file of its own, as in a notebook, counts by its bytecode and the
values that it refers to.
"""

import hashlib
import inspect
import sys
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType

from bayesbench.metrics.metric import Metric
from bayesbench.plugins.files import MODULE_PREFIX
from bayesbench.plugins.source import differs_from_file, file_of, imports, nested_code
from bayesbench.plugins.specs import Tunable, attributes

ARGUMENTS = "fixed arguments"
LIVE_CODE = " (code in memory)"
VERSION = " (version)"

# Upgrading these does not change which model a plugin computes, so it keeps stored results.
_FOUNDATION = ("bayesbench.", "numpy.", "scipy.", "pandas.", "sklearn.base.", "sklearn.utils.")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def fingerprint(spec: object, modules: list[ModuleType]) -> dict[str, str]:
    """A digest or version for each piece that `spec` depends on. `modules` declare it."""
    walk = _Walk()
    if isinstance(spec, Tunable):
        walk.pieces["class"] = digest(walk.describe(spec.estimator_class))
        if not isinstance(spec.estimator, type) and (arguments := _arguments(spec.estimator)):
            walk.pieces[ARGUMENTS] = digest(walk.describe(arguments))
    elif isinstance(spec, Metric):
        walk.pieces["function"] = digest(walk.describe(spec.function), spec.greater_is_better, spec.needs_proba)
    else:
        return {}  # A data set counts by its contents.
    for module in modules:
        walk.add_root(module)
    return dict(sorted(walk.pieces.items()))


def changed_pieces(one: dict[str, str], other: dict[str, str]) -> list[str]:
    return sorted(name for name in one | other if one.get(name) != other.get(name))


def _arguments(estimator: object) -> dict[str, object]:
    if not hasattr(estimator, "get_params"):
        return attributes(estimator)
    signature = inspect.signature(type(estimator)).parameters
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in signature or value is not signature[name].default
    }


class _Walk:
    def __init__(self) -> None:
        self.pieces: dict[str, str] = {}
        self._visited: set[int] = set()
        self._own_packages: set[str] = set()
        self._files: dict[str, Path | None] = {}
        self._declared: dict[str, list[str]] = {}

    def add_root(self, module: ModuleType) -> None:
        """Count a module that defines part of the plugin: by source, even where it is installed."""
        name = module.__name__
        if name.startswith(MODULE_PREFIX):
            self._add_source("the plugin file", Path(module.__file__ or ""), None)
            for value in list(vars(module).values()):  # Helpers that it loaded by a computed name.
                if isinstance(value, ModuleType):
                    self._add_import(value.__name__)
            return
        if name.partition(".")[0] != "sklearn":
            self._own_packages.add(name.partition(".")[0])
        self._add_import(name)

    def _add_import(self, name: str) -> None:
        top = name.partition(".")[0]
        if name in self.pieces or f"{name}.".startswith(_FOUNDATION) or top == "__main__":
            return
        if top in sys.stdlib_module_names and top in sys.modules and _is_pythons_own(sys.modules[top]):
            return
        if name not in self._files:
            self._files[name] = file_of(name)
        if (path := self._files[name]) is None:
            self._add_lazy_name(*name.rpartition(".")[::2])
            return
        is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        if is_installed and top not in self._own_packages:
            self.pieces[top + VERSION] = _version(top)
        elif top not in sys.stdlib_module_names or not path.is_relative_to(sys.base_prefix):
            self._add_source(name, path, name if path.stem == "__init__" else name.rpartition(".")[0])
            if "." in name:
                self._add_import(name.rpartition(".")[0])

    def _add_lazy_name(self, module: str, name: str) -> None:
        """A package that loads a name on first use says under TYPE_CHECKING where it comes from."""
        for declared in self._declared.get(module, ()):
            home, _, last = declared.rpartition(".")
            if name in (last, "*") and home != module:
                self._add_import(home)

    def _add_source(self, name: str, path: Path, package: str | None) -> None:
        content = path.read_bytes().replace(b"\r\n", b"\n")
        self.pieces[name] = hashlib.sha256(content).hexdigest()[:32]
        if path.suffix != ".py":
            return
        module = sys.modules.get(name)
        if module is not None and differs_from_file(module, content, self.pieces[name]):
            public = {key: value for key, value in vars(module).items() if not key.startswith("__")}
            live = {key: self._describe_live(value, module) for key, value in public.items()}
            self.pieces[name + LIVE_CODE] = digest(live)
        executed, self._declared[name] = imports(content, package)
        for imported in executed:
            self._add_import(imported)

    def describe(self, value: object) -> object:
        """Plain data that changes when `value` does. Counts the modules that it comes from."""
        if value is None or isinstance(value, bool | int | float | str | bytes):
            return value
        if isinstance(value, list | tuple):
            return [self.describe(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(repr(self.describe(item)) for item in value)
        if isinstance(value, dict):
            return sorted((repr(key), repr(self.describe(item))) for key, item in value.items())
        if isinstance(value, ModuleType):
            self._add_import(value.__name__)
            return value.__name__
        if isinstance(value, CodeType):
            return value.co_code, value.co_names, self.describe(value.co_consts)
        if isinstance(value, partial):
            return self.describe([value.func, value.args, value.keywords])
        if isinstance(value, MethodType):
            return self.describe([value.__func__, value.__self__])
        if isinstance(value, staticmethod | classmethod | property):
            return self.describe(value.fget if isinstance(value, property) else value.__func__)
        if isinstance(value, type | FunctionType):
            return self._describe_definition(value)
        if hasattr(value, "__wrapped__"):
            return self.describe(value.__wrapped__)
        if hasattr(value, "get_params"):
            return self.describe([type(value), _arguments(value)])
        return self._describe_object(value)

    def _describe_object(self, value: object) -> object:
        if id(value) in self._visited:
            return type(value).__qualname__
        if hasattr(value, "__dict__") and not _is_importable(type(value)):
            self._visited.add(id(value))
            return self.describe([type(value), vars(value)])
        import joblib

        try:
            return self.describe(type(value)), joblib.hash(value)
        except Exception:  # Locks and open files can't be pickled, and hold no model.
            return type(value).__qualname__

    def _describe_definition(self, value: type | FunctionType) -> object:
        module = sys.modules.get(value.__module__)
        if module is not None and _is_importable(value):
            self.add_root(module)
            return value.__qualname__
        if module is not None and value.__module__ != "__main__" and getattr(module, "__file__", None):
            self.add_root(module)
        return self._describe_body(value)

    def _describe_live(self, value: object, module: ModuleType) -> object:
        if isinstance(value, type | FunctionType):
            return self._describe_body(value) if value.__module__ == module.__name__ else value.__qualname__
        return self.describe(value) if isinstance(value, bool | int | float | str | tuple | list | dict) else None

    def _describe_body(self, value: type | FunctionType) -> object:
        if id(value) in self._visited:
            return value.__name__
        self._visited.add(id(value))
        if isinstance(value, type):
            members = {
                name: member
                for name, member in sorted(vars(value).items())
                if _is_authored(name, member, value.__module__)
            }
            return value.__name__, self.describe([value.__bases__, members])
        names = sorted({name for code in nested_code(value.__code__) for name in code.co_names})
        for name in names:
            if name not in value.__globals__ and name.isidentifier() and _imported_inside(value, name):
                self._add_import(name)
        referred = {name: value.__globals__[name] for name in names if name in value.__globals__}
        closure = []
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # A cell is empty until its variable is set.
                closure.append(cell.cell_contents)
        return self.describe([value.__code__, value.__defaults__, value.__kwdefaults__, referred, closure])


def _is_pythons_own(module: ModuleType) -> bool:
    return str(getattr(module, "__file__", sys.base_prefix)).startswith(sys.base_prefix)


def _is_authored(name: str, member: object, module: str) -> bool:
    """Leaves out the bookkeeping that Python and scikit-learn attach to a class."""
    if name.startswith("__"):
        return isinstance(member, FunctionType) and member.__module__ == module
    return not name.startswith(("_abc", "_sklearn")) and not name.endswith("_request")


def _imported_inside(function: FunctionType, name: str) -> bool:
    import dis

    return any(
        step.opname == "IMPORT_NAME" and step.argval == name
        for code in nested_code(function.__code__)
        for step in dis.get_instructions(code)
    )


def _is_importable(definition: type | FunctionType) -> bool:
    """Whether its module's file, rather than memory alone, says what it is."""
    found: object = sys.modules.get(definition.__module__)
    if definition.__module__ == "__main__" or found is None:
        return False
    if definition.__module__.partition(".")[0] in sys.stdlib_module_names:
        return True
    if not getattr(found, "__file__", None):
        return False
    for part in definition.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is definition


@cache
def _version(package: str) -> str:
    if version := getattr(sys.modules.get(package), "__dict__", {}).get("__version__"):
        return str(version)
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return ", ".join(metadata.version(name) for name in _distributions().get(package, []))


_distributions = cache(metadata.packages_distributions)
