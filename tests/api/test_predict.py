from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import bayesbench
from bayesbench_classifiers import MQDF1, Parzen
from helpers import blobs, cli, csv_rows, error, run

X, y = blobs(0)


TABLE = pd.DataFrame(X, columns=list("abc")).assign(label=np.array(["=SUM(A1)", "-1", "@x"])[y])


LINE = "predict new.csv --dataset t.csv --plugin mqdf1"


@pytest.fixture(autouse=True)
def files(empty_folder):
    TABLE.to_csv("t.csv", index=False)
    TABLE[["c", "a", "b"]].rename(columns=str.upper).assign(note="n").to_csv("new.csv", index=False)


def test_given_then_stored_then_default_parameters(tmp_path):
    assert "the model's defaults" in cli(LINE).stderr
    assert not (tmp_path / "results.db").exists()
    [best] = run("--plugin mqdf1 --dataset t.csv --preprocess standardize")
    assert "after standardize: the stored winner" in cli(LINE).stderr
    expected = make_pipeline(StandardScaler(), MQDF1(**best["best_params"])).fit(X, TABLE["label"]).predict_proba(X)
    assert [float(row["p_-1"]) for row in csv_rows(LINE)] == approx(expected[:, 0], rel=1e-12)
    assert "h=2 after standardize: the given h" in cli(f"{LINE} --param h=2").stderr
    assert "one value" in error(f"{LINE} --param h=1,2")


def test_csv_keeps_labels_from_running_as_formulas():
    rows = csv_rows(LINE)
    assert list(rows[0]) == ["sample", "predicted", "p_-1", "p_=SUM(A1)", "p_@x", "logp", "outlier"]
    assert {row["predicted"] for row in rows} == {"'=SUM(A1)", "-1", "'@x"}


def test_the_threshold_is_a_quantile_of_leave_one_out_logp():
    held_out = [Parzen(0.5).fit(np.delete(X, row, 0), np.delete(y, row)).logp(X[[row]])[0] for row in range(60)]
    found = bayesbench.predict(X * 1.3, "parzen", (X, y), {"h": 0.5}, quantile=0.2)
    assert found["outlier"].tolist() == (found["logp"] < np.quantile(held_out, 0.2, method="weibull")).tolist()
    assert 0 < found["outlier"].sum() < 60


@pytest.mark.parametrize(
    ("plugin", "params"), [("parzen", {"h": 0.4}), ("lda", {}), ("qdf", {}), ("mqdf2", {"h": 0.7})]
)
def test_about_one_fresh_row_in_a_hundred_is_flagged(plugin, params):
    shares = []
    for seed in range(20):
        rows, labels = blobs(seed, rows=4000)
        shares.append(bayesbench.predict(rows[2000:], plugin, (rows[:2000], labels[:2000]), params)["outlier"].mean())
    print(f"flagged {np.mean(shares):.2%}")
    assert 0.007 <= np.mean(shares) <= 0.013


def test_a_classifier_without_densities_leaves_those_columns_empty():
    row = csv_rows("predict new.csv --dataset t.csv --plugin svm")[0]
    assert row["predicted"] and row["p_-1"] == row["logp"] == row["outlier"] == ""


def test_a_parameter_replaces_only_itself():
    [best] = run("--plugin mqdf1 --dataset t.csv --preprocess standardize --param h=0.3,0.7")
    model = make_pipeline(StandardScaler(), MQDF1(**best["best_params"], priors="uniform")).fit(X, TABLE["label"])
    found = csv_rows(f"{LINE} --param priors=uniform")
    assert [float(row["p_-1"]) for row in found] == approx(model.predict_proba(X)[:, 0], rel=1e-12)


def test_the_best_of_several_sweeps_is_taken_not_the_last():
    good, bad = (run(f"--plugin mqdf1 --dataset t.csv {more}")[0] for more in ("", "--preprocess minmax --param h=50"))
    assert good["corrected"] > bad["corrected"]
    assert "from sweep 1." in cli(LINE).stderr
    assert "h=50 after minmax" in cli(f"{LINE} --preprocess minmax").stderr


def test_the_rows_may_come_from_standard_input():
    piped = cli("predict - --dataset t.csv --plugin mqdf1", input=Path("new.csv").read_text())
    assert piped.stdout == cli(LINE).stdout
