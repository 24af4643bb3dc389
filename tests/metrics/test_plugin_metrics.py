import json

import numpy as np
from pytest import approx
from sklearn.metrics import balanced_accuracy_score

import bayesbench
from helpers import blobs, cli, error, one, query, run, write


def test_metrics_and_data_sets_come_from_files_too():
    metric = (
        "from bayesbench import Metric\n"
        "errors = Metric(lambda actual, predicted: {} * (actual != predicted).sum(), False)"
    )
    write(
        "shells.py",
        "from bayesbench import Dataset\nfrom sklearn.datasets import load_wine\n"
        "shells = Dataset(lambda: load_wine(return_X_y=True))",
    )
    results = []
    for factor in (1, 10):
        write("errors.py", metric.format(factor))
        results += run("--plugin lda --dataset shells.py --metric errors.py")
    best = one("SELECT min(wrong) FROM (SELECT sum(1 - correct) AS wrong FROM predictions GROUP BY config_id)")
    assert [each["mean"] for each in results] == approx([best / 5, best * 2])


def test_the_views_hold_one_version_of_an_edited_metric():
    for factor, grid in ((1, "0.1,0.2"), (100, "0.1")):
        write("share.py", f"import bayesbench\nm = bayesbench.Metric(lambda a, b: {factor} * (a == b).mean())")
        run(f"--plugin parzen --metric share.py --param h={grid}")
    assert query("SELECT params->>'h', mean > 1 FROM summary WHERE metric = 'share'") == [(0.1, 1), (0.2, 1)]


def test_compare_never_ranks_an_old_version_against_a_new_one():
    source = "import bayesbench\nm = bayesbench.Metric(lambda a, b: {} * (a == b).mean())"
    write("share.py", source.format(100))
    run("--plugin majority,qdf --metric share.py")
    write("share.py", source.format(1))
    run("--plugin qdf --metric share.py")
    assert "no share from that metric's latest code" in error("compare")
    scores = {each["classifier"]: each["score"] for each in bayesbench.compare(metric="share.py").classifiers}
    assert scores == approx({"qdf": 146 / 150, "majority": 1 / 3})


def test_later_it_gets_the_labels_in_their_own_type():
    bayesbench.run("qdf", blobs(0))
    distance = bayesbench.Metric(lambda actual, predicted: abs(actual - predicted).mean(), greater_is_better=False)
    rows = bayesbench.load().predictions()
    expected = (rows["actual"].astype(int) - rows["predicted"].astype(int)).abs().mean()
    assert bayesbench.load(metric=distance).winners["mean"][0] == approx(expected)


def test_where_a_fold_lacks_a_class_a_share_is_pooled_and_a_count_is_not():
    y = (np.arange(100) < 3).astype(int)
    table = np.random.default_rng(0).normal(size=(100, 2)), y
    errors = bayesbench.Metric(lambda actual, predicted: (actual != predicted).sum(), greater_is_better=False)
    assert (
        bayesbench.run("majority", table, metric=bayesbench.Metric(balanced_accuracy_score)).winners["mean"][0] == 0.5
    )
    assert bayesbench.run("majority", table, metric=errors).winners["mean"][0] == approx(3 / 5)


def test_a_plugins_metric_is_marked_as_uncorrected():
    write("errors.py", "import bayesbench\nm = bayesbench.Metric(lambda a, b: (a != b).sum(), False)")
    shown = cli("run --plugin lda --metric errors.py --format json")
    assert "errors is uncorrected" in shown.stderr and "--nested" in shown.stderr
    assert json.loads(shown.stdout)[0]["corrected"] is None
