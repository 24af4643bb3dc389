import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import bayesbench
import simulations
from bayesbench.experiment.folds import deal
from bayesbench.experiment.shuffling import shuffled
from helpers import cli, column, one, run
from sample_plugins import Spy


def test_p_counts_the_null_scores_that_are_as_good():
    table = simulations.independent(np.random.default_rng(0), 40, 20, 0.5)
    winner = bayesbench.run("mqdf1", table, {"h": [0.1, 1]}, permutations=19, metric="log_loss").winners.iloc[0]
    nulls = np.array(column("SELECT value FROM permutations"))
    assert len(set(nulls)) == 19
    assert winner["permutation_p"] == (1 + (nulls <= winner["mean"]).sum()) / 20
    assert one("SELECT count(*) FROM predictions") == 80


def test_a_real_effect_has_the_least_p_which_outlasts_a_merge():
    assert run("--plugin lda --permutations 9")[0]["permutation_p"] == 0.1
    cli("merge results.db --db copy.db")
    assert bayesbench.load("copy.db").winners["permutation_p"][0] == 0.1
    assert run("--plugin lda --param gamma=0")[0]["permutation_p"] is None  # Another grid has other null scores.


def test_more_permutations_compute_only_the_new_ones():
    bayesbench.run(Spy, folds=2, permutations=3)
    first = column("SELECT value FROM permutations")
    Spy.seen.clear()
    bayesbench.run(Spy, folds=2, permutations=5)
    assert len(Spy.seen) == 1 + 2 * 2  # The check, and two folds for each new one.
    assert column("SELECT value FROM permutations")[:3] == first


@given(st.integers(0, 1000))
def test_labels_are_shuffled_by_group(number):
    groups = np.arange(12).repeat(3)
    y = groups % 2
    y[:3] = [0, 1, 1]
    labels, split = shuffled(y, deal("group", 3, 1, 0, y, groups), number)
    assert sorted(labels[:3]) == [0, 1, 1] and labels.sum() == y.sum()
    assert np.ptp(labels.reshape(12, 3)[1:], axis=1).max() == np.ptp(split.assignment.reshape(12, 3), axis=1).max() == 0


def test_noise_is_seldom_significant():
    assert simulations.false_discoveries(13, permutations=21) <= 0.08
