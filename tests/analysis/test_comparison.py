import json
import shlex

import numpy as np
from pytest import approx
from scipy import stats

import bayesbench
from bayesbench.analysis import statistics
from bayesbench.analysis.intervals import wilson
from helpers import cli, error, query, run, write
from sample_plugins import model


def fold_scores(classifier):
    return np.array(query("SELECT value FROM scores WHERE metric = 'accuracy' AND classifier = ?", classifier))[:, 0]


def comparison(options=""):
    return json.loads(cli(f"compare --format json {options}").stdout)


def test_wilson_and_holm():
    assert wilson(0.9, 50) == approx(tuple(stats.binomtest(45, 50).proportion_ci(method="wilson")))
    assert statistics.holm([0.01, 0.04, 0.03, 0.005]) == approx([0.03, 0.06, 0.06, 0.02])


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
    assert [each["held_out"] for each in comparison()["classifiers"] if each["classifier"] == "parzen"] == approx(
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
    run("--plugin lda,majority --metric log_loss")  # Without every config's posteriors, the bias is unknown.
    conclusion = comparison()["conclusion"]
    assert "not settled" in conclusion
    cli(shlex.join(shlex.split(conclusion.partition("run: bayesbench ")[2])))
    found = comparison()
    assert found["classifiers"][0]["nested"] and found["conclusion"].startswith("lda is better")


def test_different_folds_are_refused():
    run("--plugin qdf")
    assert "two classifiers" in error("compare")
    run("--plugin lda --seed 1")
    assert "different folds" in error("compare")
    run("--plugin lda")
    assert "no clear difference" in cli("compare lda qdf").stdout
    assert "different folds" in error("compare 1 2")


def test_compare_says_when_newer_code_ran_on_other_folds():
    write("near.py", model(1))
    run("--plugin near.py,lda")
    write("near.py", model(99))
    run("--plugin near.py --folds 3")
    assert "has older code than sweep 3" in cli("compare").stderr


def test_a_nested_sweep_stands_for_its_own_grid_only():
    def is_nested():
        return next(each["nested"] for each in comparison()["classifiers"] if each["classifier"] == "parzen")

    run("--plugin parzen --param h=50,60 --nested")
    run("--plugin parzen,qdf --param h=50,60")
    assert is_nested()
    run("--plugin parzen")
    assert not is_nested()
