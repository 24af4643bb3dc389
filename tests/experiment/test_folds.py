import numpy as np
import pandas as pd
import pytest
from pytest import approx
from sklearn import model_selection

import bayesbench
from bayesbench_classifiers import MQDF1
from helpers import blobs, cli, column, query, run
from sample_plugins import Spy


@pytest.mark.parametrize(
    ("options", "splitter"),
    [
        ({"repeats": 3}, model_selection.RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=5)),
        ({"cv": "kfold", "repeats": 2}, model_selection.RepeatedKFold(n_splits=4, n_repeats=2, random_state=5)),
        ({"group": np.arange(60) % 13}, model_selection.StratifiedGroupKFold(4, shuffle=True, random_state=5)),
    ],
)
def test_folds_are_scikit_learns(options, splitter):
    X, y = blobs(0)
    stored = bayesbench.run("qdf", (X, y), folds=4, seed=5, **options).predictions()
    folds = [rows["sample"].tolist() for _, rows in stored.groupby(["repeat", "fold"])]
    assert folds == [test.tolist() for _, test in splitter.split(X, y, options.get("group"))]


def test_training_sizes_are_sweeps_on_the_same_test_rows():
    Spy.seen.clear()
    result = bayesbench.run(Spy, "iris", train_size=[12, 0.5, 1], folds=2, jobs=1)
    assert [len(X) for X in Spy.seen] == [12, 12, 38, 38, 75, 75]
    assert {tuple(row) for row in Spy.seen[0]} <= {tuple(row) for row in Spy.seen[2]}
    assert column("SELECT train_size FROM sweeps") == [12, 0.5, 1]
    assert len({tuple(each.predictions()["sample"]) for each in result}) == 1


@pytest.mark.parametrize(
    ("splitter", "folds", "repeats"),
    [
        (model_selection.TimeSeriesSplit(3, gap=2), 3, 1),
        (model_selection.ShuffleSplit(4, test_size=0.4, random_state=0), 1, 4),
        (model_selection.RepeatedKFold(n_splits=3, n_repeats=2, random_state=0), 3, 2),
    ],
)
@pytest.mark.parametrize("as_pairs", [False, True])
def test_any_splitter_scores_as_in_scikit_learn(splitter, folds, repeats, as_pairs):
    X, y = blobs(0, rows=90)
    result = bayesbench.run("mqdf1", (X, y), {"h": [0.3, 1]}, cv=list(splitter.split(X)) if as_pairs else splitter)
    expected = model_selection.cross_val_score(MQDF1(h=1), X, y, cv=splitter)
    assert result.scores({"h": 1}).query("metric == 'accuracy'")["value"].tolist() == approx(expected)
    assert query("SELECT folds, repeats FROM sweeps") == [(folds, repeats)]
    low, high = result.winners["interval"][0]
    assert low < result.winners["corrected"][0] < high


@pytest.mark.parametrize(
    ("cv", "message"),
    [
        ([(range(40), range(30, 60))], "tests rows that it trains on"),
        ([([0, 1], [99])], "from 0 to 59"),
        (5.5, "cv must be"),
    ],
)
def test_a_split_that_makes_no_sense_is_refused(cv, message):
    with pytest.raises(bayesbench.BayesbenchError, match=message):
        bayesbench.run("lda", blobs(0), cv=cv)


def test_several_fold_columns_are_repeats_whose_test_rows_may_overlap():
    X, y = blobs(0)
    tests = {"a": np.arange(60) < 20, "b": np.arange(60) % 3 == 0}
    splits = {name: np.where(is_test, "test", "train") for name, is_test in tests.items()}
    pd.DataFrame(X).add_prefix("x").assign(**splits, label=y).to_csv("t.csv", index=False)
    mqdf1, _ = run("--plugin mqdf1,lda --param h=1 --dataset t.csv --fold-column a,b")
    assert mqdf1["mean"] == approx(np.mean([MQDF1(h=1).fit(X[~t], y[~t]).score(X[t], y[t]) for t in tests.values()]))
    assert "2 given splits: corrected t-test" in cli("compare").stdout


def test_no_fold_of_few_groups_is_empty():
    groups = np.repeat(np.arange(6), [30, 2, 2, 2, 12, 12])
    for seed in range(5):
        stored = bayesbench.run("lda", blobs(seed), {"gamma": 1}, group=groups, folds=6, seed=seed).predictions()
        assert stored["fold"].nunique() == 6
