import dense
import numpy as np
import pandas as pd
from catalogue import seeds
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from bayesbench_classifiers import Parzen
from helpers import CASES, blobs, csv_rows


@given(seeds, st.booleans(), st.sampled_from([1, 1e6]))
def test_parzen_shortcuts_lose_nothing(seed, whole, stretch):
    X, y = blobs(seed, rows=400)
    X = (np.rint(X * 2) if whole else X) * [stretch, 1, 1] + 1e7
    widths = np.geomspace(0.01, 20, 12)
    batch = Parzen().fit(X[:350], y[:350]).batch([{"h": h} for h in widths])
    for scores, h in zip(batch.scores(batch.prepare(X[340:]), slice(0, 12)).swapaxes(0, 1), widths):
        assert approx(dense.joints("parzen", X[:350], y[:350], X[340:], h=h), rel=1e-12, abs=2e-9) == scores.T


def test_a_far_query_keeps_its_density():
    base = pd.read_csv(CASES / "base.csv")
    model = Parzen(h=1).fit(base[["x1", "x2"]].to_numpy(), base["label"])
    assert model.predict_joint_log_proba([[60, 60]])[0] - np.log(0.5) == approx([-3521.040, -3205.078], abs=5e-4)
    [row] = csv_rows("predict --plugin parzen --param h=1", CASES / "far_query.csv", "--dataset", CASES / "base.csv")
    assert (row["predicted"], float(row["p_b"]), row["outlier"]) == ("b", 1.0, "1")
