import dense
import numpy as np
import pytest
from pytest import approx
from scipy.special import logsumexp, softmax
from scipy.stats import norm
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.feature_selection import RFE, SelectFromModel

from bayesbench_classifiers import LDA
from helpers import blobs


def test_lda_on_100_rows_by_2000_features():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(103, 2000)), np.arange(100) % 2
    expected = dense.joints("lda", X[:100], y, X[100:], gamma=0.5)
    assert LDA(gamma=0.5).fit(X[:100], y).predict_joint_log_proba(X[100:]) == approx(expected, rel=1e-10)


def test_delta_changes_scores_but_not_densities():
    X, y = blobs(5, features=5)
    plain, sparse = LDA().fit(X, y), LDA(delta=1.5).fit(X, y)
    assert sparse.logp(X) == approx(plain.logp(X))
    assert sparse.mahal(X) == approx(plain.mahal(X))
    means, priors = np.array([X[y == c].mean(axis=0) for c in range(3)]), np.bincount(y) / len(y)
    T, M = dense.covariance("lda", X, y, 0), priors @ means
    z = np.linalg.solve(T, (means - M).T).T
    z[np.abs(z) * np.sqrt(T.diagonal()) <= 1.5] = 0
    assert 0 < np.count_nonzero(z) < z.size
    assert sparse.predict_proba(X) == approx(softmax(X @ z.T - (z * (means + M)).sum(1) / 2 + np.log(priors), axis=1))


def test_fishers_projection_is_scikit_learns_up_to_sign_and_scale():
    X, y = blobs(2, rows=120, features=5)
    ours, theirs = LDA().fit_transform(X, y), LinearDiscriminantAnalysis().fit_transform(X, y)
    assert np.abs(np.corrcoef(ours.T, theirs.T).diagonal(2)) == approx([1, 1])
    assert dense.covariance("lda", ours, y, 0) == approx(np.eye(2))


@pytest.mark.parametrize("classes", [2, 3])
def test_coefficients_give_the_log_odds(classes):
    X, y = blobs(2, features=5, classes=classes)
    model, joints = LDA(gamma=0.2).fit(X + 50, y), dense.joints("lda", X, y, X, gamma=0.2)
    scores = (X + 50) @ model.coef_.T + model.intercept_
    if classes == 2:
        assert scores == approx(joints[:, 1:] - joints[:, :1])
    else:
        assert softmax(scores, axis=1) == approx(softmax(joints, axis=1))


def test_scikit_learns_selectors_find_the_telling_columns():
    X, y = np.random.default_rng(0).normal(size=(300, 6)), np.arange(300) % 3
    X[:, [1, 4]] += 3 * np.eye(3)[y, :2]
    for selector in (RFE(LDA(), n_features_to_select=2), SelectFromModel(LDA())):
        assert selector.fit(X, y).get_support(indices=True).tolist() == [1, 4]


@pytest.mark.parametrize(("rows", "features", "gamma"), [(60, 3, 0), (12, 20, 0.5)])
def test_a_column_that_varies_only_between_classes_gets_a_tiny_variance(rows, features, gamma):
    X, y = blobs(1, rows, features)
    flag = np.where(y == 2, 7.0, 3.0)
    table = np.column_stack([X, flag])
    with pytest.warns(UserWarning, match=rf"X\[:, {features}\] marks one class"):
        model = LDA(gamma=gamma).fit(table, y)
    by_flag = norm.logpdf(flag[:, None], [3, 3, 7], np.sqrt(1e-9 * flag.var(ddof=1)))
    expected = dense.joints("lda", X, y, X, gamma=gamma) + by_flag
    assert model.predict_proba(table) == approx(softmax(expected, axis=1), abs=1e-6)
    assert model.logp(table) == approx(logsumexp(expected, axis=1), abs=1e-5)
    assert LDA(gamma=gamma, pseudo=True).fit(table, y).predict_proba(table) == approx(
        softmax(expected - by_flag, axis=1)
    )


@pytest.mark.filterwarnings("ignore")
def test_of_indicators_that_add_up_to_one_the_one_that_marks_a_class_is_kept():
    X, y = blobs(1)
    indicators = np.eye(3)[np.where(y == 2, 2, np.arange(60) % 2)]
    every, two = np.column_stack([X, indicators]), np.column_stack([X, indicators[:, [0, 2]]])
    assert LDA().fit(every, y).predict_proba(every) == approx(LDA().fit(two, y).predict_proba(two), abs=1e-6)
