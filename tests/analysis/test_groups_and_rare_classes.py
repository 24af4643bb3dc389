import json

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics
from sklearn.dummy import DummyClassifier

import bayesbench
import simulations
from helpers import CASES, blobs, cli, column, one, query, run


def patients(apart):
    """Twenty of five rows each, four of them ill."""
    group = np.arange(20).repeat(5)
    y = (group % 5 == 0).astype(int)
    return (np.random.default_rng(0).normal(size=(100, 2)) + apart * y[:, None], y), group


def few_positives():
    return simulations.independent(np.random.default_rng(0), 200, 4, 0)


SPLITS = {
    "groups": lambda: (patients(0)[0], {"group": patients(0)[1]}),
    "a group a fold": lambda: (patients(0)[0], {"group": patients(0)[1], "cv": "loo"}),
    "ten folds": lambda: (few_positives(), {"folds": 10}),
    "repeats of small samples": lambda: (few_positives(), {"folds": 10, "repeats": 2, "train_size": 0.7}),
    "a row at a time": lambda: (few_positives(), {"cv": "loo"}),
}


@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc"])
@pytest.mark.parametrize("split", SPLITS)
def test_majority_scores_one_half_everywhere_it_is_shown(split, metric):
    table, options = SPLITS[split]()
    winner = bayesbench.run("majority", table, metric=metric, **options).winners.iloc[0]
    assert [winner[name] for name in ("mean", "corrected", "baseline")] == approx([0.5] * 3, abs=1e-12)
    assert one("SELECT mean FROM summary WHERE metric = ?", metric) == approx(0.5)
    assert one("SELECT avg(value) FROM scores WHERE metric = ?", metric) == approx(0.5)
    assert bayesbench.leaderboard()[metric][0] == approx(0.5)


def test_the_three_case_patients():
    line = f"--plugin majority,lda --group patient --dataset {CASES / 'three_case_patients.csv'} --metric"
    assert run(f"{line} balanced_accuracy")[0]["mean"] == approx(0.5)
    majority, lda = run(f"{line} roc_auc")
    assert majority["mean"] == approx(0.5) and 0 <= lda["mean"] <= 1


def test_a_perfect_model_with_one_patient_a_fold():
    table, group = patients(30)
    result = bayesbench.run("lda", table, {"gamma": 0}, group=group, cv="loo", metric="mcc,roc_auc")
    assert query("SELECT cv, folds FROM sweeps") == [("loo", 20)]
    assert query("SELECT metric, mean, std FROM summary WHERE metric IN ('mcc', 'roc_auc')") == [
        ("mcc", 1, None),
        ("roc_auc", 1, None),
    ]
    assert result.predictions().groupby("fold")["sample"].apply(lambda rows: len(set(group[rows]))).eq(1).all()


def test_a_pooled_score_is_that_of_each_repeats_predictions():
    X, y = blobs(0, apart=0.8)
    y[:2] = 3
    result = bayesbench.run("mqdf1", (X, y), {"h": 1}, repeats=2, metric="f1_macro")
    by_repeat = result.predictions().groupby("repeat")
    expected = [metrics.f1_score(rows["actual"], rows["predicted"], average="macro") for _, rows in by_repeat]
    stored = query("SELECT repeat, fold, value FROM scores WHERE metric = 'f1_macro'")
    assert stored == [(0, None, approx(expected[0])), (1, None, approx(expected[1]))]
    assert result.winners["mean"][0] == approx(np.mean(expected))
    assert len(column("SELECT value FROM scores WHERE metric = 'accuracy'")) == 10


def test_a_prior_that_was_not_learned_is_not_taken_out():
    """Dividing by it would favour each held-out row's own class."""
    table = simulations.independent(np.random.default_rng(0), 30, 10, 0)
    models = [DummyClassifier(strategy="uniform"), "knn", "lda"]
    result = bayesbench.run(
        models, table, {"k": 3, "gamma": 0, "priors": "uniform"}, cv="loo", metric="roc_auc", jobs=1
    )
    for each in result:
        risk = each.posteriors().query("`class` == '1'").sort_values("sample")["probability"].round(12)
        assert each.winners["mean"][0] == approx(metrics.roc_auc_score(table[1], risk))


def test_inner_folds_pool_too():
    X, y = simulations.independent(np.random.default_rng(0), 100, 4, 5)
    result = bayesbench.run("lda", (X, y), {"priors": [[1, 1e-30], [1, 1]]}, nested=True, metric="sensitivity")
    assert (result.best_params["priors"], result.winners["mean"][0]) == ([1, 1], 1)


@pytest.mark.parametrize(("groups", "apart"), [(10, 4), (20, 2)])
def test_the_interval_covers_the_truth_with_few_groups(groups, apart):
    assert simulations.coverage_with_groups(30, groups, apart) >= 0.9


@pytest.mark.parametrize(
    ("positives", "metric"), [(5, "balanced_accuracy"), (10, "balanced_accuracy"), (10, "roc_auc")]
)
def test_the_interval_covers_the_truth_with_a_rare_class(positives, metric):
    assert simulations.coverage_with_a_rare_class(30, positives, metric) >= 0.9


@pytest.mark.parametrize("accuracy", [0.8, 0.9999])
def test_groups_of_independent_rows_cost_little_width(accuracy):
    assert simulations.width_ratio(accuracy) <= 2


@pytest.mark.parametrize("kind", ["test column", "groups left out", "rows left out"])
def test_noise_seldom_has_a_better_classifier(kind):
    assert simulations.false_wins(20, kind) <= 0.05


@pytest.mark.parametrize("metric", ["accuracy", "roc_auc"])
def test_a_real_lead_over_majority_is_still_found(metric):
    X, y, group = simulations.grouped(np.random.default_rng(0), 40, 4)
    bayesbench.run(["lda", "majority"], (X, y), {"gamma": 0}, group=group, cv="loo", metric=metric)
    assert json.loads(cli("compare --format json").stdout)["conclusion"].startswith("lda is better than majority")
