import json
import warnings

import dense
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logsumexp, softmax
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import bayesbench
from bayesbench_classifiers import KNN, LDA, MQDF1, MQDF2, PPCA, QDF, RDA, NaiveBayes, Parzen
from helpers import CASES, blobs, cli, column, csv_rows, error, one, run

MODELS = {
    "parzen": Parzen,
    "qdf": QDF,
    "mqdf1": MQDF1,
    "mqdf2": MQDF2,
    "lda": LDA,
    "ppca": PPCA,
    "rda": RDA,
    "naive_bayes": NaiveBayes,
}
seeds, share, width = st.integers(0, 10**6), st.sampled_from([0, 0.1, 0.5, 1]), st.floats(0.02, 5)
every_model = pytest.mark.parametrize("name", MODELS)


def configs_of(name, features):
    k = st.integers(1, features)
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


@given(seeds, st.booleans(), st.sampled_from([1, 1e6]))
def test_parzen_shortcuts_lose_nothing(seed, whole, stretch):
    X, y = blobs(seed, rows=400)
    X = (np.rint(X * 2) if whole else X) * [stretch, 1, 1] + 1e7
    widths = np.geomspace(0.01, 20, 12)
    batch = Parzen().fit(X[:350], y[:350]).batch([{"h": h} for h in widths])
    for scores, h in zip(batch.scores(batch.prepare(X[340:]), slice(0, 12)).swapaxes(0, 1), widths):
        assert approx(dense.joints("parzen", X[:350], y[:350], X[340:], h=h), rel=1e-12, abs=2e-9) == scores.T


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


def test_lda_on_100_rows_by_2000_features():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(103, 2000)), np.arange(100) % 2
    expected = dense.joints("lda", X[:100], y, X[100:], gamma=0.5)
    assert LDA(gamma=0.5).fit(X[:100], y).predict_joint_log_proba(X[100:]) == approx(expected, rel=1e-10)


@every_model
@pytest.mark.parametrize("features", [1, 2])
@given(seed=seeds)
def test_densities_integrate_to_one(name, features, seed):
    X, y = blobs(seed % 8, features=features)
    model = MODELS[name](**{"h": 0.6} if "h" in MODELS[name]().get_params() else {}).fit(X, y)
    axis, step = np.linspace(-14, 14, 141, retstep=True)
    points = np.stack(np.meshgrid(*[axis] * features), axis=-1).reshape(-1, features)
    assert np.exp(model.logp(points)).sum() * step**features == approx(1, abs=1e-3)


@pytest.mark.parametrize("model", [*MODELS.values(), KNN])
@pytest.mark.filterwarnings("ignore")
def test_scikit_learn_accepts_them(model):
    results = check_estimator(model(), on_fail=None)
    assert [each["check_name"] for each in results if each["status"] == "failed"] == []
    assert cross_val_score(make_pipeline(StandardScaler(), model()), *blobs(0, 150, apart=4)).mean() > 0.8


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


@every_model
def test_costs_pick_the_least_expected_cost_without_a_refit(name):
    X, y = blobs(3, apart=0.5)
    cost = [[0, 1, 1], [9, 0, 2], [1, 4, 0]]
    model = MODELS[name](cost=cost).fit(X, y)
    assert (model.predict(X) == (model.predict_proba(X) @ cost).argmin(axis=1)).all()
    result = bayesbench.run(MODELS[name], (X, y), {"cost": [None, cost]}, test=(X, y))
    stored = result.predictions({"cost": cost})
    assert stored["predicted"].astype(int).tolist() == model.predict(X).tolist()
    assert stored["confidence"].to_numpy() == approx(model.predict_proba(X)[range(60), model.predict(X)], abs=0.005)
    assert result.predictions({"cost": None})["predicted"].tolist() != stored["predicted"].tolist()


@every_model
def test_a_prior_of_zero_is_never_predicted(name):
    X, y = blobs(3)
    assert MODELS[name](priors=[1, 0, 1]).fit(X, y).predict_proba(X)[:, 1].max() == 0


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


def test_delta_changes_scores_but_not_densities():
    X, y = blobs(5, features=5)
    plain, sparse = LDA().fit(X, y), LDA(delta=1.5).fit(X, y)
    assert sparse.logp(X) == approx(plain.logp(X))
    assert sparse.mahal(X) == approx(plain.mahal(X))
    assert sparse.predict_proba(X) != approx(plain.predict_proba(X))


