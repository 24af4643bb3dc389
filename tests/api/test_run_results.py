import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pytest import approx
from sklearn.svm import SVC

import bayesbench
from helpers import blobs, one, query, run


def test_the_default_run():
    [result] = run("--plugin mqdf2")
    assert query("SELECT dataset, classifier, cv, folds, repeats, seed, nested, current FROM sweeps") == [
        ("iris", "mqdf2", "stratified", 5, 1, 17, 0, 1)
    ]
    assert result["mean"] == approx(one("SELECT max(mean) FROM summary WHERE metric = 'accuracy'"))
    assert result["corrected"] < result["mean"]
    assert one("SELECT count(*) FROM predictions") == result["computed"] * 30
    assert query("SELECT status, command FROM runs") == [("done", "bayesbench run --format json --plugin mqdf2")]


@pytest.mark.parametrize(
    ("name", "plugin", "published"),
    [("twonorm", "lda", 0.977), ("ringnorm", "qdf", 0.985), ("waveform", "lda", 0.865), ("gaussian", "lda", None)],
)
def test_generators_store_their_ceiling(name, plugin, published):
    [result] = run(f"--plugin {plugin} --dataset {name}:rows=20000,seed=2")
    ceiling = one("SELECT bayes_accuracy FROM sweeps")
    assert result["mean"] == approx(ceiling, abs=0.01)
    assert published is None or ceiling == approx(published, abs=0.004)
    ax = bayesbench.load().plot(ax=Figure().subplots())
    assert f"Bayes-optimal ({ceiling:.3f})" in ax.get_legend_handles_labels()[1]


def test_python_results_equal_the_views():
    X, y = blobs(0)
    frame = pd.DataFrame(X, columns=list("abc"), index=range(100, 160)).assign(kind=np.array(["NA", "x", "X"])[y])
    result = bayesbench.run(["mqdf2", SVC(kernel="linear")], frame, {"h": np.array([0, 0.3]), "C": 2.0}, repeats=2)
    for ours, view in ((result.predictions(), "predictions"), (result.summary, "summary")):
        theirs = bayesbench.sql(f"SELECT * FROM {view}")
        pd.testing.assert_frame_equal(ours[theirs.columns].astype(theirs.dtypes), theirs)
    assert len(result.failures()) == 20
    stored = bayesbench.load("results.db", plugin="mqdf2")
    assert stored.best_params == result[0].best_params
    assert len(stored.predictions("best")) == 120
    assert stored.plot("k", Figure().subplots()).get_xlabel() == "k"
