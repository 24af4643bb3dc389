import logging

import pytest
from loading import load, names, refusal, saved, trees

from helpers import CASES, write


def test_an_outcome_beside_the_last_column_stops():
    file = CASES / "outcome_first.csv"
    assert "could be 'Survived' or 'Port'. Pick one with --target" in refusal(file)
    assert load(file, target="Survived").labels == ["0", "1"]
    assert load(file, drop=("Survived",)).target == "Port"


@pytest.mark.parametrize("name", ["outcome", "Diagnosis", "is_fraud", "Churn Label"])
def test_names_of_outcomes(name):
    table = trees()
    table.insert(0, name, [0, 1] * 12)
    assert f"could be {name!r} or 'kind'" in refusal(saved(table))


def test_a_measurement_with_such_a_name_is_a_feature():
    assert load(saved(trees().rename(columns={"girth": "survival"}))).target == "kind"


def test_a_usual_name_wins_and_other_likely_columns_are_named(caplog):
    caplog.set_level(logging.INFO, "bayesbench")
    table = trees().rename(columns={"kind": "class"}).assign(outcome=[0, 1] * 12, status=list("pqr") * 8)
    assert load(saved(table)).target == "class"
    assert "If the class is rather 'outcome', 'status', name it with --target." in caplog.text


def test_a_first_column_with_no_name_may_hold_the_class():
    data = load(CASES / "label_unnamed_first.data")
    assert (len(data.y), names(data), data.labels) == (40, ["x1", "x2"], ["a", "b"])
    rows = "".join(f"{'ab'[row % 2]},{row}.5,{row % 3}\n" for row in range(12))
    assert "could be 'Unnamed: 0' or 'n'" in refusal(write("t.csv", "x,n\n" + rows))


@pytest.mark.parametrize(
    ("last", "doubt"),
    [(["seen twice", "check"] + [None] * 22, "only 2 of its 24 rows"), (["2024-05-01", "2024-05-02"] * 12, "dates")],
)
def test_notes_and_dates_at_the_end_are_not_the_class(last, doubt):
    message = refusal(saved(trees().assign(last=last)))
    assert doubt in message and "may be 'kind'" in message
