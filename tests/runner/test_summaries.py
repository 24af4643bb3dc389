"""Folds that are fitted from the other folds' summaries."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import bayesbench
from bayesbench_classifiers import LDA, MQDF1, MQDF2, PPCA, QDF, RDA
from helpers import blobs, cli, column, write

FOLDS = StratifiedKFold(5, shuffle=True, random_state=17)
CLASS_MEANS = """
from pathlib import Path
import numpy as np
from bayesbench import Batch

class Distances(Batch):
    def __init__(self, means):
        self.means = means

    def scores(self, X, configs):
        return -((X - self.means[:, None]) ** 2).sum(axis=2)[:, None]

class Centroid:
    batch_params = ()

    def __init__(self, unused=0):
        pass

    def summarise(self, X, y):
        with Path("rows.txt").open("a") as log:
            print(len(X), file=log)
        return np.unique(y), np.array([[*X[y == c].sum(axis=0), (y == c).sum()] for c in np.unique(y)])

    def fit_summaries(self, summaries):
        sums = sum(each for _, each in summaries)
        self.classes_, self.means = summaries[0][0], sums[:, :-1] / sums[:, -1:] + ERROR

    def fit(self, X, y):
        self.classes_, self.means = np.unique(y), np.array([X[y == c].mean(axis=0) for c in np.unique(y)])

    def batch(self, configs):
        return Distances(self.means)

    def predict_proba(self, X):
        weights = np.exp(Distances(self.means).scores(X, None)[:, 0].T)
        return weights / weights.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]
"""


def centroid(error=0):
    return write("centroid.py", CLASS_MEANS.replace("ERROR", str(error)))


def rows_summarised():
    return sum(map(int, Path("rows.txt").read_text().split()))


def test_each_repeat_reads_each_row_once():
    bayesbench.run(str(centroid()), "iris", repeats=3, jobs=1)
    assert rows_summarised() == 3 * 150


def test_a_nested_fold_reads_its_training_rows_once_for_the_inner_fits_and_its_own():
    bayesbench.run(str(centroid()), "iris", {"unused": [0, 1]}, nested=True, jobs=1)
    assert rows_summarised() == 5 * 120


@pytest.mark.parametrize(
    "options", [{"preprocess": "standardize"}, {"train_size": 0.5}, {"cv": "loo"}, {"folds": 30, "cv": "kfold"}]
)
def test_rows_are_fitted_where_training_is_not_the_other_folds_as_they_are(options):
    bayesbench.run(str(centroid(error="np.nan")), "iris", **options)
    assert column("SELECT reason FROM failures") == []


def test_a_classifier_with_no_batch_path_is_fitted_from_summaries_too():
    write("plain.py", CLASS_MEANS.replace("ERROR", "0").replace("batch_params = ()", ""))
    bayesbench.run("plain.py:Centroid", "iris", jobs=1)
    assert rows_summarised() == 150


def test_check_compares_summaries_with_a_fit():
    assert "failed" not in cli("plugin check", centroid()).stdout
    assert "fit_summaries and a refit" in cli("plugin check", centroid(error=0.25), status=1).stdout


def stored_posteriors(model, X, y):
    bayesbench.run(model, (X, y))
    return np.reshape(column("SELECT probability FROM posteriors ORDER BY sample, class"), (len(y), -1))


@pytest.mark.filterwarnings("ignore:Left out")
@pytest.mark.parametrize("model", [LDA(), QDF(), MQDF1(), MQDF2(k=2), PPCA(k=2), RDA()], ids=repr)
def test_a_sweep_equals_plain_fits_with_constant_and_dependent_columns(model):
    X, y = blobs(1, rows=300)
    X = np.round(X * 100) + 1e6
    X = np.column_stack([X, np.full(len(y), 0.1), X[:, 0] + X[:, 1]])
    expected = cross_val_predict(model, X, y, cv=FOLDS, method="predict_proba")
    assert stored_posteriors(model, X, y) == approx(expected, abs=1e-8)


@settings(max_examples=25)
@given(st.integers(0, 999), st.sampled_from([0.0, 1e4, 1e12]), st.integers(2, 5))
def test_joined_summaries_give_the_means_and_covariances_of_all_rows(seed, offset, parts):
    X, y = blobs(seed, rows=400)
    X = np.round(X * 64) / 64  # So that the offset is added exactly.
    folds = np.arange(len(y)) % parts
    S = [np.cov(X[y == c], rowvar=False) for c in range(3)]
    T = np.average(S, axis=0, weights=np.bincount(y) - 1)
    qdf, lda = (
        model.fit_summaries([model.summarise(X[folds == at] + offset, y[folds == at]) for at in range(parts)])
        for model in (QDF(), LDA())
    )
    assert qdf.means_ == approx(np.array([X[y == c].mean(axis=0) for c in range(3)]) + offset, rel=1e-15, abs=1e-12)
    assert qdf.log_dets_ == approx(np.linalg.slogdet(S)[1], abs=1e-9)
    assert lda.log_det_ == approx(np.linalg.slogdet(T)[1], abs=1e-9)
