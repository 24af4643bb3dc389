"""Users' labels stay text, and can be told apart."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bayesbench.report.axes import told_apart
from helpers import blobs, cli, run

PRINTABLE = ["<b>", "$x$", "[red]", "a_b & 5%", "../x", "汉字", "</script>", "&lt;%{x}<br>", "<!--<script>"]
AWKWARD = [*PRINTABLE, "\x1b[31m"]


@pytest.fixture
def awkward():
    X, y = blobs(0, rows=200, classes=len(AWKWARD))
    table = pd.DataFrame(X, columns=AWKWARD[:3]).assign(label=np.array(AWKWARD)[y])
    table.to_csv(name := "<b>$x$ a_b & 5% [red]汉.csv", index=False)
    return name


def test_in_the_terminal_latex_figures_and_file_names(awkward):
    shown = cli("run --plugin qdf,lda --param gamma=0 --dataset", awkward).output
    shown += cli("sql 'SELECT DISTINCT actual FROM predictions'").output
    assert all(label in shown for label in PRINTABLE) and "\x1b" not in shown
    assert r"\textless{}b\textgreater{}\$x\$ a\_b \& 5\% {[}red{]}" in cli("compare --format latex").stdout
    assert r"\<b\>\$x\$ a\_b \& 5% \[red\]" in cli("compare --format markdown").stdout
    cli("report --format svg --plugin qdf")
    figure = next(Path("report").glob("*confusion.svg")).read_text(encoding="utf-8")
    assert all(f">{text}<" in figure for text in ("&lt;b&gt;", "$x$", "a_b &amp; 5%", "汉字"))
    assert {path.parent.name for path in Path().rglob("*.svg")} == {"report"}
    assert not set("".join(path.name for path in Path("report").iterdir())) & set("<>$& %[]")


def test_in_the_report_s_tables_charts_and_tooltips(awkward, page):
    run("--plugin qdf --dataset", awkward)
    cli("report --format svg")
    chart = "[data-kind=confusion] .chart"
    page.open("report/index.html", width=1200).traces(chart)
    labels, ticks = [row[0] for row in page.rows(".per-class")], page.texts(f"{chart} .ytick")
    assert set(labels) == set(AWKWARD) and set(PRINTABLE) < set(ticks)
    for label in PRINTABLE:
        at = labels.index(label)
        assert page.tooltip(chart, at, at).startswith(f"actual: {label}predicted: {label}rows: ")
    assert page.texts("h2") == [awkward.removesuffix(".csv")] and page.texts("b") == []


def test_in_the_explorer_s_key_charts_and_tooltips(awkward, page):
    cli("explore --plugin qdf --feature '<b>' --feature '$x$' --dataset", awkward)
    page.open("explore.html", width=1200)
    labels = [row[0][1:] for row in page.rows("#posteriors")]
    assert set(labels) == set(AWKWARD) and set(PRINTABLE) < {text[1:] for text in page.texts("#key button")}
    assert (page.text("#scatter .xtitle"), page.text("#scatter .ytitle")) == ("<b>", "$x$")
    points = dict(zip(labels, page.traces("#scatter")[1:]))
    for label in PRINTABLE:
        assert page.tooltip("#scatter", points[label]["x"][0], points[label]["y"][0]).startswith(label)
    assert page.texts("b") == []


@given(st.sets(st.lists(st.sampled_from(["a", "b", " ", "long stretch of words"])).map("".join), max_size=9))
def test_shortened_names_stay_distinct_and_short(names):
    shortened = told_apart(sorted(names), 22)
    assert len(set(shortened)) == len(names) and all(len(each) <= 22 + len(" (9)") for each in shortened)
    assert all(short == name for short, name in zip(shortened, sorted(names)) if len(name) <= 22)
