import numpy as np
import pandas as pd
import pytest
from loading import BASE, LINES, load, names, refusal, saved

from helpers import CASES, cli, column, error, query, run, write

LONG_IDS = [1234567890123456780 + row // 2 for row in range(20)]


def test_groups_and_given_folds_are_not_features():
    saved(BASE.assign(site=list("pqrs") * 5, part=["train", "train", "train", "test"] * 5))
    assert "2 features" in cli("run --plugin qdf --dataset t.csv --group site --folds 4 --drop part").stderr
    assert column("SELECT count(DISTINCT sample % 4) FROM predictions GROUP BY fold") == [1] * 4
    run("--plugin qdf --dataset t.csv --fold-column part --drop site")
    assert query("SELECT fold, sample FROM predictions WHERE sweep_id = 2") == [(0, row) for row in range(3, 20, 4)]


def test_long_group_ids_stay_apart():
    table = BASE.assign(who=LONG_IDS)
    table.to_parquet("t.parquet")
    table.astype({"who": str}).to_excel("t.xlsx", index=False)
    header = "@relation t\n@attribute x1 real\n@attribute x2 real\n@attribute label {a,b}\n@attribute who integer\n"
    write("t.arff", header + "@data\n" + "".join(f"{line},{who}\n" for line, who in zip(LINES[1:], LONG_IDS)))
    expected = [row // 2 for row in range(20)]
    for source in (saved(table), "t.parquet", "t.xlsx", "t.arff", table):
        assert load(source, group="who").groups.tolist() == expected
    assert load(BASE, group=[2**63 + 9 - row // 2 for row in range(18)] + [-1, -1]).groups[::2].tolist() == [
        *range(9, -1, -1)
    ]


def test_group_ids_that_were_saved_as_floats_are_refused():
    file = saved(BASE.assign(who=np.array(LONG_IDS, dtype=float)))
    assert "Save the IDs as text or as integers" in refusal(file, group="who")


def test_a_row_with_no_group_is_named():
    file = saved(BASE.assign(who=["1", "2", "NA", "3"] * 5))
    assert "line 4 (data row 2, counting from 0), column 'who' has no value for --group" in refusal(file, group="who")


def test_a_flag_may_be_two_folds_or_one_split():
    file = CASES / "test_indicator.csv"
    message = error("run --plugin lda --fold-column testIndicator --dataset", file)
    assert "--fold-column testIndicator:test=1" in message and "--fold-column testIndicator:folds" in message
    flags = pd.read_csv(file)["testIndicator"].to_numpy()
    for option, expected in (("test=1", flags - 1), ("test=0", -flags), ("folds", flags)):
        data = load(file, fold_column=f"testIndicator:{option}")
        assert (data.given_folds.tolist(), names(data)) == ([expected.tolist()], ["x1", "x2"])
    assert load(file, fold_column=flags, drop=("testIndicator",)).given_folds.tolist() == [flags.tolist()]
    assert "must mark some rows but not all. The column holds 0, 1." in refusal(
        file, fold_column="testIndicator:test=2"
    )


def test_every_flag_is_named():
    table = BASE.assign(a=[True, False] * 10, b=["no", "yes"] * 10)
    assert "--fold-column a:test=True,b:test=yes." in refusal(table, fold_column="a,b")
    assert load(saved(table), fold_column="a:test=true,b:test=yes").given_folds[:, :2].tolist() == [[0, -1], [-1, 0]]


@pytest.mark.parametrize("given", ["one,two", "one, two", ["one", "two"]])
def test_each_fold_column_is_a_repeat(given):
    table = BASE.assign(one=["train", "train", "test", "test"] * 5, two=[0, -1, 0, -1] * 5)
    data = load(saved(table), fold_column=given)
    assert (data.given_folds[:, :4].tolist(), names(data)) == ([[-1, -1, 0, 0], [0, -1, 0, -1]], ["x1", "x2"])


@pytest.mark.parametrize("name", ["one,two", "one:folds", "one:test=1"])
def test_a_column_with_that_very_name_wins(name):
    data = load(saved(BASE.assign(**{name: [10, 2] * 10})), fold_column=name)
    assert data.given_folds.tolist() == [[1, 0] * 10]


def test_repeats_need_the_same_number_of_folds():
    table = BASE.assign(one=[1, 2] * 10, two=[1, 2, 3, 4] * 5)
    assert "one gives 2, two gives 4" in refusal(table, fold_column="one,two")


def test_folds_may_not_cut_through_groups():
    saved(BASE.assign(plot=np.arange(20) // 4, fold=[1, 2] * 10))
    assert "different folds" in error("run --plugin lda --dataset t.csv --group plot --fold-column fold")
