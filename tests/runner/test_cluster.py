import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import SLOW_MODEL, contents, has_trials, process, run, start, wait_until, write


@pytest.fixture
def cluster():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = f"tcp://127.0.0.1:{probe.getsockname()[1]}"
    started = []

    def launch(*words, **env):
        command = [
            sys.executable,
            "-m",
            "dask",
            *words,
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
        ]
        started.append(subprocess.Popen(command, env=os.environ | env, stderr=subprocess.DEVNULL))
        return started[-1]

    def worker(name, **env):
        process = launch("worker", address, "--name", name, "--nthreads", "1", "--no-nanny", **env)
        from distributed import Client

        with Client(address, timeout=60) as client:
            client.wait_for_workers(len(started) - 1, timeout=60)
        return process

    launch("scheduler", "--port", address.rpartition(":")[2])
    yield address, worker
    for each in started:
        each.kill()
        each.wait()


def test_a_cluster_survives_a_killed_worker(cluster):
    address, worker = cluster
    line = f"--plugin {write('slow.py', SLOW_MODEL)} --param step=1:12"
    doomed, _ = (worker(name, FIT_SECONDS="0.1") for name in ("first", "second"))
    sweep = start(f"run {line} --scheduler {address} --db cluster.db")
    wait_until(lambda: has_trials(5, "cluster.db") and Path(f"worker-{doomed.pid}.pid").exists())
    doomed.kill()
    assert not has_trials(60, "cluster.db")
    assert sweep.wait(90) == 0, sweep.stderr.read()
    run(line)
    assert contents("cluster.db") == contents()


def test_a_worker_with_other_code_is_refused_by_name(cluster):
    address, worker = cluster
    write("here/slow.py", SLOW_MODEL)
    write("there/slow.py", SLOW_MODEL.replace("/ 20", "/ 30"))
    worker("stale-node", PYTHONPATH="there")
    message = process(f"run --plugin slow:Slow --scheduler {address}", env={"PYTHONPATH": "here"}, status=2).stderr
    assert "stale-node" in message and "differs" in message
