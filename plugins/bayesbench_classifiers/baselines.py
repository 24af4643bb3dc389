"""Baselines from scikit-learn, with grids that follow the data."""

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from bayesbench import Classifier
from bayesbench_classifiers import grids


def _powers_of_ten(centre: float, below: int, above: int) -> list[float]:
    middle = round(float(np.log10(centre)))
    return [float(f"1e{power}") for power in range(middle - below, middle + above + 1)]


def _logistic_grid(X: np.ndarray) -> dict[str, list[float]]:
    return {"C": _powers_of_ten(1 / float(np.median(grids.deviations(X))) ** 2, 3, 3)}


def _svm_grid(X: np.ndarray) -> dict[str, list[float]]:
    return {"C": [0.1, 1, 10, 100], "gamma": _powers_of_ten(1 / float(np.sum(grids.deviations(X) ** 2)), 2, 1)}


majority = Classifier(DummyClassifier)
logistic = Classifier(LogisticRegression(max_iter=1000), grid=_logistic_grid, depends_on_scale=True)
svm = Classifier(SVC, grid=_svm_grid, depends_on_scale=True)
