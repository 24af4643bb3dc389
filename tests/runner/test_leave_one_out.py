import numpy as np
import pytest
from pytest import approx
from sklearn.metrics import log_loss
from sklearn.model_selection import LeaveOneOut, cross_val_predict

import bayesbench
from bayesbench_classifiers import MQDF2
from helpers import blobs, contents, one
from sample_plugins import Spy

X, y = blobs(0, rows=64)


@pytest.mark.parametrize("posteriors", [False, True])
def test_refits_in_pieces_equal_scikit_learns(posteriors):
    result = bayesbench.run(
        "mqdf2", (X, y), {"h": [0.5, 1], "k": 1}, cv="loo", metric="log_loss", posteriors=posteriors
    )
    losses = [
        log_loss(y, cross_val_predict(MQDF2(h, 1), X, y, cv=LeaveOneOut(), method="predict_proba")) for h in (0.5, 1)
    ]
    assert result.summary.query("metric == 'log_loss'")["mean"].tolist() == approx(losses)
    assert one("SELECT count(*) FROM posteriors") == 64 * 3 * (2 if posteriors else 1)


def test_refits_show_progress_and_go_on_after_an_interruption():
    seen = []

    def progress(name, done, total):
        seen.append(done / total)
        if done / total > 0.5:
            raise KeyboardInterrupt

    options = {"params": {"h": [0.5, 1]}, "cv": "loo", "jobs": 1}
    with pytest.raises(KeyboardInterrupt):
        bayesbench.run(Spy, (X, y), progress=progress, **options)
    assert len(np.unique(seen)) > 10
    Spy.seen.clear()
    assert bayesbench.run(Spy, (X, y), **options).winners["computed"][0] == 2
    assert len(Spy.seen) < 40
    bayesbench.run(Spy, (X, y), db="unbroken.db", **options)
    assert contents() == contents("unbroken.db")


def test_a_config_that_fails_on_one_row_fails_its_trial_alone():
    result = bayesbench.run("mqdf2", (X, y), {"h": [0, 1], "k": 1}, cv="loo")
    assert (result.winners["failed"][0], result.best_params) == (1, {"h": 1, "k": 1})
