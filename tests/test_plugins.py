import importlib
import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

import bayesbench
from helpers import (
    ROOT,
    SLOW_MODEL,
    cli,
    column,
    contents,
    error,
    has_trials,
    one,
    process,
    query,
    run,
    start,
    wait_until,
    write,
)


def install(*folders):
    """A real pip install, into a folder of the test's own. Returns the environment that sees it."""
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *map(str, folders)], check=True)
    return {"PYTHONPATH": str(Path("site").resolve())}


def test_the_example_and_a_new_package_install_and_run():
    cli("plugin new my-model")
    env = install("./my-model", ROOT / "examples" / "bayesbench-student")
    line = "run --plugin my-model,student --dataset heavy_tails:rows=300 --metric worst_recall --format json"
    results = json.loads(process(line, env=env).stdout)
    assert [(each["classifier"], each["failed"]) for each in results] == [("my-model", 0), ("student", 0)]
    assert results[1]["mean"] > 0.6
    checks = json.loads(process("plugin check student --format json", env=env).stdout)
    assert [each["result"] for each in checks[:4]] == ["passed"] * 4
    subprocess.run([sys.executable, "-m", "pytest", "-q", "my-model"], env=os.environ | env, check=True)
    assert "exists already" in error("plugin new my-model")


def test_broken_and_clashing_packages_hurt_only_themselves():
    for name, code in (("broken", "import not_installed_anywhere"), ("clash", "")):
        cli(f"plugin new {name}")
        write(f"{name}/src/bayesbench_{name}/__init__.py", code)
    project = Path("clash/pyproject.toml")
    project.write_text(project.read_text().replace("\nclash =", "\nlda ="))
    env = install("./broken", "./clash")
    assert "broken" in process("list", env=env).stdout
    assert "not_installed_anywhere" in process("list classifiers --check", env=env, status=1).stdout
    assert "not_installed_anywhere" in process("run --plugin broken", env=env, status=2).stderr
    assert "bayesbench-clash and bayesbench-classify" in process("run --plugin lda", env=env, status=2).stderr
    assert "qdf" in process("run --plugin qdf", env=env).stdout


def test_any_estimator_runs_with_no_code():
    [result] = run("--plugin sklearn.svm:SVC --param C=log:0.1:100:4")
    folds = StratifiedKFold(5, shuffle=True, random_state=17)
    search = GridSearchCV(SVC(), {"C": [0.1, 1, 10, 100]}, cv=folds).fit(*load_iris(return_X_y=True))
    assert column("SELECT mean FROM summary WHERE metric = 'accuracy'") == approx(search.cv_results_["mean_test_score"])
    assert result["classifier"] == "SVC"
    assert column("SELECT DISTINCT confidence FROM predictions") == [None]
    assert column("SELECT DISTINCT metric FROM scores") == ["accuracy", "balanced_accuracy", "f1_macro"]


def test_baselines():
    scores = [each["mean"] for each in run("--plugin majority,knn,logistic,svm --jobs 1")]
    assert scores[0] == approx(1 / 3) and min(scores[1:]) > 0.95


def test_random_state_comes_from_the_seed():
    for db in ("one.db", "two.db"):
        run(f"--plugin sklearn.dummy:DummyClassifier --param strategy=uniform --jobs 1 --db {db}")
    assert contents("one.db") == contents("two.db")


FAULTY = """
import ctypes, os, sys, time
import numpy as np

class Faulty:
    def __init__(self, fault="none"):
        self.fault = fault if not os.path.exists("mended") else "none"

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        print("chatter")
        os.write(1, b"more chatter")
        if self.fault == "raise": raise RuntimeError("on purpose")
        if self.fault == "exit": sys.exit(3)
        if self.fault == "crash": ctypes.string_at(0)
        if self.fault == "hang": time.sleep(600)
        if self.fault == "spoil": X[:] = 0

    def predict(self, X):
        assert X.any()
        if self.fault == "shape": return self.classes_
        return np.full(len(X), "tulip" if self.fault == "label" else self.classes_[0])

    def predict_proba(self, X):
        return np.full((len(X), 3), {"nan": np.nan, "sum": 0.5}.get(self.fault, 1 / 3))
"""
REASONS = {
    "raise": "RuntimeError: on purpose",
    "exit": "SystemExit",
    "crash": "crashed",
    "hang": "--timeout",
    "shape": "shape (3,)",
    "label": "unknown label 'tulip'",
    "nan": "NaN",
    "sum": "sum to one",
}


