from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from selenium.webdriver import Keys
from sklearn.datasets import load_iris, load_wine

import bayesbench
from helpers import cli, error

LONG_LABEL = "x" * 80


@pytest.fixture(scope="module")
def iris(tmp_path_factory):
    out = tmp_path_factory.mktemp("iris") / "iris.html"
    return bayesbench.explore("iris", features=["petal length", "petal width", "sepal width"], out=out)


@pytest.fixture(scope="module")
def odd(tmp_path_factory):
    """Two classes, 4 standard deviations apart in every column. The first class has ten gaps, and one far outlier."""
    y = np.arange(200) % 2
    tiny, huge, spiked = np.random.default_rng(0).normal(size=(3, 200)) + 4 * y
    tiny[:20:2], spiked[30] = np.nan, 1e5
    frame = pd.DataFrame({"tiny": 1e-6 * tiny, "huge": 1e6 + huge, "spiked": spiked})
    out = tmp_path_factory.mktemp("odd") / "odd.html"
    return bayesbench.explore(frame.assign(label=np.array(["a", LONG_LABEL])[y]), features=list(frame), out=out)


def posteriors(page):
    return [row[3] for row in page.rows("#posteriors")]


def share_in_own_region(page):
    page.find("#scatter-numbers summary").send_keys(Keys.ENTER)
    return np.mean([row[0] == row[3] for row in page.rows("#scatter-numbers")])


def test_the_keyboard_reaches_the_published_posteriors_and_back_keeps_them(page, iris):
    page.open(iris).enter("bandwidth-value", "0.34")
    page.enter("observation-value", "4.69")
    before = posteriors(page)
    for name in ("bandwidth", "observation"):
        page.find(f"#{name}").send_keys(Keys.RIGHT)
    assert posteriors(page) == ["0.0%", "66.3%", "33.7%"] != before
    page.find("#up").send_keys(Keys.DOWN)
    page.driver.get("about:blank")
    page.driver.back()
    assert (page.value("bandwidth-value"), page.value("observation-value")) == ("0.35", "4.7")
    assert posteriors(page) == ["0.0%", "66.3%", "33.7%"]
    assert page.text("#scatter .ytitle") == "sepal width (cm)"


def test_the_bandwidth_steps_down_a_little_and_refuses_zero(page, iris):
    page.open(iris).enter("bandwidth-value", "0.34")
    page.find("#bandwidth-value").send_keys(Keys.DOWN)
    assert page.value("bandwidth-value") == "0.33"
    page.enter("bandwidth-value", "0")
    assert page.text("#message") == "The bandwidth must be a number above 0."
    assert page.texts("#posteriors tr") == page.texts("#densities .js-line") == []
    page.find("#bandwidth-value").send_keys(Keys.UP)
    assert page.value("bandwidth-value") == "0.01" and page.text("#message") == "" and len(posteriors(page)) == 3


def test_at_the_smallest_bandwidth_the_curves_agree_with_the_table(page, iris):
    page.open(iris).find("#bandwidth").send_keys(Keys.HOME)
    page.enter("observation-value", "4.5")
    X, y = load_iris(return_X_y=True)
    h, curves = float(page.value("bandwidth-value")), page.traces("#densities")
    assert h == 0.01
    for code, curve in enumerate(curves[:3]):
        values = X[y == code, 2]
        exact = norm.pdf(values[:, None], values, h).mean(axis=1)
        assert np.interp(values, curve["x"], curve["y"]) == pytest.approx(exact, rel=0.005)
    drawn = np.interp(4.5, curves[1]["x"], curves[1]["y"])
    assert float(page.rows("#posteriors")[1][2]) == pytest.approx(drawn, rel=0.005)
    page.find("#densities-numbers summary").send_keys(Keys.ENTER)
    assert len(page.rows("#densities-numbers")) == sum(len(curve["x"]) for curve in curves[:3])


