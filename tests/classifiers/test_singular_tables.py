import pytest
from pytest import approx

from bayesbench_classifiers import MQDF1, MQDF2, RDA
from helpers import CASES, blobs, cli, column, csv_rows, one, run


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
