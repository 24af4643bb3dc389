"""Linear discriminant analysis."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from bayesbench import Classifier
from bayesbench_classifiers import rank
from bayesbench_classifiers.base import LOG_2PI, Configs, Joints, log_sum_exp
from bayesbench_classifiers.covariance import Covariance, centre
from bayesbench_classifiers.gaussian import GaussianClassifier
from bayesbench_classifiers.lda_leave_one_out import LeftOut


class Precision(NamedTuple):
    """The inverse of (1 - gamma) T + gamma diag(T): `along` the whitener's axes, and `rest` off them."""

    whitener: rank.Whitener
    along: np.ndarray
    rest: float
    log_det: float
    dimension: int

    def times(self, rows: np.ndarray) -> np.ndarray:
        axes, columns = self.whitener.axes, self.whitener.columns
        product = (rows @ axes.T * (self.along - self.rest)) @ axes
        if self.rest:
            product[:, columns] += self.rest * rows[:, columns] / self.whitener.deviations**2
        return product

    def distances(self, rows: np.ndarray) -> np.ndarray:
        return np.einsum("ij,ij->i", self.times(rows), rows)


class LDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GaussianClassifier):
    """p(x|c) = N(x; m, (1 - gamma) T + gamma diag(T)), with T the pooled covariance.

    With M the prior-weighted mean of the class means and z = inv(T)(m - M), the score is

        z.x - z.(m + M)/2 + log P(c)

    `delta` zeroes the entries of z with |z_j| sd_j <= delta; `logp` and `mahal` ignore it.
    `pseudo` takes the pseudo-inverse of a singular T, as MATLAB does.
    """

    batch_params = ("gamma", "delta", "pseudo", "priors", "cost")

    def __init__(
        self,
        gamma: float = 0.0,
        delta: float = 0.0,
        pseudo: bool = False,
        priors: Any = "empirical",
        cost: Any = None,
    ) -> None:
        self.gamma, self.delta, self.pseudo, self.priors, self.cost = gamma, delta, pseudo, priors, cost

    def _fit(self, X: np.ndarray, members: list[np.ndarray]) -> None:
        self.means_ = np.empty((len(members), X.shape[1]))

        def centred_classes() -> Iterator[np.ndarray]:
            for code, rows in enumerate(members):
                self.means_[code], centred = centre(X, rows)
                yield centred

        self._pooled = Covariance.of(centred_classes(), len(X) <= X.shape[1], len(X) - len(members))
        self._columns = rank.varying_columns(self.means_, self._pooled.variances, self._name_columns)
        self._whitener = rank.Whitener(self._pooled, self._columns)
        self._reduced: rank.Whitener | None = None
        self._n_features_out = max(1, min(len(members) - 1, len(self._columns)))

    @property
    def log_det_(self) -> float:
        """The log determinant of the regularised pooled covariance."""
        return self._own.precisions[0].log_det

    def _precision(self, gamma: float, pseudo: bool) -> Precision:
        whitener, dimension = self._whitener, len(self._columns)
        if not pseudo and (len(whitener.columns) < dimension or (gamma == 0 and not whitener.is_regular)):
            whitener = self._without_dependent_columns(gamma)
            dimension = len(whitener.columns)
        if gamma == 0:
            along, log_det = whitener.inverse()
            return Precision(whitener, along, 0.0, log_det, dimension)
        # Shrinking T to its diagonal shrinks the correlation matrix to I, on the same eigenvectors.
        variances = (1 - gamma) * whitener.values + gamma
        others = len(whitener.columns) - len(variances)
        log_det = whitener.log_variances + np.log(variances).sum() + others * np.log(gamma)
        return Precision(whitener, 1 / variances, 1 / gamma if others else 0.0, float(log_det), dimension)

    def _without_dependent_columns(self, gamma: float) -> rank.Whitener:
        if gamma == 0 and self._reduced is not None:
            return self._reduced
        columns, name = self._columns, self._name_columns
        if gamma == 0:
            columns = rank.independent_columns(columns, self._pooled, self.means_, self.counts_, name)
        if cause := rank.why_singular(self._pooled, columns, name):
            also = "" if "no variance" in cause else "gamma above 0, "
            raise ValueError(
                f"The pooled covariance is singular: within every class, {cause}. "
                f"Use {also}a regularised model such as mqdf2 or rda, or pseudo=true."
            )
        self._reduced = rank.Whitener(self._pooled, columns)
        return self._reduced

    def _precisions(self, configs: Configs) -> list[Precision]:
        settings = list(zip(self._numbers(configs, "gamma", highest=1), self._flags(configs, "pseudo")))
        distinct = {setting: self._precision(*setting) for setting in dict.fromkeys(settings)}
        return [distinct[setting] for setting in settings]

    def _joints(self, configs: Configs, log_priors: np.ndarray) -> "_Linear":
        thresholds = self._numbers(configs, "delta")
        return _Linear(self.means_, self._precisions(configs), thresholds, self._pooled.variances, log_priors)

    def _left_out(self, configs: Configs, X: np.ndarray, codes: np.ndarray) -> LeftOut | None:
        precisions, gammas = self._precisions(configs), self._numbers(configs, "gamma")
        is_exact = all(gamma > 0 or each.whitener.is_regular for gamma, each in zip(gammas, precisions))
        if self._numbers(configs, "delta").any() or self._pooled.matrix is None or not is_exact:
            return None
        if len(self._whitener.columns) < len(self._columns):
            return None
        whiteners = [each.whitener for each in precisions]
        return LeftOut(X, codes, self.means_, self.counts_, self._pooled.matrix, gammas, whiteners)

    def _boundary_terms(self, one: int, other: int) -> tuple[np.ndarray, np.ndarray]:
        features = self.means_.shape[1]
        linear = self._own.slopes[one, 0] - self._own.slopes[other, 0]
        return linear, np.broadcast_to(0.0, (features, features))

    def transform(self, X: Any) -> np.ndarray:
        """Fisher's projection: up to K - 1 directions that separate the class means best.

        Each has unit variance within classes, and they are ordered by the variance between classes.
        """
        check_is_fitted(self, "_own")
        X = validate_data(self, X, dtype=np.float64, reset=False)
        centre_of_means = self.priors_ @ self.means_
        spread = (self.means_ - centre_of_means) * np.sqrt(self.priors_)[:, None]
        solved = self._own.precisions[0].times(spread)
        values, vectors = np.linalg.eigh(solved @ spread.T)
        values, vectors = values[::-1][: self._n_features_out], vectors[:, ::-1][:, : self._n_features_out]
        useful = values > rank.TOLERANCE * values[0]
        directions = solved.T @ vectors * useful / np.sqrt(np.where(useful, values, 1.0))
        largest = directions[np.abs(directions).argmax(axis=0), np.arange(len(values))]
        return (X - centre_of_means) @ (directions * np.sign(largest))


