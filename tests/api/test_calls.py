import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure
from pytest import approx
from sklearn import metrics

import bayesbench
from bayesbench import BayesbenchError
from helpers import STORE, blobs, error, run, write

X, y = blobs(0, classes=2, apart=0.6)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bayesbench.predict(X, "lda", (X, y), nested=True), "predict does not use the option 'nested'"),
        (lambda: bayesbench.predict(X, "lda", (X, y), metric="nonsense"), "predict does not use the option 'metric'"),
        (lambda: bayesbench.explore(folds=3), "explore does not use the option 'folds'"),
        (lambda: bayesbench.run("lda", fold=3), "Did you mean 'folds'"),
        (lambda: bayesbench.run("lda", nested="no"), "--nested must be true or false"),
        (lambda: bayesbench.compare(datasets="iris"), "Did you mean 'dataset'"),
    ],
)
def test_an_option_that_a_call_does_not_use_is_refused(call, message):
    with pytest.raises(BayesbenchError, match=message):
        call()
    assert list(Path().iterdir()) == []


def test_python_can_list_merge_and_delete():
    bayesbench.run("qdf", db="other.db")
    bayesbench.run("lda", folds=np.int64(3))
    merged = bayesbench.merge("other.db")
    assert (merged.new_sweeps, merged.new_trials, merged.disagreements) == (1, 5, [])
    bayesbench.delete(1)
    assert [(each["sweep_id"], each["classifier"]) for each in bayesbench.list_sweeps()] == [(2, "qdf")]
    assert {"name": "pca", "package": "bayesbench-classify"} in bayesbench.list_plugins("preprocessor")


def test_calls_from_several_threads_leave_the_warnings_as_they_were():
    bayesbench.run("lda")  # Imports add filters of their own.
    before = list(warnings.filters), warnings.showwarning
    threads = [threading.Thread(target=bayesbench.run, args=["lda", blobs(seed)]) for seed in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (list(warnings.filters), warnings.showwarning) == before
    assert len(bayesbench.list_sweeps()) == 5


def test_no_command_writes_over_its_input_or_a_store():
    table = write("a.csv", "x,z,label\n" + "1.5,2,a\n2.5,1,b\n" * 5)
    run("--plugin lda,qdf --dataset iris wine")
    Path("store.svg").hardlink_to(STORE)
    before = table.read_bytes(), STORE.read_bytes()
    assert "is an input of this command" in error("explore --dataset a.csv --out ./a.csv")
    assert "is an input of this command" in error("explore --out results.db")
    assert "is an input of this command" in error("compare --figure store.svg")
    assert (table.read_bytes(), STORE.read_bytes()) == before


def drawn(result, kind):
    return {line.get_label().strip(): line.get_xydata() for line in result.plot(kind, Figure().subplots()).lines}


def test_the_curves_are_scikit_learns():
    result = bayesbench.run(["lda", "qdf"], (X[:30], y[:30]), {"gamma": 0}, test=(X[30:], y[30:]))
    actual, risk = y[30:], result[0].posteriors().query("`class` == '1'")["probability"].to_numpy()
    assert set(drawn(result, "roc")) == {"chance", "lda", "qdf"}
    corners = drawn(result, "roc")["lda"]
    expected = np.column_stack(metrics.roc_curve(actual, risk, drop_intermediate=False)[:2])
    assert np.abs(corners[:, None] - expected).max(axis=2).min(axis=1) == approx(0, abs=1e-4)
    recall, precision = drawn(result, "pr")["lda"].T
    assert np.trapezoid(precision, recall) == approx(metrics.average_precision_score(actual, risk), abs=1e-4)
    tenths = risk.argsort().reshape(10, 3)
    assert (
        approx(np.array([risk[tenths].mean(1), actual[tenths].mean(1)]), abs=1e-4)
        == drawn(result, "calibration")["lda"].T
    )
    wrong = ((risk > 0.5) != actual)[np.abs(risk - 0.5).argsort()]
    errors = np.interp(np.arange(30) / 30, *drawn(result, "reject")["lda"].T)
    assert errors == approx([wrong[at:].mean() for at in range(30)], abs=1e-3)
    assert drawn(result, "time")["qdf"][0] == approx(result.winners.loc[1, ["seconds", "corrected"]].to_numpy(float))


def test_the_most_confused_pairs_count_each_row_once():
    result = bayesbench.run("lda", "iris", {"gamma": 0}, repeats=3)
    wrong = result.predictions().query("not correct")
    expected = wrong.groupby(["actual", "predicted"], observed=True).size().sort_values(ascending=False) / 3
    pairs = result.confused_pairs()
    assert list(zip(pairs["actual"], pairs["predicted"])) == list(expected.index)
    assert pairs["rows"].tolist() == approx(expected.tolist()) == (pairs["share"] * 50).tolist()
