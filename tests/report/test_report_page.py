"""What the report's page says, and how it follows the reader's choices."""

import contextlib
import json
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from selenium.webdriver import Keys

import bayesbench
from bayesbench.report import page as report_page
from helpers import blobs, cli, query, run, write


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    """The folder of a report of four classifiers, of which svm gives no posteriors."""
    with contextlib.chdir(folder := tmp_path_factory.mktemp("wine")):
        run("--plugin lda,mqdf2,majority,svm --dataset wine --preprocess standardize --repeats 3 --jobs 1", *SMALL_GRID)
        cli("report --format svg")
        shutil.copy("report/index.html", "alone.html")
    return folder


SMALL_GRID = shlex.split("--param h=0.3,1,3 --param k=1,3 --param lda.gamma=0,0.5 --param C=1 --param svm.gamma=0.1")


def test_it_opens_with_the_leaderboard_and_a_conclusion_that_name_one_leader(page, wine):
    table = bayesbench.leaderboard(wine / "results.db")
    rows = page.open(wine / "alone.html").rows(".leaderboard")
    assert [row[:2] for row in rows] == [
        [each.classifier, f"{each.accuracy:.4f} {each.accuracy_low:.3f} to {each.accuracy_high:.3f}"]
        for each in table.itertuples()
    ]
    assert page.text(".conclusion").startswith(f"By accuracy: {rows[0][0]} is better than majority")
    assert page.texts(".leaderboard .best")[0] == rows[0][1][:6]


def test_on_a_phone_the_result_and_its_interval_show_beside_the_name(page, wine):
    page.open(wine / "alone.html", width=390).choose("metric", "balanced_accuracy")
    boxes = page.boxes(".leaderboard td:nth-child(-n+2)")
    assert len(boxes) == 8
    assert all(box["left"] >= 0 and box["right"] <= 390 and box["bottom"] <= 800 for box in boxes)


def test_everything_follows_the_choices_or_says_what_it_covers(page, wine):
    page.open(wine / "alone.html")
    assert page.texts(".covers") == page.texts(".notice") == []
    page.choose("metric", "f1_macro")
    for name in ("majority", "svm"):
        page.find(f"#classifiers [value={name}]").send_keys(Keys.SPACE)
    table = bayesbench.leaderboard(wine / "results.db", metric="f1_macro", plugin="lda,mqdf2")
    assert [(row[0], row[1][:6]) for row in page.rows(".leaderboard")] == [
        (each.classifier, f"{each.f1_macro:.4f}") for each in table.itertuples()
    ]
    assert page.traces("[data-kind=leaderboard] .chart")[0]["x"] == pytest.approx(list(table.f1_macro))
    assert [each["name"] for each in page.traces("[data-kind=time] .chart")] == list(table.classifier)
    curves = {each["name"] for each in page.traces("[data-kind=roc] .chart")}
    assert curves == {"chance", *table.classifier}
    assert len(page.texts("[id^=sweep] > summary")) == 2
    assert page.text(".conclusion").startswith("By f1_macro: ")
    assert "still cover the hidden classifiers" in page.text(".covers")
    assert "The curves and sweeps below stay on accuracy" in page.text(".notice")


def test_choices_and_open_sections_survive_a_reload(page, wine):
    page.open(wine / "alone.html").choose("metric", "brier")
    page.find("#classifiers [value=lda]").send_keys(Keys.SPACE)
    page.find("#sweep-3 > summary").send_keys(Keys.ENTER)
    page.find("#sweep-3 pre")
    before = page.rows(".leaderboard")
    page.driver.refresh()
    assert page.rows(".leaderboard") == before and len(before) == 3
    assert page.value("metric") == "brier" and not page.find("#classifiers [value=lda]").is_selected()
    assert page.texts("[id^=sweep][open] > summary") == ["majority (standardize) on wine: accuracy 0.3990 at defaults"]


