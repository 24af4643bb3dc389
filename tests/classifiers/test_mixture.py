import numpy as np
from catalogue import seeds
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from bayesbench_classifiers import Mixture
from helpers import blobs


@settings(max_examples=15)
@given(seeds, st.integers(1, 3), st.floats(0.05, 2))
def test_clusters_far_apart_get_a_gaussian_each(seed, components, h):
    X, y = blobs(seed, rows=120, features=2)
    cluster = np.random.default_rng(seed).integers(components, size=len(y))
    X += 1000 * cluster[:, None]
    expected = np.empty((len(X), 3))
    for label in range(3):
        parts = [X[(y == label) & (cluster == each)] for each in range(components)]
        gaussians = [multivariate_normal(rows.mean(0), np.cov(rows.T, ddof=0) + h**2 * np.eye(2)) for rows in parts]
        terms = [np.log(len(rows) / len(X)) + each.logpdf(X) for rows, each in zip(parts, gaussians)]
        expected[:, label] = logsumexp(terms, axis=0)
    assert Mixture(components, h).fit(X, y).predict_joint_log_proba(X) == approx(expected, rel=1e-7)


def test_a_class_of_one_row_is_one_gaussian_of_width_h():
    X, y = blobs(0, features=2)
    y[0] = 3
    expected = np.log(1 / 60) + multivariate_normal(X[0], 0.25).logpdf(X)
    assert Mixture(3, h=0.5).fit(X, y).predict_joint_log_proba(X)[:, 3] == approx(expected)
