"""A test file and new rows are read as the training table was."""

import io
import sys

import numpy as np
import pandas as pd
import pytest
from loading import BASE, labels, load, refusal, saved

from bayesbench.data.load import load_rows
from bayesbench.data.reading import Reading
from helpers import CASES, csv_rows, write


def new_values(rows, data):
    return load_rows(rows, data, Reading()).table.values.tolist()


def test_new_rows_take_the_training_files_decimal_mark():
    rows = csv_rows("predict --plugin lda", CASES / "decimal_new.csv", "--dataset", CASES / "decimal_train.csv")
    assert [row["predicted"] for row in rows] == ["dear", "cheap"]
    data = load(CASES / "decimal_train.csv")
    assert data.schema.read(pd.DataFrame({"size": [5], "price": ["1.450"]})).values.tolist() == [[5, 1450]]


def test_a_test_file_takes_it_too_unless_it_shows_its_own():
    train = CASES / "decimal_train.csv"
    assert load(train, test=write("t.csv", "size;price;kind\n5;1.450;dear")).table.values[-1].tolist() == [5, 1450]
    assert load(train, test=write("t.csv", "size,price,kind\n5.5,1.450,dear")).table.values[-1].tolist() == [5.5, 1.45]


@pytest.mark.parametrize("header", ["x1,x2,zone,code\n", ""])
def test_categories_keep_their_spelling_where_the_new_rows_alone_look_like_numbers_or_gaps(header):
    table = BASE.assign(zone=["EU", "NA"] * 10, code=["01", "1", "x", "y"] * 5)
    data = load(saved(table), categorical=("code",), labels="exact")
    assert new_values(write("new.csv", f"{header}0.5,1.5,NA,01\n2.5,3.5,NA,1\n"), data) == [
        [0.5, 1.5, 1, 0],
        [2.5, 3.5, 1, 1],
    ]


def test_a_coded_category_matches_in_any_number_format(caplog):
    data = load(saved(BASE.assign(clinic=[1, 2] * 10)), categorical=("clinic",))
    rows = pd.DataFrame({"x1": 0.5, "x2": 0.5, "clinic": [2.0, np.nan, 9.0]})
    np.testing.assert_equal(np.array(new_values(saved(rows, "new.csv"), data))[:, 2], [1, np.nan, -1])
    assert "'9.0' did not occur in training" in caplog.text


def test_text_with_commas_does_not_change_the_mark_of_a_table_with_points():
    data = load(saved(BASE.assign(ticked=["1,2", "none at all", "all", "all"] * 5)))
    assert new_values(write("new.csv", "x1,x2,ticked\n1.450,2,all\n"), data) == [[1.45, 2, 1]]


def test_rows_come_from_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"x2,x1\n2.5,1.5\n")))
    rows = load_rows("-", load(CASES / "base.csv"), Reading())
    assert (rows.name, rows.table.values.tolist()) == ("standard input", [[1.5, 2.5]])


def test_a_test_file_may_lack_a_header_and_have_a_new_class():
    data = load(CASES / "base.csv", test=write("t.csv", "0.5,1.5,b\n2.5,3.5,0a\n"))
    assert (labels(data)[0], labels(data)[-2:], data.given_folds[0, -3:].tolist()) == ("a", ["b", "0a"], [-1, 0, 0])


def test_a_test_file_must_keep_a_row():
    message = refusal(CASES / "base.csv", test=saved(BASE.assign(x1=np.nan)), missing="drop")
    assert "Every row of t.csv has a gap" in message


def test_a_test_file_must_have_the_columns():
    assert "lacks the columns 'x2'" in refusal(CASES / "base.csv", test=saved(BASE.drop(columns="x2")))
    assert "lacks the class column 'label'" in refusal(CASES / "base.csv", test=saved(BASE.drop(columns="label")))
