"""The estimators that a scikit-learn user would write for GridSearchCV: vectorised NumPy, exact, no reuse."""

import itertools
import tempfile
from pathlib import Path

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.decomposition import PCA
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.tree import DecisionTreeClassifier

NUMBERS = 6


class Bayes(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        self.log_priors_ = np.log(counts / len(y))
        self.models_ = self.fit_classes([X[codes == code] for code in range(len(counts))])
        return self

    def joints(self, X):
        return np.column_stack([self.log_density(X, *model) for model in self.models_]) + self.log_priors_

    def predict(self, X):
        return self.classes_[self.joints(X).argmax(axis=1)]

    def predict_proba(self, X):
        return softmax(self.joints(X), axis=1)


class Gaussian(Bayes):
    def log_density(self, X, mean, whiten, log_det):
        z = (X - mean) @ whiten
        return -0.5 * (np.einsum("ij,ij->i", z, z) + log_det)


class MQDF2(Gaussian):
    def __init__(self, h=1.0, k=1):
        self.h, self.k = h, k

    def fit_classes(self, classes):
        models = []
        for rows in classes:
            values, vectors = np.linalg.eigh(np.cov(rows, rowvar=False))
            rank = np.sum(values > values[-1] * len(values) * np.finfo(float).eps)
            values[: len(values) - min(self.k, rank)] = self.h**2
            models.append((rows.mean(axis=0), vectors / np.sqrt(values), np.log(values).sum()))
        return models


class RDA(Gaussian):
    def __init__(self, pooling=0.5, gamma=0.1):
        self.pooling, self.gamma = pooling, gamma

    def fit_classes(self, classes):
        own = [np.cov(rows, rowvar=False) for rows in classes]
        pooled = np.average(own, axis=0, weights=[len(rows) - 1 for rows in classes])
        models = []
        for rows, S in zip(classes, own):
            A = (1 - self.pooling) * S + self.pooling * pooled
            factor = np.linalg.cholesky((1 - self.gamma) * A + self.gamma * np.trace(A) / len(A) * np.eye(len(A)))
            models.append((rows.mean(axis=0), np.linalg.inv(factor).T, 2 * np.log(factor.diagonal()).sum()))
        return models


class Parzen(Bayes):
    def __init__(self, h=1.0):
        self.h = h

    def fit_classes(self, classes):
        return [(rows, (rows**2).sum(axis=1)) for rows in classes]

    def log_density(self, X, rows, lengths):
        # Log-sum-exp in place, which is several times faster than SciPy's. |x|² is the same for all classes.
        terms = X @ rows.T
        terms -= lengths / 2
        top = terms.max(axis=1)
        terms -= top[:, None]
        terms /= self.h**2
        return np.log(np.exp(terms, out=terms).mean(axis=1)) + top / self.h**2


class KernelDensities(Parzen):
    def fit_classes(self, classes):
        return [(KernelDensity(bandwidth=self.h).fit(rows),) for rows in classes]

    def log_density(self, X, model):
        return model.score_samples(X)


class Mixed(ClassifierMixin, BaseEstimator):
    """For `NUMBERS` columns of numbers and then categories' codes, with NaN for a gap."""

    def fit(self, X, y):
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        self.log_priors_ = np.log(counts / len(y))
        self.fit_columns(np.ascontiguousarray(X.T), codes)
        return self

    predict, predict_proba = Bayes.predict, Bayes.predict_proba

    def log_shares(self, counts):
        """Of the last axis, whose last entry counts the gaps and gets a log of zero."""
        seen = counts[..., :-1]
        logs = np.zeros(counts.shape)
        logs[..., :-1] = np.log((seen + self.alpha) / (seen + self.alpha).sum(axis=-1, keepdims=True))
        return logs


def with_gaps_last(column, size):
    return np.where(np.isnan(column), size, column).astype(np.intp)


class NaiveBayes(Mixed):
    def __init__(self, smoothing=1e-9, alpha=1.0):
        self.smoothing, self.alpha = smoothing, alpha

    def fit_columns(self, columns, codes):
        classes = len(self.classes_)
        self.numbers_ = [self.fit_number(column, codes) for column in columns[:NUMBERS]]
        self.tables_ = []
        for column in columns[NUMBERS:]:
            size = int(np.nanmax(column)) + 1
            counts = np.bincount(codes * (size + 1) + with_gaps_last(column, size), minlength=classes * (size + 1))
            self.tables_.append(self.log_shares(counts.reshape(classes, -1)))

    def fit_number(self, column, codes):
        x, codes = column[~np.isnan(column)], codes[~np.isnan(column)]
        n = np.bincount(codes)
        means = np.bincount(codes, x) / n
        variances = np.bincount(codes, (x - means[codes]) ** 2) / (n - 1)
        return means[:, None], np.maximum(variances, self.smoothing * x.var(ddof=1))[:, None]

    def log_number(self, x, model):
        means, variances = model
        return -0.5 * ((x - means) ** 2 / variances + np.log(variances))

    def joints(self, X):
        columns = np.ascontiguousarray(X.T)
        total = np.tile(self.log_priors_[:, None], len(X))
        for column, model in zip(columns, self.numbers_):
            total += np.where(np.isnan(column), 0.0, self.log_number(column, model))
        for column, logs in zip(columns[NUMBERS:], self.tables_):
            total += logs[:, with_gaps_last(column, logs.shape[1] - 1)]
        return total.T


class KernelNaiveBayes(NaiveBayes):
    """Each distinct value is a kernel once, and is scored once."""

    def __init__(self, width=1.0, alpha=1.0):
        self.width, self.alpha = width, alpha

    def fit_number(self, column, codes):
        model = []
        for code in range(len(self.classes_)):
            x = column[(codes == code) & ~np.isnan(column)]
            spread = min(x.std(ddof=1), np.subtract(*np.percentile(x, [75, 25])) / 1.34)
            model.append((*np.unique(x, return_counts=True), self.width * 0.9 * spread * len(x) ** -0.2))
        return model

    def log_number(self, x, model):
        distinct, place = np.unique(x, return_inverse=True)
        logs = []
        for values, counts, h in model:
            terms = -0.5 * ((distinct[:, None] - values) / h) ** 2
            top = terms.max(axis=1)
            terms -= top[:, None]
            logs.append(np.log(np.exp(terms.clip(min=-700), out=terms) @ counts / (counts.sum() * h)) + top)
        return np.array(logs)[:, place]


class AODE(Mixed):
    def __init__(self, bins=5, alpha=1.0):
        self.bins, self.alpha = bins, alpha

    def levels(self, columns):
        binned = [np.where(np.isnan(x), np.nan, cuts.searchsorted(x)) for x, cuts in zip(columns, self.cuts_)]
        return [with_gaps_last(x, size) for x, size in zip([*binned, *columns[NUMBERS:]], self.sizes_)]

    def fit_columns(self, columns, codes):
        self.cuts_ = np.nanquantile(columns[:NUMBERS], np.arange(1, self.bins) / self.bins, axis=1).T
        self.sizes_ = [self.bins] * NUMBERS + [int(np.nanmax(column)) + 1 for column in columns[NUMBERS:]]
        levels, classes, self.tables_ = self.levels(columns), len(self.classes_), {}
        for i, j in itertools.combinations(range(len(levels)), 2):
            shape = classes, self.sizes_[i] + 1, self.sizes_[j] + 1
            cells = (codes * shape[1] + levels[i]) * shape[2] + levels[j]
            counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
            for parent, child, pairs in ((i, j, counts), (j, i, counts.mT)):
                self.tables_[parent, child] = self.log_shares(pairs).reshape(classes, -1).T.copy()
                self.tables_[parent] = self.log_shares(pairs.sum(axis=2)).T.copy()

    def joints(self, X):
        levels, products = self.levels(np.ascontiguousarray(X.T)), []
        for i, parent in enumerate(levels):
            logs = self.tables_[i].take(parent, axis=0)
            for j, child in enumerate(levels):
                if j != i:
                    logs += self.tables_[i, j].take(parent * (self.sizes_[j] + 1) + child, axis=0)
            logs[parent == self.sizes_[i]] = -np.inf
            products.append(logs)
        top = np.max(products, axis=0)
        return np.log(np.exp(products - top).sum(axis=0)) + top + self.log_priors_


ESTIMATORS = {
    "naive_bayes": NaiveBayes,
    "kernel_nb": KernelNaiveBayes,
    "aode": AODE,
    "pca,mqdf2": lambda: Pipeline([("pca", PCA()), ("mqdf2", MQDF2())], memory=tempfile.mkdtemp(dir=Path.cwd())),
    "mqdf2": MQDF2,
    "rda": RDA,
    "parzen": Parzen,
    "knn": KNeighborsClassifier,
    "sklearn.naive_bayes:GaussianNB": GaussianNB,
    "sklearn.tree:DecisionTreeClassifier": lambda: DecisionTreeClassifier(random_state=17),
}
