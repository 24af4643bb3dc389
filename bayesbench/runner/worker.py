"""One worker process. It has an executor to itself, so that a crash or a timeout costs one unit only."""

import os
import re
import signal
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from bayesbench.errors import BayesbenchError, describe
from bayesbench.runner import shipping, watchdog
from bayesbench.runner.job import Job, Outcome, Task

Returned = TypeVar("Returned")
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class Shipment(NamedTuple):
    token: str
    payload: bytes


def _start(parent: int, timeout_log: str) -> int:
    watchdog.install(parent, timeout_log)
    os.dup2(2, 1)  # What a plugin prints must not mix with the results.
    return os.getpid()


def _receive(shipment: Shipment, import_path: list[str]) -> str | None:
    """Why the job can't be unpacked, if it can't."""
    sys.path[:] = import_path
    try:
        shipping.receive(*shipment)
    except Exception as error:
        return describe(error)
    return None


class Worker:
    """loky starts a fresh interpreter and never imports the caller's script, which therefore needs no main guard."""

    def __init__(self) -> None:
        handle, name = tempfile.mkstemp(prefix="bayesbench-")
        os.close(handle)
        self._timeout_log, self._token, self.is_alive = Path(name), "", True
        self._executor = ProcessPoolExecutor(max_workers=1, env=_ONE_THREAD)
        self._started: Future[int] = self._executor.submit(_start, os.getpid(), name)

    def run(self, job: Job, shipment: Shipment, task: Task) -> Outcome:
        try:
            if self._token != shipment.token:
                if refusal := self._call(_receive, shipment, sys.path):
                    raise BayesbenchError(f"A worker process can't run {job.method.name}: {refusal}")
                self._token = shipment.token
            return self._call(shipping.work, shipment.token, task)
        except BrokenProcessPool as error:
            reason = self._cause_of_death(job, error)
            self.stop()
            return Outcome.stopped(task, reason)

    def _call(self, function: Callable[..., Returned], *arguments: object) -> Returned:
        future: Future[Returned] = self._executor.submit(function, *arguments)
        while not wait([future], timeout=0.2).done:
            if self._has_ended():  # A process that the plugin started would hide that from loky.
                self._kill_its_children()
        return future.result()

    @property
    def _pid(self) -> int | None:
        is_known = self._started.done() and not self._started.cancelled() and self._started.exception() is None
        return self._started.result() if is_known else None

    def _has_ended(self) -> bool:
        with suppress(AttributeError, ChildProcessError):  # Not every system has waitid.
            return bool(self._pid and os.waitid(os.P_PID, self._pid, os.WEXITED | os.WNOHANG | os.WNOWAIT))
        return False

    def _kill_its_children(self) -> None:
        if self._pid and os.name == "posix":
            with suppress(OSError):
                os.killpg(self._pid, signal.SIGKILL)

    def _cause_of_death(self, job: Job, error: BrokenProcessPool) -> str:
        if job.timeout and self._timeout_log.exists() and self._timeout_log.stat().st_size:
            return f"The fit ran past the --timeout of {job.timeout:g} s, and was stopped."
        if not (match := re.search(r"\{\w+\((-?\d+)\)\}", str(error))):
            return "The worker process crashed."
        code = int(match[1])
        return f"The worker process crashed ({signal.strsignal(-code) if code < 0 else f'exit status {code}'})."

    def stop(self) -> None:
        self.is_alive = False
        self._executor.shutdown(wait=True, kill_workers=True)
        self._kill_its_children()
        self._timeout_log.unlink(missing_ok=True)
