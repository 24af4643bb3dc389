"""What keeps a worker process in bounds: --timeout, and the end of its parent."""

import faulthandler
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

_timeout_log: int | None = None


def install(parent: int, timeout_log: str) -> None:
    """The worker gets a session of its own, so that Ctrl-C goes to the parent alone, which stores what has finished."""
    global _timeout_log
    _timeout_log = os.open(timeout_log, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
    if os.name == "posix":
        os.setsid()
        threading.Thread(target=_end_with, args=[parent], daemon=True).start()


def _end_with(parent: int) -> None:
    """Even if the parent was killed, and in the middle of a fit."""
    while os.getppid() == parent:
        time.sleep(0.1)
    os.killpg(0, signal.SIGKILL)


@contextmanager
def time_limit(seconds: float | None) -> Iterator[None]:
    """Ends this worker process if the block overruns. The timer needs no GIL, so C code can't stall it."""
    if seconds is None or _timeout_log is None:
        yield
        return
    faulthandler.dump_traceback_later(seconds, exit=True, file=_timeout_log)
    try:
        yield
    finally:
        faulthandler.cancel_dump_traceback_later()
