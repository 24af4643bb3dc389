"""What no reading of a plugin's code can show."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_iris
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

import bayesbench
from bayesbench.experiment import preprocessing
from bayesbench.metrics import means
from bayesbench.runner.sweep import SweepRun
from bayesbench_classifiers import QDF
from helpers import cli, column, one, query, run, write

X, y = load_iris(return_X_y=True)
SHIFTED = """
import os
from pathlib import Path
import numpy as np
from bayesbench_classifiers import MQDF1

class Shifted(MQDF1):
    def fit(self, X, y):
        Path("fits").open("a").write("x")
        return super().fit(X + {shift}, y)
"""


@pytest.mark.parametrize("source", ["float(os.environ['SHIFT'])", "float(Path('shift').read_text())"])
def test_a_changed_environment_makes_a_new_sweep_and_the_old_one_comes_back(source, monkeypatch):
    write("shifted.py", SHIFTED.format(shift=source))

    def run_with(shift):
        monkeypatch.setenv("SHIFT", shift)
        write("shift", shift)
        [result] = run("--plugin shifted.py --param h=0.1,0.5")
        return result["sweep_id"], result["computed"], result["reused"], result["mean"] > 0.9

    assert run_with("0") == (1, 10, 0, True)
    assert run_with("2") == (2, 10, 0, False)
    assert column("SELECT current FROM sweeps") == [0, 1]
    assert run_with("0") == (1, 0, 10, True)
    assert column("SELECT current FROM sweeps") == [1, 0]


def test_the_check_is_one_fit_and_adds_no_timing():
    run("--param h=0.1,0.5 --plugin", write("shifted.py", SHIFTED.format(shift=0)))
    timings = query("SELECT * FROM timings")
    assert (len(Path("fits").read_text()), len(timings)) == (5, 5)
    assert run("--param h=0.1,0.5 --plugin shifted.py")[0]["reused"] == 10
    assert (len(Path("fits").read_text()), query("SELECT * FROM timings")) == (6, timings)


def test_an_unseeded_plugin_resumes_with_a_notice():
    write("shifted.py", SHIFTED.format(shift="np.random.default_rng().normal(size=X.shape)"))
    run("--plugin shifted.py --param h=0.1")
    again = cli("run --plugin shifted.py --param h=0.1,0.5")
    assert "gives other results each time" in again.stderr and "5 trials computed, 5 reused" in again.stdout


def test_a_frozen_estimator_counts_by_what_it_has_learnt():
    means = [
        bayesbench.run(FrozenEstimator(QDF().fit(X, labels)), (X, y), jobs=1).winners["mean"][0]
        for labels in (y, y[::-1])
    ]
    assert means == approx([0.98, np.mean(QDF().fit(X, y[::-1]).predict(X) == y)])


def test_a_scorer_inside_the_estimator_counts():
    def search(sign):
        scorer = make_scorer(lambda actual, predicted: np.mean(actual == predicted), greater_is_better=sign > 0)
        return GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 45]}, scoring=scorer, cv=3)

    best, worst = (bayesbench.run(search(sign), (X, y), folds=2, jobs=1).winners["mean"][0] for sign in (1, -1))
    assert best > worst


def test_a_worker_sees_a_module_as_a_notebook_has_changed_it(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    write("notebook_settings.py", "CHOICE = {'index': 0}\ndef pick(labels): return labels[CHOICE['index']]")
    write(
        "notebook_model.py",
        """
        import numpy as np
        class Constant:
            def fit(self, X, y):
                import notebook_settings
                self.label = notebook_settings.pick(np.unique(y))
            def predict(self, X):
                return [self.label] * len(X)
        """,
    )
    model, settings = map(importlib.import_module, ("notebook_model", "notebook_settings"))

    def predicted():
        return set(bayesbench.run(model.Constant, jobs=1, folds=2).predictions()["predicted"])

    assert predicted() == {"setosa"}
    settings.CHOICE["index"] = 1
    assert predicted() == {"versicolor"}
    settings.pick = lambda labels: labels[-1]
    assert predicted() == {"virginica"}


def test_an_upgrade_of_our_own_preprocessing_or_scoring_is_seen(monkeypatch):
    table = np.where(np.arange(600).reshape(150, 4) % 7 == 0, np.nan, X), y
    assert bayesbench.run("qdf", table).sweep_id == 1
    monkeypatch.setattr(preprocessing.FillGaps, "fill", lambda self, X: np.nan_to_num(X))
    assert bayesbench.run("qdf", table).sweep_id == 2
    monkeypatch.setattr(means, "_EPS", 0.1)
    assert bayesbench.run("qdf", table).sweep_id == 3


def test_a_subclass_that_overrides_predict_is_scored_by_it():
    source = """
        from bayesbench_classifiers import QDF
        class Stubborn(QDF):
            def predict(self, X):
                return ["setosa"] * len(X)
        """
    assert run("--jobs 1 --plugin", write("stubborn.py", source))[0]["mean"] == approx(1 / 3)
    assert one("SELECT count(DISTINCT predicted) FROM predictions") == 1


def test_a_sweep_that_another_command_begins_meanwhile_is_joined():
    find = SweepRun._find_sweep

    def find_and_be_overtaken(self):
        found = yield from find(self)
        monkeypatch.undo()
        bayesbench.run("qdf", db=self.store.path)
        return found

    monkeypatch = pytest.MonkeyPatch()
    monkeypatch.setattr(SweepRun, "_find_sweep", find_and_be_overtaken)
    assert run("--plugin qdf")[0]["reused"] == 5
    assert one("SELECT count(*) FROM sweeps") == 1
