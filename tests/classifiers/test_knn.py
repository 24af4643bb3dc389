import numpy as np
from catalogue import seeds
from hypothesis import given
from pytest import approx
from scipy.special import softmax
from sklearn.neighbors import KNeighborsClassifier

from bayesbench_classifiers import KNN
from helpers import blobs


@given(seeds)
def test_knn_is_scikit_learns_and_ties_do_not_depend_on_the_grid(seed):
    X, y = blobs(seed, rows=90)
    assert KNN(7).fit(X[:70], y[:70]).predict_proba(X[70:]) == approx(
        KNeighborsClassifier(7).fit(X[:70], y[:70]).predict_proba(X[70:])
    )
    X = np.rint(X / 2)
    order = np.argsort(((X[70:, None] - X[:70]) ** 2).sum(axis=2), axis=1, kind="stable")
    batch = KNN().fit(X[:70], y[:70]).batch([{"k": 3}, {"k": 20}])
    expected = np.eye(3)[y[order[:, :3]]].mean(axis=1)
    assert approx(expected) == softmax(batch.scores(batch.prepare(X[70:]), slice(0, 1))[:, 0], axis=0).T
    assert KNN(3).fit(X[:70], y[:70]).predict_proba(X[70:]) == approx(expected)
