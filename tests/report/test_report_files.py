"""The report's folder: what is written, what is replaced, and what is never touched."""

import shutil
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib.image import imread

from bayesbench.report import page
from helpers import blobs, cli, error, run, write

OVERLAYS = ("roc", "pr", "calibration", "reject", "time")


def names(pattern="*"):
    return {path.name for path in Path("report").glob(pattern) if not path.name.startswith(".")}


def words_in(name):
    return [each.text for each in ElementTree.parse(f"report/{name}.svg").iterfind(".//{*}text")]


def test_a_sweep_s_figures_come_from_the_store_alone():
    pd.DataFrame(blobs(0)[0]).add_prefix("x").assign(label=blobs(0)[1]).to_csv("t.csv", index=False)
    run("--plugin mqdf2 --dataset t.csv --param h=0,0.5,1 --param k=1,2", status=1)
    Path("t.csv").unlink()
    cli("report --format svg")
    own = ("curve-h", "curve-k", "heatmap-h-k", "surface-h-k", "folds", "confusion", "reliability")
    assert names("*.svg") == {f"1-t-mqdf2-{name}.svg" for name in own} | {f"t-{name}.svg" for name in OVERLAYS}
    assert names("*.csv") == {"leaderboard.csv", "1-t-mqdf2-summary.csv", "1-t-mqdf2-confused-pairs.csv"}
    assert "failed" in words_in("1-t-mqdf2-heatmap-h-k") and "has a failed config" in words_in("1-t-mqdf2-curve-h")


@pytest.mark.parametrize("cores", [1, 2])
def test_overlays_name_every_classifier(monkeypatch, cores):
    monkeypatch.setattr("joblib.effective_n_jobs", lambda wanted: cores)
    qdf, _ = run("--plugin qdf,lda --param gamma=0 --jobs 1")
    cli("report --format svg")
    for kind in (*OVERLAYS, "leaderboard"):
        assert {"qdf", "lda"} <= set(words_in(f"iris-{kind}"))
    assert f"mean at defaults ({qdf['mean']:.4g})" in words_in("1-iris-qdf-folds")


def test_no_label_is_cut_off_by_a_figure_s_edge():
    X, y = blobs(0)
    pd.DataFrame(X).add_prefix("x").assign(label=[f"{'W' * 40} {each}" for each in y]).to_csv("t.csv", index=False)
    run("--plugin mqdf2,qdf --dataset t.csv iris --param h=0.5,1 --param k=1,2 --preprocess standardize,minmax,power")
    cli("report --dataset t --format png")
    assert len(names("*.png")) == 16
    for name in names("*.png"):
        pixels = imread(f"report/{name}")
        assert pixels[[0, -1]].min() == pixels[:, [0, -1]].min() == 1 > pixels.min(), name


def test_a_narrower_report_removes_our_earlier_files_and_keeps_the_user_s():
    run("--plugin qdf,majority --jobs 1")
    cli("report --format pdf")
    assert "2-iris-majority-folds.pdf" in names()
    kept = [write("report/2-iris-majority-notes.pdf", "mine"), write("report/2-iris-majority-summary.csv", "edited")]
    cli("report --format svg --plugin qdf")
    assert names("*majority*") == {path.name for path in kept} and names("*.pdf") == {kept[0].name}
    assert [path.read_text() for path in kept] == ["mine", "edited"]


@pytest.mark.parametrize("name", ["leaderboard.csv", "index.html", "iris-roc.png"])
def test_a_file_that_it_did_not_write_is_never_written_over(name):
    run("--plugin qdf --jobs 1")
    Path("report").mkdir()
    store = Path(shutil.copy("results.db", f"report/{name}"))
    content = store.read_bytes()
    assert f"would write over {name} in report, which it did not write" in error("report")
    assert list(Path("report").iterdir()) == [store] and store.read_bytes() == content


def test_past_the_limit_figure_files_are_written_on_request(monkeypatch):
    monkeypatch.setattr(page, "MOST_WITH_FIGURE_FILES", 1)
    run("--plugin qdf,majority --jobs 1")
    assert "their figures get files only with --all-figures" in cli("report --format svg").stderr
    assert names("*.svg") == {f"iris-{kind}.svg" for kind in (*OVERLAYS, "leaderboard")}
    cli("report --format svg --all-figures")
    assert names("*folds*") == {"1-iris-qdf-folds.svg", "2-iris-majority-folds.svg"}


def test_bad_options_are_refused_before_anything_is_written():
    run("--plugin qdf --jobs 1")
    assert "Did you mean 'qdf'?" in error("report --plugin qfd")
    assert "Did you mean 'png'?" in error("report --format pgn")
    assert "results.db is a file. Name a folder" in error("report --out results.db")
    assert not Path("report").exists()


def test_a_metric_that_covers_only_the_winner_claims_no_search():
    run("--plugin lda --param gamma=0,0.5,1")
    cli("report --metric roc_auc --format svg")
    assert not names("*curve-gamma*") and names("*folds*")
    assert "Of the 1 of 3 configs with a roc_auc" in Path("report/index.html").read_text(encoding="utf-8")
