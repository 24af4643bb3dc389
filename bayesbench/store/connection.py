"""An open store: transactions that wait for locks, and what SQLite's errors mean."""

import itertools
import json
import math
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path, PurePath
from typing import Any, Self, cast
from urllib.parse import quote

from sqlalchemy import CursorResult, Engine, Executable, Select, Table, bindparam, create_engine, func, select
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from bayesbench.errors import BayesbenchError, log

_ROWS_PER_INSERT = 250
_CAUSES = {
    "SQLITE_NOTADB": "is not a SQLite file, so it is not a store. Pick another with {option}.",
    "SQLITE_CORRUPT": "is truncated or damaged. Restore it from a copy, or pick another with {option}.",
    "SQLITE_FULL": "can't grow: the disk is full. Free some space and run the command again; nothing stored is lost.",
    "SQLITE_IOERR": "could not be read or written: the disk may be full or over its quota. Nothing stored is lost.",
    "SQLITE_READONLY": "is read-only, or its folder is. Copy it to a folder that you can write to.",
    "SQLITE_CANTOPEN": "can't be opened or written. Check its permissions and those of its folder.",
}


class Locked(BayesbenchError):
    """Another command held the store for longer than the caller would wait."""


def as_uri(path: PurePath) -> str:
    """With an empty host even for a Windows share, since SQLite refuses any other."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


@lru_cache(maxsize=16)
def _engine(file: Path, may_create: bool) -> Engine:
    """An engine holds no connection, only its compiled statements, which are worth keeping."""
    uri = f"{as_uri(file)}?mode={'rwc' if may_create else 'rw'}"
    return create_engine(
        "sqlite://",
        # The short timeout keeps Ctrl-C quick; the waiting is done in when_free.
        creator=lambda: sqlite3.connect(uri, uri=True, timeout=0.25, check_same_thread=False),
        poolclass=NullPool,
        isolation_level="AUTOCOMMIT",
    )


def among(name: str) -> Select[Any]:
    """For `column.in_`, with no limit on the number of values. Give the parameter of this name as `id_list(...)`."""
    return select(func.json_each(bindparam(name)).table_valued("value").c.value)


def id_list(ids: Iterable[int]) -> str:
    return json.dumps(list(ids))


class Store:
    """It holds a lock only inside `reading` or `writing`. `opening.open_store` makes one."""

    def __init__(self, path: Path, option: str = "--db", may_create: bool = False, file: Path | None = None) -> None:
        """`option` is how the user named the path, for messages. `file` is a copy to open in its place."""
        self.path, self.option = path, option
        with self.explained():
            self._core = _engine(file or path, may_create).connect()
        self.driver = cast(sqlite3.Connection, self._core.connection.driver_connection)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._core.close()

    def problem(self, code: str) -> BayesbenchError:
        return BayesbenchError(f"{self.path} {_CAUSES[code].format(option=self.option)}")

    @contextmanager
    def explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, DBAPIError) as error:
            name = getattr(getattr(error, "orig", error), "sqlite_errorname", "")
            if (code := "_".join(name.split("_")[:2])) not in _CAUSES:
                raise
            raise self.problem(code) from error

    def when_free(self, statement: str, patience: float = math.inf) -> None:
        """Run a statement that takes a lock, waiting for as long as another command holds it."""
        # A script runs to its end, which a vacuum needs; but it would commit an open transaction.
        run = self.driver.execute if self.driver.in_transaction else self.driver.executescript
        started, said = time.monotonic(), False
        while True:
            try:
                with self.explained():
                    run(statement)
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY"):
                    raise
            if (waited := time.monotonic() - started) > patience:
                raise Locked(f"Another command is holding {self.path}.")
            if waited > 0.9 and not said:
                log.warning(f"Waiting for another command to release its lock on {self.path}.")
                said = True
            time.sleep(0.002)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """One consistent state of the store. It may be entered again from inside."""
        if self.driver.in_transaction:
            yield
            return
        with self._transaction():
            self.driver.execute("BEGIN")
            self.when_free("PRAGMA schema_version")  # The first read takes the lock.
            yield

    @contextmanager
    def writing(self, patience: float = math.inf) -> Iterator[None]:
        """All or nothing. The lock is exclusive from the start, so nothing inside can find the store busy."""
        with self._transaction():
            self.when_free("BEGIN EXCLUSIVE", patience)
            yield

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self.explained():
            try:
                yield
                self.driver.commit()
            finally:
                self.driver.rollback()

    def execute(self, statement: Executable, values: Mapping[str, object] | None = None) -> CursorResult[Any]:
        return self._core.execute(statement, values)

    def add(self, table: Table, values: Mapping[str, object]) -> int:
        """Insert one row, and return its key."""
        return self.execute(table.insert(), values).lastrowid

    def add_many(self, table: Table, rows: Iterable[Sequence[object]], verb: str = "INSERT") -> None:
        """Rows of all the table's columns in order, many to a statement.

        `executemany` would hand over the GIL for each row, and busy threads are slow to give it back.
        """
        row_marks, remaining = f"({','.join('?' * len(table.columns))})", iter(rows)
        while block := list(itertools.islice(remaining, _ROWS_PER_INSERT)):
            marks = ",".join([row_marks] * len(block))
            self.driver.execute(f"{verb} INTO {table.name} VALUES {marks}", list(itertools.chain.from_iterable(block)))

    def pragma(self, name: str) -> int:
        return int(self.driver.execute(f"PRAGMA {name}").fetchone()[0])
