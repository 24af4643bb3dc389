"""Results go to standard output, and everything else to standard error."""

import logging
import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from typing import TextIO

from bayesbench.text import for_terminal

_SECONDS_BETWEEN_LINES = 30


def say(message: str) -> None:
    print(for_terminal(message), file=sys.stderr, flush=True)


class Notices(logging.Handler):
    """Prints each notice, but holds back those that belong after the results."""

    def __init__(self) -> None:
        super().__init__(logging.INFO)
        self._held: list[logging.LogRecord] = []

    def emit(self, record: logging.LogRecord) -> None:
        if getattr(record, "is_last", False):
            self._held.append(record)
        else:
            self._say(record)

    def flush(self) -> None:
        while self._held:
            self._say(self._held.pop(0))

    def _say(self, record: logging.LogRecord) -> None:
        say(f"Notice: {record.getMessage()}" if record.levelno >= logging.WARNING else record.getMessage())


def results_stream() -> TextIO:
    """Standard output as UTF-8, whatever the locale."""
    with suppress(AttributeError):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    return sys.stdout


@contextmanager
def plugins_print_to_stderr() -> Iterator[TextIO]:
    """Yields the stream for results. Nothing that a plugin prints gets there, not even from C or at exit."""
    results = results_stream()
    is_real = results is sys.__stdout__
    if is_real:
        results = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="backslashreplace")
        os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield results
    finally:
        results.flush()
        if is_real:
            results.close()


@contextmanager
def progress_display() -> Iterator[Callable[[str, float, int], None]]:
    """A bar with the time left in a terminal, and a line now and then in a log."""
    if not sys.stderr.isatty():
        yield _progress_lines()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    name_column = TextColumn("{task.description}", markup=False)
    columns = name_column, BarColumn(), MofNCompleteColumn(), "trials,", TimeRemainingColumn(), "left"
    with Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, auto_refresh=False
    ) as bar:
        task, drawn = bar.add_task("", visible=False), 0.0

        def show(name: str, done: float, total: int) -> None:
            nonlocal drawn
            bar.update(task, description=for_terminal(name), completed=done, total=total, visible=True)
            if time.monotonic() - drawn > 0.1:
                bar.refresh()
                drawn = time.monotonic()

        yield show


def _progress_lines() -> Callable[[str, float, int], None]:
    started = said = time.monotonic()

    def show(name: str, done: float, total: int) -> None:
        nonlocal said
        now = time.monotonic()
        if done and now - said > _SECONDS_BETWEEN_LINES:
            said = now
            say(f"{done:,.0f} of {total:,} trials, about {(now - started) * (total / done - 1):,.0f} s left: {name}")

    return show
