import logging

import numpy as np
import pytest
from loading import BASE, lda_score, load, names, refusal, saved, trees
from pytest import approx

from bayesbench.data.load import load_data
from bayesbench.data.reading import Reading
from helpers import CASES, write


def first_column(*cells, **options):
    rows = [f"{cell},{row * 0.37 % 1:.2f},{'aab'[row % 3]}" for row, cell in enumerate(cells)]
    frame = load(write("t.csv", "\n".join(["site,x,class", *rows])), **options).table.to_frame()
    return frame["site"].astype(object).where(frame["site"].notna(), None).tolist()


def test_a_question_mark_is_missing():
    file = CASES / "question_mark.data"
    assert np.argwhere(np.isnan(load(file).table.values)).tolist() == [[6, 0]]
    assert "line 7 (data row 6, counting from 0), column '0' has no value" in refusal(file, missing="error")
    assert load(file, missing="drop").samples.tolist() == [row for row in range(20) if row != 6]


def test_the_summary_names_categories_and_gaps(caplog):
    caplog.set_level(logging.INFO, "bayesbench")
    data = load(saved(BASE.assign(soil=["clay", "sand", "None", ""] * 5)))
    assert data.table.feature_names == ["x1", "x2", "soil=None", "soil=clay", "soil=sand"]
    assert caplog.messages == [
        "t: 20 rows, 3 features, target 'label'.",
        "2 classes: a (10), b (10).",
        "Categories: soil (3 values). 5 missing values in soil.",
    ]
    caplog.clear()
    load_data("t.csv", Reading(), brief=True)
    assert caplog.messages == ["t: 20 rows, 3 features, 2 classes, target 'label'."]


def test_na_among_words_is_a_word():
    assert lda_score("region_na.csv") == approx(0.89, abs=0.05)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["EU", "NA", "?", ""], ["EU", "NA", None, None]),
        (['"EU"', "NA", '"AS"', '"EU"'], ["EU", None, "AS", "EU"]),
        (['"EU"', "NA", '"NA"', '"EU"'], ["EU", None, "NA", "EU"]),
        (["1.5", "NA", "2", "null"], [1.5, None, 2, None]),
        (["TRUE", "NA", "FALSE", "TRUE"], [1, None, 0, 1]),
        (["NA"] * 300 + ["EU"], ["NA"] * 300 + ["EU"]),
        (["NA"] * 300 + ["2.5"], [None] * 300 + [2.5]),
    ],
)
def test_what_na_means_in_a_feature(cells, expected):
    assert first_column(*cells) == expected


def test_categories_that_look_alike_are_one_and_letter_case_is_asked_about():
    assert first_column("far east", "Öland", "far\xa0east", "O\u0308land") == ["far east", "Öland"] * 2
    cells = ["far east", "Öland", "Far East", "Öland"]
    assert first_column(*cells, labels="merge") == ["far east", "Öland"] * 2
    assert first_column(*cells, labels="exact") == cells
    assert "'site' has values that look alike: 'Far East' / 'far east'. Use --labels" in refusal("t.csv")


def test_numbers_may_be_categories():
    assert lda_score("coded_category.csv", "--categorical clinic") == approx(0.95, abs=0.05)
    assert first_column("007", "12", "NA", "007", categorical=("site",)) == ["007", "12", None, "007"]


def test_one_message_names_every_column_of_numbers_and_words():
    file = CASES / "capped_levels.csv"
    assert "use --categorical doors --categorical seats;" in refusal(file)
    for option in ("categorical", "keep"):
        columns = load(file, **{option: ("doors", "seats")}).table.columns
        assert [column.categories for column in columns[:2]] == [("2", "3", "4", "5more"), ("2", "4", "more")]


def test_one_message_names_every_infinite_or_empty_cell_by_column():
    for value, options, finding in ((np.inf, {}, "is infinite"), (np.nan, {"missing": "error"}, "has no value")):
        table = trees()
        table.loc[2, "girth"] = table.loc[5, "shade"] = value
        assert f"column 'girth' {finding}; column 'shade' (data row 5) {finding}." in refusal(saved(table), **options)


@pytest.mark.parametrize(
    ("options", "finding"),
    [
        ({"keep": ("girth",)}, "'girth' is a feature anyway, so --keep has no effect on it"),
        ({"keep": ("soil",)}, "'soil' is categories anyway, so --keep has no effect on it"),
        ({"categorical": ("soil",)}, "'soil' is categories anyway, so --categorical has no effect on it"),
        ({"keep": ("blank",)}, "'blank' is empty, so --keep has no effect on it"),
        ({"categorical": ("kind",)}, "'kind' is the class, so --categorical has no effect on it"),
        ({"drop": ("kind",)}, "'kind' is the class, so --drop has no effect on it"),
        ({"keep": ("soil",), "drop": ("soil",)}, "'soil' is left out by --drop, so --keep has no effect on it"),
        ({"keep": ("soil",), "group": "soil"}, "'soil' gives the groups, so --keep has no effect on it"),
    ],
)
def test_an_option_with_no_effect_is_refused(options, finding):
    file = saved(trees().assign(soil=["clay", "sand"] * 12, blank=None))
    assert finding in refusal(file, target="kind", **options)


def test_keep_on_numbers_points_to_categorical():
    assert "use --categorical clinic" in refusal(CASES / "coded_category.csv", keep=("clinic",))


def test_dates_and_free_text_are_left_out_unless_kept():
    file = saved(trees().assign(day=["2026-03-01", "2026-03-02"] * 12, note=[f"no {at}!" for at in range(24)]))
    assert names(load(file, target="kind")) == ["girth", "shade"]
    assert names(load(file, target="kind", keep=("day", "note"))) == ["girth", "shade", "day", "note"]
    assert "Turn free text into numbers first" in refusal(file, target="kind", drop=("girth", "shade"))


def test_a_column_of_ticks_and_gaps_is_noticed(caplog):
    load(saved(trees().assign(pruned=["x", "", ""] * 8)), target="kind")
    assert "hold one value or none, and so tell most models nothing: pruned." in caplog.text
