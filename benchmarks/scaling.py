"""How time and memory grow with the job, and that memory does not grow with the machine."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from measure import Row, fresh_store, process
from sweeps import mixed_table, run_command

# A fresh process each time, so that its peak memory is this work's alone.
_TIMED = """
import logging, pathlib, time, bayesbench, bayesbench.api.running, bayesbench.report.page
logging.getLogger("bayesbench").setLevel(logging.ERROR)
start = time.perf_counter()
{call}
pathlib.Path("seconds.txt").write_text(str(time.perf_counter() - start))
"""


def _time(call, before=None):
    _, megabytes = process(sys.executable, "-c", _TIMED.format(call=call), runs=1, before=before)
    return float(Path("seconds.txt").read_text()), megabytes


def _grown(work, small, large):
    (seconds, megabytes), (more_seconds, more_megabytes) = small, large
    note = f"{more_seconds / seconds:.1f} times the time, {more_megabytes / megabytes:.1f} times the memory"
    return Row(work, more_seconds, megabytes=more_megabytes, note=note)


def _sweep(*arguments):
    return _time(f"bayesbench.run(*{arguments!r}, db='results.db').winners", fresh_store)


def ten_times_the_rows():
    for rows in (100_000, 1_000_000):
        mixed_table(rows, decimals=6).to_parquet(f"rows-{rows}.parquet")
    for plugin in ("lda", "mqdf2", "naive_bayes", "kernel_nb", "aode"):
        grid = {"h": "log:0.1:3:10", "k": "1:10"} if plugin == "mqdf2" else None
        sizes = (_sweep(plugin, f"rows-{rows}.parquet", grid) for rows in (100_000, 1_000_000))
        yield _grown(f"`{plugin}`, a million mixed rows after 100,000", *sizes)


def ten_times_the_configs():
    sizes = (_sweep("mqdf2", "satellite", {"h": f"log:0.5:20:{count}", "k": "1:25"}) for count in (80, 800))
    yield _grown("`mqdf2`, satellite, 20,000 configs after 2,000", *sizes)


def ten_times_the_tables():
    generator, y = np.random.default_rng(0), np.arange(600) % 3
    files = [f"table-{number}.csv" for number in range(400)]
    for file in files:
        X = generator.normal(size=(len(y), 8)) + generator.normal(0, 0.5, (3, 8))[y]
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(file, index=False)
    times = {}
    for tables in (40, 400):
        times["run", tables] = _sweep(["lda", "qdf", "naive_bayes"], files[:tables])
        times["compare", tables] = _time("bayesbench.compare('results.db')")
        times["report", tables] = _time(f"bayesbench.write_report('results.db', out='report-{tables}')")
    for command in ("run", "compare", "report"):
        yield _grown(f"`{command}`, three classifiers, 400 tables after 40", times[command, 40], times[command, 400])


def sixteen_jobs():
    generator, y = np.random.default_rng(0), np.arange(100_000) % 10
    np.savez("eighty.npz", X=generator.normal(size=(len(y), 100)) + generator.normal(0, 0.2, (10, 100))[y], y=y)
    mixed_table(500_000, decimals=2).to_parquet("many.parquet")
    for plugin, dataset in [("mqdf2", "eighty.npz"), ("lda", "eighty.npz"), ("aode", "many.parquet")]:
        commands = (run_command(plugin, dataset, {}, "--jobs", jobs) for jobs in ("2", "16"))
        sizes = (process(*command, runs=1, before=fresh_store) for command in commands)
        yield _grown(f"`{plugin}`, {'80 MB' if dataset == 'eighty.npz' else '500,000 rows'}, 16 jobs after two", *sizes)


ROWS = [ten_times_the_rows, ten_times_the_configs, ten_times_the_tables, sixteen_jobs]