def test_each_fault_fails_its_own_trials_and_is_tried_again():
    write("faulty.py", FAULTY)
    line = f"run --plugin faulty.py --param fault=spoil,none,{','.join(REASONS)} --folds 2 --timeout 2 --format json"
    [result] = json.loads(process(line, status=1).stdout)
    assert (result["computed"], result["failed"]) == (4, 16)
    for fault, reason in query("SELECT params->>'fault', reason FROM failures"):
        assert REASONS[fault] in reason
    Path("mended").touch()
    [result] = json.loads(process(line).stdout)
    assert (result["computed"], result["reused"], one("SELECT count(*) FROM failures")) == (16, 4, 0)
    Path("mended").unlink()
    run("--plugin faulty.py --param fault=raise --folds 2 --force", status=1)
    assert one("SELECT count(*) FROM predictions WHERE params->>'fault' = 'raise'") == 150


@pytest.mark.parametrize(
    ("fault", "detail"), [("label", "tulip"), ("sum", "sum to one"), ("shape", "shape"), ("spoil", "changed X")]
)
def test_check_finds_faults(fault, detail):
    assert detail in cli(f"plugin check --param fault={fault}", write("faulty.py", FAULTY), status=1).stdout


BATCHED = """
import numpy as np
from bayesbench import Batch, Classifier

class Scores(Batch):
    def __init__(self, model, tilts): self.model, self.tilts = model, np.array(tilts, dtype=float)
    def prepare(self, X): return -((X - self.model.means[:, None]) ** 2).sum(axis=2)
    def scores(self, prepared, configs):
        print("chatter")
        tilts = self.tilts[configs]
        if 7 in tilts: raise RuntimeError("seven")
        return prepared[:, None] + np.where(tilts == 8, np.nan, tilts)[:, None] * np.arange(3)[:, None, None]

class Tilted:
    batch_params = ("tilt",)
    def __init__(self, tilt=0): self.tilt = tilt
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means = np.array([X[y == label].mean(axis=0) for label in self.classes_]) + NOISE
    def batch(self, configs): return Scores(self, [each["tilt"] * ERROR for each in configs])
    def predict(self, X):
        batch = Scores(self, [self.tilt])
        return self.classes_[batch.scores(batch.prepare(X), slice(0, 1))[:, 0].argmax(axis=0)]

plugin = Classifier(Tilted, grid={"tilt": [0, 1, 2]})
"""


def batched(error="1", noise="0"):
    return write("tilted.py", BATCHED.replace("ERROR", error).replace("NOISE", noise))


def test_a_strangers_batch_path_isolates_its_faults():
    [result] = json.loads(process("run --param tilt=0,7,8,1 --format json --plugin", batched(), status=1).stdout)
    assert (result["computed"], result["best_params"]) == (10, {"tilt": 0})
    assert query("SELECT DISTINCT params->>'tilt', substr(reason, 1, 19) FROM failures") == [
        (7, "RuntimeError: seven"),
        (8, "The scores hold NaN"),
    ]


def test_check_compares_the_batch_with_a_refit_and_one_fit_with_another():
    assert "failed" not in cli("plugin check", batched()).stdout
    assert "batch path and a refit" in cli("plugin check", batched(error="-1"), status=1).stdout
    assert "random_state" in cli("plugin check", batched(noise="np.random.rand(3, 4) * 3"), status=1).stdout


@pytest.mark.parametrize(
    "name",
    ["parzen", "qdf", "mqdf1", "mqdf2", "lda", "ppca", "rda", "naive_bayes", "knn", "svm", "logistic", "majority"],
)
def test_our_own_plugins_pass_the_check(name):
    assert [each for each in bayesbench.check_plugin(name) if each["result"] == "failed"] == []


CONSTANT = """
import numpy as np

class Constant:
    def fit(self, X, y):
        from {package} import choice
        self.label = np.unique(y)[choice.index()]
    def predict(self, X):
        return [self.label] * len(X)
"""


def test_an_edit_to_a_helper_makes_a_new_sweep_and_says_why():
    write("models/constant.py", CONSTANT.format(package="parts"))

    def run_with(index):
        write("models/parts/choice.py", f"def index():\n    return {index}  {'#' * index}\n")
        return cli("run --plugin models/constant.py --jobs 1").stderr

    run_with(0)
    assert "changed since sweep 1 (parts.choice)" in run_with(1)
    assert query("SELECT DISTINCT sweep_id, predicted FROM predictions") == [(1, "setosa"), (2, "versicolor")]
    assert column("SELECT current FROM sweeps") == [0, 1]
    assert bayesbench.load().sweep_id == 2
    run_with(0)
    assert column("SELECT current FROM sweeps") == [1, 0]


