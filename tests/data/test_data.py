import gzip
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from pytest import approx
from scipy.io import savemat

import bayesbench
from bayesbench import BayesbenchError
from bayesbench.data.load import load_data
from bayesbench.data.matrix import count_duplicates
from bayesbench.experiment.grid import axis_values
from bayesbench.experiment.settings import Options, read_study
from helpers import CASES, cli, column, csv_rows, error, one, query, run, write

BASE = pd.read_csv(CASES / "base.csv")
TEXT = (CASES / "base.csv").read_text()
LINES = TEXT.splitlines()
XY = BASE[["x1", "x2"]].to_numpy(), BASE["label"].to_numpy(dtype=str)


def load(path, **options):
    return load_data(path, Options(**options).reading)


def assert_as_base(path, **options):
    data = load(path, **options)
    assert data.table.one_hot().tolist() == XY[0].tolist()
    assert data.classes[data.y].tolist() == XY[1].tolist()
    assert data.samples.tolist() == list(range(20))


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


def test_every_format_gives_the_same_sweep():
    Path("t.csv.gz").write_bytes(gzip.compress(TEXT.encode()))
    for name in ("t.xlsx", "t.ods"):
        BASE.to_excel(name, index=False, startrow=2, startcol=1)
    BASE.to_parquet("t.parquet")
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
    assert [(each["sweep_id"], each["computed"]) for each in results[1:]] == [(1, 0)] * 8


def test_na_and_none_are_classes():
    run("--plugin lda --dataset", CASES / "na_labels.csv")
    labels = column("SELECT DISTINCT actual FROM predictions")
    assert len(labels) == 4 and {"NA", "None"} <= set(labels)


@pytest.mark.parametrize(("case", "spellings"), [("label_spellings", "'1' / '1.0'"), ("label_codes", "'1.1' / '1.10'")])
def test_ambiguous_spellings_stop(case, spellings):
    file = CASES / f"{case}.csv"
    message = error("run --plugin lda --dataset", file)
    assert spellings in message and "--labels" in message
    assert set(spellings.replace("'", "").split(" / ")) <= set(load(file, labels="exact").labels)
    merged = cli("run --plugin majority --labels merge --dataset", file, status=None).stderr
    assert f"most common spelling: {spellings}" in merged


def test_a_file_that_is_read_in_pieces_keeps_its_spellings_and_line_numbers():
    rows = 600_000
    lines = ["A title", "x,code,label", *(f"{row % 977}.25,{row % 3:02d},0{row % 2}" for row in range(rows))]
    data = load(write("t.csv", "\n".join([*lines, "1.5,n7,00"])), keep="code")
    assert data.labels == ["00", "01"]
    assert data.table.feature_names == ["x", "code=00", "code=01", "code=02", "code=n7"]
    assert data.table.one_hot()[:-1, 0].tolist() == [row % 977 + 0.25 for row in range(rows)]
    lines[400_001] += ",9"
    assert "line 400002" in error("run --plugin lda --dataset", write("t.csv", "\n".join(lines)))


@given(arrays(float, st.tuples(st.integers(2, 60), st.integers(1, 6)), elements=st.sampled_from([0.0, -0.0, 1, 2.5])))
def test_duplicates_are_counted(X):
    assert count_duplicates(X) == len(X) - len(np.unique(X + 0.0, axis=0))


def test_declared_classes_are_exact():
    write("t.arff", "@relation t\n@attribute x numeric\n@attribute class {hid,hId}\n@data\n1,hid\n2,hId\n")
    assert load("t.arff").labels == load(([[1], [2]], ["hid", "hId"])).labels == ["hId", "hid"]
    assert "'hid' / 'hId'" in error("run --plugin lda --dataset", write("t.csv", "x,class\n1,hid\n2,hId\n"))


def test_an_id_is_left_out_unless_kept():
    result = cli("run --plugin lda --param gamma=0 --format json --dataset", CASES / "id_leak.csv")
    assert "Left out of id_leak.csv: Id" in result.stderr
    assert json.loads(result.stdout)[0]["mean"] == approx(0.5, abs=0.13)
    assert run("--plugin lda --param gamma=0 --keep Id --dataset", CASES / "id_leak.csv")[0]["mean"] == approx(0.975)


def test_a_question_mark_is_missing():
    file = CASES / "question_mark.data"
    assert np.argwhere(np.isnan(load(file).table.one_hot())).tolist() == [[6, 0]]
    assert "1 missing value" in cli("run --plugin qdf --dataset", file).stderr
    assert "line 7" in error("run --plugin qdf --missing error --dataset", file)
    assert load(file, missing="drop").samples.tolist() == [row for row in range(20) if row != 6]


def test_arff_cases():
    sparse = load(CASES / "sparse.arff")
    assert (sparse.table.one_hot()[0].tolist(), sparse.labels[sparse.y[0]]) == ([1.5, 0], "a")
    assert load(CASES / "integer_fraction.arff").table.one_hot()[0, 0] == 1.9


