import pytest

from helpers import CASES, cli, column, error, one, run


def test_one_class_is_refused_before_any_work(tmp_path):
    assert "two classes are needed" in error("run --plugin lda --dataset", CASES / "one_class.csv")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("case", ["singleton", "rare_class"])
def test_rare_classes_are_named_and_still_scored(case):
    result = cli("run --plugin lda,parzen,mqdf2,qdf --dataset", CASES / f"{case}.csv", status=1)
    assert "the class 'c'" in result.stderr
    assert column("SELECT DISTINCT classifier FROM failures") == ["qdf"]
    assert one("SELECT count(*) FROM scores WHERE value IS NULL") == 0
    assert one("SELECT count(DISTINCT classifier) FROM summary WHERE metric = 'log_loss'") == 3


def test_labels_are_not_ordered_as_text():
    assert run("--plugin lda --metric log_loss --dataset", CASES / "label_order.csv")[0]["mean"] < 0.01
