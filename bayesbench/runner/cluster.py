"""The same units on a Dask cluster. Only the client writes the store."""

import uuid
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from types import SimpleNamespace
from typing import Any

from bayesbench.errors import BayesbenchError, describe, import_extra, log
from bayesbench.runner import remote
from bayesbench.runner.job import Job, Unit
from bayesbench.runner.remote import Outcome
from bayesbench.store.trial import Trial

# On a worker: the job last unpacked, under its token.
_jobs: dict[str, Job] = {}


def _refusal(plugins: bytes, dask_worker: Any) -> tuple[str, str | None]:
    try:
        remote.unpack(plugins)
    except Exception as error:
        return str(dask_worker.name), describe(error)
    return str(dask_worker.name), None


def _work(token: str, payload: bytes, unit: Unit) -> Outcome:
    if (job := _jobs.get(token)) is None:
        try:
            job = remote.unpack(payload)
        except Exception as error:  # A worker that joined after the first check.
            from distributed import get_worker

            raise BayesbenchError(f"Refused the Dask worker {get_worker().name}: {describe(error)}.") from None
        _jobs.clear()
        _jobs[token] = job
    return remote.work(job, unit)


def _held(payload: bytes) -> bytes:
    return payload


class Cluster:
    under_way = 0.0

    def __init__(self, job: Job, address: str) -> None:
        self._distributed = import_extra("distributed", "cluster", "--scheduler")
        try:
            self._client = self._distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise BayesbenchError(
                f"Can't reach a Dask scheduler at {address}. Is `dask scheduler` running there?"
            ) from error
        try:
            self._start(job, address)
        except BaseException:
            self._client.close()
            raise

    def _start(self, job: Job, address: str) -> None:
        if not self._client.nthreads():
            log.warning(f"Waiting for a worker to join {address}.")
            self._client.wait_for_workers(1)
        plugins = remote.pack(SimpleNamespace(classifier=job.classifier, metrics=job.metrics))
        refused = []
        for worker, reply in self._client.run(_refusal, plugins, on_error="return").items():
            name, why = (worker, describe(reply)) if isinstance(reply, BaseException) else reply
            refused += [f"{name} at {worker}: {why}"] if why else []
        if refused:
            raise BayesbenchError(
                f"Refused the Dask worker {'; '.join(refused)}. Install the same bayesbench and plugin on every worker."
            )
        self.size = max(4, sum(self._client.nthreads().values()))
        self._token, self._futures = uuid.uuid4().hex, set[Any]()
        # As a task and not scattered data, it outlives the workers that hold it. Each fetches it once.
        self._payload = self._client.submit(_held, remote.pack(job), pure=False)

    def submit(self, unit: Unit) -> "Future[Outcome]":
        result: Future[Outcome] = Future()

        def deliver(future: Any) -> None:
            try:
                result.set_result(future.result())
            except self._distributed.KilledWorker:
                reason = "The worker process crashed each time that it tried this trial."
                result.set_result(([Trial(index, unit.part, reason) for index in unit.indices], []))
            except BayesbenchError as error:
                result.set_exception(error)
            except BaseException as error:
                message = f"The cluster stopped answering ({describe(error)}). The same command goes on from here."
                result.set_exception(BayesbenchError(message))
            self._futures.discard(future)

        future = self._client.submit(
            partial(_work, self._token, unit=unit), self._payload, key=f"trials-{uuid.uuid4().hex}"
        )
        self._futures.add(future)
        future.add_done_callback(deliver)
        return result

    def close(self) -> None:
        with suppress(Exception):
            self._client.close(timeout=1)
