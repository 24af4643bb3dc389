import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import bayesbench
from helpers import STORE, blobs

X, y = blobs(0, rows=90)
FRAME = pd.DataFrame(X, columns=list("abc")).assign(soil=np.array(["clay", "sand"])[(X[:, 0] + y > 1) * 1], label=y)
WITH_GAPS = FRAME.mask(np.arange(450).reshape(90, 5) % 35 == 3).mask(np.arange(450).reshape(90, 5) % 55 == 1)


@pytest.mark.parametrize(
    ("plugin", "steps"),
    [("mqdf2", "standardize,pca"), ("lda", None), ("naive_bayes", None), ("aode", "rank"), ("naive_bayes", "select:3")],
)
def test_it_gives_the_posteriors_of_predict_on_categories_and_gaps(plugin, steps):
    result = bayesbench.run(plugin, WITH_GAPS, preprocess=steps, name="clinic")
    new = WITH_GAPS.iloc[:20, ::-1].drop(columns="label")
    expected = bayesbench.predict(new, plugin, WITH_GAPS)
    assert isinstance(result.best_estimator, Pipeline) and result.winners["dataset"][0] == "clinic"
    assert result.best_estimator.predict_proba(new) == approx(expected.filter(like="p_").to_numpy(), abs=1e-9)
    assert result.best_estimator.predict(new).tolist() == expected["predicted"].tolist()


def test_it_can_be_cloned_and_pickled_and_needs_no_store(tmp_path):
    model = bayesbench.run("mqdf2", WITH_GAPS, preprocess="standardize,pca:3").best_estimator
    expected = model.predict_proba(WITH_GAPS)
    assert clone(model).fit(WITH_GAPS, y).predict_proba(WITH_GAPS) == approx(expected)
    with pytest.raises(bayesbench.BayesbenchError, match="Call bayesbench.run again"):
        _ = bayesbench.load().best_estimator
    STORE.unlink()
    script = "import pickle, sys; m, rows = pickle.load(sys.stdin.buffer); print(m.predict_proba(rows)[0, 0])"
    printed = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps((model, WITH_GAPS)))
    assert float(printed) == approx(expected[0, 0])


def test_it_is_not_fitted_on_a_test_file():
    model = bayesbench.run("lda", (X[:60], y[:60]), test=(X[60:], y[60:])).best_estimator
    assert model[-1].counts_.sum() == 60


def test_a_users_pipeline_selects_columns_by_name():
    columns = make_column_transformer((StandardScaler(), ["a", "c"]), (OneHotEncoder(), ["soil"]))
    pipeline = make_pipeline(columns, LogisticRegression())
    result = bayesbench.run(pipeline, FRAME, {"logisticregression__C": [0.01]}, jobs=1)
    folds = StratifiedKFold(5, shuffle=True, random_state=17)
    expected = cross_val_score(pipeline.set_params(logisticregression__C=0.01), FRAME, y, cv=folds)
    assert result.winners["mean"][0] == approx(expected.mean())


def test_a_classifier_and_a_step_that_know_nothing_of_scikit_learn_predict_too():
    class Halve:
        def fit(self, X, y):
            return self

        def transform(self, X):
            return X / 2

    class Sign:
        def fit(self, X, y):
            return self

        def predict(self, X):
            return (X[:, 0] > 1).astype(int)

    X = np.linspace(0, 4, 40)[:, None]
    model = bayesbench.run(Sign(), (X, (X[:, 0] > 2).astype(int)), preprocess=[Halve()], jobs=1).best_estimator
    assert model.predict([[1.5], [2.5]]).tolist() == [0, 1]
    assert not hasattr(model, "predict_proba")
