import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from pytest import approx

import bayesbench
from helpers import blobs, cli, error, run, write


def test_one_data_set_has_classifiers_by_metrics_and_the_leader_of_compare():
    results = run("--plugin majority,mqdf1,lda --dataset breast_cancer --metric roc_auc --folds 3")
    board = bayesbench.leaderboard(metric=["roc_auc", "sensitivity"]).set_index("classifier")
    for each in results:
        row = board.loc[each["classifier"]]
        assert [row["roc_auc"], row["roc_auc_low"], row["roc_auc_high"]] == [each["corrected"], *each["interval"]]
        assert row["seconds"] == each["seconds"]
    compared = bayesbench.compare()
    assert [(each["classifier"], each["score"]) for each in compared.classifiers] == list(board["roc_auc"].items())
    assert compared.conclusion.startswith(f"{board.index[0]} is better than")
    latex = cli("leaderboard --metric roc_auc,sensitivity --format latex").stdout
    assert rf"{board.index[0]} & \textbf{{{board['roc_auc'].iloc[0]:.3f}}} (" in latex and "sweep" not in latex


def test_further_metrics_are_those_of_the_config_that_the_first_picks():
    table = blobs(0, rows=300, classes=2, apart=0.7)
    result = bayesbench.run("lda", table, {"gamma": 0, "threshold": [0, 0.5]}, metric="accuracy,sensitivity")
    at_winner = result.summary.query("metric == 'sensitivity' and threshold == 0.5")["mean"].item()
    assert bayesbench.leaderboard(metric="accuracy,sensitivity")["sensitivity"][0] == approx(at_winner, abs=0.01)
    assert bayesbench.leaderboard(metric="sensitivity")["sensitivity"][0] == 1


def test_an_uncorrected_score_is_marked():
    run("--plugin lda")
    shown = cli("leaderboard --metric roc_auc --format markdown")
    assert "† (" in shown.stdout and "Uncorrected" in shown.stdout and "--posteriors" in shown.stderr


@pytest.fixture
def study():
    """qdf fails on the last table."""
    tables = [blobs(seed) for seed in range(3)]
    tables[2][0][tables[2][1] == 0, 0] = 1.0
    sources = [{"path": table, "name": f"t_{number} & <b>"} for number, table in enumerate(tables)]
    return bayesbench.run(["qdf", "lda", "majority"], sources).winners


def test_a_classifier_that_fails_on_one_table_is_ranked_last_there(study):
    scores = study.pivot(index="dataset", columns="classifier", values="corrected")
    ranks = scores.fillna(-1).rank(axis=1, ascending=False).mean()
    board = bayesbench.leaderboard().set_index("dataset")
    assert board.loc[scores.index, scores.columns].to_numpy() == approx(scores.to_numpy(), nan_ok=True)
    assert board.loc["mean rank"].to_dict() == approx(ranks.to_dict())
    assert board.loc["mean", "lda"] == approx(scores["lda"].mean()) and np.isnan(board.loc["mean", "qdf"])
    compared = json.loads(cli("compare --format json").stdout)
    assert {each["classifier"]: each["mean_rank"] for each in compared["classifiers"]} == approx(ranks.to_dict())
    assert compared["notes"] == ["qdf failed on t_2 & <b>, and is ranked last there."]
    assert "failed" in cli("leaderboard").stdout
    assert "one metric" in error("leaderboard --metric accuracy,mcc")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_its_latex_compiles_and_fits_the_page(study):
    table = cli("leaderboard --format latex").stdout
    write("paper.tex", rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{table}\end{{document}}")
    log = subprocess.run(["pdflatex", "-interaction=batchmode", "paper.tex"], capture_output=True)
    assert log.returncode == 0 and "Overfull" not in Path("paper.log").read_text(errors="replace")
