import numpy as np
import pandas as pd
import pytest
from loading import BASE, assert_as_base, labels, load, refusal, trees

from helpers import CASES


def test_a_cell_that_holds_a_number_is_never_read_as_text():
    assert load(CASES / "typed_numbers.xlsx").table.values[:3].tolist() == [[1.125, 0.5], [2, 1.5], [3.375, 2.5]]


@pytest.mark.parametrize("name", ["t.xlsx", "t.ods"])
def test_numbers_and_text_in_one_column(name):
    pd.DataFrame({"x": [1.125, "0,5", "1.250", "NA"], "class": list("abab")}).to_excel(name, index=False)
    np.testing.assert_equal(load(name).table.values.ravel(), [1.125, 0.5, 1250, np.nan])


def test_unreadable_cells_are_named(caplog):
    assert load(CASES / "cells.xlsx").labels == ["007", "1", "NA", "TRUE"]
    assert "an error in B2 and a formula with no saved value in B3" in caplog.text
    assert "an error in B2" in refusal(CASES / "cells.xlsx", missing="error")


def test_a_stray_word_is_named_by_its_sheet_row():
    table = BASE.astype({"x2": object})
    table.loc[3, "x2"] = "oops"
    table.to_excel("t.xlsx", index=False, startrow=2)
    assert "sheet row 7 (data row 3, counting from 0), column 'x2' holds 'oops'" in refusal("t.xlsx")


def test_several_sheets_need_a_choice():
    with pd.ExcelWriter("t.xlsx") as book:
        BASE[:15].to_excel(book, sheet_name="old", index=False)
        BASE.to_excel(book, sheet_name="new", index=False)
    assert "old, new. Pick one with --sheet" in refusal("t.xlsx")
    assert_as_base("t.xlsx", sheet="new")


def test_a_merged_cell_belongs_to_each_of_its_rows():
    clean = trees()
    clean.set_index(["kind", "girth"]).to_excel("merged.xlsx")
    data = load("merged.xlsx", target="kind")
    assert data.table.values.tolist() == clean[["girth", "shade"]].to_numpy().tolist()
    assert labels(data) == list(clean["kind"])
