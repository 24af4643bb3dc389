"""Tables on which a Gaussian for every column gives no score, or a bad one."""

from dense_tables import mixed_table
from pytest import approx

from helpers import CASES, cli, error, one, run


def test_lda_uses_a_flag_that_marks_one_class():
    result = cli("run --plugin lda --param gamma=0 --dataset", CASES / "flag_marks_one_class.csv")
    assert "wings marks one class, with no variance within any class" in result.stderr
    assert one("SELECT mean FROM summary WHERE metric = 'accuracy'") == approx(0.967, abs=5e-4)


def test_lda_uses_a_copy_of_the_class_that_is_kept():
    assert "'x2' is a copy of the class" in error("run --plugin lda --dataset", CASES / "separator_constant.csv")
    [result] = run("--plugin lda --keep x2 --dataset", CASES / "separator_constant.csv")
    assert (result["mean"], result["failed"]) == (1.0, 0)


def test_rare_categories_do_not_mislead_naive_bayes():
    [result] = run("--plugin naive_bayes --dataset", CASES / "nb_rare_levels.csv")
    assert result["mean"] == approx(0.90, abs=0.02)


def test_every_model_of_tables_gets_the_categories_and_gaps():
    X, y = mixed_table(0, rows=120)
    X.assign(label=y).to_csv("mixed.csv", index=False)
    results = run("--plugin naive_bayes,kernel_nb,aode,tan,auto --dataset mixed.csv --target label --folds 2")
    assert [each["failed"] for each in results] == [0] * 5
    assert "alpha" in results[0]["best_params"]
    assert min(each["mean"] for each in results) > 0.45  # A third is chance.
