"""Plugins that are a single file."""

import importlib
import os
import re
import sys
from pathlib import Path
from types import ModuleType

from bayesbench.errors import BayesbenchError

MODULE_PREFIX = "_plugin_"

# Modules that plugin files imported from their own folders. They are read again at each load.
_helpers: set[str] = set()


def run_file(path: Path) -> ModuleType:
    """Run a plugin file and its helpers from their source as it is now, never from a cache."""
    if not path.is_file():
        raise BayesbenchError(f"There is no plugin file {path}.")
    while _helpers:
        sys.modules.pop(_helpers.pop(), None)
    folder = str(path.parent)
    sys.path[:] = [folder, *(entry for entry in sys.path if entry != folder)]
    importlib.invalidate_caches()
    module = ModuleType(MODULE_PREFIX + re.sub(r"\W", "_", path.stem))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    before, writes_no_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.dont_write_bytecode = True
    try:
        exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    finally:
        sys.dont_write_bytecode = writes_no_bytecode
        _helpers.update(name for name in set(sys.modules) - before if _lies_in(path.parent, name))
    return module


def _lies_in(folder: Path, module: str) -> bool:
    top = folder / module.partition(".")[0]
    file = getattr(sys.modules[module], "__file__", None) or ""
    return file.startswith((f"{top}.py", f"{top}{os.sep}")) and top.name != "bayesbench"
