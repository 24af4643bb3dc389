"""The curves that are drawn, against scikit-learn's areas."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.metrics import average_precision_score, roc_auc_score

import bayesbench
from helpers import blobs, query


@pytest.mark.parametrize(("plugin", "params"), [("qdf", {}), ("knn", {"k": 5})], ids=["distinct", "tied"])
@pytest.mark.parametrize(("kind", "area"), [("roc", roc_auc_score), ("pr", average_precision_score)])
def test_the_area_under_a_curve_is_its_metric(plugin, params, kind, area):
    result = bayesbench.run(plugin, blobs(1, classes=2, apart=0.5), params, positive=1, jobs=1)
    rows = query(
        "SELECT predictions.actual = '1', probability FROM posteriors JOIN predictions USING (config_id, sample) "
        "WHERE class = '1'"
    )
    x, y = result.plot(kind, Figure().subplots()).get_lines()[-1].get_data()
    assert np.trapezoid(y, x) == pytest.approx(area(*zip(*rows)), abs=2e-4)
