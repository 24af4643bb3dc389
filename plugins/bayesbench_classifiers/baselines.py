"""Baselines from scikit-learn, with grids that follow the data."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC
from sklearn.utils.validation import check_is_fitted

from bayesbench import Classifier
from bayesbench_classifiers import grids


class Logistic(ClassifierMixin, BaseEstimator):
    """scikit-learn's `LogisticRegression`, set by `C` in every version. From 1.10, its own parameter is alpha = 1/C."""

    def __init__(
        self,
        C: float = 1.0,
        l1_ratio: float = 0.0,
        class_weight: str | dict[object, float] | None = None,
        fit_intercept: bool = True,
        solver: str = "lbfgs",
        tol: float = 1e-4,
        max_iter: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.C, self.l1_ratio, self.class_weight, self.fit_intercept = C, l1_ratio, class_weight, fit_intercept
        self.solver, self.tol, self.max_iter, self.random_state = solver, tol, max_iter, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        model, params = LogisticRegression(), self.get_params()
        if "alpha" in model.get_params():
            params["alpha"] = 1 / params.pop("C")
        self.model_ = model.set_params(**params).fit(X, y)
        self.classes_, self.coef_, self.intercept_ = model.classes_, model.coef_, model.intercept_
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(X)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict_proba(X)


def _powers_of_ten(centre: float, below: int, above: int) -> list[float]:
    middle = round(float(np.log10(centre)))
    return [float(f"1e{power}") for power in range(middle - below, middle + above + 1)]


def _logistic_grid(X: np.ndarray) -> dict[str, list[float]]:
    return {"C": _powers_of_ten(1 / float(np.median(grids.deviations(X))) ** 2, 3, 3)}


def _svm_grid(X: np.ndarray) -> dict[str, list[float]]:
    return {"C": [0.1, 1, 10, 100], "gamma": _powers_of_ten(1 / float(np.sum(grids.deviations(X) ** 2)), 2, 1)}


def _forest_grid(X: np.ndarray) -> dict[str, list[int]]:
    """Half, once and twice the usual number of columns to try at a split, the root of d."""
    d = X.shape[1]
    return {"max_features": sorted({int(np.clip(factor * np.sqrt(d), 1, d)) for factor in (0.5, 1, 2)})}


def _boosting_grid(X: np.ndarray) -> dict[str, list[float]]:
    """scikit-learn's leaves of 20 rows would leave a small table without any split."""
    leaf = int(np.clip(len(X) // 20, 1, 20))
    return {"learning_rate": [0.03, 0.1, 0.3], "max_leaf_nodes": [4, 31], "min_samples_leaf": [leaf]}


logistic = Classifier(Logistic, grid=_logistic_grid, depends_on_scale=True)
svm = Classifier(SVC, grid=_svm_grid, depends_on_scale=True)
forest = Classifier(RandomForestClassifier(n_estimators=200), grid=_forest_grid)
# Early stopping would set rows aside by class, which fails on a class of one row.
boosting = Classifier(HistGradientBoostingClassifier(early_stopping=False, l2_regularization=1.0), grid=_boosting_grid)
