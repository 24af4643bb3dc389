"""`report`, beside the release 0.1.0 on the same sweeps."""

import statistics
import sys
from pathlib import Path

from measure import Row, first_release, process

ROUNDS = 3
# A fresh process each time, so the time includes starting the workers that draw.
_TIMED = """
import pathlib, sys, time, bayesbench.report.page
from bayesbench import write_report
start = time.perf_counter()
write_report(sys.argv[1], out=sys.argv[2])
pathlib.Path("seconds.txt").write_text(str(time.perf_counter() - start))
"""


def _time(python, db, out):
    """Seconds inside Python and for the whole process, and the peak memory."""
    whole, megabytes = process(python, "-c", _TIMED, db, out, runs=1)
    return float(Path("seconds.txt").read_text()), whole, megabytes


def _beside_old(work, stem, runs):
    sides = {f"{stem}-new": sys.executable, f"{stem}-old": first_release()}
    for name, python in sides.items():
        for options in runs:
            process(python, "-m", "bayesbench", "run", *options.split(), "--db", f"{name}.db", runs=1)
    times = {name: [] for name in sides}
    for _ in range(ROUNDS):
        for name, python in sides.items():
            times[name].append(_time(python, f"{name}.db", name))
    (ours, whole, megabytes), (theirs, their_whole, _) = (map(statistics.median, zip(*each)) for each in times.values())
    files, their_files = (len(list(Path(name).glob("*.png"))) for name in sides)
    return Row(work, ours, theirs, megabytes, f"{files} figures against {their_files}", (whole, their_whole))


def report_of_twenty_sweeps():
    tables = ("iris", "wine", "breast_cancer", "satellite")
    runs = [f"--plugin qdf,lda,parzen,mqdf1,mqdf2 --dataset {name}" for name in tables]
    yield _beside_old("`report` of 20 sweeps, beside 0.1.0", "twenty", runs)


def report_of_one_large_sweep():
    runs = ["--plugin mqdf2 --dataset letter --param h=log:0.1:5:100 --param k=1:16"]
    yield _beside_old("`report` of `mqdf2` on letter, 1,600 configs, beside 0.1.0", "large", runs)


ROWS = [report_of_twenty_sweeps, report_of_one_large_sweep]
