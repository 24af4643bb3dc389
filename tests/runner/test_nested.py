from pytest import approx
from sklearn import model_selection

import bayesbench
from bayesbench_classifiers import MQDF1
from helpers import blobs, column


def test_nested_equals_a_grid_search_in_each_fold():
    X, y = blobs(4, rows=90, apart=0.7)
    grid, folds = {"h": [0.1, 0.5, 1, 3]}, model_selection.StratifiedKFold(5, shuffle=True, random_state=17)
    result = bayesbench.run("mqdf1", (X, y), grid, nested=True, metric="log_loss")
    search = model_selection.GridSearchCV(MQDF1(), grid, cv=folds, scoring="neg_log_loss")
    expected = model_selection.cross_validate(search, X, y, cv=folds, scoring="neg_log_loss", return_estimator=True)
    assert result.winners["mean"][0] == approx(-expected["test_score"].mean())
    assert column("SELECT params->>'h' FROM selections") == [each.best_params_["h"] for each in expected["estimator"]]
    assert bayesbench.run("mqdf1", (X, y), {"h": [1, 3]}, nested=True, metric="log_loss").sweep_id == 2