def test_on_letter_everything_can_be_named_and_one_class_picked_out(page):
    cli("explore --dataset letter --plugin qdf --feature x2ybr --feature y.bar")
    letters = [chr(code) for code in range(ord("A"), ord("Z") + 1)]
    regions, *points = page.open("explore.html", width=1200).traces("#scatter")
    assert [text[1:] for text in page.texts("#key button")] == [each["name"] for each in points] == letters
    assert len({each["marker"]["color"] for each in points}) == 26
    assert page.tooltip("#scatter", 2, 3).endswith("2, 3") and page.text("#scatter .hovertext")[0] in letters
    assert page.tooltip("#scatter", regions["x"][2], regions["y"][97]) == f"region of {letters[regions['z'][97][2]]}"
    curve = page.traces("#densities")[0]
    top = int(np.argmax(curve["y"]))
    assert page.tooltip("#densities", curve["x"][top], curve["y"][top]).endswith("A")
    page.find("#key button:nth-child(8)").send_keys(Keys.ENTER)
    for chart in ("#scatter", "#densities"):
        assert [each["name"] for each in page.traces(chart) if each.get("opacity", 0) > 0.5] == ["H"]
    assert page.rows("#posteriors")[0][0][1:] == "H"


@pytest.mark.parametrize(("feature", "low", "high"), [("tiny", -5e-6, 9e-6), ("huge", 999_995, 1_000_009)])
def test_very_small_and_large_columns_have_readable_ticks_and_values(page, odd, feature, low, high):
    page.open(odd, width=360).choose("feature", feature)
    page.traces("#densities")
    ticks = [float(text.replace("−", "-").replace(",", "")) for text in page.texts("#densities .xtick text")]
    assert len(ticks) >= 2 and ticks == sorted(set(ticks)) and low <= ticks[0] and ticks[-1] <= high
    assert all(box["left"] >= 0 and box["right"] <= 360 for box in page.boxes("#densities :is(.xtick, .ytick) text"))
    assert low < float(page.value("observation-value")) < high
    assert page.run(
        "return [...document.querySelectorAll('[type=number]')].every((e) => e.scrollWidth <= e.clientWidth)"
    )


def test_one_far_outlier_hides_neither_the_bulk_nor_its_regions(page, odd):
    page.open(odd).choose("across", "spiked")
    view = "return document.getElementById('scatter').layout.xaxis.range"
    assert page.run(view)[1] < 10
    assert page.text("#scatter-note").startswith("Outside the view: 1 far outlier.")
    assert share_in_own_region(page) > 0.95
    page.find("#outliers").send_keys(Keys.SPACE)
    assert page.run(view)[1] > 1e5


def test_both_plots_leave_out_rows_with_a_gap_and_say_so(page, odd):
    page.open(odd)
    note = "Left out of this plot, its model and its priors: 10 rows with a missing value in it."
    assert page.text("#scatter-note") == page.text("#densities-note") == note
    assert [len(each["x"]) for each in page.traces("#scatter")[1:]] == [90, 100]
    assert [row[1] for row in page.rows("#posteriors")] == [f"{90 / 190:.1%}", f"{100 / 190:.1%}"]


def test_a_long_label_leaves_the_posteriors_in_view(page, odd):
    assert page.open(odd, width=360).rows("#posteriors")[1][0][1:] == LONG_LABEL
    assert [box["right"] <= 360 for box in page.boxes("#posteriors td:last-child")] == [True, True]


def test_wine_gets_useful_regions_and_its_scaling_is_stated(page):
    cli("explore --dataset wine --feature flavanoids --feature proline")
    page.open("explore.html")
    assert "each is divided by its standard deviation" in page.text("#caption")
    assert share_in_own_region(page) > 0.88  # Proline alone gets 0.7 or so.
    page.choose("across", "proline")
    page.choose("up", "flavanoids")
    rows = page.rows("#scatter-numbers")
    assert float(rows[0][1]) == load_wine().data[0, -1] and np.mean([row[0] == row[3] for row in rows]) > 0.88
    cli("explore --dataset wine --feature flavanoids --feature proline --param h=20")
    assert "They are not scaled" in page.open("explore.html").text("#caption")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--param h=-1", "h=-1 is out of range for parzen"),
        ("--param h=wide", "h=wide is out of range for parzen"),
        ("--param h=0", "h must be above 0"),
        ("--param hh=1", "Did you mean 'h'?"),
        ("--plugin mqdf2 --param k=3", "k=3 is out of range for mqdf2"),
        ("--out missing/page.html", "The folder missing does not exist"),
    ],
)
def test_bad_options_are_refused_and_no_page_is_written(options, message):
    assert message in error(f"explore {options}")
    assert list(Path().iterdir()) == []
