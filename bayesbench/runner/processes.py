"""Other classifiers run in processes, so that a crash or a timeout costs one unit only."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from bayesbench.errors import BayesbenchError
from bayesbench.runner import launch, remote
from bayesbench.runner.job import Job, Unit
from bayesbench.runner.remote import Outcome
from bayesbench.runner.threads import Stopped
from bayesbench.store.trial import Trial

_BROKEN_PIPE = (EOFError, OSError, pickle.UnpicklingError)


class _Worker:
    def __init__(self, process: Any, timeout_log: Path | None) -> None:
        self.process, self.timeout_log, self.has_job = process, timeout_log, False

    def ask(self, *messages: Any) -> Any:
        assert self.process.stdin and self.process.stdout
        for message in messages:
            remote.send(self.process.stdin, message)
        return pickle.loads(pickle.load(self.process.stdout))

    def kill(self) -> None:
        with suppress(OSError):
            if hasattr(os, "killpg") and self.process.stdout and not self.process.stdout.closed:
                os.killpg(self.process.pid, signal.SIGKILL)  # With any process that the plugin started.
        with suppress(OSError):
            self.process.kill()
        self.process.wait()
        for pipe in (self.process.stdin, self.process.stdout):
            with suppress(OSError):
                pipe and pipe.close()

    def cause_of_death(self, timeout: float | None) -> str:
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(2)
        self.kill()
        if self.timeout_log and self.timeout_log.stat().st_size:
            return f"The fit ran past the --timeout of {timeout:g} s, and was stopped."
        code = self.process.returncode
        return f"The worker process crashed ({signal.strsignal(-code) if code < 0 else f'exit status {code}'})."


class Processes:
    under_way = 0.0

    def __init__(self, job: Job, size: int) -> None:
        self.job, self.size, self._payload = job, size, remote.pack(job)
        self._folder = tempfile.TemporaryDirectory(prefix="bayesbench-") if job.timeout else None
        self._threads = ThreadPoolExecutor(size, "bayesbench")
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        self._workers: set[_Worker] = set()
        self._closed = False
        if launch.may_fork(job):  # Only now, before the pool has threads.
            for _ in range(size):
                self._idle.put(self._start_worker(launch.Fork))

    def submit(self, unit: Unit) -> "Future[Outcome]":
        return self._threads.submit(self._run, unit)

    def _start_worker(self, start: Callable[[], Any]) -> _Worker:
        log = None
        if self._folder:
            handle, name = tempfile.mkstemp(dir=self._folder.name)
            os.close(handle)
            log = Path(name)
        self._workers.add(worker := _Worker(start(), log))
        return worker

    def _run(self, unit: Unit) -> Outcome:
        try:
            worker = self._idle.get_nowait()
        except queue.Empty:
            worker = self._start_worker(launch.fresh_interpreter)
        try:
            if self._closed:
                raise EOFError
            if not worker.has_job and (refusal := worker.ask((sys.path, worker.timeout_log), self._payload)):
                raise BayesbenchError(f"A worker process can't run {self.job.classifier.name}: {refusal}")
            worker.has_job = True
            outcome: Outcome = worker.ask(unit)
        except (*_BROKEN_PIPE, ValueError) as error:
            if isinstance(error, BayesbenchError):
                raise
            if self._closed:
                worker.kill()
                raise Stopped from None
            reason = worker.cause_of_death(self.job.timeout)
            self._workers.discard(worker)
            return [Trial(index, unit.part, reason) for index in unit.indices], []
        self._idle.put(worker)
        return outcome

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for worker in list(self._workers):
            worker.kill()
        self._threads.shutdown()
        if self._folder:
            self._folder.cleanup()
