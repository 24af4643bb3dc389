import json
import warnings

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import stats
from sklearn import model_selection
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    PolynomialFeatures,
    PowerTransformer,
    QuantileTransformer,
    StandardScaler,
)

import bayesbench
from bayesbench_classifiers import LDA, MQDF1
from bayesbench_steps.pca import PCA as OurPCA
from helpers import blobs, cli, error, one, query, run, write
from sample_plugins import Spy


def test_preprocessing_equals_a_pipeline_per_fold():
    X, y = blobs(1, rows=90, features=5)
    X[[3, 40], [1, 2]] = np.nan
    result = bayesbench.run("mqdf1", (X, y), {"h": 0.2}, preprocess="power,minmax,standardize,pca:3", posteriors=True)
    pipeline = make_pipeline(
        SimpleImputer(), PowerTransformer(), MinMaxScaler(), StandardScaler(), PCA(3), MQDF1(h=0.2)
    )
    folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=17)
    expected = model_selection.cross_val_predict(pipeline, X, y, cv=folds, method="predict_proba")
    assert result.posteriors().sort_values(["sample", "class"])["probability"].to_numpy() == approx(
        expected.ravel(), abs=1e-7
    )


def test_a_test_fold_changes_nothing_that_is_fitted():
    X, y = blobs(1, features=4)
    X[5, 1] = np.nan
    is_test = np.arange(60) >= 45
    Spy.seen.clear()
    for table in (X, np.where(is_test[:, None], X * 50 + 1000, X)):
        bayesbench.run(
            Spy, (table, y), {"h": [1, 2]}, fold_column=is_test - 1, preprocess="power,standardize,minmax,pca:2"
        )
    first, second = Spy.seen
    assert np.array_equal(first, second)


FOLDS = model_selection.StratifiedKFold(5, shuffle=True, random_state=17)
STEPS = {
    "pca": ("n", [1, 3, 0.9], PCA),
    "select": ("n", [1, 4], lambda n: SelectKBest(f_classif, k=n)),
    "fisher": ("n", [1, 2], lambda n: make_pipeline(LDA(), FunctionTransformer(lambda Z: Z[:, :n]))),
    "sklearn.preprocessing:PolynomialFeatures": ("degree", [1, 2], PolynomialFeatures),
}
FIRST_STEPS = {
    "standardize": StandardScaler(),
    "rank": QuantileTransformer(n_quantiles=48),
    "snv": FunctionTransformer(lambda Z: stats.zscore(Z, axis=1, ddof=1)),
}


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from(sorted(FIRST_STEPS)), st.sampled_from(sorted(STEPS)))
def test_swept_steps_score_as_the_same_pipeline_does(seed, first, step):
    X, y = blobs(seed, features=6)
    name, values, make = STEPS[step]
    axis = f"{step.rpartition(':')[2]}__{name}"
    result = bayesbench.run("mqdf1", (X, y), {axis: values, "h": [0.3, 1]}, preprocess=[first, step])
    rows = result.summary.query("metric == 'brier'")
    assert len(rows) == 2 * len(values)
    for params, mean in zip(map(json.loads, rows["params"]), rows["mean"]):
        pipeline = make_pipeline(FIRST_STEPS[first], make(params[axis]), MQDF1(h=params["h"]))
        with warnings.catch_warnings(action="ignore"):
            expected = -model_selection.cross_val_score(pipeline, X, y, cv=FOLDS, scoring="neg_brier_score").mean()
        assert mean == approx(expected, abs=1e-7)


def test_selecting_among_noise_scores_at_chance():
    generator = np.random.default_rng(0)
    tables = [(generator.normal(size=(60, 3000)), np.arange(60) % 2) for _ in range(5)]
    assert bayesbench.run("lda", tables, {"gamma": 0.1}, preprocess="select:10").winners["mean"].mean() == approx(
        0.5, abs=0.07
    )


class CountedPCA(OurPCA):
    fits = []

    def fit(self, X, y=None):
        CountedPCA.fits.append(len(X))
        return super().fit(X, y)


def test_one_decomposition_serves_every_size_and_one_fit_every_h():
    Spy.seen.clear()
    bayesbench.run(Spy, params={"CountedPCA__n": "1:4", "h": [0.1, 1]}, preprocess=CountedPCA)
    assert (CountedPCA.fits.count(120), len(Spy.seen)) == (5, 20)


def test_a_step_without_a_value_declares_a_grid_and_k_never_passes_it():
    for db, more in (("declared.db", ""), ("given.db", "--param k=1:4")):
        run(f"--plugin mqdf2 --preprocess pca --param h=0.3 {more} --db {db}")
        pairs = query("SELECT DISTINCT params->>'pca__n', params->>'k' FROM summary", db=db)
        assert sorted(pairs) == [(n, k) for n in range(1, 5) for k in range(1, n + 1)]
    assert "k=4 is out of range" in error("run --plugin mqdf2 --preprocess pca --param pca__n=2,3 --param k=4")
    assert "pca:2 fixes pca__n" in error("run --plugin mqdf2 --preprocess pca:2 --param pca__n=3")


def test_nesting_covers_the_choice_of_a_step():
    X, y = blobs(4, rows=90, features=5, apart=0.7)
    result = bayesbench.run(
        "lda", (X, y), {"pca__n": [1, 2, 4], "gamma": 0}, preprocess="pca", nested=True, metric="brier"
    )
    grid = {"pca__n_components": [1, 2, 4]}
    search = model_selection.GridSearchCV(make_pipeline(PCA(), LDA()), grid, cv=FOLDS, scoring="neg_brier_score")
    assert result.winners["mean"][0] == approx(-model_selection.cross_val_score(search, X, y, cv=FOLDS).mean())


def test_how_often_each_column_was_selected():
    shown = cli("run --plugin lda --param gamma=0 --preprocess standardize,select:2").stdout
    assert "Selected, of 5 times: petal length (cm) (5), petal width (cm) (5)." in shown
    assert bayesbench.load().selected_columns().values.tolist() == [
        ["petal length (cm)", 5, 1.0],
        ["petal width (cm)", 5, 1.0],
    ]
    assert one("SELECT count(*) FROM selected_columns") == 10


def test_a_step_comes_from_a_file_and_sees_the_labels():
    source = """
        from bayesbench import Preprocessor
        class Keep:
            def __init__(self, column=0): self.column = column
            def fit(self, X, y): assert set(y) == {"setosa", "versicolor", "virginica"}
            def transform(self, X): return X[:, [self.column]]
        step = Preprocessor(Keep, grid={"column": [1, 3]})
        """
    assert run("--plugin qdf --preprocess", write("keep.py", source))[0]["best_params"] == {"keep__column": 3}


def test_rescaling_leaves_categories_to_a_classifier_that_takes_them():
    X, y = blobs(0)
    frame = (
        pd.DataFrame(X).add_prefix("x").assign(soil=np.array(["clay", "sand", None])[(y + (X[:, 0] > 1)) % 3], label=y)
    )
    plain, scaled = (
        bayesbench.run("naive_bayes", frame, preprocess=steps).summary["mean"] for steps in (None, "standardize")
    )
    assert scaled.tolist() == approx(plain.tolist())
