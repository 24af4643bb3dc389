"""What a plugin's results depend on, so that an edit never meets a stale result.

Code in files counts by its source, with every helper module that it imports. Libraries count
by version. Code with no file of its own, as in a notebook, counts by its bytecode and the
values that it refers to.
"""

import ast
import hashlib
import inspect
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, partial
from importlib import metadata
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from bayesbench.specs import Classifier, Metric

ARGUMENTS = "fixed arguments"
LIVE_CODE = "code in memory"

# Upgrading these does not change which model a plugin computes, so it keeps stored results.
_FOUNDATION = ("bayesbench.", "numpy.", "scipy.", "pandas.", "sklearn.base.", "sklearn.utils.")

# The source that each module had when it was first seen, to catch edits after its import.
_first_seen: dict[str, tuple[object, str]] = {}


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="backslashreplace")).hexdigest()[:32]


def fingerprint(spec: Any, modules: list[ModuleType]) -> dict[str, str]:
    """A digest or version for each piece that `spec` depends on. `modules` declare it."""
    walk = _Walk()
    if isinstance(spec, Classifier):
        is_class = isinstance(spec.estimator, type)
        walk.pieces["class"] = digest(walk.describe(spec.estimator if is_class else type(spec.estimator)))
        if not is_class and (arguments := _arguments(spec.estimator)):
            walk.pieces[ARGUMENTS] = digest(walk.describe(arguments))
    elif isinstance(spec, Metric):
        walk.pieces["function"] = digest(walk.describe(spec.function), spec.greater_is_better, spec.needs_proba)
    else:
        return {}  # A data set counts by its contents.
    for module in modules:
        walk.add_root(module)
    return dict(sorted(walk.pieces.items()))


def _arguments(estimator: Any) -> dict[str, Any]:
    if not hasattr(estimator, "get_params"):
        return dict(getattr(estimator, "__dict__", {}))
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

    def add_root(self, module: ModuleType) -> None:
        """Count a module that defines part of the plugin: by source, even where it is installed."""
        name = module.__name__
        if name.startswith("_plugin_"):
            self._add_source("the plugin file", Path(module.__file__ or ""), None)
            return
        if name.partition(".")[0] != "sklearn":
            self._own_packages.add(name.partition(".")[0])
        self._add_import(name)

    def _add_import(self, name: str) -> None:
        top = name.partition(".")[0]
        if name in self.pieces or f"{name}.".startswith(_FOUNDATION) or top == "__main__":
            return
        path = _file_of(name)
        if path is None:
            return
        is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
        if is_installed and top not in self._own_packages:
            self.pieces[f"{top} (version)"] = _version(top)
        elif top not in sys.stdlib_module_names or not path.is_relative_to(sys.base_prefix):
            self._add_source(name, path, name if path.stem == "__init__" else name.rpartition(".")[0])

    def _add_source(self, name: str, path: Path, package: str | None) -> None:
        content = path.read_bytes().replace(b"\r\n", b"\n")
        self.pieces[name] = hashlib.sha256(content).hexdigest()[:32]
        if path.suffix != ".py":
            return
        module = sys.modules.get(name)
        if module is not None and _differs_from_file(module, content, self.pieces[name]):
            public = {key: value for key, value in vars(module).items() if not key.startswith("__")}
            live = {key: self._describe_live(value, module) for key, value in public.items()}
            self.pieces[f"{name} ({LIVE_CODE})"] = digest(live)
        for imported in _imports(content, package):
            self._add_import(imported)

    def describe(self, value: Any) -> Any:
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
        if isinstance(value, staticmethod | classmethod | property):
            return self.describe(value.fget if isinstance(value, property) else value.__func__)
        if isinstance(value, type | FunctionType):
            return self._describe_definition(value)
        if hasattr(value, "__wrapped__"):
            return self.describe(value.__wrapped__)
        if hasattr(value, "get_params"):
            return self.describe([type(value), _arguments(value)])
        return self._describe_object(value)

    def _describe_object(self, value: Any) -> Any:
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

    def _describe_definition(self, value: Any) -> Any:
        module = sys.modules.get(value.__module__)
        if module is not None and _is_importable(value):
            self.add_root(module)
            return value.__qualname__
        if module is not None and value.__module__ != "__main__" and getattr(module, "__file__", None):
            self.add_root(module)
        return self._describe_body(value)

    def _describe_live(self, value: Any, module: ModuleType) -> Any:
        if isinstance(value, type | FunctionType):
            return self._describe_body(value) if value.__module__ == module.__name__ else value.__qualname__
        return self.describe(value) if isinstance(value, bool | int | float | str | tuple | list | dict) else None

    def _describe_body(self, value: Any) -> Any:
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
        names = sorted({name for code in _nested_code(value.__code__) for name in code.co_names})
        for name in names:
            if name not in value.__globals__ and name.isidentifier() and _imported_inside(value, name):
                self._add_import(name)
        referred = {name: value.__globals__[name] for name in names if name in value.__globals__}
        closure = []
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # A cell is empty until its variable is set.
                closure.append(cell.cell_contents)
        return self.describe([value.__code__, value.__defaults__, value.__kwdefaults__, referred, closure])


