"""`report`, beside the release 0.1.0 on the same sweeps.

BAYESBENCH_OLD names the `python` of an environment in which 0.1.0 is installed.
"""

import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measure import Row, Unavailable

ROUNDS = 3
# A fresh process each time, so the time includes starting the workers that draw.
_TIMED = """
import sys, time, bayesbench.report.page
from bayesbench import write_report
start = time.perf_counter()
write_report(sys.argv[1], out=sys.argv[2])
print(time.perf_counter() - start)
"""


def _output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def _time(python, db, out):
    """Seconds inside Python, and for the whole process."""
    start = time.perf_counter()
    inside = float(_output(python, "-c", _TIMED, db, out))
    return inside, time.perf_counter() - start


def _beside_old(work, stem, runs, target):
    if not (old := os.environ.get("BAYESBENCH_OLD")):
        raise Unavailable("needs the python of an installed 0.1.0 in BAYESBENCH_OLD")
    sides = {f"{stem}-new": sys.executable, f"{stem}-old": old}
    for name, python in sides.items():
        for options in runs:
            _output(python, "-m", "bayesbench", "run", *options.split(), "--db", f"{name}.db")
    times = {name: [] for name in sides}
    for _ in range(ROUNDS):
        for name, python in sides.items():
            times[name].append(_time(python, f"{name}.db", name))
    (ours, our_process), (theirs, their_process) = (map(statistics.median, zip(*each)) for each in times.values())
    files, their_files = (len(list(Path(name).glob("*.png"))) for name in sides)
    note = f"{files} figures against {their_files}; whole processes {our_process:.3g} s against {their_process:.3g} s"
    return Row(work, ours, theirs, target, note=note)


def report_of_twenty_sweeps():
    tables = ("iris", "wine", "breast_cancer", "digits")
    runs = [f"--plugin qdf,lda,parzen,mqdf1,mqdf2 --dataset {name}" for name in tables]
    yield _beside_old("`report` of 20 sweeps, beside 0.1.0", "twenty", runs, target=2)


def report_of_one_large_sweep():
    runs = ["--plugin mqdf2 --dataset letter --param h=log:0.1:5:100 --param k=1:16"]
    yield _beside_old("`report` of `mqdf2` on letter, 1,600 configs, beside 0.1.0", "large", runs, target=0.9)


ROWS = [report_of_twenty_sweeps, report_of_one_large_sweep]
