"""The record of each command: when it ran, with what, and how it ended."""

import json
import os
import platform
import sys
import time
import uuid
from datetime import UTC, datetime

from bayesbench.store import schema
from bayesbench.store.connection import Store


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def start(store: Store, command: str) -> int:
    versions = {"python": platform.python_version()} | {
        name: sys.modules[name].__version__
        for name in ("bayesbench", "numpy", "scipy", "sklearn", "pandas")
        if name in sys.modules
    }
    for run_id, pid in store.rows(
        "SELECT run_id, pid FROM _run WHERE status = 'running' AND host = ?", platform.node()
    ):
        if not _is_alive(pid):
            store.rows("UPDATE _run SET status = 'killed' WHERE run_id = ?", run_id)
    run_id, _ = store.find_or_add(
        schema.run,
        {"uid": uuid.uuid4().hex},
        started_at=_now(),
        status="running",
        command=command.encode(errors="replace").decode(),
        versions=json.dumps(versions),
        host=platform.node(),
        pid=os.getpid(),
        seen_at=time.time(),
    )
    return run_id


def _is_alive(pid: int) -> bool:
    if os.name != "posix":  # There os.kill would end the process. Its silence marks it instead.
        return True
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def heartbeat(store: Store, run_id: int) -> None:
    store.rows("UPDATE _run SET seen_at = ? WHERE run_id = ?", time.time(), run_id)


def finish(store: Store, run_id: int, status: str) -> None:
    store.rows("UPDATE _run SET status = ?, finished_at = ? WHERE run_id = ?", status, _now(), run_id)
