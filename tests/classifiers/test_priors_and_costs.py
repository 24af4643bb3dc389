import pytest
from catalogue import ALL_MODELS as MODELS
from pytest import approx

import bayesbench
from helpers import blobs

every_model = pytest.mark.parametrize("name", MODELS)


@every_model
def test_costs_pick_the_least_expected_cost_without_a_refit(name):
    X, y = blobs(3, apart=0.5)
    cost = [[0, 1, 1], [9, 0, 2], [1, 4, 0]]
    model = MODELS[name](cost=cost).fit(X, y)
    assert (model.predict(X) == (model.predict_proba(X) @ cost).argmin(axis=1)).all()
    result = bayesbench.run(MODELS[name], (X, y), {"cost": [None, cost]}, test=(X, y), seed=0)
    stored = result.predictions({"cost": cost})
    assert stored["predicted"].astype(int).tolist() == model.predict(X).tolist()
    assert stored["confidence"].to_numpy() == approx(model.predict_proba(X)[range(60), model.predict(X)], abs=0.005)
    assert result.predictions({"cost": None})["predicted"].tolist() != stored["predicted"].tolist()


@every_model
def test_a_prior_of_zero_is_never_predicted(name):
    X, y = blobs(3)
    assert MODELS[name](priors=[1, 0, 1]).fit(X, y).predict_proba(X)[:, 1].max() == 0
    assert set(MODELS[name](priors=[1, 0, 1]).fit(X, y).predict(X)) == {0, 2}
