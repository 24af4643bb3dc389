"""The record of each command: when it ran, with what, and how it ended."""

import os
import platform
import sys
import time
import uuid
from datetime import UTC, datetime
from typing import Literal, NamedTuple

from sqlalchemy import bindparam, select, update

from bayesbench.store.connection import Store
from bayesbench.store.schema import config, run, trial

Status = Literal["done", "failed", "interrupted", "error", "killed"]
_LIBRARIES = ("bayesbench", "numpy", "scipy", "sklearn", "pandas")
_UPDATE = update(run).where(run.c.run_id == bindparam("id"))
_RUNNING_HERE = select(run.c.run_id, run.c.pid).where(run.c.status == "running", run.c.host == bindparam("host"))


class Run(NamedTuple):
    command: str
    versions: dict[str, str]


def _now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def start(store: Store, command: str) -> int:
    for other in store.execute(_RUNNING_HERE, {"host": platform.node()}).all():
        if not _is_alive(other.pid):
            store.execute(_UPDATE, {"id": other.run_id, "status": "killed"})
    versions = {name: sys.modules[name].__version__ for name in _LIBRARIES if name in sys.modules}
    return store.add(
        run,
        {
            "uid": uuid.uuid4().hex,
            "started_at": _now(),
            "status": "running",
            "command": command.encode(errors="replace").decode(),
            "versions": {"python": platform.python_version()} | versions,
            "host": platform.node(),
            "pid": os.getpid(),
            "seen_at": time.time(),
        },
    )


def _is_alive(pid: int) -> bool:
    if os.name != "posix":  # There os.kill would end the process. Its silence marks it instead.
        return True
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def heartbeat(store: Store, run_id: int) -> None:
    store.execute(_UPDATE, {"id": run_id, "seen_at": time.time()})


def finish(store: Store, run_id: int, status: Status) -> None:
    store.execute(_UPDATE, {"id": run_id, "status": status, "finished_at": _now()})


def runs_of(store: Store, sweep_id: int) -> list[Run]:
    """Those that computed part of a sweep."""
    its_runs = select(trial.c.run_id).join(config).where(config.c.sweep_id == sweep_id)
    with store.reading():
        rows = store.execute(select(run).where(run.c.run_id.in_(its_runs)).order_by(run.c.run_id))
        return [Run(row.command, row.versions) for row in rows]
