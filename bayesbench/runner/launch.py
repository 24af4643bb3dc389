"""Starts a worker process on a pair of pipes.

A worker never imports the caller's main script, so no main guard is needed. It has a session of
its own, so that Ctrl-C goes to the parent alone, which then stores what has finished.
"""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import numpy as np

from bayesbench.runner import remote
from bayesbench.runner.job import Job

_START = (
    "import gc, sys; gc.set_threshold(200_000); "
    "sys.path.append(sys.argv[1]); from bayesbench.runner.remote import serve; serve()"
)
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def fresh_interpreter() -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        [sys.executable, "-P", "-c", _START, str(Path(__file__).parents[2])],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | _ONE_THREAD,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    )


def may_fork(job: Job) -> bool:
    """A fork spares the imports, but not every library survives one, and no other thread does."""
    libraries = {name for plugin in (job.classifier, *job.metrics) for name in plugin.libraries}
    return sys.platform == "linux" and threading.active_count() == 1 and libraries <= {"sklearn"}


class Fork:
    """A copy of this process as a worker, with as much of Popen's interface as the pool uses."""

    def __init__(self) -> None:
        (their_input, our_output), (our_input, their_output) = os.pipe(), os.pipe()
        self.stdin, self.stdout = os.fdopen(our_output, "wb"), os.fdopen(our_input, "rb")
        self.returncode: int | None = None
        sys.stdout.flush()
        sys.stderr.flush()
        with warnings.catch_warnings(action="ignore"):  # Python counts the idle threads of BLAS.
            self.pid = os.fork()
        if not self.pid:
            try:
                self._serve(their_input, their_output)
            finally:
                os._exit(1)
        os.close(their_input)
        os.close(their_output)

    def _serve(self, requests: int, replies: int) -> None:
        os.setsid()
        gc.freeze()  # Collecting the parent's objects would close its files and copy its memory.
        self.stdin.close()
        self.stdout.close()
        os.dup2(requests, 0)
        os.dup2(replies, 1)
        os.close(replies)
        sys.stdout = sys.stderr = os.fdopen(2, "w", buffering=1, errors="backslashreplace", closefd=False)
        os.environ.update(_ONE_THREAD)
        np.random.seed()  # Or every copy would draw the same numbers.
        remote.serve()

    def wait(self, timeout: float = float("inf")) -> None:
        deadline = time.monotonic() + timeout
        while self.returncode is None and time.monotonic() < deadline:
            try:
                ended, status = os.waitpid(self.pid, os.WNOHANG)
            except ChildProcessError:  # The caller ignores SIGCHLD, so the status is gone.
                ended, status = self.pid, 0
            if ended:
                self.returncode = os.waitstatus_to_exitcode(status)
            else:
                time.sleep(0.001)

    def kill(self) -> None:
        if self.returncode is None:
            os.kill(self.pid, signal.SIGKILL)
