"""The models that take categories and gaps."""

import itertools
import pickle

import dense_tables
import numpy as np
import pandas as pd
import pytest
from catalogue import TABLE_MODELS as MODELS
from catalogue import seeds
from dense_tables import mixed_table
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logsumexp

from bayesbench_classifiers import AODE, TAN, KernelNaiveBayes, NaiveBayes
from bayesbench_classifiers.naive_bayes import naive_bayes
from bayesbench_classifiers.numerics import pair_counts

SWEPT = {"naive_bayes": {"smoothing": st.sampled_from([0, 0.5, 2])}, "kernel_nb": {"width": st.floats(0.05, 5)}}
every_model = pytest.mark.parametrize("name", MODELS)


def new_rows(seed):
    """With a category and a number that training never saw, and a row that is all gaps."""
    Z = mixed_table(seed, rows=9, gaps=0.2)[0]
    Z.loc[0, "colour"], Z.loc[1, "legs"] = "never", 7.0
    Z.loc[2] = np.nan
    return Z


@every_model
@settings(max_examples=15)
@given(seeds, st.sampled_from([0, 0.15]), st.integers(2, 6), st.data())
def test_batch_refit_and_counting_by_hand_agree(name, seed, gaps, bins, data):
    (X, y), Z = mixed_table(seed, gaps=gaps), new_rows(seed + 1)
    fixed = {"bins": bins} if name in ("aode", "tan") else {}
    config = st.fixed_dictionaries({"alpha": st.sampled_from([0.01, 1, 4])} | SWEPT.get(name, {}))
    configs = data.draw(st.lists(config, min_size=1, max_size=3))
    batch = MODELS[name](**fixed).fit(X, y).batch(configs)
    scores = batch.scores(batch.prepare(Z), slice(0, len(configs)))
    for at, config in enumerate(configs):
        expected = dense_tables.joints(name, X, y, Z, **fixed, **config)
        refit = MODELS[name](**fixed, **config).fit(X, y)
        assert approx(expected, rel=1e-10) == scores[:, at].T
        assert refit.predict_joint_log_proba(Z) == approx(expected, rel=1e-10)
        assert refit.logp(Z) == approx(logsumexp(expected, axis=1), rel=1e-10, abs=1e-12)


@pytest.mark.parametrize("name", ["aode", "tan"])
@pytest.mark.parametrize(("limit", "value"), [("_MOST_CELLS", 200), ("_DENSE_LEVELS", 0), ("_ROWS_PER_BLOCK", 7)])
def test_the_ways_for_large_tables_count_the_same(name, limit, value, monkeypatch):
    monkeypatch.setattr(pair_counts, limit, value)
    (X, y), Z = mixed_table(1), new_rows(2)
    assert MODELS[name]().fit(X, y).predict_joint_log_proba(Z) == approx(dense_tables.joints(name, X, y, Z), rel=1e-10)


@pytest.mark.parametrize("model", [AODE, TAN])
def test_too_many_columns_for_pairs_are_refused(model):
    with pytest.raises(ValueError, match="at most 5,000; got 5,001. Use naive_bayes"):
        model().fit(np.eye(2, 5001), [0, 1])


@settings(max_examples=12)
@given(seeds, st.sampled_from(["normal", "standard_cauchy", "exponential", "uniform"]), st.sampled_from([0.1, 1, 8]))
def test_kernel_sums_over_many_rows_are_exact(seed, distribution, width):
    draw = getattr(np.random.default_rng(seed), distribution)
    y = np.arange(3000) % 2
    x = draw(size=3000) + y
    x[:600], x[600] = x[1], 1e9
    X, Z = pd.DataFrame({"x": x}), pd.DataFrame({"x": np.concatenate([draw(size=200), np.linspace(-6, 8, 300), [1e9]])})
    expected = dense_tables.joints("kernel_nb", X, y, Z, width=width)
    assert KernelNaiveBayes(width).fit(X, y).predict_joint_log_proba(Z) == approx(expected, rel=1e-12, abs=1e-10)


