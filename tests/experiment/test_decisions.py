"""Costs and thresholds."""

import numpy as np
import pytest
from pytest import approx
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB

import bayesbench
from bayesbench_classifiers import MQDF1
from helpers import blobs, cli, error, one, run
from sample_plugins import Spy

X, y = blobs(3, rows=90, classes=2, apart=0.5)
COST = np.array([[0, 1], [5, 0]])
FOLDS = StratifiedKFold(5, shuffle=True, random_state=17)


def predicted(result, params="best"):
    return result.predictions(params).sort_values("sample")["predicted"].astype(int).tolist()


def test_every_classifier_with_probabilities_decides_by_cost_and_the_cheapest_wins():
    result = bayesbench.run(["mqdf1", GaussianNB], (X, y), {"h": [0.1, 1, 5]}, cost=COST, jobs=1)
    for each, model in zip(result, (MQDF1(**result[0].best_params), GaussianNB())):
        expected = (cross_val_predict(model, X, y, cv=FOLDS, method="predict_proba") @ COST).argmin(axis=1)
        assert predicted(each) == expected.tolist()
        assert (each.winners["metric"][0], each.winners["mean"][0]) == ("cost", approx(COST[y, expected].mean()))
        assert (
            each.best_estimator.predict(X).tolist() == (model.fit(X, y).predict_proba(X) @ COST).argmin(axis=1).tolist()
        )
    assert result.winners["mean"][0] == approx(
        one("SELECT min(mean) FROM summary WHERE metric = 'cost' AND sweep_id = 1")
    )
    assert bayesbench.run("mqdf1", (X, y), {"h": 1}).sweep_id == 3


def test_a_single_cost_parameter_picks_by_cost():
    by_option = bayesbench.run("mqdf1", (X, y), {"h": [0.1, 1, 5]}, cost=COST).winners.iloc[0]
    by_param = bayesbench.run("mqdf1", (X, y), {"h": [0.1, 1, 5], "cost": "[[0,1],[5,0]]"}).winners.iloc[0]
    assert (by_param["metric"], by_param["mean"]) == ("cost", by_option["mean"])


@pytest.mark.parametrize(
    "options",
    [{"params": {"priors": [[1, 2, 3]]}}, {"params": {"cost": [1 - np.eye(3)]}}, {"cost": 1 - np.eye(3)}],
    ids=["priors", "cost parameter", "cost option"],
)
def test_costs_and_priors_work_in_a_fold_that_lacks_a_class(options):
    labels = np.where(np.arange(90) == 0, 1, 2 * y)  # The middle class has one row.
    params = {"h": 1} | options.get("params", {})
    result = bayesbench.run("mqdf1", (X, labels), params, cost=options.get("cost"), fold_column=np.arange(90) // 45)
    model = MQDF1(h=1, priors=[1, 3] if "priors" in params else "empirical").fit(X[45:], labels[45:])
    assert predicted(result)[:45] == model.predict(X[:45]).tolist()


def test_threshold_is_an_axis_that_costs_no_refit():
    Spy.seen.clear()
    result = bayesbench.run(Spy, (X, y), {"h": [0.5, 1], "threshold": "0.2:0.8:0.3"}, metric="f1")
    assert len(Spy.seen) == 5
    risk = cross_val_predict(MQDF1(h=1), X, y, cv=FOLDS, method="predict_proba")[:, 1]
    assert predicted(result, {"h": 1, "threshold": 0.2}) == (risk >= 0.2).tolist()
    best = result.best_params
    assert (
        result.best_estimator.predict(X).tolist()
        == (MQDF1(best["h"]).fit(X, y).predict_proba(X)[:, 1] >= best["threshold"]).tolist()
    )
    other = bayesbench.run(Spy, (X, y), {"h": 1, "threshold": 0.2}, positive=0)
    assert predicted(other) == (1 - risk < 0.2).tolist()


def test_a_plain_estimator_shares_its_fit_among_thresholds():
    result = bayesbench.run(GaussianNB, (X, y), {"threshold": [0.3, 0.6]}, jobs=1)
    risk = cross_val_predict(GaussianNB(), X, y, cv=FOLDS, method="predict_proba")[:, 1]
    assert predicted(result, {"threshold": 0.6}) == (risk >= 0.6).tolist()
    assert one("SELECT count(*) FROM timings WHERE configs = 2") == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--cost [[0,1],[5,0]]", "must be 3 by 3"),
        ("--cost 5", "--cost must be a matrix"),
        ("--metric cost", "needs a matrix"),
        ("--dataset breast_cancer --param threshold=2", "from 0 to 1"),
        ("--dataset breast_cancer --plugin svm --param svm.threshold=0.5", "svm has no predict_proba"),
    ],
)
def test_mistakes_in_them_are_named(options, message):
    assert message in error(f"run --plugin lda {options}")


def test_a_classifier_without_probabilities_is_only_scored_by_cost_and_must_beat_the_cheapest_constant():
    line = "run --plugin sklearn.linear_model:RidgeClassifier --dataset breast_cancer --cost [[0,1],[500,0]]"
    done = cli(line)
    assert "by cost" not in done.stdout and "can't change its predictions" in done.stderr
    # Always saying malignant costs 1 for each of the 357 benign rows of 569.
    assert "the baseline of 0.6274, which is what always predicting 'malignant' gives" in done.stderr


def test_a_comparison_says_when_the_sweeps_had_different_metrics():
    run("--plugin lda")
    run("--plugin qdf --metric kappa")
    assert "run with accuracy, kappa, so this uses accuracy" in cli("compare").stderr


def test_costs_decide_for_a_config_with_probabilities_whatever_its_neighbours():
    line = "--plugin sklearn.linear_model:SGDClassifier --dataset breast_cancer --cost [[0,1],[20,0]] --jobs 1"
    run(f"{line} --preprocess standardize --param loss=hinge,log_loss,perceptron")
    assert "by cost" in cli("leaderboard").stdout
