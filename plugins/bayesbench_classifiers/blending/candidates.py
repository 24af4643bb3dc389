"""The models that `auto` tries, and the view of the table on which each is fitted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from bayesbench import blocks, softmax_parts
from bayesbench_classifiers.aode import AODE
from bayesbench_classifiers.base import BayesClassifier
from bayesbench_classifiers.blending import views
from bayesbench_classifiers.lda import LDA
from bayesbench_classifiers.mqdf import MQDF2
from bayesbench_classifiers.naive_bayes import NaiveBayes
from bayesbench_classifiers.numerics.joints import Joints
from bayesbench_classifiers.parameters import Config
from bayesbench_classifiers.parzen import Parzen
from bayesbench_classifiers.rda import RDA
from bayesbench_classifiers.table_coding import Table

# A view is a chain of steps, the first of which takes the telling columns of the coded table.
View = tuple[str, ...]
_MOST_KERNELS = 30_000
_MOST_PAIR_COUNTS = 3_000_000


class Training:
    """Some training rows, and their views, each made once."""

    def __init__(self, X: np.ndarray, is_category: np.ndarray, codes: np.ndarray) -> None:
        columns = views.telling_columns(X, is_category, codes)
        self.is_category, self.codes = is_category[columns], codes
        self.transforms: dict[View, views.Transform] = {(): partial(np.take, indices=columns, axis=1)}
        self._rows = Rows(X, self.transforms)

    def __getitem__(self, view: View) -> Table:
        if view not in self.transforms:
            self.transforms[view] = self._fit_step(view[-1], self[view[:-1]])
        return self._rows[view]

    def _fit_step(self, step: str, X: np.ndarray) -> views.Transform:
        fits: dict[str, Callable[[], views.Transform]] = {
            "table": lambda: views.as_table(self.is_category),
            "standardised": lambda: views.Standardised(X, self.is_category),
            "ranks": lambda: views.Standardised(X, self.is_category, ranked=True),
            "indicators": lambda: views.Standardised(X, self.is_category, few_as_categories=True),
            "shares": lambda: views.class_shares(X, self.is_category, self.codes),
            "components": lambda: views.leading_components(X),
            "fisher": lambda: views.fisher(X, self.codes),
            "scales": lambda: views.learned_scales(X, self.codes),
            "matrix": lambda: views.learned_matrix(X, self.codes),
        }
        return fits[step]()


class Rows:
    """Any coded rows under the fitted `transforms`, with each view made once."""

    def __init__(self, X: np.ndarray, transforms: dict[View, views.Transform]) -> None:
        self._transforms = transforms
        self._views: dict[View, Table] = {(): transforms[()](X)}

    def __getitem__(self, view: View) -> Table:
        if view not in self._views:
            self._views[view] = self._transforms[view](self[view[:-1]])
        return self._views[view]


class Fitted(NamedTuple):
    """A candidate's fit, with a batch of some of its configs."""

    view: View
    batch: Joints
    configs: int

    def posteriors(self, rows: Rows) -> np.ndarray:
        """As (configs, classes, rows)."""
        X, parts = rows[self.view], []
        for block in blocks(len(X), self.batch.max_rows):
            scores = self.batch.scores(self.batch.prepare(X[block]), slice(0, self.configs))
            _, weights, total = softmax_parts(scores, floor=-60.0)
            parts.append(weights / total)
        return np.concatenate(parts, axis=2).swapaxes(0, 1)


@dataclass
class Candidate:
    """A model with its `fixed` parameters, on a view. One fit serves all its `configs`."""

    name: str
    model: type[BayesClassifier]
    view: View
    fixed: Config
    configs: list[Config]

    def only(self, places: np.ndarray) -> Self:
        return replace(self, configs=[self.configs[place] for place in places])

    def fit(self, training: Training) -> Fitted:
        X, codes = training[self.view], training.codes
        priors = np.bincount(codes)
        if self.model is Parzen and len(X) > _MOST_KERNELS:  # Its time grows with the pairs of rows.
            sample = np.random.default_rng(0).permutation(len(X))[:_MOST_KERNELS]
            sample = np.union1d(sample, np.unique(codes, return_index=True)[1])
            X, codes = X[sample], codes[sample]
        configs = [_within(config, X.shape[1]) for config in self.configs]
        model = self.model(**self.fixed, **configs[0], priors=priors).fit(X, codes)
        return Fitted(self.view, model.batch(configs), len(configs))


def _within(config: Config, columns: int) -> Config:
    """A view's width depends on its training rows, and k may not pass it."""
    k = config.get("k")
    return {**config, "k": columns} if isinstance(k, int) and k > columns else config


def candidates(X: np.ndarray, is_category: np.ndarray, classes: int) -> list[Candidate]:
    """The grids are fixed, since every view has a known scale."""
    diagonals = _each("gamma", 1e-4, 0.03, 0.15, 0.4, 0.8)
    spheres = _each("gamma", 1e-4, 0.003, 0.03, 0.15, 0.4, 0.8)
    windows = _each("h", 0.02, 0.035, 0.055, 0.08, 0.11, 0.15, 0.2, 0.27, 0.36, 0.5)
    sizes = np.where(is_category, np.nan_to_num(np.fmax.reduce(X)) + 1, 1)
    kept = [k for k in (1, 2, 4, 8, 16, 32) if k <= sizes.sum()]
    subspaces: list[Config] = [{"h": h, "k": k} for h in (0.15, 0.4, 0.8) for k in kept]
    found = [
        Candidate("naive_bayes", NaiveBayes, ("table",), {}, _each("smoothing", 0.01, 0.1, 0.5, 1)),
        Candidate("lda", LDA, ("ranks",), {}, diagonals),
        Candidate("lda", LDA, ("indicators",), {}, diagonals),
        Candidate("rda", RDA, ("indicators", "components"), {"pooling": 0.05}, spheres),
        Candidate("rda", RDA, ("standardised", "components"), {"pooling": 0.6}, spheres),
        Candidate("mqdf2", MQDF2, ("standardised", "components"), {"floor": True}, subspaces),
        Candidate("mqdf2", MQDF2, ("ranks", "components"), {"floor": True}, subspaces),
        Candidate("parzen", Parzen, ("shares", "scales"), {}, windows),
        Candidate("parzen", Parzen, ("ranks", "scales"), {}, windows),
        Candidate("parzen", Parzen, ("standardised", "components", "matrix"), {}, windows),
        Candidate("parzen", Parzen, ("standardised", "fisher"), {}, windows),
    ]
    for bins in (3, 10) if not is_category.all() else (3,):
        levels = np.where(is_category, sizes, bins).sum()
        if classes * levels**2 <= _MOST_PAIR_COUNTS:
            found.append(Candidate("aode", AODE, ("table",), {"bins": bins}, _each("alpha", 0.1, 0.5, 2)))
    return found


def _each(name: str, *values: float) -> list[Config]:
    return [{name: value} for value in values]