class _Linear(Joints):
    """The linear scores. Adding log N(x; M, T), which all classes share, gives the joints."""

    def __init__(
        self,
        means: np.ndarray,
        precisions: list[Precision],
        deltas: np.ndarray,
        variances: np.ndarray,
        log_priors: np.ndarray,
    ) -> None:
        self.origin = means.mean(axis=0)
        self.means, self.precisions, self.log_priors = means - self.origin, precisions, log_priors
        self.centres = np.exp(log_priors).T @ self.means
        self.max_rows = int(np.clip(2**21 // max(means.shape), 8, 4096))
        self.full = np.stack([each.times(self.means - M) for each, M in zip(precisions, self.centres)], axis=1)
        self.slopes = self.full
        if deltas.any():
            self.slopes = self.full * (np.abs(self.full) * np.sqrt(variances) > deltas[:, None])
        self.intercepts = self._intercepts(self.slopes)

    def _intercepts(self, z: np.ndarray) -> np.ndarray:
        return self.log_priors - (z * (self.means[:, None] + self.centres)).sum(axis=2) / 2

    def prepare(self, X: np.ndarray) -> np.ndarray:
        return X - self.origin

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return self._linear(prepared, self.slopes[:, configs], self.intercepts[:, configs])

    def _linear(self, rows: np.ndarray, z: np.ndarray, intercepts: np.ndarray) -> np.ndarray:
        scores = (z.reshape(-1, z.shape[2]) @ rows.T).reshape(*z.shape[:2], -1)
        scores += intercepts[..., None]
        return scores

    def _shared(self, rows: np.ndarray, configs: slice) -> np.ndarray:
        terms = [
            each.distances(rows - M) + each.log_det + each.dimension * LOG_2PI
            for each, M in zip(self.precisions[configs], self.centres[configs])
        ]
        return -0.5 * np.array(terms)

    def joints(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return self.scores(prepared, configs) + self._shared(prepared, configs)

    def logp(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        scores = self._linear(prepared, self.full[:, configs], self._intercepts(self.full)[:, configs])
        return log_sum_exp(scores) + self._shared(prepared, configs)

    def mahal(self, prepared: np.ndarray) -> np.ndarray:
        return np.array([self.precisions[0].distances(prepared - mean) for mean in self.means])


def _grid(X: np.ndarray) -> dict[str, list[float]]:
    gammas = [0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1]
    return {"gamma": gammas if len(X) <= X.shape[1] else [0, *gammas]}


lda = Classifier(LDA, grid=_grid, limits={"gamma": (0, 1), "delta": (0, None)})
