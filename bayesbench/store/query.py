"""Users' own SQL, which may only read."""

import marshal
import queue
import sqlite3
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from bayesbench.errors import BayesbenchError, unknown
from bayesbench.store.connection import Store

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_READING_PRAGMAS = {"table_info", "table_xinfo", "table_list", "integrity_check", "quick_check"}
_SETTINGS = {"user_version", "application_id", "page_count", "page_size", "freelist_count", "journal_mode"}
_BATCH = 2000


def _authorize(action: int, first: str | None, second: str | None, *_: Any) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        name = str(first).lower()
        allowed = name in _READING_PRAGMAS or (name in _SETTINGS and second is None)
    else:  # SQLite asks to update its own catalogue on first use of json_each; query_only stops real writes.
        allowed = action in _READS or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _execute(store: Store, sql: str, values: Sequence[Any]) -> Iterator[Any]:
    """The column names, and then batches of rows."""
    with store.reading():
        store.driver.set_authorizer(_authorize)
        cursor = store.driver.cursor()
        try:
            cursor.execute(sql, values)
            if cursor.description is None:
                raise sqlite3.ProgrammingError("it holds no query")
            yield [column[0] for column in cursor.description]
            while batch := cursor.fetchmany(_BATCH):
                yield batch
        except (sqlite3.Error, ValueError) as error:
            store.driver.set_authorizer(None)
            if getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_INTERRUPT")):
                raise
            raise _mistake(store, str(error)) from error
        finally:
            cursor.close()
            store.driver.set_authorizer(None)


def _mistake(store: Store, message: str) -> BayesbenchError:
    if any(sign in message for sign in ("authoriz", "cannot modify", "readonly", "within a transaction")):
        return BayesbenchError(f"`sql` only reads, and this statement would do more ({message}).")
    views = {
        name: [row[1] for row in store.rows(f"PRAGMA table_info({name})")]
        for (name,) in store.rows("SELECT name FROM sqlite_master WHERE type = 'view'")
    }
    kind, _, name = message.removeprefix("no such ").partition(": ")
    known = {"table": list(views), "column": [column for columns in views.values() for column in columns]}
    if kind in known and name not in known[kind]:
        message += "." + str(unknown(kind, name, known[kind])).partition(f"{name!r}.")[2].partition(" Choose from")[0]
    listing = "\n".join(f"  {view}({', '.join(columns)})" for view, columns in views.items())
    return BayesbenchError(f"The query failed: {message}\nThe views and their columns:\n{listing}")


def fetch(store: Store, sql: str, values: Sequence[Any] = ()) -> tuple[list[str], list[Any]]:
    columns, *batches = _execute(store, sql, values)
    return columns, [row for batch in batches for row in batch]


@contextmanager
def stream(store: Store, sql: str) -> Iterator[tuple[list[str], Iterator[list[Any]]]]:
    """The column names and batches of rows, for a reader that may be slow.

    A thread runs the query to its end into a temporary file, so a paused pager holds no lock.
    """
    ready: queue.SimpleQueue[tuple[int, int] | BaseException | None] = queue.SimpleQueue()
    turn, abandoned = threading.Lock(), threading.Event()

    def produce() -> None:
        try:
            for item in _execute(store, sql, ()):
                packed = marshal.dumps(item)
                with turn:
                    if abandoned.is_set():
                        return
                    ready.put((spool.seek(0, 2), spool.write(packed)))
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    def consume() -> Iterator[Any]:
        while (entry := ready.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            with turn:
                spool.seek(entry[0])
                packed = spool.read(entry[1])
            yield marshal.loads(packed)

    with tempfile.SpooledTemporaryFile(2**23) as spool:
        producer = threading.Thread(target=produce, daemon=True)
        producer.start()
        try:
            items = consume()
            yield next(items), items
        finally:
            with turn:
                abandoned.set()
            store.driver.interrupt()
            producer.join(1)
