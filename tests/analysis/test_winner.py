from pytest import approx

import bayesbench
from helpers import blobs, cli, query, run


def test_ties_go_to_log_loss_then_grid_order():
    table = blobs(0, apart=8)
    assert bayesbench.run("mqdf1", table, {"h": [4, 1, 3]}).best_params == {"h": 1}
    assert bayesbench.run("mqdf2", table, {"h": [4, 1, 3], "k": 3}).best_params == {"h": 4, "k": 3}


def test_an_edge_gets_a_notice_unless_it_is_a_limit():
    assert "h=2 is on the edge" in cli("run --plugin parzen --param h=2,3,4").stderr
    assert "edge" not in cli("run --plugin lda --param gamma=0,0.5,1").stderr
    assert "edge" not in cli("run --plugin mqdf2 --param h=5,6 --param k=3,4").stderr


def test_the_range_within_one_standard_error():
    [result] = run("--plugin parzen")
    rows = query("SELECT params->>'h', mean FROM summary WHERE metric = 'accuracy'")
    assert result["within_one_se"] == {
        "h": [h for h, mean in rows if mean >= result["mean"] - result["std"] / 5**0.5 - 1e-9]
    }


def test_values_with_a_gap_between_them_are_not_shown_as_a_range():
    shown = cli("run --plugin mqdf2 --dataset breast_cancer --preprocess standardize").stdout
    [result] = run("--plugin mqdf2 --dataset breast_cancer --preprocess standardize")
    on_line = query(
        "SELECT params->>'k', mean FROM summary WHERE metric = 'accuracy' AND params->>'h' = ?",
        result["best_params"]["h"],
    )
    qualified = sorted(k for k, mean in on_line if mean >= result["mean"] - result["std"] / 5**0.5 - 1e-9)
    assert qualified == [3, 4, 14]
    assert "with the other parameters at the winner's" in shown and "; k 3, 4, 14." in shown


def test_the_corrected_score_comes_first_and_a_useless_winner_is_called_so():
    shown = cli("run --plugin lda --dataset wine --param priors=[1,1e-99,1e-99] --param gamma=0,1")
    assert (
        "never predicts 'class_1', 'class_2'" in shown.stderr and "no better than the baseline of 0.399" in shown.stderr
    )
    assert shown.stdout.split()[:8] == [
        "sweep",
        "dataset",
        "classifier",
        "accuracy",
        "95%",
        "interval",
        "baseline",
        "raw",
    ]
    [result] = run("--plugin lda --dataset wine")
    assert result["baseline"] == approx(run("--plugin majority --dataset wine")[0]["mean"])
    assert not any(words in cli("run --plugin qdf").stderr for words in ("never", "baseline"))
