import pickle
import warnings

import numpy as np
import pytest
from catalogue import seeds
from dense_tables import mixed_table
from hypothesis import given, settings
from pytest import approx
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.utils.estimator_checks import check_estimator

import bayesbench
from bayesbench_classifiers import AutoBayes, NaiveBayes
from bayesbench_classifiers.blending import candidates, metric, weights
from helpers import blobs, run


def test_one_command_needs_no_option():
    [result] = run("--plugin auto --dataset wine")
    assert result["failed"] == 0 and result["mean"] > 0.97


def test_it_keeps_the_conventions():
    assert [row["result"] for row in bayesbench.check_plugin("auto")] == ["passed"] * 4 + ["skipped"] * 2
    with warnings.catch_warnings(action="ignore"):
        results = check_estimator(AutoBayes(), on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []


def test_it_finds_a_pattern_among_noise_and_says_how():
    X = np.random.default_rng(0).normal(size=(1400, 10))
    y = X[:, 0] * X[:, 1] > 0
    model = AutoBayes().fit(X[:400], y[:400])
    assert model.score(X[400:], y[400:]) > 0.93
    blend = model.blend_
    assert list(blend) == ["model", "view", "params", "weight"]
    assert blend["weight"].sum() == approx(1) and blend["weight"].is_monotonic_decreasing
    assert blend.loc[blend["model"].isin(["lda", "naive_bayes"]), "weight"].sum() < 0.05  # Neither can see it.


def test_on_noise_it_is_not_confident():
    X, y = np.random.default_rng(0).normal(size=(1200, 30)), np.arange(1200) % 2
    posteriors = AutoBayes().fit(X[:200], y[:200]).predict_proba(X[200:])
    assert -np.log(posteriors[range(1000), y[200:]]).mean() < np.log(2) + 0.05


def test_units_and_offsets_do_not_count():
    X, y = blobs(0, rows=150)
    other = X * [2.0**-20, 1, 2.0**20] + [0, 1e4, 0]
    expected = AutoBayes().fit(X[:100], y[:100]).predict_proba(X[100:])
    assert AutoBayes().fit(other[:100], y[:100]).predict_proba(other[100:]) == approx(expected, abs=1e-3)


@pytest.mark.filterwarnings("error")
def test_a_mixed_table_gives_the_same_answer_every_time_and_no_notice():
    (X, y), (Z, truth) = mixed_table(0, rows=200), mixed_table(1, rows=300)
    X, Z = X.assign(constant=1.0, empty=np.nan), Z.assign(constant=1.0, empty=np.nan)
    Z.loc[0, "colour"], Z.loc[1, "size"] = "never", 1e100
    model = AutoBayes().fit(X, y)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).predict_proba(Z), AutoBayes().fit(X, y).predict_proba(Z))
    with warnings.catch_warnings(action="ignore"):
        naive = NaiveBayes(smoothing=0.01).fit(X, y)
    assert model.score(Z, truth) > naive.score(Z, truth) - 0.03
    assert model.logp(Z) == approx(naive.logp(Z))


def test_priors_and_costs_apply_to_the_blend():
    X, y = blobs(3, apart=0.5)
    cost = [[0, 1, 1], [9, 0, 2], [1, 4, 0]]
    expected = AutoBayes().fit(X, y).predict_proba(X) / np.bincount(y) * [1, 2, 5]
    model = AutoBayes(priors=[1, 2, 5], cost=cost).fit(X, y)
    assert model.predict_proba(X) == approx(expected / expected.sum(axis=1, keepdims=True))
    assert (model.predict(X) == (expected @ cost).argmin(axis=1)).all()


@pytest.mark.parametrize("y", [[0, 1], [0, 0, 1], [0, 0, 1, 1], [0, 1, 1, 2, 2, 2]])
@pytest.mark.parametrize("columns", [1, 150])
def test_the_smallest_tables(y, columns):
    X = np.random.default_rng(0).normal(size=(len(y), columns)) + 50 * np.array(y)[:, None]
    assert AutoBayes().fit(X, y).predict(X).tolist() == y


def test_a_sample_for_the_windows_keeps_every_class(monkeypatch):
    monkeypatch.setattr(candidates, "_MOST_KERNELS", 10)
    X, y = blobs(0, rows=100, apart=9)
    X[0], y[0] = 99, 3
    assert AutoBayes().fit(X, y).predict(X).tolist() == y.tolist()


@pytest.mark.parametrize(("rows", "sizes"), [(100, [20] * 5), (6000, [1200] * 2), (100_000, [5000])])
def test_large_tables_hold_out_only_enough_rows(rows, sizes):
    folds = weights.held_out_rows([np.arange(rows // 5), np.arange(rows // 5, rows), np.array([rows])])
    assert [len(fold) for fold in folds] == sizes
    assert [np.count_nonzero(fold < rows // 5) for fold in folds] == [size // 5 for size in sizes]
    assert len(set(np.concatenate(folds)) - {rows}) == sum(sizes)


@settings(max_examples=10)
@given(seeds)
def test_the_weights_minimise_the_penalised_brier_score(seed):
    generator = np.random.default_rng(seed)
    errors = generator.normal(size=(5, 40)) + generator.normal(size=40) * generator.uniform(0, 3, size=(5, 1))
    best = minimize(
        lambda w: (np.square(w @ errors).sum() + 2 * w @ w) / 40,
        np.full(5, 0.2),
        bounds=[(0, 1)] * 5,
        constraints={"type": "eq", "fun": lambda w: w.sum() - 1},
        tol=1e-12,
    )
    assert weights.blend_weights(errors) == approx(best.x, abs=0.006)


def test_the_windows_loss_and_gradient_are_those_of_the_formula():
    X, y = blobs(0, rows=20, features=2)
    left_out = metric._LeftOutLoss(X, y, total_variance=4)

    def formula(entries):
        distances = cdist(*[entries.reshape(20, 2)] * 2, "sqeuclidean") + np.diag([np.inf] * 20)
        return -np.log((softmax(-distances, axis=1) * left_out.is_same_class).sum(axis=1) + 0.02).sum()

    entries = left_out.rows.ravel().astype(float)
    loss, gradient = left_out(left_out.rows)
    assert loss == approx(formula(entries), rel=1e-5)
    assert gradient.ravel() == approx(approx_fprime(entries, formula), abs=1e-4)


def test_a_few_telling_columns_among_thousands():
    X, y = np.random.default_rng(0).normal(size=(260, 3000)), np.arange(260) % 2
    X[:, -10:] += 2 * y[:, None]
    assert AutoBayes().fit(X[:60], y[:60]).score(X[60:], y[60:]) > 0.9
