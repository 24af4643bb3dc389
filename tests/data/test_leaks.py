import logging

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from loading import lda_score, load, names, refusal, saved, trees
from pytest import approx

from bayesbench.data.matrix import count_duplicates
from helpers import CASES

ROWS = 120
GENERATOR = np.random.default_rng(1)
WITH_GAPS = 1000 + GENERATOR.integers(1, 8, ROWS).cumsum()
AREAS = GENERATOR.choice(np.arange(20_000, 90_000), ROWS, replace=False)
AGES = np.sort(GENERATOR.integers(18, 90, ROWS))


def table_with(name, values, position=1):
    table = trees(ROWS)
    table.insert(position, name, values)
    return table


@pytest.mark.parametrize(
    ("case", "left_out", "score"),
    [
        ("concat_index.csv", "Unnamed: 0 (row numbers)", 0.41),
        ("id_gaps.csv", "case_no (row numbers)", 0.40),
        ("named_index.parquet", "patient (the index)", 0.48),
    ],
)
def test_ids_give_no_score(case, left_out, score, caplog):
    assert lda_score(case) == approx(score, abs=0.05)
    load(CASES / case)
    assert f"Left out of {case}: {left_out}." in caplog.text


def test_an_id_is_left_out_unless_kept():
    assert lda_score("id_leak.csv", "--param gamma=0") == approx(0.5, abs=0.13)
    assert lda_score("id_leak.csv", "--param gamma=0 --keep Id") == approx(0.975)


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("zq", WITH_GAPS),
        ("zq", WITH_GAPS[::-1]),
        ("zq", np.where(np.arange(ROWS) == 7, np.nan, WITH_GAPS)),
        ("zq", np.r_[WITH_GAPS[:60], WITH_GAPS[59:-1]]),
        ("zq", np.r_[np.arange(70), np.arange(30), np.arange(20)]),
        ("zq", GENERATOR.permutation(ROWS)),
        ("visit_date", 45_000 + np.arange(ROWS) // 4),
        ("TicketNo", AREAS),
        ("patient", np.sort(AREAS)),
        ("", GENERATOR.permutation(np.arange(ROWS) % 40)),
    ],
)
def test_a_clear_id_is_left_out_under_any_name(name, values):
    table = table_with(name, values)
    assert names(load(saved(table))) == names(load(table)) == ["girth", "shade"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("zq", AREAS),
        ("area_px", np.sort(AREAS)),
        ("zq", AGES),
        ("Year", 1900 + np.arange(ROWS)),
        ("zq", np.arange(ROWS) % 24),
    ],
)
def test_a_measurement_stays(name, values):
    assert names(load(saved(table_with(name, values, 0)))) == [name, "girth", "shade"]


@pytest.mark.parametrize("values", [AREAS, np.r_[AREAS[1:], AREAS[-1]]])
def test_a_doubtful_column_stops_and_either_answer_works(values):
    file = saved(table_with("zq", np.sort(values)))
    assert "Use --drop zq if it is one, or --keep zq for a measurement" in refusal(file)
    assert names(load(file, keep=("zq",))) == ["girth", "zq", "shade"]
    assert names(load(file, drop=("zq",))) == ["girth", "shade"]


def test_distinct_whole_numbers_at_the_start_of_a_headerless_file_are_an_id():
    assert names(load(saved(table_with("n", AREAS, 0), header=False))) == ["1", "2"]
    assert names(load(saved(table_with("n", AREAS, 1), header=False))) == ["0", "1", "2"]


def test_arrays_are_taken_as_given(caplog):
    y = np.arange(ROWS) // 60
    assert names(load((np.c_[np.arange(ROWS), y], y))) == ["x0", "x1"]
    assert "x1 gives the class away" in caplog.text


def test_a_parquet_index_can_have_a_role():
    table_with("visit", np.arange(ROWS) // 3).set_index("visit").to_parquet("t.parquet")
    assert load("t.parquet", group="visit").groups.tolist() == [row // 3 for row in range(ROWS)]
    assert names(load("t.parquet", keep=("visit",))) == ["visit", "girth", "shade"]


@pytest.mark.parametrize("name", ["patient", "plot_id", "SubjectNo"])
def test_an_id_that_nearly_fixes_the_class_needs_groups(name):
    table = table_with(name, [f"p{row // 6}" for row in range(ROWS)])
    table.loc[[3, 70], "kind"] = ["elm", "ash"]
    assert f"must stay in one fold: use --group {name}." in refusal(saved(table))
    assert names(load("t.csv", group=name)) == names(load("t.csv", drop=(name,))) == ["girth", "shade"]
    assert names(load("t.csv", fold_column=np.arange(ROWS) // 6 % 2)) == ["girth", "shade"]


def test_a_coded_category_does_not_stop_a_run_even_if_one_class_is_rare(caplog):
    table = table_with("store_id", np.arange(ROWS) % 12).assign(kind=["elm"] * 6 + ["ash"] * (ROWS - 6))
    assert names(load(saved(table))) == ["girth", "shade"]
    assert "use --group store_id. If it is a category, use --categorical store_id" in caplog.text
    assert load("t.csv", categorical=("store_id",)).table.columns[1].width == 12


def test_a_copy_of_the_class_stops():
    file = CASES / "separator_constant.csv"
    assert "column 'x2' is a copy of the class" in refusal(file)
    assert names(load(file, keep=("x2",))) == ["x1", "x2"]


def test_every_copy_is_named_in_any_coding_and_with_gaps():
    table = table_with("code", np.repeat([7.5, 2], 60)).assign(latin=np.repeat(["Fraxinus", "Ulmus"], 60))
    table.loc[[0, 59, 119], "code"] = np.nan
    assert "Leave it out with --drop code --drop latin." in refusal(saved(table), target="kind")


def test_a_flag_for_one_class_of_three_is_a_feature(caplog):
    caplog.set_level(logging.INFO, "bayesbench")
    assert names(load(CASES / "flag_marks_one_class.csv")) == ["x1", "x2", "wings"]
    assert "wings marks one class (c)" in caplog.text


def test_duplicate_rows_are_noticed(caplog):
    load(pd.concat([trees(), trees()[:2]], ignore_index=True))
    assert "has 2 duplicate rows" in caplog.text


@given(arrays(float, st.tuples(st.integers(2, 60), st.integers(1, 6)), elements=st.sampled_from([0.0, -0.0, 1, 2.5])))
def test_duplicates_are_counted(X):
    assert count_duplicates(X) == len(X) - len(np.unique(X + 0.0, axis=0))
