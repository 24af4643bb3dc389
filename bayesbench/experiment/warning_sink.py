"""Collects the warnings of one thread.

Python's warning filters belong to the whole process, so `catch_warnings` in two threads would undo each other.
Here the first thread to come sets them, and the last to leave puts them back.
"""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from typing import TextIO

_sink: ContextVar[list[str] | None] = ContextVar("sink", default=None)
_lock = threading.Lock()
_restore = ExitStack()
_users = 0


@contextmanager
def installed() -> Iterator[None]:
    """Holding this around many calls of `collecting` spares each of them the setting up."""
    global _users
    with _lock:
        if not _users:
            _take_over()
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _restore.close()


@contextmanager
def collecting() -> Iterator[list[str]]:
    """Yields the list to which this thread's warnings go."""
    sink: list[str] = []
    token = _sink.set(sink)
    try:
        with installed():
            yield sink
    finally:
        _sink.reset(token)


def _take_over() -> None:
    show_as_usual = warnings.showwarning

    def show(
        message: Warning | str,
        category: type[Warning],
        filename: str,
        lineno: int,
        file: TextIO | None = None,
        line: str | None = None,
    ) -> None:
        if (sink := _sink.get()) is None:
            show_as_usual(message, category, filename, lineno, file, line)
        elif str(message) not in sink:
            sink.append(str(message))

    _restore.enter_context(warnings.catch_warnings())
    warnings.simplefilter("always", UserWarning)
    warnings.showwarning = show