def test_unreadable_cells_are_named(caplog):
    assert load(CASES / "cells.xlsx").labels == ["007", "1", "NA", "TRUE"]
    assert "an error in B2 and a formula with no saved value in B3" in caplog.text
    assert "B2" in error("run --plugin lda --missing error --dataset", CASES / "cells.xlsx")


def test_several_sheets_need_a_choice():
    with pd.ExcelWriter("t.xlsx") as book:
        BASE[:15].to_excel(book, sheet_name="old", index=False)
        BASE.to_excel(book, sheet_name="new", index=False)
    assert "old, new. Pick one with --sheet" in error("run --plugin lda --dataset t.xlsx")
    assert_as_base("t.xlsx", sheet="new")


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


def test_rows_without_a_label_keep_the_others_numbers():
    result = cli("run --plugin qdf --dataset", write("t.csv", with_line(4, "1,2,")))
    assert "1 row with no label" in result.stderr
    assert sorted(column("SELECT sample FROM predictions")) == [row for row in range(20) if row != 2]


def test_categories_are_one_hot_and_duplicates_are_noticed():
    table = BASE.assign(soil=["clay", "sand", "None", ""] * 5)
    pd.concat([table, table[:2]]).to_csv("t.csv", index=False)
    data = load("t.csv")
    assert data.table.feature_names == ["x1", "x2", "soil=None", "soil=clay", "soil=sand"]
    np.testing.assert_equal(data.table.one_hot()[:4, 2:], [[0, 1, 0], [0, 0, 1], [1, 0, 0], [np.nan] * 3])
    assert "2 duplicate rows" in cli("run --plugin parzen --dataset t.csv").stderr


def test_groups_and_given_folds_are_not_features():
    BASE.assign(site=list("pqrs") * 5, part=["train", "train", "train", "test"] * 5).to_csv("t.csv", index=False)
    assert "2 features" in cli("run --plugin qdf --dataset t.csv --group site --folds 4 --drop part").stderr
    assert column("SELECT count(DISTINCT sample % 4) FROM predictions GROUP BY fold") == [1] * 4
    run("--plugin qdf --dataset t.csv --fold-column part --drop site")
    assert query("SELECT fold, sample FROM predictions WHERE sweep_id = 2") == [(0, row) for row in range(3, 20, 4)]


def test_a_test_file_must_have_the_columns():
    BASE.drop(columns="x2").to_csv("test.csv", index=False)
    assert "lacks the columns 'x2'" in error("run --plugin qdf --test test.csv --dataset", CASES / "base.csv")


