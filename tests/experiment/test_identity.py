import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import load_wine
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB

import bayesbench
from helpers import blobs, cli, column, query, run, write
from sample_plugins import model


def save(name, seed):
    X, y = blobs(seed)
    write(name, pd.DataFrame(X, columns=list("abc")).assign(label=y).to_csv(index=False))


def compared(line=""):
    return json.loads(cli(f"compare --format json {line}").stdout)


def test_identity_is_contents_not_names():
    X, y = blobs(0)
    table = pd.DataFrame(X).add_prefix("x").assign(label=y)
    table.to_csv("one.csv", index=False)
    table.to_csv("two.csv", index=False, sep=";")
    assert [each["reused"] for each in run("--plugin qdf --dataset one.csv --dataset two.csv")] == [0, 5]
    table.assign(x0=table["x0"] + 1).to_csv("one.csv", index=False)
    changes = ["--dataset one.csv", "--dataset two.csv --seed 1", "--dataset two.csv --preprocess minmax"]
    assert [run(f"--plugin qdf {each}")[0]["sweep_id"] for each in changes] == [2, 3, 4]


def test_fixed_arguments_are_part_of_the_identity():
    first = GaussianNB(var_smoothing=0.5)
    ids = [bayesbench.run(model, jobs=1).sweep_id for model in (first, GaussianNB(var_smoothing=0.1), clone(first))]
    assert ids == [1, 2, 1]
    assert column("SELECT current FROM sweeps") == [1, 1]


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
    assert query("SELECT dataset, current FROM sweeps") == [("data", 0)] * 2 + [("data", 1)] * 2
    assert bayesbench.load().winners["sweep_id"].tolist() == [3, 4]
    assert "older data" in cli("list").stdout
    save("copy.csv", 2)
    assert [each["computed"] for each in run("--plugin lda,qdf --dataset copy.csv")] == [0, 0]
    assert {each["sweep_id"] for each in compared("--dataset copy.csv")["classifiers"]} == {3, 4}


def test_two_classes_of_one_name_both_stay_current():
    write("one.py", model(1))
    write("other.py", model(99))
    run("--plugin one.py:Near,other.py:Near")
    assert [each["classifier"] for each in compared()["classifiers"]] == ["Near #1", "Near #2"]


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
