from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from loading import BASE, LINES, TEXT, assert_as_base, labels, load, saved, trees
from pytest import approx

from bayesbench import BayesbenchError
from helpers import CASES, cli, csv_rows, error, write


@pytest.mark.parametrize(
    "case",
    [
        "bom.csv",
        "title.csv",
        "semicolon_comma.csv",
        "aligned_header.txt",
        "header_trailing_comma.csv",
        "headerless.data",
        "numeric_header.csv",
    ],
)
def test_cases_read_as_base(case):
    assert "20 rows, 2 features" in cli("run --plugin qdf --dataset", CASES / case).stderr
    for plugin, mass in (("lda", 0.77387), ("qdf", 0.97428)):
        rows = csv_rows(f"predict --plugin {plugin} --db none.db", CASES / case, "--dataset", CASES / case)
        assert float(rows[3]["p_a"]) == approx(mass, abs=5e-6)


SAVED_AS = {
    "tabs": TEXT.replace(",", "\t"),
    "runs of tabs": "x1\tx2\tlabel\n" + "\n".join(line.replace(",", "\t\t") for line in LINES[1:]),
    "spaces and decimal commas": TEXT.replace(",", "   ").replace(".", ","),
    "comma and space": TEXT.replace(",", ", "),
    "padded": "\n".join(" , ".join(cell.ljust(6) for cell in line.split(",")) for line in LINES),
    "windows": TEXT.replace("\n", "\r\n"),
    "old mac": TEXT.replace("\n", "\r"),
    "excel's hint": "sep=;\n" + TEXT.replace(",", ";"),
    "padded title": "Run 7,,\nDate:,2026,\n,,\n" + TEXT,
    "title as wide as the table": "Bench, north wing, March\n" + TEXT,
    "title without a header": "Bench measurements\n" + "\n".join(LINES[1:]),
    "empty rows": "\n\n".join(LINES[:5]) + "\n,,\n" + "\n".join(LINES[5:]) + "\n,,\n\n",
    "trailing separators": TEXT.replace("\n", ",\n"),
    "trailing separators below the header": LINES[0] + "\n" + "".join(f"{line},\n" for line in LINES[1:]),
    "leading separators": "".join(f",{line}\n" for line in LINES),
    "quoted": "\n".join(",".join(f'"{cell}"' for cell in line.replace(".", ";").split(",")) for line in LINES).replace(
        ";", ","
    ),
    "class first, in capitals": BASE[["label", "x1", "x2"]].rename(columns=str.upper).to_csv(index=False),
    "pandas' index": BASE.to_csv(),
    "R's row names": LINES[0] + "\n" + "".join(f'"{at}",{line}\n' for at, line in enumerate(LINES[1:], 1)),
    "dates and names": BASE.assign(day="2026-03-01", who=[f"p{at}" for at in range(20)]).to_csv(index=False),
    "a footnote": TEXT + "Source: the bench\n",
    "typographic minus": TEXT.replace("-", "−"),
}


@pytest.mark.parametrize("style", SAVED_AS)
def test_text_as_people_save_it(style):
    Path("t.csv").write_bytes(SAVED_AS[style].encode())
    assert_as_base("t.csv")


def test_a_file_that_is_read_in_pieces_keeps_its_spellings_and_line_numbers():
    rows = 600_000
    lines = ["A title", "x,code,label", *(f"{row % 977}.25,{row % 3:02d},0{row % 2}" for row in range(rows))]
    data = load(write("t.csv", "\n".join([*lines, "1.5,n7,00"])), keep=("code",))
    assert data.labels == ["00", "01"]
    assert data.table.feature_names == ["x", "code=00", "code=01", "code=02", "code=n7"]
    assert data.table.one_hot()[:-1, 0].tolist() == [row % 977 + 0.25 for row in range(rows)]
    lines[400_001] += ",9"
    assert "line 400002" in error("run --plugin lda --dataset", write("t.csv", "\n".join(lines)))


def test_other_encodings_must_be_named():
    for encoding in ("cp1252", "utf-16", "utf-16-le"):
        Path("t.csv").write_bytes(TEXT.replace("x1", "größe" if encoding == "cp1252" else "x1").encode(encoding))
        assert "--encoding" in error("run --plugin lda --dataset t.csv")
        assert_as_base("t.csv", encoding=encoding)


def with_line(number, line):
    return "\n".join([*LINES[: number - 1], line, *LINES[number:]])


