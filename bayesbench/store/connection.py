"""Opening a store, transactions that wait for locks, and what SQLite's errors mean."""

import itertools
import math
import os
import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, Self

from sqlalchemy import Table, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import NullPool

from bayesbench.errors import BayesbenchError, log
from bayesbench.store import schema

_ROWS_PER_INSERT = 250
_CAUSES = {
    "SQLITE_NOTADB": "is not a SQLite file, so it is not a store. Pick another with --db.",
    "SQLITE_CORRUPT": "is truncated or damaged. Restore it from a copy, or pick another with --db.",
    "SQLITE_FULL": "can't grow: the disk is full. Free some space and run the command again; nothing stored is lost.",
    "SQLITE_IOERR": "could not be read or written: the disk may be full or over its quota. Nothing stored is lost.",
    "SQLITE_READONLY": "is read-only, or its folder is. Copy it to a folder that you can write to.",
    "SQLITE_CANTOPEN": "can't be opened or written. Check its permissions and those of its folder.",
}


class Locked(BayesbenchError):
    """Another command held the store for longer than the caller would wait."""


def store_path(given: str | os.PathLike[str] | None) -> Path:
    return Path(given or os.environ.get("BAYESBENCH_DB") or "results.db").expanduser().absolute()


class Store:
    """An open store. It holds a lock only inside `reading` or `writing`."""

    def __init__(self, given: Any, mode: Literal["read", "write", "create"] = "read", option: str = "--db") -> None:
        """`option` is how the user named the path, for messages."""
        self.path = store_path(given)
        try:
            self._open(mode)
        except BayesbenchError as error:
            error.args = (str(error).replace(" --db", f" {option}"),)
            raise

    def _open(self, mode: str) -> None:
        self._check_path(mode)
        uri = f"{self.path.as_uri()}?mode={'rwc' if mode == 'create' else 'rw'}"
        # The short timeout keeps Ctrl-C quick; the waiting is done in when_free.
        engine = create_engine(
            "sqlite://",
            creator=lambda: sqlite3.connect(uri, uri=True, timeout=0.25, check_same_thread=False),
            poolclass=NullPool,
            isolation_level="AUTOCOMMIT",
        )
        with self._explained():
            self.core = engine.connect()
        self.driver: sqlite3.Connection = self.core.connection.driver_connection  # type: ignore[assignment]
        try:
            self._prepare(mode)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.core.close()

    def _check_path(self, mode: str) -> None:
        if self.path.is_dir():
            raise BayesbenchError(f"{self.path} is a folder. --db needs a file, such as {self.path / 'results.db'}.")
        if not self.path.parent.is_dir():
            raise BayesbenchError(f"The folder {self.path.parent} does not exist. Create it, or change --db.")
        if mode != "create" and not self.path.exists():
            raise BayesbenchError(f"There is no store at {self.path}. Make one with `bayesbench run`, or set --db.")

    def _prepare(self, mode: str) -> None:
        with self.reading():
            is_new = self._is_new()
            if not self.rows("SELECT sqlite_compileoption_used('ENABLE_MATH_FUNCTIONS')")[0][0]:
                self.driver.create_function("sqrt", 1, lambda x: x and math.sqrt(x), deterministic=True)
        if is_new and mode != "create":
            raise BayesbenchError(f"{self.path} is empty: no sweep has been stored in it. Use `bayesbench run`.")
        if is_new:
            self.rows(f"PRAGMA page_size = {schema.PAGE_SIZE}")
            with self.writing():
                if self._is_new():  # Another command may have got there first.
                    for statement in schema.statements():
                        self.driver.execute(statement)
        self.rows(f"PRAGMA query_only = {mode == 'read'}")

    def _is_new(self) -> bool:
        """True for an empty file. Refuses anything that is not a store of a known format."""
        owner, version, page_size = (
            self.rows(f"PRAGMA {name}")[0][0] for name in ("application_id", "user_version", "page_size")
        )
        size = self.path.stat().st_size
        if size == 0:
            return True
        if size < 100:
            raise BayesbenchError(f"{self.path} {_CAUSES['SQLITE_NOTADB']}")
        if owner != schema.APPLICATION_ID:
            raise BayesbenchError(f"{self.path} is another program's database, not a store. Pick another with --db.")
        if version > schema.FORMAT:
            raise BayesbenchError(
                f"{self.path} is in format {version}, from a newer bayesbench; this one reads up to format "
                f"{schema.FORMAT}. Upgrade bayesbench."
            )
        if size % page_size or version < 1:
            raise BayesbenchError(f"{self.path} {_CAUSES['SQLITE_CORRUPT']}")
        return False

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, DBAPIError) as error:
            name = getattr(getattr(error, "orig", error), "sqlite_errorname", "")
            if (cause := _CAUSES.get("_".join(name.split("_")[:2]))) is None:
                raise
            raise BayesbenchError(f"{self.path} {cause}") from error

    def when_free(self, statement: str, patience: float = math.inf) -> None:
        """Run a statement that takes a lock, for as long as another command holds it."""
        started, said = time.monotonic(), False
        while True:
            try:
                with self._explained():
                    self.driver.execute(statement).fetchall()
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
            self.when_free("PRAGMA schema_version")
            yield

    @contextmanager
    def writing(self, patience: float = math.inf) -> Iterator[None]:
        """All or nothing. The lock is exclusive from the start, so nothing inside can find the store busy."""
        with self._transaction():
            self.when_free("BEGIN EXCLUSIVE", patience)
            yield

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained():
            try:
                yield
                self.driver.commit()
            finally:
                self.driver.rollback()

    def rows(self, sql: str, *values: Any) -> list[Any]:
        """Plain tuples straight from the driver, for the queries that return many."""
        return self.driver.execute(sql, values).fetchall()

    def insert(self, table: Table, rows: Iterable[Sequence[Any]], verb: str = "INSERT") -> None:
        """Many rows to a statement: each statement hands over the GIL, which busy threads are slow to return."""
        row_marks, remaining = f"({','.join('?' * len(table.columns))})", iter(rows)
        while block := list(itertools.islice(remaining, _ROWS_PER_INSERT)):
            marks = ",".join([row_marks] * len(block))
            self.driver.execute(f"{verb} INTO {table.name} VALUES {marks}", list(itertools.chain.from_iterable(block)))

    def find_or_add(self, table: Table, unique: dict[str, Any], /, **rest: Any) -> tuple[int, bool]:
        """The key of the row with these unique values, and whether it had to be added."""
        where = " AND ".join(f"{name} = ?" for name in unique)
        if found := self.rows(f"SELECT rowid FROM {table.name} WHERE {where}", *unique.values()):
            return found[0][0], False
        values = unique | rest
        self.insert(table, [[values.get(column.name) for column in table.columns]])
        return self.rows("SELECT last_insert_rowid()")[0][0], True
