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


def _start(parent: int, timeout_log: Path, pid_file: Path) -> None:
    watchdog.install(parent, str(timeout_log))
    os.dup2(2, 1)  # What a plugin prints must not mix with the results.
    pid_file.write_text(str(os.getpid()))


def _work_if_received(token: str, task: Task) -> Outcome | None:
    return shipping.work(token, task) if shipping.has_received(token) else None


def _receive_and_work(shipment: Shipment, import_path: list[str], task: Task) -> Outcome | str:
    """Or why the job can't be unpacked."""
    sys.path[:] = import_path
    try:
        shipping.receive(*shipment)
    except Exception as error:
        return describe(error)
    return shipping.work(shipment.token, task)


class Worker:
    """loky starts a fresh interpreter and never imports the caller's script, which therefore needs no main guard.

    After any task it may replace a process whose memory has grown, and the new one must be sent the job again.
    """

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="bayesbench-")
        self._timeout_log, self._pid_file = (Path(self._folder.name, name) for name in ("timeout", "pid"))
        self._token, self.is_alive = "", True
        self._executor = ProcessPoolExecutor(
            1, initializer=_start, initargs=(os.getpid(), self._timeout_log, self._pid_file), env=_ONE_THREAD
        )

    def run(self, job: Job, shipment: Shipment, task: Task) -> Outcome:
        try:
            if self._token == shipment.token and (outcome := self._call(_work_if_received, shipment.token, task)):
                return outcome
            self._token = shipment.token
            answer = self._call(_receive_and_work, shipment, sys.path, task)
        except BrokenProcessPool as error:
            reason = self._cause_of_death(job, error)
            self.stop()
            return Outcome.stopped(task, reason)
        if isinstance(answer, str):
            raise BayesbenchError(f"A worker process can't run {job.method.name}: {answer}")
        return answer

    def _call(self, function: Callable[..., Returned], *arguments: object) -> Returned:
        future: Future[Returned] = self._executor.submit(function, *arguments)
        while not wait([future], timeout=0.2).done:
            if self._has_ended():  # A process that the plugin started would hide that from loky.
                self._kill_its_children()
        return future.result()

    @property
    def _pid(self) -> int | None:
        with suppress(FileNotFoundError, ValueError):  # It is still starting.
            return int(self._pid_file.read_text())
        return None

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
        self._folder.cleanup()
