"""Tables on which a Gaussian for every column gives no score, or a bad one."""

import pandas as pd
from pytest import approx
from sklearn.model_selection import StratifiedKFold, cross_val_score

from bayesbench_classifiers import NaiveBayes
from helpers import CASES, cli, one, run


def test_lda_uses_a_flag_that_marks_one_class():
    result = cli("run --plugin lda --param gamma=0 --dataset", CASES / "flag_marks_one_class.csv")
    assert "wings marks one class" in result.stderr
    assert one("SELECT mean FROM summary WHERE metric = 'accuracy'") == approx(0.967, abs=5e-4)


def test_lda_uses_a_copy_of_the_class_that_is_kept():
    [result] = run("--plugin lda --keep x2 --dataset", CASES / "separator_constant.csv")
    assert (result["mean"], result["failed"]) == (1.0, 0)


def test_rare_categories_do_not_mislead_naive_bayes():
    X = pd.read_csv(CASES / "nb_rare_levels.csv")
    y, folds = X.pop("class"), StratifiedKFold(5, shuffle=True, random_state=17)
    assert cross_val_score(NaiveBayes(), X, y, cv=folds).mean() == approx(0.90, abs=0.02)
