"""Linear discriminant analysis."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from bayesbench import Classifier
from bayesbench_classifiers.gaussian import GaussianClassifier
from bayesbench_classifiers.notices import notice
from bayesbench_classifiers.numerics import rank
from bayesbench_classifiers.numerics.covariance import LEAST_SHARE, Covariance, between_variances
from bayesbench_classifiers.numerics.joints import Densities, rows_per_block
from bayesbench_classifiers.numerics.leave_one_out import PooledCovariance
from bayesbench_classifiers.numerics.linear import Discriminant, LinearJoints
from bayesbench_classifiers.numerics.whitening import Inverse, Whitener
from bayesbench_classifiers.parameters import Configs, Cost, Priors


class LDA(ClassNamePrefixFeaturesOutMixin, TransformerMixin, GaussianClassifier):
    """p(x|c) = N(x; m, (1 - gamma) T + gamma diag(T)), with T the pooled covariance.

    With M the prior-weighted mean of the class means and z = inv(T)(m - M), the score is

        z.x - z.(m + M)/2 + log P(c)

    `delta` zeroes the entries of z with |z_j| sd_j <= delta; `logp` and `mahal` ignore it.
    `pseudo` takes the pseudo-inverse of a singular T, as MATLAB does. Without it, a column that varies only
    between classes is given 1e-9 of its overall variance in T.
    """

    batch_params = ("gamma", "delta", "pseudo", "priors", "cost")
    _own: LinearJoints
    _pools_classes = True

    def __init__(
        self,
        gamma: float = 0.0,
        delta: float = 0.0,
        pseudo: bool = False,
        priors: Priors = "empirical",
        cost: Cost = None,
    ) -> None:
        self.gamma, self.delta, self.pseudo, self.priors, self.cost = gamma, delta, pseudo, priors, cost

    def _fit_covariances(self, S: list[Covariance]) -> None:
        [self._observed_T] = S
        self._T = self._observed_T
        self._columns = rank.varying_columns(self.means_, self._T.variances, self._name_columns)
        self._whitener = self._pseudo_whitener = Whitener(self._T, self._columns)
        self._markers = self._columns[self._T.variances[self._columns] == 0]
        if len(self._markers):
            overall = between_variances(self.means_[:, self._markers], self.counts_)
            self._T = self._T.with_variances(self._markers, LEAST_SHARE * overall)
            self._whitener = Whitener(self._T, self._columns)
        self._sd = np.sqrt(self._T.variances)
        self._reduced: Whitener | None = None
        self._n_features_out = max(1, min(len(self.classes_) - 1, len(self._columns)))

    def _joints(self, configs: Configs) -> LinearJoints:
        origin = self.means_.mean(axis=0)  # Measuring from here keeps precision at any offset.
        m = self.means_ - origin
        deciding, exact = [], []
        for inverse, delta, log_P in zip(self._inverses(configs), configs.numbers("delta"), configs.log_priors().T):
            exact.append(self._discriminant(m, inverse, 0.0, log_P))
            deciding.append(self._discriminant(m, inverse, delta, log_P) if delta else exact[-1])
        return LinearJoints(origin, m, deciding, exact)

    def _discriminant(self, m: np.ndarray, inverse: Inverse, delta: float, log_P: np.ndarray) -> Discriminant:
        M = np.exp(log_P) @ m
        z = inverse.times(m - M)
        z[np.abs(z) * self._sd <= delta] = 0.0
        return Discriminant(z, log_P - np.vecdot(z, m + M) / 2, M, inverse)

    def _inverses(self, configs: Configs) -> list[Inverse]:
        """The inverse of (1 - gamma) T + gamma diag(T), for each config.

        Shrinking T to its diagonal shrinks its correlation matrix to I, on the same eigenvectors.
        """
        gammas, pseudos = configs.numbers("gamma", highest=1), configs.flags("pseudo")
        if len(self._markers) and not pseudos.all():
            notice(self._describe_markers())
        inverses = []
        for gamma, pseudo in zip(gammas, pseudos):
            whitener = self._pseudo_whitener if pseudo else self._invertible(gamma)
            inverses.append(whitener.inverse((1 - gamma) * whitener.eigenvalues + gamma, rest=gamma))
        return inverses

    def _invertible(self, gamma: float) -> Whitener:
        """T without the columns that tell nothing. Raises where it is singular even so."""
        if gamma > 0 or self._whitener.is_regular:
            return self._whitener
        if self._reduced is None:
            name = self._name_columns
            markers_first = np.concatenate([self._markers, np.setdiff1d(self._columns, self._markers)])
            columns = rank.independent_columns(markers_first, self._observed_T, self.means_, self.counts_, name)
            if cause := rank.why_singular(self._T, columns, name):
                raise ValueError(
                    f"The pooled covariance is singular: within every class, {cause}. "
                    "Use gamma above 0, or a regularised model such as rda."
                )
            self._reduced = Whitener(self._T, columns)
        return self._reduced

    def _describe_markers(self) -> str:
        names, is_one = self._name_columns(self._markers), len(self._markers) == 1
        _, classes_per_value = np.unique(self.means_[:, self._markers[0]], return_counts=True)
        if is_one and len(classes_per_value) == 2 and classes_per_value.min() == 1:
            finding = f"{names} marks one class"
        else:
            finding = f"The classes differ in {names}"
        return f"{finding}, with no variance within any class. That outweighs all else: check that it is no leak."

    def _left_out(self, configs: Configs, X: np.ndarray, codes: np.ndarray) -> Densities | None:
        whiteners = [inverse.whitener for inverse in self._inverses(configs)]
        settings = list(zip(configs.numbers("gamma").tolist(), whiteners))
        is_pseudo_inverse = any(gamma == 0 and not whitener.is_regular for gamma, whitener in settings)
        if self._T.matrix is None or is_pseudo_inverse or len(self._markers) or configs.numbers("delta").any():
            return None
        updated = PooledCovariance(X, codes, self.counts_, self.means_, self._T.matrix, settings)
        return Densities(updated, rows_per_block(max(self.means_.shape) * len(configs), 2048, 2**20))

    @property
    def log_det_(self) -> float:
        """The log determinant of the regularised pooled covariance."""
        return self._own.exact[0].inverse.log_det

    @property
    def coef_(self) -> np.ndarray:
        """z, as (classes, d). For two classes, the second's minus the first's, as (1, d), like scikit-learn's."""
        return _one_row_for_two_classes(self._own.deciding[0].slopes)

    @property
    def intercept_(self) -> np.ndarray:
        """The scores are X @ coef_.T + intercept_."""
        slopes, intercepts, _, _ = self._own.deciding[0]
        return _one_row_for_two_classes(intercepts - slopes @ self._own.origin)

    def transform(self, X: ArrayLike) -> np.ndarray:
        """Fisher's projection, on `directions_`."""
        check_is_fitted(self, "_own")
        return (self._read_rows(X) - self.priors_ @ self.means_) @ self.directions_

    @property
    def directions_(self) -> np.ndarray:
        """Up to K - 1 directions that separate the class means best, as (d, directions).

        Each has unit variance within classes, and they are ordered by the variance between classes.
        """
        M = self.priors_ @ self.means_
        between = (self.means_ - M) * np.sqrt(self.priors_)[:, None]
        solved = self._own.exact[0].inverse.times(between)
        values, vectors = np.linalg.eigh(solved @ between.T)
        values, vectors = values[::-1][: self._n_features_out], vectors[:, ::-1][:, : self._n_features_out]
        is_useful = values > rank.TOLERANCE * values[0]
        directions = np.zeros((self.n_features_in_, len(values)))
        directions[:, is_useful] = solved.T @ vectors[:, is_useful] / np.sqrt(values[is_useful])
        largest_entries = directions[np.abs(directions).argmax(axis=0), np.arange(len(values))]
        return directions * np.sign(largest_entries)


def _one_row_for_two_classes(per_class: np.ndarray) -> np.ndarray:
    return per_class[1:] - per_class[:1] if len(per_class) == 2 else per_class.copy()


def _grid(X: np.ndarray) -> dict[str, list[float]]:
    gammas = [0.01, 0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 1]
    return {"gamma": gammas if len(X) <= X.shape[1] else [0, *gammas]}


lda = Classifier(LDA, grid=_grid, limits={"gamma": (0, 1), "delta": (0, None)})