@pytest.mark.parametrize("rows", [2400, 17_000])
def test_kernel_sums_of_many_widths_at_once_are_exact(rows):
    y = np.arange(rows) % 2
    x = np.random.default_rng(0).standard_t(2, size=len(y)) + y
    x[:2] = 3e3, -4e4
    X, Z = pd.DataFrame({"x": x}), pd.DataFrame({"x": np.concatenate([np.linspace(-9, 9, 120), x[:2], [-1e7]])})
    widths = np.geomspace(0.01, 20, 15)
    batch = KernelNaiveBayes().fit(X, y).batch([{"width": width} for width in widths])
    scores = batch.scores(batch.prepare(Z), slice(0, len(widths)))
    for at, width in enumerate(widths):
        assert approx(dense_tables.joints("kernel_nb", X, y, Z, width=width), rel=1e-12, abs=1e-10) == scores[:, at].T


@every_model
def test_the_probabilities_of_all_rows_add_up_to_one(name):
    X, y = mixed_table(3, gaps=0)
    X = X[["colour", "shape"]]
    everything = pd.DataFrame(itertools.product(X["colour"].unique(), X["shape"].unique()), columns=X.columns)
    assert np.exp(MODELS[name]().fit(X, y).logp(everything)).sum() == approx(1)


@every_model
@pytest.mark.parametrize("kind", [object, "string", "category"])
def test_a_users_own_column_types_give_the_same_answer(name, kind):
    X, y = mixed_table(4)
    X["flag"] = pd.Categorical(np.where(X["size"] > 1, "yes", "no"))
    own = X.astype({"colour": object}).astype({"colour": kind, "legs": "Int64", "weight": object})
    own["flag"] = X["flag"] == "yes"
    expected = MODELS[name]().fit(X, y).predict_proba(X)
    fitted = pickle.loads(pickle.dumps(MODELS[name]().fit(own, y)))
    assert fitted.predict_proba(own) == approx(expected)
    assert fitted.predict_proba(own.iloc[[5]]) == approx(expected[[5]])


@every_model
def test_an_array_may_have_gaps(name):
    X, y = mixed_table(5)
    X = X[["size", "weight"]]
    found = MODELS[name]().fit(X.to_numpy(), y).predict_joint_log_proba(X.to_numpy()[:9])
    assert found == approx(dense_tables.joints(name, X, y, X[:9]))


@every_model
@pytest.mark.filterwarnings("ignore:Left out as constant")
def test_an_empty_column_changes_nothing_and_a_class_may_lack_one(name):
    X, y = mixed_table(6)
    X.loc[y == 1, ["size", "shape"]] = np.nan
    expected = MODELS[name]().fit(X, y).predict_proba(X)
    assert np.isfinite(expected).all()
    X = X.assign(nothing=np.nan, no_category=pd.Categorical([None] * len(X), ["x"]))
    assert MODELS[name]().fit(X, y).predict_proba(X) == approx(expected)


def test_without_smoothing_a_row_that_every_class_rules_out_gets_the_limit():
    X = pd.DataFrame({"a": list("xxy"), "b": list("ppq")})
    model = NaiveBayes(alpha=0).fit(X, [0, 0, 1])
    # Class 0 has 2/3 * 1 * alpha/2, and class 1 has 1/3 * alpha/1 * 1.
    rows = pd.DataFrame({"a": ["x", "x"], "b": ["q", "p"]})
    assert model.predict_proba(rows) == approx(np.array([[0.5, 0.5], [1, 0]]))


def test_a_number_that_is_mostly_at_its_largest_value_is_still_cut():
    x = np.concatenate([np.arange(10.0), np.full(90, 10.0)])[:, None]
    assert AODE(bins=3).fit(x, x[:, 0] < 10).score(x, x[:, 0] < 10) == 1


def test_columns_of_the_wrong_kind_are_named():
    X, y = mixed_table(0)
    with pytest.raises(ValueError, match="The column 'day' holds datetime64 values"):
        NaiveBayes().fit(X.assign(day=pd.Timestamp("2020-01-01")), y)
    with pytest.raises(ValueError, match="The column 'size' held numbers in training"):
        NaiveBayes().fit(X, y).predict(X.assign(size="large"))


def test_the_grid_holds_only_what_matters():
    X = mixed_table(0)[0]
    tables = X, X[["colour"]], X[["size"]], np.ones((9, 2))
    expected = [["smoothing", "alpha"], ["alpha"], ["smoothing"], ["smoothing"]]
    assert [list(naive_bayes.grid(table)) for table in tables] == expected