@pytest.mark.parametrize(
    ("text", "parts"),
    [
        (with_line(5, "0.06,oops,a"), ["line 5", "'x2'", "'oops'"]),
        (with_line(2, "oops,0.3,a"), ["line 2", "'x1'", "'oops'"]),
        ("\n".join(["oops,0.3,a", *LINES[2:]]), ["line 1", "'oops'"]),
        ("Title\n\n" + with_line(5, "\n0.06,inf,a"), ["line 8", "data row 3", "'x2'", "infinite"]),
        (with_line(5, "0,06,1.34,a"), ["line 5", "more values"]),
        ("label,x1,x2\n" + "a,1,2\nb,3,4\n" * 4 + "a,5\n", ["line 10", "2 values"]),
        ("x1,x2,label\n" + '"1,234",2,a\n"5,678",4,b\n' * 4, ["'1,234'", "--decimal"]),
        ("x1,x2,label\n" + "$12,2,a\n$15,4,b\n" * 4, ["'$12'", "not a plain number"]),
        (
            BASE.rename(columns={"label": "kind"})[["kind", "x1", "x2"]].to_csv(index=False),
            ["'x2'", "'kind'", "--target"],
        ),
        (BASE.set_axis(["x", "y", "kind"], axis=1).to_csv(index=False), ["'y'", "'kind'", "--target"]),
        (BASE.assign(target=BASE["label"]).to_csv(index=False), ["'label' or 'target'"]),
        ("\n".join(["400,412,kind", *LINES[1:]]), ["--header"]),
        (with_line(3, "0.5,1.5,a\0"), ["Line 3", "NUL"]),
        (LINES[0], ["no data rows"]),
        ("", ["no data rows"]),
    ],
)
def test_doubtful_tables_stop_with_the_cause(text, parts):
    message = error("run --plugin lda --dataset", write("t.csv", text))
    assert all(part in message for part in parts), message


def test_the_decimal_option_settles_thousands():
    write("t.csv", "x1;x2;label\n1,234;2;a\n5,678;4;b\n")
    assert [load("t.csv", decimal=mark).table.one_hot()[0, 0] for mark in ("point", "comma")] == [1234, 1.234]


def test_totals_and_percentages_read_as_the_clean_table():
    clean = trees()
    write("totals.csv", clean.to_csv(index=False) + "\n1200.5,1300.5,Total\n")
    saved(clean.assign(shade=[f"{value * 100:.0f}%" for value in clean["shade"]]), "percent.csv")
    for file in ("totals.csv", "percent.csv"):
        data = load(file)
        assert np.allclose(data.table.values, clean[["girth", "shade"]]) and labels(data) == list(clean["kind"])


def test_a_decimal_mark_that_shows_late_holds_for_the_whole_file():
    lines = ["size;price;kind", *(f"{row % 7};1.{row % 9}50;{'ab'[row % 2]}" for row in range(300)), "2,5;980;a"]
    assert load(write("t.csv", "\n".join(lines))).table.values[[0, -1]].tolist() == [[0, 1050], [2.5, 980]]


def test_a_heading_may_also_be_one_of_its_columns_values():
    data = load(saved(BASE.assign(d=list("cd") * 10)))
    assert (len(data.y), data.table.feature_names) == (20, ["x1", "x2", "d=c", "d=d"])


def test_a_short_first_row_is_named(caplog):
    load(write("short.csv", "1.5,ash\n" + trees().to_csv(index=False, header=False)))
    assert "Left out 1 row with no label, first at short.csv, line 1 " in caplog.text


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=4, max_size=4))
def test_numbers_are_read_to_the_last_bit(numbers):
    write("t.csv", "x,class\n" + "".join(f"{number!r},{label}\n" for number, label in zip(numbers, "abab")))
    assert load("t.csv").table.values.ravel().tolist() == numbers


cells = st.sampled_from(
    ["1", "2", "0.5", "1,5", "a", "b", "label", "id", "", "?", '"', " ", "inf", "1e999", "x", "2026-01-01", "NA"]
)


@settings(max_examples=500)
@given(st.lists(st.lists(cells, min_size=1, max_size=4), max_size=12), st.sampled_from([",", ";", "\t", " ", "  "]))
def test_any_table_gives_data_or_an_error_that_names_it(rows, separator):
    path = write("t.csv", "\n".join(separator.join(row) for row in rows))
    try:
        data = load(path)
    except BayesbenchError as problem:
        assert "t.csv" in str(problem)
        assert not isinstance(problem.__cause__, LookupError | TypeError | AttributeError | StopIteration)
    else:
        assert len(data.table) == len(data.y) <= len(rows) and len(data.classes) >= 2
        assert not np.isinf(data.table.values).any()
