"""Finds, checks, creates and upgrades a store."""

import math
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Literal

from bayesbench.errors import BayesbenchError, log
from bayesbench.store import creating, schema
from bayesbench.store.connection import Store
from bayesbench.store.migrations import MIGRATIONS

PathLike = str | os.PathLike[str]
Mode = Literal["read", "write", "create"]
OLDEST_SQLITE = (3, 37)
_SLOW_TO_COPY = 2e8


def store_path(given: PathLike | None) -> Path:
    return Path(given or os.environ.get("BAYESBENCH_DB") or "results.db").expanduser().absolute()


def open_store(given: PathLike | None, mode: Mode = "read", option: str = "--db") -> Store:
    """Opening a store of an earlier format upgrades it; or, just to read it, a temporary copy."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise BayesbenchError(
            f"The store needs SQLite {'.'.join(map(str, OLDEST_SQLITE))} or newer, and this Python has "
            f"{sqlite3.sqlite_version}. Use a newer Python, such as conda-forge's."
        )
    path = store_path(given)
    _check_path(path, mode, option)
    store = Store(path, option, may_create=mode == "create")
    try:
        version = _format_of(store)
        if version is None and mode != "create":
            raise BayesbenchError(f"{path} is empty: no sweep has been stored in it. Use `bayesbench run`.")
        if version is not None and version < schema.FORMAT and mode == "read":
            store.close()
            state = path.stat()
            copy = _upgraded_copy(path, option, state.st_mtime_ns, state.st_size)
            store = Store(path, option, file=Path(copy.name) / "copy.db")
        store.driver.execute("PRAGMA foreign_keys = ON")
        if mode == "read":
            store.driver.execute("PRAGMA query_only = ON")
        elif version is None:
            _create(store)
        elif version < schema.FORMAT and _migrate(store):
            log.warning(
                f"Upgraded {path} from store format {version} to {schema.FORMAT}. Earlier releases can't open it now."
            )
            give_back_space(store)
        _add_missing_functions(store.driver)
    except BaseException:
        store.close()
        raise
    return store


def _check_path(path: Path, mode: Mode, option: str) -> None:
    if path.is_dir():
        raise BayesbenchError(f"{path} is a folder. {option} needs a file, such as {path / 'results.db'}.")
    if not path.parent.is_dir():
        raise BayesbenchError(f"The folder {path.parent} does not exist. Create it, or change {option}.")
    if mode != "create" and not path.exists():
        raise BayesbenchError(f"There is no store at {path}. Make one with `bayesbench run`, or set {option}.")


def _format_of(store: Store) -> int | None:
    """None for an empty file. Refuses anything that is not a store of a known format."""
    with store.reading():
        owner, version, page_size = map(store.pragma, ("application_id", "user_version", "page_size"))
        size = store.path.stat().st_size
        is_blank = size == page_size == schema.PAGE_SIZE and not (owner or version or store.pragma("schema_version"))
    if size == 0 or is_blank:  # Creating a store writes its first page before its tables.
        return None
    if size < 100:
        raise store.problem("SQLITE_NOTADB")
    if owner != schema.APPLICATION_ID:
        raise BayesbenchError(
            f"{store.path} is another program's database, not a store. Pick another with {store.option}."
        )
    if version > schema.FORMAT:
        raise BayesbenchError(
            f"{store.path} is in format {version}, from a newer bayesbench; this one reads up to format "
            f"{schema.FORMAT}. Upgrade bayesbench."
        )
    if size % page_size or version < 1:
        raise store.problem("SQLITE_CORRUPT")
    return version


def _create(store: Store) -> None:
    store.driver.execute(f"PRAGMA page_size = {schema.PAGE_SIZE}")
    # This writes the first page, which is not worth waiting for the disk.
    store.when_free("PRAGMA synchronous = OFF; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA synchronous = FULL")
    with store.writing():
        if not store.pragma("user_version"):  # Another command may have got there first.
            for statement in creating.statements():
                store.driver.execute(statement)


def _migrate(store: Store) -> bool:
    """All or nothing. False if another command got there first."""
    with store.writing():
        steps = MIGRATIONS[store.pragma("user_version") - 1 :]
        for step in steps:
            step(store)
    return bool(steps)


@lru_cache(maxsize=2)
def _upgraded_copy(path: Path, option: str, *_state: int) -> "tempfile.TemporaryDirectory[str]":
    """The folder lasts for as long as the cache holds it."""
    if path.stat().st_size > _SLOW_TO_COPY:
        log.warning(f"{path} is in an earlier format, so a copy is read. The first run, merge or delete upgrades it.")
    folder = tempfile.TemporaryDirectory(prefix="bayesbench-")
    with Store(path, option) as original, Store(Path(folder.name) / "copy.db", may_create=True) as copy:
        copy.driver.execute("PRAGMA journal_mode = OFF")
        copy.driver.execute("PRAGMA synchronous = OFF")
        with copy.explained(), original.reading():
            original.driver.backup(copy.driver)
        _migrate(copy)
    return folder


def give_back_space(store: Store) -> None:
    """Shrink the file by its free pages. That is housework, so a full disk is no error."""
    try:
        if not store.pragma("auto_vacuum"):  # An upgraded store needs one rewrite. From then on, it shrinks in place.
            store.when_free("PRAGMA auto_vacuum = INCREMENTAL")
            store.when_free("VACUUM")
        while _free_pages(store):
            # Each step's journal must fit in the room that the steps before it have made.
            pages = max(1, shutil.disk_usage(store.path.parent).free // (4 * schema.PAGE_SIZE))
            store.when_free(f"PRAGMA incremental_vacuum({min(pages, 2**30)})")
    except BayesbenchError:
        log.warning(f"There was no room to shrink {store.path}. New sweeps will use its free space.")


def _free_pages(store: Store) -> int:
    with store.reading():
        return store.pragma("freelist_count")


def _add_missing_functions(driver: sqlite3.Connection) -> None:
    """The views need SQLite's mathematical functions, which a build may leave out."""
    if not _has_mathematics():
        functions: dict[str, Callable[..., float]] = {
            "sqrt": math.sqrt,
            "exp": math.exp,
            "ln": math.log,
            "pow": math.pow,
        }
        for name, function in functions.items():
            driver.create_function(name, -1, partial(_or_null, function), deterministic=True)


@cache
def _has_mathematics() -> bool:
    connection = sqlite3.connect(":memory:")
    [(answer,)] = connection.execute("SELECT sqlite_compileoption_used('ENABLE_MATH_FUNCTIONS')")
    connection.close()
    return bool(answer)


def _or_null(function: Callable[..., float], *arguments: float | None) -> float | None:
    try:
        return function(*arguments)
    except (TypeError, ValueError):
        return None
