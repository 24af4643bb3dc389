"""A blend of the Bayesian models, chosen by cross-validation within the training rows."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesbench import Classifier
from bayesbench_classifiers.base import by_class
from bayesbench_classifiers.blending.candidates import Candidate, Fitted, Rows, Training, View, candidates
from bayesbench_classifiers.blending.views import Transform
from bayesbench_classifiers.blending.weights import blend_weights, held_out_groups, held_out_rows
from bayesbench_classifiers.naive_bayes import NaiveBayes
from bayesbench_classifiers.notices import silence
from bayesbench_classifiers.numerics.joints import FIRST, Joints
from bayesbench_classifiers.parameters import Configs, Cost, Priors
from bayesbench_classifiers.table_coding import Table, TableCoder
from bayesbench_classifiers.tables import TableClassifier

_CONFIGS_KEPT = 2
_DENSITY = Candidate("naive_bayes", NaiveBayes, ("table",), {}, [{"smoothing": 0.01}])


class _Fold(NamedTuple):
    training: Training
    held_out: Rows
    truth: np.ndarray  # (classes, rows), with a 1 at each row's class


class _Blend(NamedTuple):
    transforms: dict[View, Transform]
    members: list[tuple[Fitted, np.ndarray]]  # Each fit, and the weights of its configs.
    density: Fitted


class AutoBayes(TableClassifier):
    """P(c|x) = sum_m w_m P_m(c|x), over Bayesian models m that each see their own view of the table.

    `fit` cross-validates them on its own rows, keeps each one's two best configs, and takes the weights w with the
    least Brier score. `blend_` lists them. Other `priors` reweight the blend by Bayes' rule. The views share no
    density, so p(x) is that of naive Bayes.
    """

    def __init__(self, priors: Priors = "empirical", cost: Cost = None) -> None:
        self.priors, self.cost = priors, cost

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows that share a value of `groups` stay in one inner fold."""
        rows, labels = self._read_training_rows(X, y)
        self.classes_, members = by_class(labels)
        codes = self.classes_.searchsorted(labels)
        held_out = held_out_rows(members) if groups is None else held_out_groups(codes, np.asarray(groups))
        with self._fitting(np.bincount(codes)):
            self._fit_blend(rows, codes, held_out)
        return self

    def _fit_blend(self, X: np.ndarray, codes: np.ndarray, held_out: list[np.ndarray]) -> None:
        with silence():
            chosen = self._choose(X, codes, held_out)
            training = Training(X, self.is_category_, codes)
            fits = [(candidate.fit(training), weights) for candidate, weights in chosen]
            self._blend = _Blend(training.transforms, fits, _DENSITY.fit(training))
        self.blend_ = _describe(chosen)

    def _choose(
        self, X: np.ndarray, codes: np.ndarray, held_out: list[np.ndarray]
    ) -> list[tuple[Candidate, np.ndarray]]:
        """The candidates that earn a weight, each with those of its configs that do, and their weights."""
        folds = [self._fold(X, codes, rows) for rows in held_out]
        finalists, errors = [], []
        for candidate in candidates(X, self.is_category_, len(self.classes_)):
            own_errors = _errors(candidate, folds)
            best = np.argsort(np.vecdot(own_errors, own_errors), kind="stable")[:_CONFIGS_KEPT]
            finalists.append(candidate.only(best))
            errors.append(own_errors[best])
        weights = blend_weights(np.concatenate(errors)).reshape(len(finalists), _CONFIGS_KEPT)
        return [(each.only(np.flatnonzero(w)), w[w > 0]) for each, w in zip(finalists, weights) if w.any()]

    def _fold(self, X: np.ndarray, codes: np.ndarray, held_out: np.ndarray) -> _Fold:
        training = Training(np.delete(X, held_out, axis=0), self.is_category_, np.delete(codes, held_out))
        truth = codes[held_out] == np.arange(len(self.classes_))[:, None]
        return _Fold(training, Rows(X[held_out], training.transforms), truth)

    def _joints(self, configs: Configs) -> Joints:
        learned_priors = self.counts_ / self.counts_.sum()
        return _BlendJoints(self._coder, self._blend, configs.priors() / learned_priors[:, None])


def _errors(candidate: Candidate, folds: list[_Fold]) -> np.ndarray:
    """Held-out posteriors minus the truth, as (configs, classes * rows)."""
    count = len(candidate.configs)
    parts = [candidate.fit(fold.training).posteriors(fold.held_out) - fold.truth for fold in folds]
    return np.hstack([np.empty((count, 0)), *(part.reshape(count, -1) for part in parts)])


def _describe(chosen: list[tuple[Candidate, np.ndarray]]) -> pd.DataFrame:
    rows = [
        (candidate.name, ", ".join(candidate.view), {**candidate.fixed, **config}, weight)
        for candidate, weights in chosen
        for config, weight in zip(candidate.configs, weights)
    ]
    table = pd.DataFrame(rows, columns=["model", "view", "params", "weight"])
    return table.sort_values("weight", ascending=False, kind="stable", ignore_index=True)


class _BlendJoints(Joints):
    """`prior_ratios` (classes, configs) holds each config's priors over those that the members learned."""

    def __init__(self, coder: TableCoder, blend: _Blend, prior_ratios: np.ndarray) -> None:
        self.coder, self.blend = coder, blend
        with np.errstate(divide="ignore"):
            self.log_ratios = np.log(prior_ratios)
        self.max_rows = min(blend.density.batch.max_rows, 2048)

    def prepare(self, X: Table) -> np.ndarray:
        """log P(c|x) for each class and then log p(x), as (classes + 1, rows)."""
        rows = Rows(self.coder.coded(X), self.blend.transforms)
        posteriors = sum(np.tensordot(weights, fit.posteriors(rows), 1) for fit, weights in self.blend.members)
        density = self.blend.density
        return np.vstack([np.log(posteriors), density.batch.logp(density.batch.prepare(rows[density.view]), FIRST)])

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return prepared[:-1, None] + self.log_ratios[:, configs, None]

    def joints(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return self.scores(prepared, configs) + prepared[-1]


auto = Classifier(AutoBayes, takes_table=True, takes_groups=True, prefers_processes=True)
