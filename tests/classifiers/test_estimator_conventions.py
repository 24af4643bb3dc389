import pickle

import numpy as np
import pytest
from catalogue import ALL_MODELS
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import bayesbench
import bayesbench_classifiers
from bayesbench_classifiers import KNN, LDA, MQDF1, MQDF2, QDF, RDA, Parzen
from helpers import blobs

ESTIMATORS = [*ALL_MODELS.values(), KNN]


def test_the_catalogue_holds_every_model():
    exported = {getattr(bayesbench_classifiers, name) for name in bayesbench_classifiers.__all__}
    assert exported == {*ESTIMATORS, bayesbench_classifiers.AutoBayes}


@pytest.mark.parametrize("model", ESTIMATORS)
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_accepts_them(model):
    results = check_estimator(model(), on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []
    assert cross_val_score(make_pipeline(StandardScaler(), model()), *blobs(0, 150, apart=4)).mean() > 0.8


@pytest.mark.parametrize("model", ESTIMATORS)
def test_a_fitted_model_pickles(model):
    X, y = blobs(4)
    fitted = model().fit(X, y)
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X), fitted.predict_proba(X))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MQDF1(h=-1), "h must be a number, at least 0; got -1."),
        (MQDF2(k=1.5), "k must be a whole number, from 0 to 3; got 1.5."),
        (MQDF2(floor="yes"), "floor must be true or false; got 'yes'."),
        (RDA(pooling=True), "pooling must be a number, from 0 to 1; got True."),
        (Parzen(h=0), "h must be above 0 for a Parzen window."),
        (LDA(priors=[1, 2]), "priors must be 'empirical', 'uniform' or 3 weights"),
        (QDF(cost=[[0, 1], [1, 0]]), "cost must be a 3 by 3 matrix"),
    ],
)
def test_a_bad_parameter_is_named(model, message):
    with pytest.raises(ValueError) as raised:
        model.fit(*blobs(0))
    assert str(raised.value).startswith(message)


@pytest.mark.parametrize("name", ["kernel_nb", "aode", "tan", "mixture"])
def test_plugin_check_passes(name):
    results = [row["result"] for row in bayesbench.check_plugin(name)]
    assert results[:4] == ["passed"] * 4 and "failed" not in results
