"""What a model tells its user while fitting."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Python's own warning filters are shared by all threads, so they can't silence just one.
_is_silent = ContextVar("is_silent", default=False)


def notice(message: str) -> None:
    if not _is_silent.get():
        warnings.warn(message, stacklevel=2)


@contextmanager
def silence() -> Iterator[None]:
    """For models that are fitted inside another, on columns that the user never sees."""
    token = _is_silent.set(True)
    try:
        yield
    finally:
        _is_silent.reset(token)