def test_code_edited_after_its_import_is_not_stored_under_the_new_source(monkeypatch):
    monkeypatch.syspath_prepend(".")
    source = (
        "from bayesbench_classifiers import MQDF1\nclass Wide(MQDF1):\n    def fit(self, X, y):\n"
        "        return super().fit(X * {}, y)\n"
    )
    write("edited_live.py", source.format(1))
    module = importlib.import_module("edited_live")
    write("edited_live.py", source.format(100))
    old = bayesbench.run(module.Wide).winners.iloc[0]
    new = bayesbench.run(importlib.reload(module).Wide).winners.iloc[0]
    assert new["reused"] == 0 and new["mean"] < 0.5 < old["mean"]


def test_metrics_and_data_sets_come_from_files_too():
    metric = (
        "from bayesbench import Metric\n"
        "errors = Metric(lambda actual, predicted: {} * (actual != predicted).sum(), False)"
    )
    write(
        "shells.py",
        "from bayesbench import Dataset\nfrom sklearn.datasets import load_wine\n"
        "shells = Dataset(lambda: load_wine(return_X_y=True))",
    )
    results = []
    for factor in (1, 10):
        write("errors.py", metric.format(factor))
        results += run("--plugin lda --dataset shells.py --metric errors.py")
    best = one("SELECT min(wrong) FROM (SELECT sum(1 - correct) AS wrong FROM predictions GROUP BY config_id)")
    assert [each["mean"] for each in results] == approx([best / 5, best * 2])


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


def test_a_lazily_loaded_model_counts_by_its_own_modules_only(monkeypatch):
    monkeypatch.syspath_prepend(".")
    write(
        "lazy_models/__init__.py",
        """
        from importlib import import_module
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from lazy_models.used import SCALE
            from lazy_models.unused import OTHER
        def __getattr__(name):
            if name != "SCALE":
                raise AttributeError(name)
            return import_module("lazy_models.used").SCALE
        """,
    )
    write(
        "scaled.py",
        """
        from bayesbench_classifiers import MQDF1
        from lazy_models import SCALE
        class Scaled(MQDF1):
            def fit(self, X, y):
                return super().fit(X * SCALE, y)
        """,
    )
    reused = []
    for scale, other in [(1, 1), (1, 2), (2, 2)]:
        write("lazy_models/used.py", f"SCALE = {scale}")
        write("lazy_models/unused.py", f"OTHER = {other}")
        reused.append(run("--plugin scaled.py")[0]["reused"])
    assert reused == [0, 5, 0]


def test_forked_and_fresh_workers_agree_and_a_caller_with_threads_is_not_forked():
    write(
        "caller.py",
        """
        import sys, threading, time
        import bayesbench
        if sys.argv[1] == "threads.db":
            threading.Thread(target=time.sleep, args=[60], daemon=True).start()
        sys.is_the_caller = True
        bayesbench.run("witness.py", params={"var_smoothing": [0.1, 1]}, db=sys.argv[1])
        """,
    )
    write(
        "witness.py",
        """
        import sys
        from sklearn.naive_bayes import GaussianNB
        class Witness(GaussianNB):
            def fit(self, X, y):
                print("forked" if hasattr(sys, "is_the_caller") else "fresh")
                return super().fit(X, y)
        """,
    )
    for db, kind in [("plain.db", "forked" if sys.platform == "linux" else "fresh"), ("threads.db", "fresh")]:
        done = subprocess.run([sys.executable, "caller.py", db], capture_output=True, text=True, check=True)
        assert done.stderr.count(kind) == 10 and not done.stdout
    assert contents("plain.db") == contents("threads.db")


@pytest.mark.parametrize(("end", "reason"), [("time.sleep(40)", "--timeout"), ("os._exit(3)", "exit status 3")])
def test_a_plugins_own_children_do_not_hide_its_end_or_outlive_it(end, reason):
    write(
        "parent.py",
        f"""
        import os, time
        from sklearn.naive_bayes import GaussianNB
        class Parent(GaussianNB):
            def fit(self, X, y):
                if not os.fork():
                    time.sleep(40)
                {end}
        """,
    )
    process("run --plugin parent.py --timeout 0.5 --folds 2", status=1, timeout=30)  # A child would hold stderr open.
    assert [reason in each for each in column("SELECT reason FROM failures")] == [True, True]
