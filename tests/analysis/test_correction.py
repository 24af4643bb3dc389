import json

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics

import bayesbench
from helpers import blobs, cli, run

GRID = {"h": "log:0.1:10:25", "k": "1:8"}


def noise(seed):
    return np.random.default_rng(seed).normal(size=(60, 10)), np.arange(60) % 2


@pytest.mark.parametrize("repeats", [1, 2])
def test_noise_stays_near_chance_and_a_large_grid_does_not_win(repeats):
    corrected, nested, wins = [], [], 0
    for seed in range(30):
        db = f"{seed}.db"
        best = bayesbench.run(["mqdf2", "lda"], noise(seed), GRID | {"gamma": 0}, repeats=repeats, db=db)[0].winners
        corrected.append((best["mean"][0], best["corrected"][0]))
        wins += bayesbench.compare(db).conclusion.startswith("mqdf2 is better")
        if repeats == 1:
            nested.append(bayesbench.run("mqdf2", noise(seed), GRID, nested=True, db=db).summary["mean"][0])
    raw, honest = np.mean(corrected, axis=0)
    assert raw > 0.58 and honest == approx(0.5, abs=0.05)
    assert repeats > 1 or np.mean(nested) == approx(0.5, abs=0.03)
    assert wins <= 1


@pytest.mark.parametrize("accuracy", [0.8, 0.99])
def test_the_interval_covers_the_true_accuracy(accuracy):
    from bayesbench_classifiers import MQDF1

    generator, covered = np.random.default_rng(1), 0

    def draw(rows):
        y = np.arange(rows) % 2
        return generator.normal(size=(rows, 3)) + np.outer(y, [2 * stats.norm.ppf(accuracy), 0, 0]), y

    fresh = draw(40_000)
    for _ in range(50):
        table = draw(100)
        best = bayesbench.run("mqdf1", table).winners.iloc[0]
        low, high = best["interval"]
        covered += low <= MQDF1(**best["best_params"]).fit(*table).score(*fresh) <= high
    assert covered >= 45


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "brier"])
def test_the_correction_equals_a_plain_bootstrap(metric):
    X, y = blobs(2, rows=80, apart=0.6)
    groups = np.arange(80) // 2
    result = bayesbench.run(
        "parzen", (X, y), {"h": [0.1, 0.4, 1]}, repeats=2, group=groups, metric=metric, posteriors=True
    )
    rows = result.predictions()
    sample, actual = rows["sample"][:160].to_numpy(), rows["actual"][:160].astype(int).to_numpy()
    predicted = rows["predicted"].astype(int).to_numpy().reshape(3, 160)
    squares = ((result.posteriors()["probability"].to_numpy().reshape(3, 160, 3) - np.eye(3)[actual]) ** 2).sum(axis=2)

    def gain(config, weights):
        if metric == "f1_macro":
            return metrics.f1_score(
                actual[weights > 0], predicted[config, weights > 0], average="macro", sample_weight=weights[weights > 0]
            )
        return np.average(predicted[config] == actual if metric == "accuracy" else -squares[config], weights=weights)

    generator, left_out = np.random.default_rng(0), []
    for _ in range(400):
        weights = np.bincount(generator.integers(40, size=40), minlength=40)[groups[sample]]
        left_out.append(abs(gain(np.argmax([gain(config, weights) for config in range(3)]), 1.0 * (weights == 0))))
    assert result.winners["corrected"][0] == approx(np.mean(left_out), abs=0.015)
    assert bayesbench.load(metric=metric).winners["corrected"][0] == result.winners["corrected"][0]


def test_a_metric_that_cannot_be_recomputed_has_an_interval_and_names_the_remedy():
    shown = cli("run --plugin lda --metric log_loss --format json")
    [uncorrected] = json.loads(shown.stdout)
    assert "--posteriors" in shown.stderr and uncorrected["corrected"] is None
    assert uncorrected["interval"][0] < uncorrected["mean"] < uncorrected["interval"][1]
    [result] = run("--plugin lda --metric log_loss --posteriors")
    assert result["mean"] < result["corrected"] < result["mean"] + result["std"] / 2


@pytest.mark.parametrize("metric", ["accuracy", "f1_macro"])
@pytest.mark.parametrize("kind", ["uneven", "tiny"])
def test_twin_configs_have_no_selection_bias_whatever_the_folds(kind, metric):
    generator, y = np.random.default_rng(0), np.arange(400) % 2
    folds = {"uneven": np.minimum(np.arange(400) // 30, 3), "tiny": np.argsort(y, kind="stable").argsort() // 10}[kind]
    apart = np.where(folds < 3, 4.0, 1.0) if kind == "uneven" else 2.0
    X = generator.normal(size=(400, 2)) + (apart * (y - 0.5))[:, None]
    best = bayesbench.run("lda", (X, y), {"gamma": [0, 1e-9]}, fold_column=folds, metric=metric).winners.iloc[0]
    assert best["corrected"] == approx(best["mean"], abs=0.01)
    assert best["interval"][0] < best["mean"] < best["interval"][1]
