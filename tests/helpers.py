"""Running the command, and reading a store as any SQLite user would."""

import csv
import io
import json
import os
import shlex
import signal
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

from bayesbench.cli import cli as _cli

ROOT = Path(__file__).parent.parent
CASES = ROOT / "tests" / "cases"
STORE = Path("results.db")
posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")
linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and a cap on memory")
COMMAND = [sys.executable, "-m", "bayesbench"]


def words(line, more):
    return [*shlex.split(line), *map(str, more)]


def cli(line, *more, status=0, input=None):
    """The command in this process, which spares the imports."""
    result = CliRunner().invoke(_cli, words(line, more), input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert "--debug shows where" not in result.stderr, result.stderr
    return result


def process(line, *more, status=0, env=None, **options):
    """The command as a process of its own."""
    environment = os.environ | (env or {})
    done = subprocess.run([*COMMAND, *words(line, more)], capture_output=True, text=True, env=environment, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done


def start(line, *more, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([*COMMAND, *words(line, more)], **pipes | options)


def run(line, *more, status=0):
    return json.loads(cli(f"run --format json {line}", *more, status=status).stdout)


def error(line, *more):
    return cli(line, *more, status=2).stderr


def csv_rows(line, *more):
    return list(csv.DictReader(io.StringIO(cli(f"{line} --format csv", *more).stdout)))


def query(sql, *values, db="results.db"):
    with closing(sqlite3.connect(f"file:{db}?mode=rw", uri=True, timeout=30)) as connection:
        return connection.execute(sql, values).fetchall()


def column(sql, *values, db="results.db"):
    return [row[0] for row in query(sql, *values, db=db)]


def one(sql, *values, db="results.db"):
    [(value,)] = query(sql, *values, db=db)
    return value


def contents(db="results.db"):
    """Every prediction and score, apart from the ids."""
    key = 'dataset, classifier, params, "repeat", fold'
    predictions = query(f"SELECT {key}, sample, actual, predicted, confidence FROM predictions", db=db)
    scores = query(f"SELECT {key}, metric, value FROM scores", db=db)
    return sorted(predictions, key=repr), sorted(scores, key=repr)


def write(name, text):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def has_trials(least=1, db="results.db"):
    try:
        return one("SELECT count(*) FROM scores WHERE metric = 'accuracy'", db=db) >= least
    except sqlite3.OperationalError:
        return False


def blobs(seed, rows=60, features=3, classes=3, apart=1.5):
    """Overlapping classes of unequal size, each with a covariance of its own."""
    generator = np.random.default_rng(seed)
    y = generator.permutation(np.concatenate([np.arange(rows - rows // 6) % classes, np.zeros(rows // 6, dtype=int)]))
    shapes = np.eye(features) + 0.3 * generator.normal(size=(classes, features, features))
    noise = np.einsum("ni,nij->nj", generator.normal(size=(rows, features)), shapes[y])
    return noise + apart * generator.normal(size=(classes, features))[y], y


SLOW_MODEL = """
import os, time
from pathlib import Path
from sklearn.naive_bayes import GaussianNB

class Slow(GaussianNB):
    def __init__(self, step=0):
        super().__init__(var_smoothing=step / 20)
        self.step = step

    def fit(self, X, y):
        Path(f"worker-{os.getpid()}.pid").touch()
        time.sleep(float(os.environ.get("FIT_SECONDS", 0)))
        return super().fit(X, y)
"""


def limit(name, size):
    import resource

    return lambda: resource.setrlimit(getattr(resource, name), (size, size))


def hear_ctrl_c():
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