def _is_authored(name: str, member: Any, module: str) -> bool:
    """Leaves out the bookkeeping that Python and scikit-learn attach to a class."""
    if name.startswith("__"):
        return isinstance(member, FunctionType) and member.__module__ == module
    return not name.startswith(("_abc", "_sklearn")) and not name.endswith("_request")


def _imported_inside(function: FunctionType, name: str) -> bool:
    import dis

    return any(
        step.opname == "IMPORT_NAME" and step.argval == name
        for code in _nested_code(function.__code__)
        for step in dis.get_instructions(code)
    )


def _is_importable(definition: Any) -> bool:
    """Whether its module's file, rather than memory alone, says what it is."""
    found: Any = sys.modules.get(definition.__module__)
    if definition.__module__ == "__main__" or found is None:
        return False
    if definition.__module__.partition(".")[0] in sys.stdlib_module_names:
        return True
    if not getattr(found, "__file__", None):
        return False
    for part in definition.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is definition


def _nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_code(constant)


def _differs_from_file(module: ModuleType, content: bytes, source_digest: str) -> bool:
    """Whether the file was edited after this process imported it."""
    spec, first_digest = _first_seen.get(module.__name__, (None, ""))
    if spec is not None and spec is module.__spec__:
        return first_digest != source_digest
    owners = [module, *(each for each in vars(module).values() if isinstance(each, type))]
    live = {
        member.__code__
        for owner in owners
        for member in vars(owner).values()
        if isinstance(member, FunctionType) and member.__code__.co_filename == module.__file__
    }
    tree = _parse(content)
    differs = not live <= set(_nested_code(compile(tree, "", "exec", dont_inherit=True))) or any(
        vars(module).get(name, value) != value for name, value in _constants(tree).items()
    )
    _first_seen[module.__name__] = module.__spec__, "" if differs else source_digest
    return differs


def _constants(tree: ast.Module) -> dict[str, Any]:
    """Names in capitals that the module sets to a plain value."""
    return {
        node.targets[0].id: node.value.value
        for node in tree.body
        if isinstance(node, ast.Assign)
        and isinstance(node.targets[0], ast.Name)
        and node.targets[0].id.isupper()
        and isinstance(node.value, ast.Constant)
        and node.value.value is not None
    }


@cache
def _parse(content: bytes) -> ast.Module:
    try:
        return ast.parse(content)
    except SyntaxError:  # Importing it will say why; its bytes are counted all the same.
        return ast.Module([], [])


@cache
def _imports(content: bytes, package: str | None) -> list[str]:
    """Every name that the source imports, inside functions too. Some may not be modules."""
    names: list[str] = []
    statements: list[Any] = list(_parse(content).body)
    for node in statements:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
        for branch in ("body", "orelse", "finalbody", "handlers", "cases"):
            statements += getattr(node, branch, [])
    return names


def _file_of(name: str) -> Path | None:
    """Where a module lives, found without importing it."""
    top, *inner = name.split(".")
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    if not inner:
        return Path(spec.origin) if spec.has_location and spec.origin and Path(spec.origin).is_file() else None
    for folder in spec.submodule_search_locations or ():
        for ending in (".py", f"{os.sep}__init__.py", *EXTENSION_SUFFIXES):
            if (path := Path(f"{Path(folder, *inner)}{ending}")).is_file():
                return path
    return None


@cache
def _version(package: str) -> str:
    if version := getattr(sys.modules.get(package), "__dict__", {}).get("__version__"):
        return str(version)
    with suppress(metadata.PackageNotFoundError):
        return metadata.version(package)
    return ", ".join(metadata.version(name) for name in metadata.packages_distributions().get(package, []))
