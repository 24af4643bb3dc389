"""A module's source file: where it is, what it imports, and whether it was edited after its import."""

import ast
import os
from collections.abc import Iterator
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

# The source that each module had when it was first seen, to catch edits after its import.
_first_seen: dict[str, tuple[object, str]] = {}


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def differs_from_file(module: ModuleType, content: bytes, source_digest: str) -> bool:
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
    differs = not live <= set(nested_code(compile(tree, "", "exec", dont_inherit=True))) or any(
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
def imports(content: bytes, package: str | None) -> tuple[list[str], list[str]]:
    """Every name that the source imports, inside functions too; and those it imports for type checkers only."""
    body = _parse(content).body
    guards = "TYPE_CHECKING", "typing.TYPE_CHECKING"
    for_types = [n for n in body if isinstance(n, ast.If) and not n.orelse and ast.unparse(n.test) in guards]
    return _imported([node for node in body if node not in for_types], package), _imported(for_types, package)


def _imported(statements: list[Any], package: str | None) -> list[str]:
    """Some of the names are not modules. `package.*` stands for any attribute of it."""
    names: list[str] = []
    for node in statements:
        if isinstance(node, ast.Import):
            names += [alias.name + ending for alias in node.names for ending in ("", ".*")]
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names += [base, *(f"{base}.{alias.name}" for alias in node.names)]
        for branch in ("body", "orelse", "finalbody", "handlers", "cases"):
            statements += getattr(node, branch, [])
    return names


def file_of(name: str) -> Path | None:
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
