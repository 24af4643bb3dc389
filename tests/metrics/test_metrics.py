import warnings
from importlib.metadata import entry_points

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.special import logsumexp
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.svm import SVC

import bayesbench
from bayesbench.metrics.measure import BUILT_IN
from bayesbench.metrics.predictions import Classes, Predictions
from bayesbench.metrics.predictions import TestedRows as Rows
from helpers import blobs, cli, column, error, one
from sample_plugins import Spy

FOLDS = StratifiedKFold(5, shuffle=True, random_state=17)


def scikit_learns(actual, predicted, proba, labels, positive, cost, weights=None):
    given = {"sample_weight": weights}
    with warnings.catch_warnings(action="ignore"):
        scores = {
            "accuracy": metrics.accuracy_score(actual, predicted, **given),
            "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted, **given),
            "f1_macro": metrics.f1_score(actual, predicted, average="macro", **given),
            "mcc": metrics.matthews_corrcoef(actual, predicted, **given),
            "kappa": metrics.cohen_kappa_score(actual, predicted, **given),
            "log_loss": metrics.log_loss(actual, proba, labels=labels, **given),
            "brier": metrics.brier_score_loss(actual, proba, labels=labels, **given),
            "cost": np.average(cost[labels.searchsorted(actual), labels.searchsorted(predicted)], weights=weights),
        }
        if len(labels) > 2:
            indicators = actual[:, None] == labels
            return scores | {
                "roc_auc": metrics.roc_auc_score(indicators, proba, **given),
                "average_precision": metrics.average_precision_score(indicators, proba, **given),
                **{f"top_{k}": metrics.top_k_accuracy_score(actual, proba, k=k, **given) for k in (2, 3, 5, 10)},
            }
        of_positive, risk = given | {"pos_label": positive}, proba[:, labels.searchsorted(positive)]
        return scores | {
            "roc_auc": metrics.roc_auc_score(actual == positive, risk, **given),
            "average_precision": metrics.average_precision_score(actual, risk, **of_positive),
            "sensitivity": metrics.recall_score(actual, predicted, **of_positive),
            "specificity": metrics.recall_score(actual != positive, predicted != positive, **given),
            "precision": metrics.precision_score(actual, predicted, **of_positive),
            "f1": metrics.f1_score(actual, predicted, **of_positive),
        }


@settings(max_examples=8)
@given(st.integers(0, 10**6), st.sampled_from([2, 2, 4]), st.sampled_from([("mqdf1", {"h": 1}), ("knn", {"k": 5})]))
def test_each_equals_scikit_learns_on_the_stored_predictions_now_or_later(seed, classes, model):
    X, y = blobs(seed, classes=classes, apart=0.7)
    y, cost = np.array(["b", "a", "10", "2"])[y], np.arange(classes**2).reshape(classes, classes) % 3
    labels, options = np.unique(y), {"positive": "b" if classes == 2 else None, "db": f"{seed}-{classes}-{model[0]}.db"}
    result = bayesbench.run(model[0], (X, y), model[1], folds=2, **options)
    stored, posteriors, by_fold = result.predictions(), result.posteriors(), []
    for fold, rows in stored.groupby("fold"):
        proba = posteriors.query(f"fold == {fold}").pivot(index="sample", columns="class", values="probability")
        actual, predicted = (rows[name].to_numpy(str) for name in ("actual", "predicted"))
        by_fold.append(scikit_learns(actual, predicted, proba.to_numpy().round(14), labels, "b", cost))
    for name in by_fold[0]:
        later = bayesbench.load(metric=name, cost=cost, **options).summary.set_index("metric")["mean"][name]
        assert later == approx(np.mean([each[name] for each in by_fold]), abs=1e-9), name
    names = [name for name in by_fold[0] if name != "cost"]
    now = bayesbench.run(model[0], (X, y), model[1], folds=2, metric=names, force=True, **options).scores()
    for fold, expected in enumerate(by_fold):
        values = now.query(f"fold == {fold}").set_index("metric")["value"]
        assert values.to_dict() == approx({name: expected[name] for name in names}, abs=1e-9)


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(2, 4))
def test_a_weight_counts_as_scikit_learns_does(seed, classes):
    generator = np.random.default_rng(seed)
    actual, labels = generator.permutation(40) % classes, np.arange(classes)
    proba = generator.multinomial(7, np.full(classes, 1 / classes), size=40) / 7  # With many ties.
    predicted, cost, weights = proba.argmax(axis=1), generator.random((classes, classes)), generator.random(40) + 0.1
    known = Classes(labels, 0 if classes == 2 else None, cost)
    predictions = Predictions(
        known, Rows(actual, np.arange(40), np.zeros(40, int)), predicted[None], posteriors=proba[None]
    )
    for name, expected in scikit_learns(actual, predicted, proba, labels, 0, cost, weights).items():
        assert BUILT_IN[name].score(predictions, weights[None])[0, 0] == approx(expected), name


