"""Runs the same tasks on a Dask cluster. Only the client writes the store."""

import uuid
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, NamedTuple
from weakref import WeakKeyDictionary

from bayesbench.errors import BayesbenchError, describe, import_extra, log
from bayesbench.plugins import registry
from bayesbench.plugins.fingerprint import changed_pieces
from bayesbench.plugins.installed import Kind
from bayesbench.plugins.registry import AnySpec, Plugin
from bayesbench.runner import shipping
from bayesbench.runner.job import Job, Outcome, Task

if TYPE_CHECKING:
    import distributed


class _Expected(NamedTuple):
    kind: Kind
    source: str
    code: dict[str, str]


def _refusal(expected: list[_Expected], dask_worker: "distributed.Worker") -> tuple[str, str | None]:
    """The worker's name, and what is wrong with its plugins."""
    try:
        for each in expected:
            plugin = registry.load(each.kind, each.source)
            if pieces := changed_pieces(plugin.code, each.code):
                raise BayesbenchError(f"its code for {plugin.name} differs from this command's in: {', '.join(pieces)}")
    except Exception as error:
        return str(dask_worker.name), describe(error)
    return str(dask_worker.name), None


def _work(token: str, expected: list[_Expected], payload: bytes, task: Task) -> Outcome:
    if not shipping.has_received(token):  # It may have joined after the first check.
        from distributed import get_worker

        name, why = _refusal(expected, get_worker())
        if why:
            raise BayesbenchError(f"Refused the Dask worker {name}: {why}.")
        shipping.receive(token, payload)
    return shipping.work(token, task)


def _held(payload: bytes) -> bytes:
    return payload


class Cluster:
    under_way = 0.0

    def __init__(self, address: str) -> None:
        self._distributed = import_extra("distributed", "cluster", "--scheduler")
        try:
            self._client = self._distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BayesbenchError(
                f"Can't reach a Dask scheduler at {address}. Is `dask scheduler` running there?"
            ) from error
        self._jobs: WeakKeyDictionary[Job, tuple[partial[Outcome], distributed.Future]] = WeakKeyDictionary()
        self._futures: set[distributed.Future] = set()
        try:
            if not self._client.nthreads():
                log.warning(f"Waiting for a worker to join {address}.")
                self._client.wait_for_workers(1)
            self.size = max(4, sum(self._client.nthreads().values()))
        except BaseException:
            self.close()
            raise

    def admit(self, job: Job, plugins: list[Plugin[AnySpec]]) -> None:
        expected = [_Expected(p.kind, p.source, p.code) for p in plugins if p.source and not p.differs_from_its_files]
        refused = []
        for worker, reply in self._client.run(_refusal, expected, on_error="return").items():
            name, why = (worker, describe(reply)) if isinstance(reply, BaseException) else reply
            if why:
                refused.append(f"{name} at {worker}: {why}")
        if refused:
            raise BayesbenchError(
                f"Refused the Dask worker {'; '.join(refused)}. Install the same bayesbench and plugin on every worker."
            )
        # As a task and not scattered data, the job outlives the workers that hold it. Each fetches it once.
        payload = self._client.submit(_held, shipping.pack(job, plugins), pure=False)
        self._jobs[job] = partial(_work, uuid.uuid4().hex, expected), payload

    def submit(self, job: Job, task: Task) -> "Future[Outcome]":
        result: Future[Outcome] = Future()

        def deliver(future: "distributed.Future") -> None:
            try:
                result.set_result(future.result())
            except self._distributed.KilledWorker:
                result.set_result(
                    Outcome.stopped(task, "The worker process crashed each time that it tried this trial.")
                )
            except BayesbenchError as error:
                result.set_exception(error)
            except BaseException as error:
                message = f"The cluster stopped answering ({describe(error)}). The same command goes on from here."
                result.set_exception(BayesbenchError(message))
            self._futures.discard(future)

        work, payload = self._jobs[job]
        future = self._client.submit(partial(work, task=task), payload, key=f"trials-{uuid.uuid4().hex}")
        self._futures.add(future)
        future.add_done_callback(deliver)
        return result

    def close(self) -> None:
        with suppress(Exception):
            self._client.close(timeout=1)
