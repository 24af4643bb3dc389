"""A module's source file: where it is, what it imports, and whether it was edited after its import."""

import ast
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import CodeType, FunctionType, ModuleType

_PLAIN = (bool, int, float, str, bytes, tuple, type(None))
_NAMED_IN_A_CALL = re.compile(rb"""(?:import_module|__import__)\(\s*["'](\w[\w.]*)["']""")
# The source that each module had when it was first seen, to catch edits after its import.
_first_seen: dict[str, tuple[object, str]] = {}


def nested_code(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested_code(constant)


def differs_from_file(module: ModuleType, content: bytes, source_digest: str) -> bool:
    """Whether the file was edited after this process imported it, or one of its constants was set anew."""
    tree = _parse(content)
    spec, first_digest = _first_seen.get(module.__name__, (None, ""))
    if spec is None or spec is not module.__spec__:
        owners = [module, *(each for each in vars(module).values() if isinstance(each, type))]
        live = {
            member.__code__
            for owner in owners
            for member in vars(owner).values()
            if isinstance(member, FunctionType) and member.__code__.co_filename == module.__file__
        }
        is_same = live <= set(nested_code(compile(tree, "", "exec", dont_inherit=True)))
        first_digest = source_digest if is_same else ""
        _first_seen[module.__name__] = module.__spec__, first_digest
    return first_digest != source_digest or any(
        _assignments(content)[name] <= 1 for name in _changed_literals(tree.body, module)
    )


def _changed_literals(body: list[ast.stmt], owner: object) -> Iterator[str]:
    """Names of constants, and of functions with default arguments, whose values are not those in the source."""
    live = vars(owner)
    for node in body:
        if isinstance(node, ast.ClassDef) and isinstance(live.get(node.name), type):
            yield from _changed_literals(node.body, live[node.name])
        elif isinstance(node, ast.FunctionDef) and isinstance(function := live.get(node.name), FunctionType):
            keywords = function.__kwdefaults__ or {}
            defaults = [
                *zip(node.args.defaults, function.__defaults__ or ()),
                *zip(filter(None, node.args.kw_defaults), keywords.values()),
            ]
            if function.__code__.co_name == node.name and any(_is_other(*pair) for pair in defaults):
                yield node.name
        elif isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name) and target.id in live and _is_other(node.value, live[target.id]):
                yield target.id


def _is_other(written: ast.expr, value: object) -> bool:
    if isinstance(written, ast.Constant | ast.UnaryOp | ast.Tuple) and type(value) in _PLAIN:
        with suppress(ValueError, TypeError):
            return repr(ast.literal_eval(written)) != repr(value)
    return False


@cache
def _assignments(content: bytes) -> Counter[str]:
    """A name that the module itself sets twice is a variable, whatever its first value."""
    names: Counter[str] = Counter()
    for node in ast.walk(_parse(content)):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names[node.id] += 1
    return names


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
    executed = _imported([node for node in body if node not in for_types], package)
    return executed + [name.decode() for name in _NAMED_IN_A_CALL.findall(content)], _imported([*for_types], package)


def _imported(statements: list[ast.stmt], package: str | None) -> list[str]:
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
    parent = sys.modules.get(name.rpartition(".")[0])
    if parent is not None and not hasattr(parent, "__path__"):
        return None  # A name inside a plain module.
    try:
        spec = find_spec(top)
    except (ImportError, ValueError):
        return None
    if spec is None:
        return None
    if not inner:
        return Path(spec.origin) if spec.has_location and spec.origin and Path(spec.origin).is_file() else None
    for folder in spec.submodule_search_locations or ():
        stem = os.sep.join([folder, *inner])  # noqa: PTH118 (pathlib would take most of a small sweep's planning)
        for ending in (".py", f"{os.sep}__init__.py", *EXTENSION_SUFFIXES):
            if os.path.isfile(stem + ending):  # noqa: PTH113
                return Path(stem + ending)
    return None
