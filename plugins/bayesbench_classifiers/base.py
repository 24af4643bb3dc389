"""Bayes' rule, once for all models: priors, posteriors, costs and log p(x)."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesbench import Batch, blocks, softmax_parts

LOG_2PI = float(np.log(2 * np.pi))
Configs = Sequence[Mapping[str, Any]]
ONLY = slice(0, 1)


def log_sum_exp(values: np.ndarray) -> np.ndarray:
    """log sum exp over the first axis."""
    top = values.max(axis=0)
    return top + np.log(np.exp((values - top).clip(-300.0, 0.0)).sum(axis=0))


class Joints(Batch):
    """A batch whose scores are the joints, log P(c) + log p(x|c)."""

    costs: Mapping[int, np.ndarray] = {}
    """A cost matrix for each config that has one."""

    def joints(self, prepared: Any, configs: slice) -> np.ndarray:
        return self.scores(prepared, configs)

    def logp(self, prepared: Any, configs: slice) -> np.ndarray:
        return log_sum_exp(self.joints(prepared, configs))

    def decide(self, best: np.ndarray, weights: np.ndarray, configs: slice) -> np.ndarray:
        if self.costs:
            best = best.copy()
            for place, config in enumerate(range(configs.start, configs.stop)):
                if config in self.costs:
                    best[place] = (self.costs[config].T @ weights[:, place]).argmin(axis=0)
        return best


class BayesClassifier(ClassifierMixin, BaseEstimator):
    """A model gives `_fit` and `_joints`. A plain prediction is a batch of one config."""

    batch_params: tuple[str, ...] = ("priors", "cost")
    priors: Any
    cost: Any

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        """Learn what all configs share. `members` holds each class's row numbers."""
        raise NotImplementedError

    def _joints(self, configs: Configs, log_priors: np.ndarray) -> Joints:
        """The joints of these configs, given `log_priors` (classes, configs)."""
        raise NotImplementedError

    def _left_out(self, configs: Configs, X: np.ndarray, codes: np.ndarray) -> Callable[..., Any] | None:
        """A function from training row numbers to log p(x|c), each under a fit without that row."""
        return None

    def fit(self, X: Any, y: Any) -> Self:
        X, y = validate_data(self, X, y, dtype=np.float64, order="C", ensure_min_samples=2)
        if y.dtype.kind not in "iubU":
            check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        self.counts_ = np.bincount(codes)
        order = codes.astype(np.min_scalar_type(len(self.classes_))).argsort(kind="stable")
        self._fit(X, np.split(order, self.counts_.cumsum()[:-1]))
        self.priors_ = self._resolve_priors(self.priors)
        self._own = self.batch([{}])
        return self

    def batch(self, configs: Configs) -> Joints:
        """Scores for many values of `batch_params`, from this one fit."""
        with np.errstate(divide="ignore"):
            log_priors = np.log(self._priors_of(configs))
        joints = self._joints(configs, log_priors)
        joints.costs = self._costs_of(configs)
        return joints

    def batch_loo(self, configs: Configs, X: np.ndarray, y: np.ndarray) -> Joints | None:
        """Exact leave-one-out scores for the rows X, y of this fit, or None where that needs refits."""
        codes = self.classes_.searchsorted(y)
        densities = self._left_out(configs, X, codes)
        if densities is None:
            return None
        priors = [config.get("priors", self.priors) for config in configs]
        empirical = np.array([isinstance(each, str) and each == "empirical" for each in priors])
        joints = _LeftOut(densities, codes, self.counts_, self._priors_of(configs), empirical)
        joints.costs = self._costs_of(configs)
        return joints

    def predict(self, X: Any) -> np.ndarray:
        """The class with the largest posterior, or with the least expected cost."""

        def decide(prepared: Any) -> np.ndarray:
            best, weights, _ = softmax_parts(self._own.scores(prepared, ONLY), floor=-700.0)
            return self._own.decide(best, weights, ONLY)[0]

        codes = self._per_row(X, decide)
        return self.classes_[codes]

    def predict_proba(self, X: Any) -> np.ndarray:
        """P(c|x), as (rows, classes)."""
        _, weights, total = softmax_parts(self._per_row(X, lambda rows: self._own.scores(rows, ONLY)[:, 0]))
        return (weights / total).T

    def predict_log_proba(self, X: Any) -> np.ndarray:
        """log P(c|x), as (rows, classes). Finite where the posterior itself underflows."""
        scores = self._per_row(X, lambda rows: self._own.scores(rows, ONLY)[:, 0])
        return (scores - log_sum_exp(scores)).T

    def predict_joint_log_proba(self, X: Any) -> np.ndarray:
        """log P(c) + log p(x|c), as (rows, classes)."""
        return self._per_row(X, lambda rows: self._own.joints(rows, ONLY)[:, 0]).T

    def logp(self, X: Any) -> np.ndarray:
        """log p(x), summed over the classes. A low value marks an outlier."""
        return self._per_row(X, lambda rows: self._own.logp(rows, ONLY)[0])

    def margin(self, X: Any, y: Any) -> np.ndarray:
        """The true class's posterior minus the largest other one."""
        posteriors = self.predict_proba(X)
        is_true = self._class_index(y)[:, None] == np.arange(len(self.classes_))
        return posteriors[is_true] - np.where(is_true, 0.0, posteriors).max(axis=1)

    def edge(self, X: Any, y: Any) -> float:
        """The mean margin, with each class weighted by its prior."""
        margins, codes = self.margin(X, y), self._class_index(y)
        return float(np.average(margins, weights=self.priors_[codes] / np.bincount(codes)[codes]))

    def _per_row(self, X: Any, function: Callable[[Any], np.ndarray]) -> np.ndarray:
        """`function` of each prepared block of rows, joined along the last axis."""
        check_is_fitted(self, "_own")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        parts = [function(self._own.prepare(X[rows])) for rows in blocks(len(X), self._own.max_rows)]
        return np.concatenate(parts, axis=-1)

    def _class_index(self, labels: Any) -> np.ndarray:
        labels = np.asarray(labels).ravel()
        if not (known := np.isin(labels, self.classes_)).all():
            raise ValueError(f"{labels[~known].tolist()[0]!r} is not one of the fitted classes.")
        return self.classes_.searchsorted(labels)

    def _numbers(self, configs: Configs, name: str, highest: float = np.inf, whole: bool = False) -> np.ndarray:
        """Each config's value of a parameter that lies between 0 and `highest`."""
        values = [config.get(name, getattr(self, name)) for config in configs]
        for value in values:
            is_number = type(value) in (int, float) or (isinstance(value, Real) and not isinstance(value, bool))
            if not (is_number and 0 <= value <= highest and value < np.inf and not (whole and value % 1)):
                span = "at least 0" if highest == np.inf else f"from 0 to {highest:g}"
                raise ValueError(f"{name} must be a {'whole ' * whole}number, {span}; got {value!r}.")
        return np.array(values, dtype=int if whole else float)

    def _flags(self, configs: Configs, name: str) -> np.ndarray:
        values = [config.get(name, getattr(self, name)) for config in configs]
        if wrong := [value for value in values if value not in (True, False)]:
            raise ValueError(f"{name} must be true or false; got {wrong[0]!r}.")
        return np.array(values, dtype=bool)

    def _priors_of(self, configs: Configs) -> np.ndarray:
        chosen = [self._resolve_priors(each["priors"]) if "priors" in each else self.priors_ for each in configs]
        return np.array(chosen).T

    def _resolve_priors(self, priors: Any) -> np.ndarray:
        classes = len(self.classes_)
        if isinstance(priors, str):
            weights = {"empirical": self.counts_, "uniform": np.ones(classes)}.get(priors, np.zeros(0))
        else:
            weights = np.asarray(priors, dtype=float)
        if weights.shape != (classes,) or weights.min() < 0 or not 0 < weights.sum() < np.inf:
            raise ValueError(
                f"priors must be 'empirical', 'uniform' or {classes} weights, none negative, "
                f"one for each class of the training rows in sorted order; got {priors!r}."
            )
        return weights / weights.sum()

    def _costs_of(self, configs: Configs) -> dict[int, np.ndarray]:
        given = (config.get("cost", self.cost) for config in configs)
        costs = {index: np.asarray(cost, dtype=float) for index, cost in enumerate(given) if cost is not None}
        classes = len(self.classes_)
        if any(cost.shape != (classes, classes) or not np.isfinite(cost).all() for cost in costs.values()):
            raise ValueError(
                f"cost must be a {classes} by {classes} matrix of finite numbers, with a row for each true "
                "class of the training rows in sorted order."
            )
        return costs

    def _name_columns(self, columns: Any) -> str:
        """Names where the fit had them. bayesbench turns `X[:, 2]` into the user's column name."""
        names = getattr(self, "feature_names_in_", None)
        shown = [f"X[:, {column}]" if names is None else str(names[column]) for column in columns[:8]]
        return ", ".join(shown) + (f" and {len(columns) - 8} more" if len(columns) > 8 else "")


class _LeftOut(Joints):
    """Leave-one-out joints. It takes row numbers, and scores NaN where a row needs a real refit."""

    def __init__(
        self, densities: Any, codes: np.ndarray, counts: np.ndarray, priors: np.ndarray, empirical: np.ndarray
    ) -> None:
        self.densities, self.codes, self.counts, self.empirical = densities, codes, counts, empirical
        self.max_rows = densities.max_rows
        rows = counts.sum()
        with np.errstate(divide="ignore"):
            self.log_priors = np.log(np.where(empirical, counts[:, None] / (rows - 1), priors))
            self.own_shift = np.log(np.where(counts > 1, (counts - 1) / counts, np.nan))

    def prepare(self, X: np.ndarray) -> np.ndarray:
        own = self.codes[X]
        joints = self.densities(X) + self.log_priors[:, :, None]
        # The row's own class has one row fewer, which empirical priors feel.
        joints[own, :, np.arange(len(X))] += self.own_shift[own, None] * self.empirical
        return joints

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return prepared[:, configs].copy()
