import json
import warnings

import numpy as np
import pytest
from catalogue import MODELS
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import bayesbench
from helpers import blobs


@pytest.mark.parametrize(
    ("name", "params"),
    [("lda", {"gamma": [0, 0.3, 1]}), ("qdf", {}), ("parzen", {"h": [0.1, 0.5, 1, 3]}), ("mqdf1", {"h": [0.5]})],
)
@given(seed=st.integers(0, 11), priors=st.sampled_from(["empirical", "uniform"]))
def test_leave_one_out_equals_real_refits(name, params, seed, priors):
    X, y = blobs(seed, rows=24, features=2)
    X = np.rint(X * 3) if name == "parzen" and seed % 2 else X
    if name != "qdf" and seed % 3 == 0:
        y[0] = 3  # A class of one row vanishes from its own fit.
    if name == "lda" and seed % 4 == 0:
        X = np.column_stack([X, np.arange(24) == 5])  # And this column becomes constant without row 5.
    result = bayesbench.run(name, (X, y), params | {"priors": priors}, cv="loo", posteriors=True)
    for text, stored in result.posteriors().groupby("params"):
        model = MODELS[name](**json.loads(text))
        for row, its in stored.groupby("sample"):
            with warnings.catch_warnings(action="ignore"):
                model.fit(np.delete(X, row, axis=0), np.delete(y, row))
            expected = np.zeros(y.max() + 1)
            expected[model.classes_] = model.predict_proba(X[[row]])[0]
            assert its["probability"].to_numpy() == approx(expected, abs=1e-8)
            assert its["logp"].iloc[0] == approx(model.logp(X[[row]])[0], rel=1e-7)
    assert result.winners["failed"][0] == 0
