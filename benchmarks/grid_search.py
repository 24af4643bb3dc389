"""The peer's sweep, as a function and as a whole process: grid_search.py PLUGIN DATA.npz GRID.json"""

import json
import sys

import numpy as np
from sklearn.model_selection import GridSearchCV, StratifiedKFold

from peers import ESTIMATORS

METRICS = ["accuracy", "balanced_accuracy", "f1_macro", "neg_log_loss", "neg_brier_score"]
FOLDS = StratifiedKFold(5, shuffle=True, random_state=17)


def peer_params(plugin, config):
    if plugin == "pca,mqdf2":
        return {"pca__n_components": config["pca__n"], "mqdf2__h": config["h"], "mqdf2__k": config["k"]}
    return {"n_neighbors": config["k"]} if plugin == "knn" else config


def search(plugin, X, y, configs):
    grid = [{name: [value] for name, value in peer_params(plugin, config).items()} for config in configs]
    peer = GridSearchCV(
        ESTIMATORS[plugin](), grid, scoring=METRICS, cv=FOLDS, n_jobs=2, refit=False, error_score="raise"
    )
    return peer.fit(X, y).cv_results_


if __name__ == "__main__":
    with np.load(sys.argv[2]) as data:
        search(sys.argv[1], data["X"], data["y"], json.loads(sys.argv[3]))
