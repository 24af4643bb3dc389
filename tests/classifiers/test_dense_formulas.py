"""Each model beside its textbook formula."""

import dense
import numpy as np
import pytest
from catalogue import MODELS, every_model, seeds
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logsumexp, softmax

from bayesbench import blocks
from helpers import blobs


def configs_of(name, features):
    k, share, width = st.integers(1, features), st.sampled_from([0, 0.1, 0.5, 1]), st.floats(0.02, 5)
    params = {
        "parzen": {"h": width},
        "qdf": {},
        "mqdf1": {"h": width},
        "mqdf2": {"h": width, "k": k, "floor": st.booleans()},
        "lda": {"gamma": share},
        "ppca": {"k": k},
        "rda": {"pooling": st.just(0.3), "gamma": share},
        "naive_bayes": {"smoothing": share},
    }[name]
    return st.fixed_dictionaries(params, optional={"priors": st.sampled_from(["uniform", [1, 2, 5]])})


@every_model
@given(seeds, st.integers(1, 7), st.data())
def test_batch_refit_and_dense_formula_agree(name, seed, features, data):
    X, y = blobs(seed, features=features)
    Z = blobs(seed + 1, rows=12, features=features)[0]
    configs = data.draw(st.lists(configs_of(name, features), min_size=1, max_size=6))
    batch = MODELS[name](**{"pooling": 0.3} if name == "rda" else {}).fit(X, y).batch(configs)
    scores, logp = (method(batch.prepare(Z), slice(0, len(configs))) for method in (batch.scores, batch.logp))
    for at, config in enumerate(configs):
        expected, refit = dense.joints(name, X, y, Z, **config), MODELS[name](**config).fit(X, y)
        assert refit.predict_joint_log_proba(Z) == approx(expected, rel=1e-7, abs=1e-8)
        assert refit.predict_proba(Z) == approx(softmax(expected, axis=1), abs=1e-8)
        assert approx(softmax(expected, axis=1), abs=1e-8) == softmax(scores[:, at], axis=0).T
        assert logp[at] == approx(logsumexp(expected, axis=1), rel=1e-7, abs=1e-8)
        assert (refit.predict(Z) == expected.argmax(axis=1)).all()


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("mqdf1", {"h": 0.7}),
        ("mqdf2", {"h": 0.7, "k": 3}),
        ("mqdf2", {"h": 0.7, "k": 30}),
        ("ppca", {"k": 2}),
        ("rda", {"pooling": 0.4, "gamma": 0.2}),
        ("lda", {"gamma": 0.5}),
    ],
)
@pytest.mark.parametrize(("rows", "features"), [(24, 40), (60, 30), (500, 130)])
def test_wide_and_large_data_equal_the_dense_formula(name, params, rows, features):
    X, y = blobs(1, rows, features)
    Z = X[:5] + 0.3
    assert MODELS[name](**params).fit(X, y).predict_joint_log_proba(Z) == approx(
        dense.joints(name, X, y, Z, **params), rel=1e-7
    )


@pytest.mark.parametrize(
    ("rows", "features", "ks"), [(300, 20, [1, 7, 20]), (300, 40, [2, 9]), (45, 30, [3, 11, 14, 30])]
)
def test_many_values_of_h_for_each_k_equal_the_dense_formula(rows, features, ks):
    X, y = blobs(2, rows, features)
    configs = [{"k": k, "h": h} for k in ks for h in np.geomspace(0.05, 4, 25)]
    batch = MODELS["mqdf2"]().fit(X, y).batch(configs)
    prepared = batch.prepare(X[:6] + 0.3)
    scores = np.concatenate([batch.scores(prepared, part) for part in blocks(len(configs), 17)], axis=1)
    for at, config in enumerate(configs):
        assert approx(dense.joints("mqdf2", X, y, X[:6] + 0.3, **config), rel=1e-7) == scores[:, at].T


@every_model
@pytest.mark.parametrize("features", [1, 2])
@given(seed=seeds)
def test_densities_integrate_to_one(name, features, seed):
    X, y = blobs(seed % 8, features=features)
    model = MODELS[name](**{"h": 0.6} if "h" in MODELS[name]().get_params() else {}).fit(X, y)
    axis, step = np.linspace(-14, 14, 141, retstep=True)
    points = np.stack(np.meshgrid(*[axis] * features), axis=-1).reshape(-1, features)
    assert np.exp(model.logp(points)).sum() * step**features == approx(1, abs=1e-3)


@pytest.mark.parametrize("name", sorted(set(MODELS) - {"parzen"}))
def test_mahal_and_boundary(name):
    X, y = blobs(5, features=5)
    params = {"rda": {"gamma": 0.1}, "lda": {"gamma": 0.2}}.get(name, {})
    model = MODELS[name](**params).fit(X, y)
    centred = X - X[y == 1].mean(axis=0)
    inverse = np.linalg.inv(dense.covariance(name, X, y, 1, **params))
    assert model.mahal(X)[:, 1] == approx(np.einsum("ni,ij,nj->n", centred, inverse, centred))
    constant, linear, quadratic = model.boundary(2, 0)
    expected = dense.joints(name, X, y, X, **params)
    assert constant + X @ linear + np.einsum("ni,ij,nj->n", X, quadratic, X) == approx(expected[:, 2] - expected[:, 0])
