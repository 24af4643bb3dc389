import json
import shlex

import numpy as np
import pytest
from pytest import approx
from scipy import stats
from sklearn import metrics

import bayesbench
from bayesbench.analysis import statistics
from bayesbench.analysis.intervals import wilson
from helpers import blobs, cli, error, query, run

GRID = {"h": "log:0.1:10:25", "k": "1:8"}


def noise(seed):
    return np.random.default_rng(seed).normal(size=(60, 10)), np.arange(60) % 2


@pytest.mark.parametrize("repeats", [1, 2])
def test_noise_stays_near_chance_and_a_large_grid_does_not_win(repeats):
    corrected, nested, wins = [], [], 0
    for seed in range(200):
        db = f"{seed}.db"
        best = bayesbench.run(["mqdf2", "lda"], noise(seed), GRID | {"gamma": 0}, repeats=repeats, db=db)[0].winners
        corrected.append((best["mean"][0], best["corrected"][0]))
        wins += bayesbench.compare(db).conclusion.startswith("mqdf2 is better")
        if repeats == 1:
            nested.append(bayesbench.run("mqdf2", noise(seed), GRID, nested=True, db=db).summary["mean"][0])
    raw, honest = np.mean(corrected, axis=0)
    print(f"raw {raw:.3f}, corrected {honest:.3f}, nested {np.mean(nested or [np.nan]):.3f}, wins {wins}")
    assert raw > 0.58 and honest == approx(0.5, abs=0.05)
    assert repeats > 1 or np.mean(nested) == approx(0.5, abs=0.02)
    assert wins <= 6


@pytest.mark.parametrize("accuracy", [0.8, 0.99])
def test_the_interval_covers_the_true_accuracy(accuracy):
    from bayesbench_classifiers import MQDF1

    generator, covered = np.random.default_rng(1), 0

    def draw(rows):
        y = np.arange(rows) % 2
        return generator.normal(size=(rows, 3)) + np.outer(y, [2 * stats.norm.ppf(accuracy), 0, 0]), y

    fresh = draw(40_000)
    for _ in range(100):
        table = draw(100)
        best = bayesbench.run("mqdf1", table).winners.iloc[0]
        low, high = best["interval"]
        covered += low <= MQDF1(**best["best_params"]).fit(*table).score(*fresh) <= high
    print(f"covered {covered} of 100")
    assert covered >= 90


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


def test_a_metric_that_cannot_be_recomputed_names_the_remedy():
    result = cli("run --plugin lda --metric log_loss --format json")
    assert "--posteriors" in result.stderr and json.loads(result.stdout)[0]["corrected"] is None
    assert run("--plugin lda --metric log_loss --posteriors")[0]["corrected"] > 0


def test_the_range_within_one_standard_error():
    [result] = run("--plugin parzen")
    rows = query("SELECT params->>'h', mean FROM summary WHERE metric = 'accuracy'")
    assert result["within_one_se"] == {
        "h": [h for h, mean in rows if mean >= result["mean"] - result["std"] / 5**0.5 - 1e-9]
    }


def test_wilson_and_holm():
    assert wilson(0.9, 50) == approx(tuple(stats.binomtest(45, 50).proportion_ci(method="wilson")))
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])


def fold_scores(classifier):
    return np.array(query("SELECT value FROM scores WHERE metric = 'accuracy' AND classifier = ?", classifier))[:, 0]


def comparison(options=""):
    return json.loads(cli(f"compare --format json {options}").stdout)


def test_the_corrected_t_test():
    run("--plugin qdf,lda --param gamma=0 --dataset ringnorm:rows=200,features=4 --repeats 2")
    found, differences = comparison(), fold_scores("qdf") - fold_scores("lda")
    student = stats.t(9, differences.mean(), np.sqrt((1 / 10 + 1 / 4) * differences.var(ddof=1)))
    [pair] = found["pairs"]
    assert pair["t"] == approx(stats.ttest_1samp(differences, 0).statistic * np.sqrt(0.1 / 0.35))
    assert pair["p"] == approx(2 * student.cdf(0))
    assert (pair["p_better"], pair["p_worse"]) == approx((student.sf(0.01), student.cdf(-0.01)))
    assert found["conclusion"].startswith("qdf is better than lda")


def test_each_fold_is_scored_at_the_config_chosen_on_the_others():
    run("--plugin parzen,qdf --metric brier")
    values = np.array(query("SELECT value FROM scores WHERE metric = 'brier' AND sweep_id = 1")).reshape(-1, 5)
    expected = [values[np.delete(values, fold, axis=1).mean(axis=1).argmin(), fold] for fold in range(5)]
    assert [each["score"] for each in comparison()["classifiers"] if each["classifier"] == "parzen"] == approx(
        [np.mean(expected)]
    )


def test_mcnemar_for_leave_one_out():
    run("--plugin qdf,lda --param gamma=0 --dataset ringnorm:rows=100,features=4 --cv loo")
    [(only_qdf, only_lda)] = query(
        "SELECT sum(a.correct > b.correct), sum(a.correct < b.correct) FROM predictions a JOIN predictions b "
        "USING (sample) WHERE a.sweep_id = 1 AND b.sweep_id = 2"
    )
    assert comparison()["pairs"][0]["p"] == approx(stats.binomtest(only_qdf, only_qdf + only_lda).pvalue)


def test_many_data_sets(tmp_path):
    names = [f"ringnorm:rows=100,features=5,seed={seed}" for seed in range(8)]
    summary = bayesbench.run(["qdf", "lda", "naive_bayes"], names, {"gamma": 0, "smoothing": 0}).summary
    scores = (
        summary[summary["metric"] == "accuracy"].pivot(index="dataset", columns="classifier", values="mean").round(12)
    )
    found = comparison("--figure ranks.svg")
    assert found["friedman"]["p"] == approx(stats.friedmanchisquare(*scores.T.to_numpy()).pvalue)
    assert {each["classifier"]: each["mean_rank"] for each in found["classifiers"]} == approx(
        scores.rank(axis=1, ascending=False).mean().to_dict()
    )
    for pair in found["pairs"]:
        assert pair["p"] == approx(stats.wilcoxon((scores[pair["first"]] - scores[pair["second"]]).round(12)).pvalue)
    assert found["conclusion"].startswith("naive_bayes is better than qdf and lda")
    assert "naive_bayes" in (tmp_path / "ranks.svg").read_text()
    assert r"naive\_bayes" in cli("compare --format latex").stdout
    assert "so few that no ranking" in cli("compare --dataset", names[0], "--dataset", names[1]).stdout


def test_an_unsettled_lead_names_the_command_that_settles_it():
    run("--plugin parzen,lda --param gamma=0 --metric log_loss --dataset ringnorm:rows=300,features=4")
    conclusion = comparison()["conclusion"]
    assert "not settled" in conclusion
    cli(shlex.join(shlex.split(conclusion.partition("run: bayesbench ")[2])))
    found = comparison()
    assert found["classifiers"][0]["nested"] and found["conclusion"].startswith("parzen is better")


def test_different_folds_are_refused():
    run("--plugin qdf")
    assert "two classifiers" in error("compare")
    run("--plugin lda --seed 1")
    assert "different folds" in error("compare")
    run("--plugin lda")
    assert "no clear difference" in cli("compare lda qdf").stdout
    assert "different folds" in error("compare 1 2")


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
