import importlib
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.datasets import load_iris
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.svm import SVC

import bayesbench
from helpers import blobs, column, contents, run, write
from sample_plugins import model


@settings(max_examples=4)
@given(st.integers(0, 10**6), st.sampled_from(["mqdf2", "parzen", "lda"]))
def test_jobs_do_not_change_results(seed, plugin):
    table = blobs(seed, rows=3000, features=4, classes=20)
    results = [bayesbench.run(plugin, table, jobs=jobs, db=f"{seed}-{plugin}-{jobs}.db") for jobs in (1, 3)]
    pd.testing.assert_frame_equal(*(each.summary for each in results), check_exact=True)
    pd.testing.assert_frame_equal(*(each.predictions() for each in results), check_exact=True)


def test_processes_give_the_same_as_threads():
    run("--plugin mqdf2 --db threads.db")
    run("--plugin mqdf2 --db processes.db --timeout 60 --jobs 2")
    assert contents("threads.db") == contents("processes.db")


def test_many_fits_go_to_a_few_processes_if_the_classifier_prefers_that():
    source = """
        import os
        from bayesbench import Classifier
        from bayesbench_classifiers import LDA
        class Noting(LDA):
            def fit(self, X, y):
                open(f"pid-{os.getpid()}", "w").close()
                return super().fit(X, y)
        noting = Classifier(Noting, prefers_processes=True)
        """
    line = f"--plugin {write('noting.py', source)}:noting --repeats 8"
    run(f"{line} --jobs 1 --db threads.db")
    assert [file.name for file in Path().glob("pid-*")] == [f"pid-{os.getpid()}"]
    run(f"{line} --jobs 8 --db processes.db")
    assert 1 <= len(list(Path().glob("pid-*"))) - 1 <= 4
    assert contents("threads.db") == contents("processes.db")


def test_a_script_needs_no_main_guard_and_its_own_classes_are_fingerprinted():
    script = """
        import bayesbench, numpy as np
        print("once")
        INDEX = {index}
        class Constant:
            def fit(self, X, y): self.label = np.unique(y)[INDEX]
            def predict(self, X): return [self.label] * len(X)
        result = bayesbench.run(Constant(), jobs=1)
        print(result.sweep_id, result.predictions()["predicted"][0])
    """
    outputs = [
        subprocess.check_output([sys.executable, write("script.py", script.format(index=index))], text=True)
        for index in (0, 1, 0)
    ]
    assert outputs == ["once\n1 setosa\n", "once\n2 versicolor\n", "once\n1 setosa\n"]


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


def test_a_constant_set_from_outside_reaches_the_workers(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    write("patched.py", model("K", "K = 1"))
    module = importlib.import_module("patched")
    assert bayesbench.run(module.Near, jobs=1).winners["mean"][0] > 0.9
    module.K = 115
    assert bayesbench.run("patched:Near", jobs=1).winners["mean"][0] < 0.7


def test_a_changed_module_reaches_the_workers_beside_one_that_holds_a_lock(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    write("locked.py", "import threading\nLOCK = threading.Lock()\ndef checked(k):\n    with LOCK:\n        return k")
    write("changed.py", model("locked.checked(K)", "import locked\nK = 1"))
    importlib.import_module("changed").K = 115
    assert bayesbench.run("changed:Near", jobs=1).winners["mean"][0] < 0.7


def test_a_worker_that_is_replaced_for_its_memory_is_sent_the_job_again():
    source = """
        import os, time, numpy as np
        HOARD = []
        class Greedy:
            def fit(self, X, y):
                HOARD.append(np.ones(40_000_000))
                time.sleep(1.1)
                open(f"pid-{os.getpid()}", "w").close()
                self.label = y[0]
            def predict(self, X):
                return [self.label] * len(X)
        """
    assert run("--jobs 1 --folds 3 --plugin", write("greedy.py", source))[0]["mean"] == approx(1 / 3)
    assert len(list(Path().glob("pid-*"))) > 1