@pytest.mark.parametrize(
    ("module", "file", "extra"), [("arff", "t.arff", "arff"), ("pyarrow.parquet", "t.parquet", "parquet")]
)
def test_a_missing_extra_names_its_install_line(module, file, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in error("run --plugin lda --dataset", write(file, ""))


def test_pickles_are_never_loaded():
    np.savez("t.npz", X=XY[0], y=XY[1].astype(object))
    assert "pickled" in error("run --plugin lda --dataset t.npz")


def test_3755_classes_keep_every_label():
    labels = np.array([chr(0x4E00 + code) for code in range(3755)]).repeat(4)
    generator = np.random.default_rng(0)
    X = generator.normal(size=(3755, 6)).repeat(4, axis=0) * 100 + generator.normal(size=(len(labels), 6))
    result = bayesbench.run("mqdf2", (X, labels), {"h": 1, "k": 1}, folds=2)
    assert column("SELECT predicted FROM predictions ORDER BY sample") == labels.tolist()
    assert one("SELECT sum(correct AND actual = predicted) FROM predictions") == len(labels)
    assert result.predictions().sort_values("sample")["predicted"].tolist() == labels.tolist()
    assert result.winners["corrected"][0] == 1


def result_or_clear_error(function):
    try:
        return function() is not None
    except BayesbenchError as problem:
        return bool(str(problem)) and not isinstance(
            problem.__cause__, LookupError | TypeError | AttributeError | StopIteration
        )


def pieces(*choices):
    return st.lists(st.sampled_from(choices) | st.text(max_size=2), max_size=14).map("".join)


@settings(max_examples=500)
@given(pieces("log:", ":", ",", "0", "1", "-", ".", "e9", "e999", "[", "]", "{", '"', "nan", "9" * 20))
def test_any_grid_text_gives_values_or_an_error(text):
    assert result_or_clear_error(lambda: axis_values("h", text))


toml_values = st.recursive(
    st.sampled_from(["qdf", "iris", "loo", "", "x.py", "a:b", "1:3", "pca:2", 0, 1, 3, -1, 0.5, True])
    | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=300)
@given(
    st.dictionaries(st.sampled_from([*Options.__dataclass_fields__, "params.h", "x"]), toml_values, max_size=3),
    pieces("[", "=", "\n"),
    st.booleans(),
)
def test_any_study_gives_plans_or_an_error(entries, junk, is_sound):
    from bayesbench.sweep.planning import plan_sweeps

    lines = [f"{key} = {json.dumps(value)}" for key, value in ({"plugin": "mqdf1"} | entries).items()]
    path = write("s.toml", "\n".join(lines) + "\n" + ("" if is_sound else junk))
    assert result_or_clear_error(lambda: plan_sweeps(Options.of({}, read_study(path))))


cells = st.sampled_from(
    ["1", "2", "0.5", "1,5", "a", "b", "label", "id", "", "?", '"', " ", "inf", "1e999", "x", "2026-01-01"]
)


@settings(max_examples=500)
@given(st.lists(st.lists(cells, min_size=1, max_size=4), max_size=12), st.sampled_from([",", ";", "\t", " ", "  "]))
def test_any_table_gives_data_or_an_error(rows, separator):
    path = write("t.csv", "\n".join(separator.join(row) for row in rows))
    assert result_or_clear_error(lambda: load(path))


@settings(max_examples=150)
@given(st.binary(max_size=60), st.sampled_from(["csv", "csv.gz", "xlsx", "ods", "arff", "parquet", "npz", "mat"]))
def test_any_bytes_give_data_or_an_error(content, ending):
    Path(f"t.{ending}").write_bytes(content)
    assert cli(f"run --plugin qdf --dataset t.{ending}", status=None).exit_code in (0, 1, 2)


def test_categories_that_look_alike_are_one_and_letter_case_is_asked_about():
    def features(*sites, **options):
        rows = [f"{row * 0.37 % 1:.2f},{site},{'ab'[row % 2]}" for row, site in enumerate(sites * 4)]
        return load_data(write("sites.csv", "\n".join(["x,site,class", *rows])), Options(**options)).table.one_hot()[
            :, 1:
        ]

    clean = features("south east", "Öland", "south east", "Öland")
    assert np.array_equal(features("south east", "Öland", "south\xa0east", "O\u0308land"), clean)
    assert np.array_equal(features("south east", "Öland", "South East", "Öland", labels="merge"), clean)
    assert features("south east", "Öland", "South East", "Öland", labels="exact").shape[1] == 3
    assert "'South East' / 'south east'" in error("run --plugin lda --dataset sites.csv")


def trees(rows=24):
    generator = np.random.default_rng(0)
    sizes = generator.uniform(10, 90, size=(rows, 2)).round(1)
    return pd.DataFrame(sizes, columns=["girth", "shade"]).assign(kind=np.repeat(["ash", "elm"], rows // 2))


@pytest.mark.parametrize(
    ("last", "doubt"),
    [(["seen twice", "check"] + [None] * 22, "only 2 of its 24 rows"), (["2024-05-01", "2024-05-02"] * 12, "dates")],
)
def test_notes_and_dates_at_the_end_are_not_the_class(last, doubt):
    trees().assign(last=last).to_csv("trees.csv", index=False)
    message = error("run --plugin lda --dataset trees.csv")
    assert doubt in message and "may be 'kind'" in message


def test_merged_cells_totals_and_percentages_read_as_the_clean_table():
    clean = trees()
    clean.set_index(["kind", "girth"]).to_excel("merged.xlsx")
    write("totals.csv", clean.to_csv(index=False) + "\n1200.5,1300.5,Total\n")
    clean.assign(shade=[f"{value * 100:.0f}%" for value in clean["shade"]]).to_csv("percent.csv", index=False)
    for file in ("merged.xlsx", "totals.csv", "percent.csv"):
        data = load_data(file, Options(target="kind"))
        assert np.allclose(data.table.one_hot(), clean[["girth", "shade"]]) and data.classes[data.y].tolist() == list(
            clean["kind"]
        )


def test_mistakes_in_pairing_and_grouping_are_named():
    clean = trees()
    clean.assign(plot_id=np.arange(24) // 4, fold=np.arange(24) % 2).to_csv("plots.csv", index=False)
    assert "use --group plot_id" in cli("run --plugin lda --dataset plots.csv --target kind").stderr
    assert "different folds" in error("run --plugin lda --dataset plots.csv --group plot_id --fold-column fold")
    clean.to_csv("train.csv", index=False)
    clean.assign(kind=clean["kind"] + ".").to_csv("test.csv", index=False)
    assert "None match" in error("run --plugin lda --dataset train.csv --test test.csv")
    write("short.csv", "1.5,ash\n" + clean.to_csv(index=False, header=False))
    assert "line 1" in cli("run --plugin lda --dataset short.csv").stderr
    with pytest.raises(ValueError, match="different orders"):
        load_data((clean[["girth"]], clean["kind"].sample(frac=1, random_state=0)), Options())
