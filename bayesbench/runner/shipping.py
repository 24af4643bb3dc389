"""A job as bytes, for a worker process or a cluster."""

import pickle
import sys
import threading
from contextlib import ExitStack
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import cloudpickle
from threadpoolctl import threadpool_limits

from bayesbench.errors import BayesbenchError, describe
from bayesbench.plugins.files import run_file
from bayesbench.plugins.registry import AnySpec, Plugin
from bayesbench.runner.job import Job, Outcome, Task
from bayesbench.runner.tasks import perform

_registering = threading.Lock()
_JOBS_HELD = 2  # One sweep's last tasks overlap with the next one's first.
_jobs: dict[str, Job] = {}  # On a worker: the jobs last unpacked, under their tokens.


class _Contents(NamedTuple):
    by_value: list[ModuleType]
    whole: list[ModuleType]
    files_to_run: list[str]


def pack(job: Job, plugins: list[Plugin[AnySpec]]) -> bytes:
    """The plugins' own modules go by value, so that a worker sees them as they are in memory, as in a notebook.

    A module that holds something like a lock can't go whole. Then only what the plugin uses of it goes; and if even
    that fails, the worker imports all the modules whose files are what is in memory.
    """
    modules = list(dict.fromkeys(module for plugin in plugins for module in plugin.modules))
    changed = [module for module in modules if any(plugin.differs_from_its_file(module) for plugin in plugins)]
    files = [plugin.file for plugin in plugins if plugin.file]
    attempts = [_Contents(modules, modules, []), _Contents(modules, [], []), _Contents(changed, changed, files)]
    for contents in attempts:
        try:
            return _dump(job, contents)
        except Exception as error:
            reason = describe(error)
    raise BayesbenchError(f"{job.method.name} can't be sent to a worker process: {reason}")


def _dump(job: Job, contents: _Contents) -> bytes:
    with _registering, ExitStack() as undo:
        for module in contents.by_value:
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        return pickle.dumps((contents.files_to_run, cloudpickle.dumps((job, contents.whole))))


def _unpack(payload: bytes) -> Job:
    files, content = pickle.loads(payload)
    for path in files:
        run_file(Path(path))
    job, modules = pickle.loads(content)
    sys.modules.update({module.__name__: module for module in modules})  # For imports inside functions.
    assert isinstance(job, Job)
    return job


def has_received(token: str) -> bool:
    return token in _jobs


def receive(token: str, payload: bytes) -> None:
    _jobs[token] = _unpack(payload)
    for old in list(_jobs)[:-_JOBS_HELD]:
        del _jobs[old]
    threadpool_limits(1)  # The cores are already busy, and BLAS's rounding can depend on its thread count.


def work(token: str, task: Task) -> Outcome:
    outcome = perform(_jobs[token], task)
    sys.stdout.flush()
    return outcome
