from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import bayesbench
from bayesbench.runner import evidence
from bayesbench_classifiers import MQDF1
from helpers import blobs, column, one, query, run, write
from sample_plugins import Spy

GRID = {"h": [0.1, 0.5, 1, 2]}


@pytest.mark.parametrize("shelf_bytes", [200e6, 0], ids=["from the shelf", "by a second pass"])
def test_the_winners_are_kept_with_one_fit_a_fold(shelf_bytes, monkeypatch):
    monkeypatch.setattr(evidence, "_most_worth_shelving", lambda job, configs: shelf_bytes)
    X, y = blobs(0)
    Spy.seen.clear()
    result = bayesbench.run(Spy, (X, y), GRID)
    assert len(Spy.seen) == 5
    assert column("SELECT DISTINCT params->>'h' FROM posteriors") == [result.best_params["h"]]
    folds = StratifiedKFold(5, shuffle=True, random_state=17)
    expected = cross_val_predict(MQDF1(**result.best_params), X, y, cv=folds, method="predict_log_proba")
    assert column("SELECT log_probability FROM posteriors ORDER BY sample, class") == approx(expected.ravel())
    assert one("SELECT count(logp) FROM posteriors") == 180


@pytest.mark.parametrize(("most_bytes", "configs"), [(200e6, 4), (2000, 1), (1000, 0)])
def test_of_two_classes_every_configs_are_kept_within_the_cap(most_bytes, configs, monkeypatch):
    monkeypatch.setattr(evidence, "MOST_BYTES", most_bytes)
    bayesbench.run("mqdf1", blobs(0, classes=2), GRID)
    assert one("SELECT count(DISTINCT config_id) FROM posteriors") == configs


def test_a_plain_estimator_is_not_fitted_twice(monkeypatch):
    monkeypatch.setattr(evidence, "MOST_BYTES", 6000)  # So that the shelf spills into its file.
    source = """
        from pathlib import Path
        from sklearn.naive_bayes import GaussianNB
        class Counted(GaussianNB):
            def fit(self, X, y):
                Path("fits").open("a").write("x")
                return super().fit(X, y)
        """
    [result] = run("--jobs 1 --param var_smoothing=0.5,0.01,1 --plugin", write("counted.py", source))
    assert len(Path("fits").read_text()) == 15
    assert query("SELECT params->>'var_smoothing', count(*) FROM posteriors") == [(0.01, 450)]


def test_the_logarithm_stays_finite_where_the_probability_underflows():
    X, y = blobs(0, apart=40)
    bayesbench.run("mqdf1", (X, y), {"h": 0.1}, test=(X, y))
    expected = MQDF1(h=0.1).fit(X, y).predict_log_proba(X).ravel()
    assert expected.min() < -2000 and 0 in column("SELECT probability FROM posteriors")
    assert column("SELECT log_probability FROM posteriors ORDER BY sample, class") == approx(expected, rel=1e-12)


def test_timings_have_a_row_for_each_fit():
    [result] = run("--plugin rda --param pooling=0,1 --param gamma=0.1,0.2,0.3")
    timings = np.array(query("SELECT fold, configs, fit_seconds, predict_seconds FROM timings"))
    assert timings[:, :2].tolist() == [[fold, 3] for fold in range(5) for _ in range(2)]
    assert timings[:, 2:].min() > 0 and result["seconds"] == approx(timings[:, 2:].sum())
