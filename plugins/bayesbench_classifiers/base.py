"""Bayes' rule, once for all models: priors, posteriors, costs and log p(x)."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesbench import blocks, softmax_parts
from bayesbench_classifiers.numerics.joints import FIRST, Densities, Joints, LeftOutJoints, log_sum_exp
from bayesbench_classifiers.parameters import Config, Configs, Cost, Priors

_MOST_NAMES_SHOWN = 8


def by_class(labels: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
    """The classes in sorted order, and each one's row numbers."""
    if labels.dtype.kind not in "iubU":
        check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    # NumPy sorts short integers by radix, in linear time.
    order = codes.astype(np.min_scalar_type(len(classes))).argsort(kind="stable")
    return classes, np.split(order, np.bincount(codes).cumsum()[:-1])


class BayesClassifier(ClassifierMixin, BaseEstimator):
    """P(c|x) = P(c) p(x|c) / p(x). A model gives `_fit` and `_joints`; a plain prediction is a batch of one config."""

    batch_params: tuple[str, ...] = ("priors", "cost")
    priors: Priors
    cost: Cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        """Learn what all configs share. `members` holds each class's row numbers."""
        raise NotImplementedError

    def _joints(self, configs: Configs) -> Joints:
        """log P(c) + log p(x|c) under these configs."""
        raise NotImplementedError

    def _left_out(self, configs: Configs, X: np.ndarray, codes: np.ndarray) -> Densities | None:
        """log p(x|c) at training row numbers, each under a fit without that row. None where that needs refits."""
        return None

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        rows, labels = self._read_training_rows(X, y)
        self.classes_, members = by_class(labels)
        with self._fitting(np.array([len(each) for each in members])):
            self._fit(rows, members)
        return self

    @contextmanager
    def _fitting(self, counts: np.ndarray) -> Iterator[None]:
        """Around whatever learns the densities: the priors come before, and the model's own config after."""
        self.counts_ = counts
        self.priors_ = self._own_config().priors()[:, 0]
        yield
        self._own = self.batch([{}])

    def batch(self, configs: Sequence[Config]) -> Joints:
        """Scores for many values of `batch_params`, from this one fit."""
        checked = Configs(self, configs, self.counts_)
        joints = self._joints(checked)
        joints.costs = checked.costs()
        return joints

    def batch_loo(self, configs: Sequence[Config], X: np.ndarray, y: np.ndarray) -> Joints | None:
        """Exact leave-one-out scores for the rows X, y of this fit, or None where that needs refits."""
        checked, codes = Configs(self, configs, self.counts_), self.classes_.searchsorted(y)
        densities = self._left_out(checked, X, codes)
        if densities is None:
            return None
        joints = LeftOutJoints(densities, codes, checked.priors(), checked.has_empirical_priors())
        joints.costs = checked.costs()
        return joints

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The class with the largest posterior, or with the least expected cost."""

        def decide(prepared: np.ndarray) -> np.ndarray:
            best, weights, _ = softmax_parts(self._own.scores(prepared, FIRST), floor=-700.0)
            return self._own.decide(best, weights, FIRST)[0]

        codes = self._per_row(X, decide)
        return self.classes_[codes]

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """P(c|x), as (rows, classes)."""
        _, weights, total = softmax_parts(self._scores(X))
        return (weights / total).T

    def predict_log_proba(self, X: ArrayLike) -> np.ndarray:
        """log P(c|x), as (rows, classes). Finite where the posterior itself underflows."""
        scores = self._scores(X)
        return (scores - log_sum_exp(scores)).T

    def predict_joint_log_proba(self, X: ArrayLike) -> np.ndarray:
        """log P(c) + log p(x|c), as (rows, classes)."""
        return self._per_row(X, lambda prepared: self._own.joints(prepared, FIRST)[:, 0]).T

    def logp(self, X: ArrayLike) -> np.ndarray:
        """log p(x), summed over the classes. A low value marks an outlier."""
        return self._per_row(X, lambda prepared: self._own.logp(prepared, FIRST)[0])

    def margin(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """The true class's posterior minus the largest other one."""
        posteriors = self.predict_proba(X)
        is_true = self._codes_of(y)[:, None] == np.arange(len(self.classes_))
        return posteriors[is_true] - np.where(is_true, 0.0, posteriors).max(axis=1)

    def edge(self, X: ArrayLike, y: ArrayLike) -> float:
        """The mean margin, with each class weighted by its prior."""
        margins, codes = self.margin(X, y), self._codes_of(y)
        return float(np.average(margins, weights=self.priors_[codes] / np.bincount(codes)[codes]))

    def _read_training_rows(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        return validate_data(self, X, y, dtype=np.float64, order="C", ensure_min_samples=2)

    def _read_rows(self, X: ArrayLike) -> np.ndarray:
        return validate_data(self, X, dtype=np.float64, reset=False)

    def _own_config(self) -> Configs:
        return Configs(self, [{}], self.counts_)

    def _scores(self, X: ArrayLike) -> np.ndarray:
        return self._per_row(X, lambda prepared: self._own.scores(prepared, FIRST)[:, 0])

    def _per_row(self, X: ArrayLike, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """`function` of each prepared block of rows, joined along the last axis."""
        check_is_fitted(self, "_own")
        rows = self._read_rows(X)
        parts = [function(self._own.prepare(rows[block])) for block in blocks(len(rows), self._own.max_rows)]
        return np.concatenate(parts, axis=-1)

    def _codes_of(self, y: ArrayLike) -> np.ndarray:
        labels = np.asarray(y).ravel()
        unknown = labels[~np.isin(labels, self.classes_)].tolist()
        if unknown:
            raise ValueError(f"{unknown[0]!r} is not one of the fitted classes.")
        return self.classes_.searchsorted(labels)

    def _name_columns(self, columns: np.ndarray) -> str:
        """Names where the fit had them. bayesbench turns `X[:, 2]` into the user's column name."""
        names = getattr(self, "feature_names_in_", None)
        shown = [f"X[:, {column}]" if names is None else str(names[column]) for column in columns[:_MOST_NAMES_SHOWN]]
        if len(shown) < len(columns):
            return f"{', '.join(shown)} and {len(columns) - len(shown)} more"
        return ", ".join(shown)