def test_a_link_opens_its_sweep_in_which_rows_count_once_and_every_chart_has_numbers(page, wine):
    page.open(wine / "alone.html", width=1200, fragment="#sweep-2")
    assert page.boxes("#sweep-2 > summary")[0]["top"] == pytest.approx(0, abs=1)
    assert [row[1] for row in page.rows("#sweep-2 .per-class")] == ["59", "71", "48"]
    assert "a count is a mean over the 3 repeats" in page.text("[data-kind=confusion] figcaption")
    assert page.traces("[data-kind='surface h k'] .chart")[0]["type"] == "surface"
    page.find("[data-kind='heatmap h k'] summary").send_keys(Keys.ENTER)
    stored = query(
        "SELECT avg(value) FROM scores WHERE sweep_id = 2 AND metric = 'accuracy' "
        "GROUP BY params ->> 'k', params ->> 'h'",
        db=wine / "results.db",
    )
    shown = [float(text) for row in page.rows("[data-kind='heatmap h k']") for text in row[1:]]
    assert shown == pytest.approx([mean for (mean,) in stored])
    page.run("document.querySelectorAll('.numbers').forEach((each) => { each.open = true; })")
    kinds = page.run("return [...document.querySelectorAll('figure')].map((each) => each.dataset.kind)")
    assert len(kinds) == 13 and all(page.rows(f"[data-kind='{kind}']") for kind in kinds)
    page.find("#sweep-2 > summary").send_keys(Keys.ENTER)
    page.find(".leaderboard a[href='#sweep-2']").send_keys(Keys.ENTER)
    assert "The grid was h: 0.3, 1, 3; k: 1, 3. Of 6 configs, the winner (h=" in page.find("#sweep-2[open]").text


def test_it_says_who_lacks_a_metric_and_claims_no_correction_that_was_not_made(page, wine):
    cli("report --metric log_loss --format svg --plugin lda,svm --db", wine / "results.db")
    page.open("report/index.html", fragment="#sweep-1")
    lda, svm = page.rows(".leaderboard")
    assert lda[1].split()[0] == f"{lda[3]}†" and svm[1] == "no score"
    assert "svm (standardize) has no log_loss: its classifier does not give what log_loss needs." in page.text(
        ".notice"
    )
    assert "† Uncorrected" in page.text(".leaderboard")
    assert "Its log_loss was not corrected for that choice" in page.text("#sweep-1")
    assert not any(claim in page.text("main") for claim in ("was corrected", "are corrected", "corrected, with"))


def test_letter_has_readable_counts_its_confused_pairs_and_its_ties(page):
    run("--plugin mqdf2 --dataset letter --param h=0.4 --param k=12 --jobs 1")
    cli("report --format svg")
    cells = query("SELECT actual, predicted, count(*) FROM predictions GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2")
    page.open("report/index.html").traces("[data-kind=confusion] .chart")
    counts = "[data-kind=confusion] .heatmap-label text"
    assert sorted(int(text) for text in page.texts(counts) if text) == sorted(rows for *_, rows in cells)
    assert min(box["height"] for box in page.boxes(counts) if box["width"]) >= 11
    errors = [[actual, predicted, str(rows)] for actual, predicted, rows in cells if actual != predicted]
    assert [row[:3] for row in page.rows(".pairs")] == errors[:10]
    assert f"{sum(int(rows) for *_, rows in errors):,} samples tie for first place" in page.text(".hardest")
    assert pd.read_csv("report/1-letter-mqdf2-confused-pairs.csv").rows.tolist() == [int(n) for *_, n in errors]


def test_long_class_names_can_be_told_apart_and_selected_columns_are_listed(page):
    X, y = blobs(0)
    names = np.array([f"Adenocarcinoma of the lung, stage {stage}, after treatment" for stage in ("I", "II", "IV")])
    frame = pd.DataFrame({"noise": X[:, 0], "telling": X[:, 1] + 50 * y, "label": names[y]})
    bayesbench.run("qdf", frame, {"select__n": 1}, preprocess="select", name="t", jobs=1)
    cli("report --format svg")
    page.open("report/index.html").traces("[data-kind=confusion] .chart")
    ticks = page.texts("[data-kind=confusion] .ytick text")
    assert sorted(ticks) == ["Adenoc…I, after treat…", "Adenoc…II, after trea…", "Adenoc…IV, after trea…"]
    assert page.rows(".selected") == [["telling", "5", "1.0000"]]
    assert Path("report/1-t-qdf-selected-columns.csv").read_text() == "name,folds,share\ntelling,5,1.0\n"


def test_the_command_under_methods_gives_the_same_result_in_an_empty_folder(page):
    write("study.toml", 'plugin = "mqdf2"\ndataset = "wine"\nseed = 3\n[params]\nh = [0.3, 1.0, 3.0]\nk = [1, 4]\n')
    [by_accuracy] = run("study.toml --jobs 1")
    run("study.toml --metric log_loss --jobs 1")
    for metric in ("accuracy", "log_loss"):
        cli(f"report --format svg --metric {metric}")
        [row], [command] = page.open("report/index.html").rows(".leaderboard"), page.texts("pre")
        Path(metric).mkdir()
        with contextlib.chdir(metric):
            cli(command.removeprefix("bayesbench "))
            again = bayesbench.leaderboard()
        assert row[1].startswith(f"{again[metric][0]:.4f}")
    assert bayesbench.leaderboard("accuracy/results.db").accuracy[0] == by_accuracy["corrected"]


