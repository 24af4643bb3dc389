import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select

import bayesbench
from helpers import blobs, cli, error, run

AWKWARD = ["<b>", "$x$", "[red]", "a_b & 5%", "../x", "汉字", "</script>\x1b[31m"]


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("the page tests need chromium and chromedriver on PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = (
        "headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update "
        "disable-sync disable-dev-shm-usage"
    )
    for flag in flags.split() + ["no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        phone = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": False}
        opened.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
        yield opened


@pytest.fixture
def visit(browser):
    """Opens a page at a phone's width. Afterwards it must fit, with no console error and no request."""
    browser.get_log("performance")

    def open_page(path):
        browser.get(Path(path).resolve().as_uri())
        return browser

    yield open_page
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 375
    assert browser.get_log("browser") == []
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    requests = {each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"}
    assert {url for url in requests if not url.startswith("data:")} == {browser.current_url}


def texts(page, selector):
    return [each.text for each in page.find_elements("css selector", selector) if each.is_displayed()]


def test_report_files_come_from_the_store_alone():
    pd.DataFrame(blobs(0)[0]).add_prefix("x").assign(label=blobs(0)[1]).to_csv("t.csv", index=False)
    run("--plugin mqdf2 --dataset t.csv --param h=0,0.5,1", status=1)
    Path("t.csv").unlink()
    cli("report --format png,svg --format pdf")
    for kind, start in (("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")):
        for name in ("curve-h", "curve-k", "heatmap-h-k", "surface-h-k", "folds", "confusion", "reliability"):
            assert Path(f"report/1-t-mqdf2-{name}.{kind}").read_bytes().startswith(start)
    assert ">failed<" in Path("report/1-t-mqdf2-heatmap-h-k.svg").read_text()
    assert "Did you mean 'mqdf2'?" in error("report --plugin mqfd2")
    assert "--metric mcc" in error("report --metric mcc")


def test_the_report_page(visit):
    run("--plugin mqdf2,qdf --param floor=true,false")
    run("--plugin lda,qdf --dataset wine --param gamma=0")
    run("--plugin lda --dataset wine --param gamma=0 --train-size 0.3,0.6")
    cli("report")
    page = visit(shutil.copy("report/index.html", "alone.html"))
    assert page.execute_script("return [...document.images].every(image => image.naturalWidth > 0)")
    assert any("Learning curves" in text for text in texts(page, "figcaption"))
    assert any("no clear difference" in text for text in texts(page, ".conclusion"))
    assert "bayesbench run --format json --plugin mqdf2,qdf" in page.page_source
    assert len(texts(page, ".leaderboard tbody tr")) == 6
    Select(page.find_element("id", "classifier")).select_by_value("qdf")
    Select(page.find_element("id", "dataset")).select_by_value("iris")
    assert texts(page, ".sweep > summary") == ["qdf on iris: defaults"]
    Select(page.find_element("id", "metric")).select_by_value("brier")
    assert "brier" in texts(page, ".leaderboard th") and "accuracy" not in texts(page, ".leaderboard th")


def test_the_explorer_shows_the_published_posteriors(visit):
    cli("explore")
    page = visit("explore.html")
    Select(page.find_element("id", "feature")).select_by_visible_text("petal length (cm)")
    for name, value in (("bandwidth", "0.34"), ("observation", "4.69")):
        page.find_element("id", f"{name}-value").clear()
        page.find_element("id", f"{name}-value").send_keys(value)
    before = texts(page, "#posteriors td:nth-child(4)")
    for name in ("bandwidth", "observation"):
        page.find_element("id", name).send_keys(Keys.RIGHT)
    assert texts(page, "#posteriors td:nth-child(4)") == ["0.0%", "66.3%", "33.7%"] != before
    picture = "return document.getElementById('scatter').toDataURL()"
    first = page.execute_script(picture)
    page.find_element("id", "up").send_keys(Keys.DOWN)
    assert page.execute_script(picture) != first
    assert "parzen at h=" in page.find_element("id", "caption").text


@pytest.fixture
def awkward():
    X, y = blobs(0, rows=140, classes=7)
    table = pd.DataFrame(X, columns=AWKWARD[:3]).assign(label=np.array(AWKWARD)[y])
    table.to_csv(name := "<b>$x$ a_b & 5% [red]汉.csv", index=False)
    return name


def test_labels_stay_text_in_the_terminal_latex_figures_and_file_names(awkward):
    shown = cli("run --plugin qdf,lda --param gamma=0 --dataset", awkward).output
    shown += cli("sql 'SELECT DISTINCT actual FROM predictions'").output
    assert all(label in shown for label in AWKWARD[:-1]) and "\x1b" not in shown
    assert r"\textless{}b\textgreater{}\$x\$ a\_b \& 5\% {[}red{]}" in cli("compare --format latex").stdout
    assert r"\<b\>\$x\$ a\_b \& 5% \[red\]" in cli("compare --format markdown").stdout
    bayesbench.write_report(formats="svg", plugin="qdf")
    figure = next(Path("report").glob("*confusion.svg")).read_text(encoding="utf-8")
    assert all(f">{text}<" in figure for text in ("&lt;b&gt;", "$x$", "a_b &amp; 5%", "汉字"))
    assert {path.parent.name for path in Path().rglob("*.svg")} == {"report"}
    assert not set("".join(path.name for path in Path("report").iterdir())) & set("<>$& %[]")


@pytest.mark.parametrize("command", ["report", "explore"])
def test_labels_stay_text_in_the_pages(awkward, visit, command):
    run("--plugin qdf --dataset", awkward)
    page = visit(cli(command, *["--dataset", awkward] * (command == "explore")).stdout.strip())
    assert page.find_elements("tag name", "b") == []
    assert all(label in page.find_element("tag name", "body").text for label in AWKWARD[:-1])
