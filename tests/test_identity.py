"""Which results belong together, and which must be kept apart."""

import importlib
import json
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score

import bayesbench
from helpers import blobs, cli, column, query, run, write

MODEL = """
from sklearn.neighbors import KNeighborsClassifier
{imports}
class Near:
    def __init__(self, k={default}):
        self.k = k
    def fit(self, X, y):
        self.inner = KNeighborsClassifier({k}).fit(X, y)
    def predict(self, X):
        return self.inner.predict(X)
"""


def model(k="self.k", imports="", default=1):
    return MODEL.format(k=k, imports=imports, default=default)


def save(name, seed):
    X, y = blobs(seed)
    write(name, pd.DataFrame(X, columns=list("abc")).assign(label=y).to_csv(index=False))


def compared(line=""):
    return json.loads(cli(f"compare --format json {line}").stdout)


def test_two_files_of_one_name_are_two_data_sets():
    save("north/data.csv", 1)
    save("south/data.csv", 2)
    run("--plugin lda,qdf --dataset north/data.csv --dataset south/data.csv")
    run("--plugin lda,qdf --dataset north/data.csv --drop a")
    assert compared()["datasets"] == ["data", "south/data", "data --drop a"]
    assert {each["sweep_id"] for each in compared("--dataset south/data.csv")["classifiers"]} == {3, 4}


def test_an_edited_file_keeps_its_name_and_a_copy_is_found_by_its_own():
    for seed in (1, 2):
        save("data.csv", seed)
        run("--plugin lda,qdf --dataset data.csv")
    assert "the data has changed since" in cli("compare").stderr
    save("copy.csv", 2)
    assert [each["computed"] for each in run("--plugin lda,qdf --dataset copy.csv")] == [0, 0]
    assert {each["sweep_id"] for each in compared("--dataset copy.csv")["classifiers"]} == {3, 4}


def test_two_classes_of_one_name_both_stay_current():
    write("one.py", model(1))
    write("other.py", model(99))
    run("--plugin one.py:Near,other.py:Near")
    assert [each["classifier"] for each in compared()["classifiers"]] == ["Near #1", "Near #2"]


def test_compare_says_when_newer_code_ran_on_other_folds():
    write("near.py", model(1))
    run("--plugin near.py,lda")
    write("near.py", model(99))
    run("--plugin near.py --folds 3")
    assert "has older code than sweep 3" in cli("compare").stderr


def test_a_nested_sweep_stands_for_its_own_grid_only():
    def is_nested():
        return next(each["nested"] for each in compared()["classifiers"] if each["classifier"] == "parzen")

    run("--plugin parzen --param h=50,60 --nested")
    run("--plugin parzen,qdf --param h=50,60")
    assert is_nested()
    run("--plugin parzen")
    assert not is_nested()


def test_one_and_one_point_zero_differ_where_the_estimator_says_so():
    X, y = load_wine(return_X_y=True)
    folds, forest = StratifiedKFold(5, shuffle=True, random_state=17), RandomForestClassifier(3, random_state=17)
    expected = [cross_val_score(forest.set_params(max_features=each), X, y, cv=folds).mean() for each in (1.0, 1)]
    line = (
        "--plugin sklearn.ensemble:RandomForestClassifier --dataset wine --param n_estimators=3 --param max_features="
    )
    assert [run(line + each)[0]["mean"] for each in ("1.0", "1")] == pytest.approx(expected)
    cli("merge results.db --db copy.db")
    merged = column("SELECT mean FROM summary WHERE metric = 'accuracy' ORDER BY config_id", db="copy.db")
    assert merged == pytest.approx(expected)
    assert expected[0] != expected[1]


@pytest.mark.parametrize(
    ("imports", "helper"),
    [
        ("import helper.inner", "helper/__init__.py"),
        ("import importlib; helper = importlib.import_module('hel' + 'per')", "helper.py"),
    ],
)
def test_an_edit_to_an_indirect_helper_is_seen(imports, helper):
    write("near.py", model("helper.K", imports))
    if "/" in helper:
        write("helper/inner.py", "")
    means = []
    for k in (1, 115):
        write(helper, f"K = {k}")
        means.append(run("--plugin near.py")[0]["mean"])
    assert means[0] > 0.9 and means[1] < 0.7


def test_a_default_edited_after_the_import_is_not_stored_under_the_new_source(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    write("edited_default.py", model())
    module = importlib.import_module("edited_default")
    write("edited_default.py", model(default=115))
    assert bayesbench.run(module.Near).winners["mean"][0] > 0.9
    assert bayesbench.run(importlib.reload(module).Near).winners["mean"][0] < 0.7


def test_a_constant_set_from_outside_reaches_even_fresh_workers(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    write("patched.py", model("K", "K = 1"))
    module = importlib.import_module("patched")
    assert bayesbench.run(module.Near).winners["mean"][0] > 0.9
    module.K, no_fork = 115, threading.Timer(60, print)
    no_fork.start()
    try:
        assert bayesbench.run("patched:Near").winners["mean"][0] < 0.7
    finally:
        no_fork.cancel()


def test_the_views_hold_one_version_of_an_edited_metric():
    for factor, grid in ((1, "0.1,0.2"), (100, "0.1")):
        write("share.py", f"import bayesbench\nm = bayesbench.Metric(lambda a, b: {factor} * (a == b).mean())")
        run(f"--plugin parzen --metric share.py --param h={grid}")
    assert query("SELECT params->>'h', mean > 1 FROM summary WHERE metric = 'share'") == [(0.1, 1)]


def test_an_object_with_slots_is_known_by_its_values():
    class Constant:
        __slots__ = ("label",)

        def __init__(self, label):
            self.label = label

        def fit(self, X, y):
            pass

        def predict(self, X):
            return np.full(len(X), self.label)

    X, y = blobs(0)
    result = bayesbench.run([Constant(0), Constant(1)], (X, y))
    assert result.winners["mean"].tolist() == pytest.approx([np.mean(y == 0), np.mean(y == 1)])
