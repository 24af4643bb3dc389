import numpy as np
from pytest import approx
from sklearn.base import BaseEstimator

from bayesbench_classifiers import baselines
from helpers import blobs, run


def test_logistic_is_at_the_minimum_of_its_penalised_loss():
    X, y = blobs(0, classes=2)
    model = baselines.Logistic(C=0.1, tol=1e-10).fit(X, y)
    assert model.coef_[0] == approx(0.1 * (y - model.predict_proba(X)[:, 1]) @ X, abs=1e-5)


def test_logistic_passes_alpha_where_scikit_learn_has_it(monkeypatch):
    class Later(BaseEstimator):
        classes_ = coef_ = intercept_ = None

        def get_params(self, deep=True):
            return {"alpha": 1.0}

        def set_params(self, **params):
            self.given = params
            return self

        def fit(self, X, y):
            return self

    monkeypatch.setattr(baselines, "LogisticRegression", Later)
    given = baselines.Logistic(C=4).fit(*blobs(0)).model_.given
    assert given["alpha"] == 0.25 and "C" not in given


def test_the_tree_ensembles_learn_a_small_table():
    X = np.random.default_rng(0).uniform(-1, 1, size=(30, 1))
    np.savez("step.npz", X=X + np.sign(X), y=X[:, 0] > 0)
    results = run("--plugin forest,boosting --dataset step.npz --folds 2 --jobs 1")
    assert [(each["mean"], each["failed"]) for each in results] == [(1, 0), (1, 0)]