def test_adding_a_metric_fits_nothing_but_the_check():
    table = blobs(0, classes=2)
    bayesbench.run(Spy, table, {"h": [0.1, 1, 3]})
    Spy.seen.clear()
    winner = bayesbench.run(Spy, table, {"h": [0.1, 1, 3]}, metric="roc_auc,mcc,sensitivity").winners.iloc[0]
    assert (winner["computed"], winner["reused"], len(Spy.seen)) == (0, 15, 1)
    assert one("SELECT count(*) FROM summary WHERE metric IN ('roc_auc', 'mcc', 'sensitivity')") == 9
    assert winner["interval"][0] < winner["corrected"] <= winner["mean"]


def test_ranks_survive_posteriors_that_underflow_and_saturate():
    X, y = blobs(1, rows=90, classes=3, apart=0.7)
    result = bayesbench.run("parzen", (X * 100, y), {"h": 0.5}, metric="roc_auc")
    stored, areas = result.posteriors(), []
    assert stored["probability"].isin([0, 1]).mean() > 0.9
    for _, rows in stored.groupby("fold"):
        logs = rows.pivot(index="sample", columns="class", values="log_probability")
        for code in range(3):
            odds = logs.iloc[:, code] - logsumexp(np.delete(logs.to_numpy(), code, axis=1), axis=1)
            areas.append(metrics.roc_auc_score(y[logs.index] == code, odds))
    assert result.winners["mean"][0] == approx(np.mean(areas))


def test_an_svm_is_ranked_by_its_decision_function():
    X, y = blobs(2, classes=2, apart=0.5)
    result = bayesbench.run("svm", (X, y), {"C": [0.1, 1], "gamma": 0.1}, metric="roc_auc", jobs=1)
    expected = [cross_val_score(SVC(C=C, gamma=0.1), X, y, cv=FOLDS, scoring="roc_auc").mean() for C in (0.1, 1)]
    assert column("SELECT mean FROM summary WHERE metric = 'roc_auc'") == approx(expected)
    assert result.winners["corrected"][0] == approx(max(expected), abs=0.05)
    assert "needs probabilities" in error("run --plugin svm --metric brier")


def test_the_positive_class_is_the_rarer_unless_named():
    line = "run --plugin lda --param gamma=0 --dataset breast_cancer --metric sensitivity,specificity"
    assert "The positive class is 'malignant'" in cli(line).stderr
    before = column("SELECT mean FROM summary WHERE metric IN ('sensitivity', 'specificity') ORDER BY metric")
    assert "0 trials computed" in cli(f"{line} --positive benign").stdout
    assert (
        column("SELECT mean FROM summary WHERE metric IN ('sensitivity', 'specificity') ORDER BY metric")
        == before[::-1]
    )
    assert "Did you mean 'benign'?" in error(f"{line} --positive Benign")


@pytest.mark.parametrize("option", ["--metric sensitivity", "--positive setosa", "--param threshold=0.3"])
def test_what_is_for_two_classes_is_refused_for_three(option):
    assert "is for two classes" in error(f"run --plugin lda {option}")


def test_logp_picks_a_bandwidth_by_density_fit():
    X, y = np.random.default_rng(0).normal(size=(2000, 1)), np.arange(2000) % 2
    best = bayesbench.run("parzen", (X, y), {"h": [0.003, 0.03, 0.3, 3]}, metric="logp").winners.iloc[0]
    assert best["best_params"] == {"h": 0.3}
    assert best["mean"] == approx(-0.5 * np.log(2 * np.pi * np.e), abs=0.03)


def test_every_built_in_metric_is_installed_under_its_own_name():
    installed = {each.name: each for each in entry_points(group="bayesbench.metrics")}
    assert {name: installed[name].load() for name in BUILT_IN} == BUILT_IN


def test_a_later_metric_says_when_it_covers_only_the_kept_winner():
    bayesbench.run("mqdf2,lda", "iris", db="results.db")
    assert "covers only the configs whose posteriors were kept" in cli("compare --metric roc_auc").stderr
    bayesbench.run("mqdf2,lda", "iris", db="results.db", metric="roc_auc", posteriors=True)
    assert "uncorrected" not in cli("compare --metric roc_auc").output
