"""Users' own SQL, which may only read."""

import marshal
import queue
import sqlite3
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from bayesbench.errors import BayesbenchError, unknown
from bayesbench.store.connection import Store

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
_READING_PRAGMAS = {"table_info", "table_xinfo", "table_list", "integrity_check", "quick_check"}
_SETTINGS = {"user_version", "application_id", "page_count", "page_size", "freelist_count", "journal_mode"}
_BATCH = 2000

Cell = int | float | str | bytes | None
Stream = tuple[list[str], Iterator[list[tuple[Cell, ...]]]]


class Batch(NamedTuple):
    columns: list[str]
    rows: list[tuple[Cell, ...]]


def _authorize(action: int, first: str | None, second: str | None, *_: object) -> int:
    if action == sqlite3.SQLITE_PRAGMA:
        name = str(first).lower()
        allowed = name in _READING_PRAGMAS or (name in _SETTINGS and second is None)
    else:  # SQLite asks to update its own catalogue on first use of json_each; query_only stops real writes.
        allowed = action in _READS or (action == sqlite3.SQLITE_UPDATE and first == "sqlite_master")
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _execute(store: Store, sql: str, values: Sequence[object]) -> Iterator[Batch]:
    """The first batch is empty, so that the columns are known at once."""
    with store.reading():
        store.driver.set_authorizer(_authorize)
        cursor = store.driver.cursor()
        try:
            cursor.execute(sql, values)
            if cursor.description is None:
                raise sqlite3.ProgrammingError("it holds no query")
            columns = [column[0] for column in cursor.description]
            yield Batch(columns, [])
            while rows := cursor.fetchmany(_BATCH):
                yield Batch(columns, rows)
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
        name: [column for (column,) in store.driver.execute("SELECT name FROM pragma_table_info(?)", [name])]
        for (name,) in store.driver.execute("SELECT name FROM sqlite_master WHERE type = 'view'").fetchall()
    }
    kind, _, name = message.removeprefix("no such ").partition(": ")
    known = {"table": list(views), "column": [column for columns in views.values() for column in columns]}
    if kind in known and name not in known[kind]:
        message += "." + str(unknown(kind, name, known[kind])).partition(f"{name!r}.")[2].partition(" Choose from")[0]
    listing = "\n".join(f"  {view}({', '.join(columns)})" for view, columns in views.items())
    return BayesbenchError(f"The query failed: {message}\nThe views and their columns:\n{listing}")


def fetch(store: Store, sql: str, values: Sequence[object] = ()) -> Batch:
    batches = list(_execute(store, sql, values))
    return Batch(batches[0].columns, [row for batch in batches for row in batch.rows])


@contextmanager
def stream(store: Store, sql: str) -> Iterator[Stream]:
    """The column names and batches of rows, for a reader that may be slow.

    A thread runs the query to its end into a temporary file, so a paused pager holds no lock.
    """
    ready: queue.SimpleQueue[tuple[int, int] | BaseException | None] = queue.SimpleQueue()
    turn, abandoned = threading.Lock(), threading.Event()

    def produce() -> None:
        try:
            for item in _execute(store, sql, ()):
                packed = marshal.dumps(tuple(item))
                with turn:
                    if abandoned.is_set():
                        return
                    ready.put((spool.seek(0, 2), spool.write(packed)))
            ready.put(None)
        except BaseException as error:
            ready.put(error)

    def consume() -> Iterator[Batch]:
        while (entry := ready.get()) is not None:
            if isinstance(entry, BaseException):
                raise entry
            with turn:
                spool.seek(entry[0])
                packed = spool.read(entry[1])
            yield Batch(*marshal.loads(packed))

    with tempfile.SpooledTemporaryFile(2**23) as spool:
        producer = threading.Thread(target=produce, daemon=True)
        producer.start()
        try:
            items = consume()
            yield next(items).columns, (item.rows for item in items)
        finally:
            with turn:
                abandoned.set()
            store.driver.interrupt()
            producer.join(1)
