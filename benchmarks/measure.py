"""Timing, peak memory and the data that the rows share."""

import gzip
import importlib
import os
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

BAYESBENCH = Path(sys.executable).with_name("bayesbench")
FASHION = Path("/usr/share/datasets/fashion-mnist")
# A forked child starts with its parent's peak memory, so a small process in between does the measuring.
_WATCH = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
sys.exit(status != 0)
"""


class Unavailable(Exception):
    """A peer or a data set is not installed."""


@dataclass
class Row:
    work: str
    ours: float
    peer: float | None = None
    megabytes: float | None = None
    note: str = ""
    whole_process: tuple[float, float] | None = None
    """Our time and the peer's, with start-up."""

    HEADER = "| Work | bayesbench | Peer | Ratio | Whole process | Peak memory | Note |\n|---|--:|--:|--:|--:|--:|---|"

    def __str__(self):
        whole = self.whole_process
        cells = [
            self.work,
            f"{self.ours:.3g} s",
            f"{self.peer:.3g} s" if self.peer else "",
            f"**{_ratio(self.ours, self.peer)}**" if self.peer else "",
            f"{whole[0]:.3g} s, {_ratio(*whole)}" if whole else "",
            f"{self.megabytes:,.0f} MB" if self.megabytes else "",
            self.note,
        ]
        return f"| {' | '.join(cells)} |"


def _ratio(ours, peer):
    return f"{peer / ours:,.{1 if peer < 100 * ours else 0}f}x"


def first_release():
    """The Python of an environment that holds 0.1.0."""
    if not (command := os.environ.get("BAYESBENCH_OLD")):
        raise Unavailable("needs the python of an installed 0.1.0 in BAYESBENCH_OLD")
    return Path(command)


def process(*command, runs=3, before=None):
    """The median wall time of a whole process, and its peak memory in MB."""
    results = []
    for _ in range(runs):
        if before:
            before()
        done = subprocess.run([sys.executable, "-c", _WATCH, *map(str, command)], capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"{command} failed:\n{done.stderr}")
        results.append([float(word) for word in done.stdout.split()])
    times, memories = zip(*results)
    return statistics.median(times), max(memories)


def call(function, runs=5):
    """The median time of a call after one to warm up, and its result."""
    result = function()
    return statistics.median(once(function) for _ in range(runs)), result


def once(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def side_by_side(ours, peer, rounds, runs=1):
    """The median times of two calls that take turns, so that a machine's changing speed falls on both."""
    times = [(call(ours, runs)[0], call(peer, 1)[0]) for _ in range(rounds)]
    return tuple(map(statistics.median, zip(*times)))


def fresh_store():
    Path("results.db").unlink(missing_ok=True)


def table(name):
    """X and y of a registered data set, or of a file. Categories become their codes, and gaps NaN."""
    if name.endswith(".parquet"):
        frame = pd.read_parquet(name)
        y = frame.pop("label").to_numpy()
        for column in frame.select_dtypes("category"):
            frame[column] = frame[column].cat.codes.replace(-1, np.nan)
        return frame.to_numpy(float), y
    if name.endswith(".npz"):
        with np.load(name) as data:
            return data["X"], data["y"]
    module = "bundled" if name in ("letter", "satellite") else "classic"
    X, y = getattr(importlib.import_module(f"bayesbench_datasets.{module}"), name).load()
    return np.ascontiguousarray(X, dtype=float), np.asarray(y.tolist())


def fashion():
    """Training images and labels, then test images and labels."""
    if not FASHION.is_dir():
        raise Unavailable("needs Debian's dataset-fashion-mnist")

    def read(name, header):
        return np.frombuffer(gzip.decompress((FASHION / f"{name}-ubyte.gz").read_bytes()), np.uint8, offset=header)

    parts = [(read(f"{p}-images-idx3", 16).reshape(-1, 784), read(f"{p}-labels-idx1", 8)) for p in ("train", "t10k")]
    return *parts[0], *parts[1]
