import dense
import numpy as np
import pytest
from pytest import approx
from scipy.stats import multivariate_normal

from bayesbench_classifiers import MQDF1, MQDF2, PPCA, RDA
from helpers import CASES, blobs, cli, column, csv_rows, run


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


def test_a_column_constant_in_one_class_fails_qdf_only():
    qdf, lda = run("--plugin qdf,lda --dataset", CASES / "constant_in_one_class.csv", status=1)
    assert (qdf["failed"], lda["failed"]) == (5, 0)
    [reason] = column("SELECT DISTINCT reason FROM failures")
    assert reason == (
        "The covariance of class 'a' is singular: there is no variance in x3. "
        "Use a regularised model such as rda, or naive_bayes for categories."
    )
    assert run("--plugin qdf --param pseudo=true --dataset", CASES / "constant_in_one_class.csv")[0]["failed"] == 0


@pytest.mark.parametrize("model", [MQDF1(h=0), MQDF2(h=0, k=3), RDA(pooling=0, gamma=0)])
@pytest.mark.parametrize("rows", [9, 60])
def test_rounding_error_is_never_taken_for_a_variance(model, rows):
    X, y = blobs(0, rows)
    X[:, 2] = X[:, 0] / 3 + X[:, 1] / 7
    with pytest.raises(ValueError, match="The covariance of class 0 is singular"):
        model.fit(X, y)


def test_ppca_keeps_fewer_directions_in_a_tiny_class():
    X, y = blobs(0, features=5)
    y[:4] = 3, 3, 3, 4
    joints = PPCA(k=3).fit(X, y).predict_joint_log_proba(X)
    rest = y != 4
    # Three rows have a rank of 2, so they keep one direction. One row takes the pooled variance.
    assert joints[:, 3] == approx(dense.joints("ppca", X[rest], y[rest], X, k=1)[:, 3] + np.log(59 / 60))
    variance = dense.covariance("lda", X[rest], y[rest], 0).trace() / 5
    assert joints[:, 4] == approx(multivariate_normal(X[3], variance).logpdf(X) + np.log(1 / 60))
