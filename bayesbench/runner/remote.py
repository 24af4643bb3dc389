"""What a process or a cluster worker does with a job that arrives as bytes."""

import gc
import os
import pickle
import queue
import sys
import threading
import warnings
from contextlib import ExitStack
from typing import IO, Any

Outcome = tuple[list[Any], list[str]]
"""Trials, and the warnings that they raised."""


def unpack(payload: bytes) -> Any:
    """The job, once this worker's plugin code proves to be the sender's."""
    from bayesbench.errors import BayesbenchError
    from bayesbench.plugins.fingerprint import changed_pieces

    job, expected = pickle.loads(payload)
    for plugin, code in zip([job.classifier, *job.metrics], expected):
        if pieces := changed_pieces(plugin.code, code):
            raise BayesbenchError(f"its code for {plugin.name} differs from this command's in: {', '.join(pieces)}")
    return job


def pack(job: Any) -> bytes:
    import cloudpickle

    from bayesbench.errors import BayesbenchError, describe

    plugins = [job.classifier, *job.metrics]
    try:
        with ExitStack() as undo:
            # A worker that imported these would run other code than the sweep's identity says.
            for module in {module for plugin in plugins for module in plugin.modules_unlike_their_files}:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
            return bytes(cloudpickle.dumps((job, [plugin.code for plugin in plugins])))
    except Exception as error:
        raise BayesbenchError(f"{job.classifier.name} can't be sent to a worker process: {describe(error)}") from error


def work(job: Any, unit: Any) -> Outcome:
    import numpy as np

    from bayesbench.runner.threads import one_thread_each
    from bayesbench.runner.work import evaluate

    with warnings.catch_warnings(record=True) as caught, one_thread_each(), np.errstate(all="ignore"):
        warnings.simplefilter("always", UserWarning)
        trials = evaluate(job, unit)
    return trials, list(dict.fromkeys(str(warning.message) for warning in caught))


def send(stream: IO[bytes], message: Any) -> None:
    pickle.dump(pickle.dumps(message), stream)
    stream.flush()


def serve() -> None:
    """A worker process: messages come on standard input, and answers go to standard output."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a plugin prints must not mix with the answers.
    if hasattr(os, "register_at_fork"):  # A plugin's child that held the pipe would hide this worker's death.
        os.register_at_fork(after_in_child=lambda: os.dup2(0, replies.fileno()))
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inbox.put(pickle.load(requests))
        finally:
            os._exit(0)  # The parent has gone, even if it was killed, so stop in the middle of a fit.

    threading.Thread(target=listen, daemon=True).start()
    sys.path[:], timeout_log = pickle.loads(inbox.get())

    from bayesbench.errors import describe
    from bayesbench.runner.work import TIMEOUT_LOG

    if timeout_log:
        os.environ[TIMEOUT_LOG] = str(os.open(timeout_log, os.O_WRONLY | os.O_APPEND))
    try:
        job = unpack(pickle.loads(inbox.get()))
    except Exception as error:
        send(replies, describe(error))
        return
    gc.freeze()  # The imports are done; from here on, a plugin's garbage may hold large arrays.
    gc.set_threshold(700)
    send(replies, None)
    while True:
        outcome = work(job, pickle.loads(inbox.get()))
        sys.stdout.flush()
        send(replies, outcome)
