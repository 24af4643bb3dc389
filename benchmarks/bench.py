"""Prints the table of docs/benchmarks.md. Arguments pick rows by part of a function's name."""

import compileall
import contextlib
import logging
import sys
import tempfile
from pathlib import Path

import bayesbench
import bayesbench_classifiers
import bayesbench_datasets
import operations
import report
import scaling
import sweeps
import uci
from measure import Row, Unavailable


def main(wanted):
    logging.getLogger("bayesbench").setLevel(logging.ERROR)
    for package in (bayesbench, bayesbench_classifiers, bayesbench_datasets):
        compileall.compile_dir(Path(package.__file__).parent, quiet=1)
    print(Row.HEADER)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for rows in sweeps.ROWS + uci.ROWS + report.ROWS + operations.ROWS + scaling.ROWS:
            if not wanted or any(part in rows.__name__ for part in wanted):
                try:
                    for row in rows():
                        print(row, flush=True)
                except Unavailable as reason:
                    print(f"| {rows.__name__} | | | | | | skipped: {reason} |")


if __name__ == "__main__":
    main(sys.argv[1:])