@pytest.mark.parametrize(
    ("options", "later"),
    [
        ("--dataset iris --posteriors", "--metric log_loss"),
        ("--dataset breast_cancer", "--metric f1 --positive benign"),
        ("--dataset breast_cancer", "--cost [[0,1],[5,0]]"),
    ],
)
def test_the_commands_under_methods_follow_the_report_s_own_options(page, options, later):
    run(f"--plugin lda --param gamma=0,0.5,1 {options}")
    cli(f"report --format svg {later}")
    [row], [commands] = page.open("report/index.html").rows(".leaderboard"), page.texts("pre")
    Path("empty").mkdir()
    with contextlib.chdir("empty"):
        outputs = [cli(line.removeprefix("bayesbench ") + " --format json") for line in commands.splitlines()]
    [again] = json.loads(outputs[-1].stdout)
    assert row[1].startswith(f"{again.get('corrected') or again['cost']:.4f}")


@pytest.fixture
def several():
    """Three data sets, on one of which mqdf2 fails."""
    run("--plugin lda,mqdf2,majority --dataset iris wine --param gamma=0,0.1 --param h=1 --param k=2 --jobs 1")
    run(
        "--plugin lda,mqdf2,majority --dataset breast_cancer --param gamma=0 --param h=0 --param k=2 --jobs 1", status=1
    )


def test_several_data_sets_open_with_a_grid_that_leads_to_each_sweep(page, several, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_WITH_FIGURE_FILES", 0)
    cli("report --format svg")
    table = bayesbench.leaderboard().set_index("dataset")
    rows = {row[0]: row[1:] for row in page.open("report/index.html").rows(".grid")}
    assert page.texts(".grid th") == ["data set", *table.columns]
    assert rows["wine"] == [f"{value:.3f}" for value in table.loc["wine"]]
    assert rows["mean rank"] == [f"{value:.2f}" for value in table.loc["mean rank"]]
    assert "mqdf2 failed on breast_cancer, and is ranked last there." in page.texts(".notice")
    assert page.traces("[data-kind=critical-difference] .chart")[0]["x"] == pytest.approx(list(table.loc["mean rank"]))
    page.driver.find_element("link text", "failed").click()
    [(reason,)] = query("SELECT DISTINCT reason FROM failures")
    assert page.rows("[id^=sweep][open] .failures") == [[reason, "1", "h=0, k=2"]]
    assert f"mqdf2 has no accuracy: it failed: {reason}" in page.texts(".notice")
    page.choose("dataset", "iris")
    assert page.texts("h2") == ["iris"] and page.texts(".grid") == [] and len(page.rows(".leaderboard")) == 3


def test_a_large_report_says_that_its_other_metrics_are_raw(page, several, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_WITH_FIGURE_FILES", 0)
    monkeypatch.setattr(report_page, "_MOST_SWEEPS_CORRECTED", 8)
    cli("report --format svg")
    page.open("report/index.html").choose("metric", "f1_macro")
    [(best,)] = query(
        "SELECT avg(value) FROM scores WHERE sweep_id = 1 AND metric = 'f1_macro' "
        "GROUP BY params ORDER BY 1 DESC LIMIT 1"
    )
    assert page.text(".grid a[href='#sweep-1']") == f"{best:.3f}†"
    assert "“bayesbench report --metric f1_macro” does so" in page.text(".conclusion")


def test_a_data_set_without_shared_folds_leaves_the_grid_of_the_others(page, monkeypatch):
    monkeypatch.setattr(report_page, "MOST_WITH_FIGURE_FILES", 0)
    run("--plugin qdf,majority --dataset iris wine --jobs 1")
    for seed, plugin in enumerate(["qdf", "majority"]):
        run(f"--plugin {plugin} --dataset breast_cancer --seed {seed} --jobs 1")
    cli("report --format svg")
    assert [row[0] for row in page.open("report/index.html").rows(".grid")] == ["mean rank", "mean", "iris", "wine"]
    assert page.text(".notice").startswith("The sweeps on breast_cancer were scored on different folds")
    assert len(page.texts("h2")) == 4


def test_other_folds_and_learning_curves_keep_their_place(page):
    run("--plugin lda --param gamma=0 --jobs 1")
    run("--plugin lda --param gamma=0 --train-size 0.3,0.6 --jobs 1")
    run("--plugin qdf --seed 5 --jobs 1")
    cli("report --format svg")
    page.open("report/index.html")
    assert page.texts("h2") == [f"iris (5 stratified folds, seed {seed})" for seed in (17, 5)]
    assert "scored on different folds or rows, so they can't be compared" in page.text("#across")
    assert page.traces("[data-kind=learning] .chart")[-1]["x"] == [36, 72, 120]
    assert len(page.texts("[id^=sweep] > summary")) == 4