def test_fishers_projection_is_scikit_learns_up_to_sign_and_scale():
    X, y = blobs(2, rows=120, features=5)
    ours, theirs = LDA().fit_transform(X, y), LinearDiscriminantAnalysis().fit_transform(X, y)
    assert np.abs(np.corrcoef(ours.T, theirs.T).diagonal(2)) == approx([1, 1])
    assert dense.covariance("lda", ours, y, 0) == approx(np.eye(2))


@given(seeds)
def test_knn_is_scikit_learns_and_ties_do_not_depend_on_the_grid(seed):
    X, y = blobs(seed, rows=90)
    assert KNN(7).fit(X[:70], y[:70]).predict_proba(X[70:]) == approx(
        KNeighborsClassifier(7).fit(X[:70], y[:70]).predict_proba(X[70:])
    )
    X = np.rint(X / 2)
    order = np.argsort(((X[70:, None] - X[:70]) ** 2).sum(axis=2), axis=1, kind="stable")
    batch = KNN().fit(X[:70], y[:70]).batch([{"k": 3}, {"k": 20}])
    expected = np.eye(3)[y[order[:, :3]]].mean(axis=1)
    assert approx(expected) == softmax(batch.scores(batch.prepare(X[70:]), slice(0, 1))[:, 0], axis=0).T
    assert KNN(3).fit(X[:70], y[:70]).predict_proba(X[70:]) == approx(expected)


@pytest.mark.parametrize("case", ["base", "mixed_units", "offset", "collinear"])
@pytest.mark.parametrize(("plugin", "mass"), [("lda", 0.77387), ("qdf", 0.97428)])
def test_units_offsets_and_dependent_columns_do_not_count(case, plugin, mass):
    file = CASES / f"{case}.csv"
    assert float(csv_rows(f"predict --plugin {plugin}", file, "--dataset", file)[3]["p_a"]) == approx(mass, abs=5e-6)
    notices = cli(f"run --plugin {plugin} --dataset", file).stderr
    assert ("linear combination of other columns: x3" in notices) == (case == "collinear")


def test_wide_data_fails_qdf_only():
    results = run("--plugin qdf,mqdf1,mqdf2,parzen --dataset", CASES / "wide.csv", status=1)
    assert [each["failed"] for each in results] == [5, 0, 0, 0]
    assert results[0]["best_params"] is None
    assert "too few rows" in column("SELECT reason FROM failures")[0]


def test_a_constant_separator_fails_by_name():
    run("--plugin lda,qdf --dataset", CASES / "separator_constant.csv", status=1)
    assert one("SELECT count(*) FROM scores") == 0
    assert all("no variance in x2" in reason for reason in column("SELECT reason FROM failures"))


def test_a_column_constant_in_one_class_fails_qdf_only():
    qdf, lda = run("--plugin qdf,lda --dataset", CASES / "constant_in_one_class.csv", status=1)
    assert (qdf["failed"], lda["failed"]) == (5, 0)
    [reason] = column("SELECT DISTINCT reason FROM failures")
    assert "class 'a'" in reason and "x3" in reason and "regularised" in reason
    assert run("--plugin qdf --param pseudo=true --dataset", CASES / "constant_in_one_class.csv")[0]["failed"] == 0


def test_a_far_query_keeps_its_density():
    base = pd.read_csv(CASES / "base.csv")
    model = Parzen(h=1).fit(base[["x1", "x2"]].to_numpy(), base["label"])
    assert model.predict_joint_log_proba([[60, 60]])[0] - np.log(0.5) == approx([-3521.040, -3205.078], abs=5e-4)
    [row] = csv_rows("predict --plugin parzen --param h=1", CASES / "far_query.csv", "--dataset", CASES / "base.csv")
    assert (row["predicted"], float(row["p_b"]), row["outlier"]) == ("b", 1.0, "1")


def test_one_class_is_refused_before_any_work(tmp_path):
    assert "two classes are needed" in error("run --plugin lda --dataset", CASES / "one_class.csv")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("case", ["singleton", "rare_class"])
def test_rare_classes_are_named_and_still_scored(case):
    result = cli("run --plugin lda,parzen,mqdf2,qdf --dataset", CASES / f"{case}.csv", status=1)
    assert "the class 'c'" in result.stderr
    assert column("SELECT DISTINCT classifier FROM failures") == ["qdf"]
    assert one("SELECT count(*) FROM scores WHERE value IS NULL") == 0
    assert one("SELECT count(DISTINCT classifier) FROM summary WHERE metric = 'log_loss'") == 3


def test_labels_are_not_ordered_as_text():
    assert run("--plugin lda --metric log_loss --dataset", CASES / "label_order.csv")[0]["mean"] < 0.01
