import csv

import numpy as np
import pandas as pd
import pytest
from loading import BASE, LINES, labels, load, refusal, saved, trees

import bayesbench
from helpers import CASES, cli, column, error, one, run, write


def with_labels(*cells, header="x,class"):
    return write("t.csv", "\n".join([header, *(f"{row}.5,{cell}" for row, cell in enumerate(cells))]))


def test_na_and_none_are_classes():
    run("--plugin lda --dataset", CASES / "na_labels.csv")
    found = column("SELECT DISTINCT actual FROM predictions")
    assert len(found) == 4 and {"NA", "None"} <= set(found)


def test_rs_bare_na_is_no_label():
    data = load(CASES / "r_na_label.csv")
    assert (len(data.y), data.labels) == (54, ["no", "yes"])


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0", "NA", "1", "0"], [0, 1, 0]),
        (["TRUE", "NA", "FALSE"], ["TRUE", "FALSE"]),
        (['"EU"', "NA", '"NA"', '"EU"'], ["EU", "NA", "EU"]),
        (["EU", "NA", "EU"], ["EU", "NA", "EU"]),
    ],
)
def test_what_na_means_depends_on_its_company(cells, expected):
    assert labels(load(with_labels(*cells))) == expected


def test_a_file_with_quotes_around_every_cell_keeps_na_as_a_word():
    saved(BASE.assign(label=["EU", "NA"] * 10), quoting=csv.QUOTE_ALL)
    assert load("t.csv").labels == ["EU", "NA"]


@pytest.mark.parametrize("choice", [None, "exact", "merge"])
def test_spaces_and_normal_forms_make_no_difference(choice):
    file = with_labels("Öl", " Öl ", "O\u0308l", "gas", "gas\xa0")
    assert labels(load(file, labels=choice)) == ["Öl", "Öl", "Öl", "gas", "gas"]


@pytest.mark.parametrize(("case", "spellings"), [("label_spellings", "'1' / '1.0'"), ("label_codes", "'1.1' / '1.10'")])
def test_ambiguous_spellings_stop(case, spellings):
    file = CASES / f"{case}.csv"
    message = error("run --plugin lda --dataset", file)
    assert spellings in message and "--labels" in message
    assert set(spellings.replace("'", "").split(" / ")) <= set(load(file, labels="exact").labels)


def test_full_width_letters_are_look_alikes():
    assert "'ash' / 'ａｓｈ'" in refusal(with_labels("ash", "ａｓｈ", "elm"))


def test_merging_keeps_the_most_common_spelling(caplog):
    assert labels(load(with_labels("Ash", "ash", "ash", "elm"), labels="merge")) == ["ash", "ash", "ash", "elm"]
    assert "most common spelling: 'ash' / 'Ash'" in caplog.text


def test_a_final_full_stop_is_a_look_alike():
    train, test = CASES / "dot_train.csv", CASES / "dot_test.csv"
    message = refusal(train, test=test)
    assert "'low' / 'low.'" in message and "--labels merge" in message
    data = load(train, test=test, labels="merge")
    assert (data.labels, data.test_rows, labels(data)[40:42]) == (["high", "low"], 20, ["low", "high"])
    assert load(test, test=train, labels="merge").training_identity == load(test).identity


def test_test_labels_that_match_none_are_refused():
    saved(trees().assign(kind=["oak", "fir"] * 12), "test.csv")
    assert "'fir', 'oak', but t.csv has 'ash', 'elm'. None match" in refusal(saved(trees()), test="test.csv")


def test_declared_classes_are_exact():
    write("t.arff", "@relation t\n@attribute x numeric\n@attribute class {hid,hId}\n@data\n1,hid\n2,hId\n")
    pd.DataFrame({"x": [1, 2], "class": ["hid", "hId "]}).to_parquet("t.parquet")
    for source in ("t.arff", "t.parquet", ([[1], [2]], ["hid", "hId"])):
        assert load(source).labels == ["hId", "hid"]
    assert "'hid' / 'hId'" in refusal(with_labels("hid", "hId"))


def test_whole_numbers_sort_as_numbers():
    assert load(CASES / "label_order.csv").classes.tolist() == [1, 2, 10]


def test_rows_without_a_label_keep_the_others_numbers():
    result = cli("run --plugin qdf --dataset", write("t.csv", "\n".join([*LINES[:3], "1,2,", *LINES[4:]])))
    assert "1 row with no label" in result.stderr
    assert sorted(column("SELECT sample FROM predictions")) == [row for row in range(20) if row != 2]


def test_labels_in_another_order_than_their_rows_are_refused():
    clean = trees()
    assert "different orders" in refusal((clean[["girth"]], clean["kind"].sample(frac=1, random_state=0)))


def test_3755_classes_keep_every_label():
    y = np.array([chr(0x4E00 + code) for code in range(3755)]).repeat(4)
    generator = np.random.default_rng(0)
    X = generator.normal(size=(3755, 6)).repeat(4, axis=0) * 100 + generator.normal(size=(len(y), 6))
    result = bayesbench.run("mqdf2", (X, y), {"h": 1, "k": 1}, folds=2)
    assert column("SELECT predicted FROM predictions ORDER BY sample") == y.tolist()
    assert one("SELECT sum(correct AND actual = predicted) FROM predictions") == len(y)
    assert result.predictions().sort_values("sample")["predicted"].tolist() == y.tolist()
    assert result.winners["corrected"][0] == 1
