"""Groups reach whatever chooses among models: `auto`'s inner folds, and `predict`'s choice of a sweep."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context

import bayesbench
from bayesbench_classifiers import AutoBayes
from bayesbench_classifiers.blending.weights import held_out_groups
from helpers import cli, column, run, write

ECHO = """
from bayesbench import Classifier

class Echo:
    def fit(self, X, y, groups):
        assert len(set(zip(X[:, 0], groups))) == len(set(groups)) == len(set(X[:, 0]))
        self.label = y[0]
        return self

    def predict(self, X):
        return [self.label] * len(X)

echo = Classifier(Echo, takes_groups=True)
"""


def visits(patients, seed=0):
    """Six nearly equal rows a patient. Only the first column tells the class of a patient who is new."""
    generator = np.random.default_rng(seed)
    own = generator.normal(size=(patients, 6))
    is_ill = own[:, 0] + generator.normal(size=patients) > 0
    X = own.repeat(6, axis=0) + generator.normal(0, 0.05, (6 * patients, 6))
    return pd.DataFrame(X).add_prefix("x").assign(who=np.arange(patients).repeat(6), label=is_ill.repeat(6))


def test_a_classifier_that_asks_gets_its_training_rows_groups():
    table = visits(20).assign(x0=lambda rows: rows["who"] * 0.37)
    result = bayesbench.run(str(write("echo.py", ECHO)), table, group="who", jobs=1)
    assert column("SELECT reason FROM failures") == []
    assert len(result.best_estimator.predict(table)) == len(table)
    assert len(bayesbench.predict(table, "echo.py", table, group="who")) == len(table)


def test_auto_does_better_on_new_groups_when_it_knows_of_them():
    train, test = visits(100), visits(1000, seed=1)
    X, Z = (each.filter(like="x") for each in (train, test))
    blind, told = (AutoBayes().fit(X, train["label"], groups) for groups in (None, train["who"]))
    assert told.score(Z, test["label"]) > max(0.7, blind.score(Z, test["label"]) + 0.03)  # The best possible is 0.75.


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 12)), min_size=2, max_size=40))
def test_inner_folds_keep_groups_whole_and_every_class_in_training(rows):
    codes, groups = np.array(rows).T
    for held_out in held_out_groups(codes, groups):
        assert not set(groups[held_out]) & set(np.delete(groups, held_out))
        assert set(np.delete(codes, held_out)) == set(codes)


@pytest.mark.parametrize("option", ["--group who", "--drop who"])
def test_predict_never_prefers_a_sweep_for_its_leak(option):
    visits(40).to_csv("visits.csv", index=False)
    [leaky] = run("--plugin knn --dataset visits.csv --drop who")
    line = "predict visits.csv --plugin knn --dataset visits.csv"
    assert "no grouped sweep" in cli(f"{line} --group who").stderr
    [honest] = run("--plugin knn --dataset visits.csv --group who")
    assert leaky["corrected"] > honest["corrected"] + 0.1
    assert "from sweep 2." in cli(f"{line} {option}").stderr


def test_groups_that_each_hold_every_class_are_all_held_out():
    codes, groups = np.arange(200) // 5 % 10, np.arange(200) % 5
    for order in (np.arange(200), np.random.default_rng(0).permutation(200)):
        assert sorted(np.concatenate(held_out_groups(codes[order], groups[order]))) == list(range(200))


def test_auto_takes_a_category_that_lies_within_the_groups():
    table = visits(30).assign(site=lambda rows: rows["who"] // 3, doctor=lambda rows: rows["who"].map("d{:02}".format))
    result = bayesbench.run("auto", table.drop(columns="who"), group="site", folds=2)
    assert column("SELECT reason FROM failures") == []
    with config_context(enable_metadata_routing=True):
        assert len(result.best_estimator.predict(table)) == len(table)
