import gzip
import sys
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loading import BASE, LINES, TEXT, XY, assert_as_base, labels, load, names, refusal
from scipy.io import savemat

from helpers import CASES, error, run, write

ARFF_HEADER = "@relation t\n@attribute x1 numeric\n@attribute x2 numeric\n@attribute kind {a, b}\n@data\n"


def test_every_format_gives_the_same_sweep():
    Path("t.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    for name in ("t.xlsx", "t.ods"):
        BASE.to_excel(name, index=False, startrow=2, startcol=1)
    BASE.to_parquet("t.parquet")
    BASE.astype({"label": "category"}).to_stata("t.dta", write_index=False)
    np.savez("t.npz", X=XY[0], y=XY[1])
    savemat("t.mat", {"meas": XY[0], "species": XY[1].astype(object)})
    savemat("columns.mat", {"X": XY[0].T, "Y": XY[1]})
    header = (
        "% note\n@RELATION t\n@ATTRIBUTE x1\treal [-9, 9] % cm\n@attribute 'x 2' numeric\n@attribute kind {a, b}\n"
        "@data\n"
    )
    write("t.arff", header + "\n".join(LINES[1:]) + " % last\n")
    files = sorted(Path().iterdir())
    results = run("--plugin lda --dataset", CASES / "base.csv", *(f"--dataset={file}" for file in files))
    assert [(each["sweep_id"], each["computed"]) for each in results[1:]] == [(1, 0)] * 9


@pytest.mark.parametrize(
    ("case", "shape", "classes", "first_row"),
    [
        ("sparse.svmlight", (40, 8), ["-1", "1"], [3, -1, -1, -1, -1, 1, 0, -1]),
        ("table.dta", (40, 2), ["a", "b"], [0.13, -0.13]),
        ("spaces.arff", (60, 2), ["a", "b"], [0.13, -0.13]),
        ("keel.dat", (40, 4), ["high", "low", "mid"], [0.13, -0.13, 0.64, 0.1]),
    ],
)
def test_cases_in_other_formats(case, shape, classes, first_row):
    data = load(CASES / case)
    assert (data.table.values.shape, data.labels, data.table.values[0].tolist()) == (shape, classes, first_row)


def test_arff_cases():
    sparse = load(CASES / "sparse.arff")
    assert (sparse.table.values[0].tolist(), labels(sparse)[0]) == ([1.5, 0], "a")
    assert load(CASES / "integer_fraction.arff").table.values[0, 0] == 1.9


@pytest.mark.parametrize("separator", ["\t", "   ", " ,\t"])
def test_arff_values_may_be_apart_by_blanks(separator):
    assert_as_base(write("t.arff", ARFF_HEADER + "\n".join(LINES[1:]).replace(",", separator)))


def test_keel_names_its_class_and_marks_its_gaps():
    header = "@relation t\n@attribute Kind{a,b}\n@attribute x real[0.0,9.0]\n@attribute n integer [0, 1]\n"
    data = load(write("t.dat", header + "@inputs x, n\n@outputs Kind\n@data\na, 1.5, 0\nb, <null>, 1\na, 2, 1\n"))
    assert data.target == "Kind"
    np.testing.assert_equal(data.table.values, [[1.5, 0], [np.nan, 1], [2, 1]])


def test_libsvm_needs_no_ending_and_its_test_file_need_not_mention_every_feature():
    write("train.txt", "+1 1:0.5 3:2\n-1 2:1.5\n+1 1:1 4:3\n")
    Path("test.svm").write_bytes(b"\xef\xbb\xbf# saved on an old Mac\r-1 2:7\r")
    data = load("train.txt", test="test.svm")
    assert names(data) == ["x1", "x2", "x3", "x4"]
    assert (data.table.values[-1].tolist(), labels(data)) == ([0, 7, 0, 0], [1, -1, 1, -1])


def test_an_orange_file_is_refused_with_advice_that_works():
    assert "is an Orange file, which can't be read as it is. Delete its lines 2 and 3" in refusal(CASES / "orange.tab")
    lines = (CASES / "orange.tab").read_text().splitlines()
    data = load(write("t.tab", "\n".join([lines[0], *lines[3:]])), target="kind")
    assert (len(data.y), data.labels) == (40, ["a", "b"])


@pytest.mark.parametrize(
    ("name", "kind", "way"),
    [
        ("t.sav", "an SPSS file", "Export"),
        ("t.sas7bdat", "a SAS file", "PROC EXPORT"),
        ("t.rds", "an R data file", "readRDS"),
        ("t.RData", "an R data file", "load("),
    ],
)
def test_other_programs_files_are_refused_by_name(name, kind, way):
    message = refusal(write(name, "\1\2"))
    assert f"{name} is {kind}" in message and way in message


@pytest.mark.parametrize("name", ["t.csv", "t.bin", "t.arff"])
def test_a_binary_file_is_not_asked_for_its_encoding(name):
    BASE.to_parquet(name)
    message = refusal(Path(name))
    assert f"{name} is a binary file" in message and "encoding" not in message


def test_parquet_values_keep_their_types():
    table = pd.DataFrame(
        {
            "text": ["0,5", "1,5", "2,5", "3,5"],
            "exact": [Decimal("1.125"), Decimal("2.250"), None, Decimal("1.000")],
            "wait": pd.to_timedelta([90, 30, None, 0.5], unit="s"),
            "site": [b"north", b"south", b"south", b"north"],
            "class": [b"a", b"b", b"a", b"b"],
        }
    )
    table.to_parquet("t.parquet")
    data = load("t.parquet")
    assert data.table.feature_names == ["text", "exact", "wait", "site=north", "site=south"]
    np.testing.assert_equal(data.table.values[:, 1:3], [[1.125, 90], [2.25, 30], [np.nan, np.nan], [1, 0.5]])
    assert data.labels == ["a", "b"]


def test_parquet_text_in_every_encoding():
    BASE.to_parquet("t.parquet", use_dictionary=False, column_encoding={"label": "DELTA_BYTE_ARRAY"})
    assert_as_base("t.parquet")


def test_every_column_of_lists_is_named_and_may_be_dropped():
    table = BASE.assign(tags=[[1, 2]] * 20, where=[{"x": 1}] * 20)
    table.to_parquet("t.parquet")
    for source in ("t.parquet", table, pd.read_parquet("t.parquet", dtype_backend="pyarrow")):
        message = refusal(source)
        assert "'tags' holds lists" in message and "--drop tags --drop where" in message
        assert_as_base(source, drop=("tags", "where"))


def test_matlab_objects_are_refused_with_the_way_to_save_them():
    assert "y = cellstr(y) or X = table2array(T)" in refusal(CASES / "categorical.mat")


@pytest.mark.parametrize(
    ("y", "expected"),
    [
        (np.array(["a", "", "b", "a"], dtype=object), ["a", "b", "a"]),
        (np.array(["a", " ", "b", "a"]), ["a", "b", "a"]),
        (np.array([1.0, np.zeros(0), 2.0, 1.0], dtype=object), [1, 2, 1]),
    ],
)
def test_an_empty_label_in_a_mat_file_is_no_class(y, expected):
    savemat("t.mat", {"X": XY[0][:4], "y": y})
    data = load("t.mat")
    assert (data.samples.tolist(), data.labels) == ([0, 2, 3], sorted(set(map(str, expected))))


@pytest.mark.parametrize(
    ("module", "file", "extra"), [("arff", "t.arff", "arff"), ("pyarrow.parquet", "t.parquet", "parquet")]
)
def test_a_missing_extra_names_its_install_line(module, file, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in error("run --plugin lda --dataset", write(file, ""))


def test_pickles_are_never_loaded():
    np.savez("t.npz", X=XY[0], y=XY[1].astype(object))
    assert "pickled" in error("run --plugin lda --dataset t.npz")


@settings(max_examples=150)
@given(
    st.binary(max_size=60),
    st.sampled_from(["csv", "csv.gz", "xlsx", "ods", "arff", "parquet", "npz", "mat", "dta", "svmlight"]),
)
def test_stray_bytes_are_refused_by_the_name_of_their_file(content, ending):
    Path(f"t.{ending}").write_bytes(content)
    assert f"t.{ending}" in refusal(f"t.{ending}")
