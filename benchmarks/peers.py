"""The estimators that a scikit-learn user would write for GridSearchCV: vectorised NumPy, exact, no reuse."""

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KernelDensity, KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier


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


ESTIMATORS = {
    "mqdf2": MQDF2,
    "rda": RDA,
    "parzen": Parzen,
    "knn": KNeighborsClassifier,
    "sklearn.naive_bayes:GaussianNB": GaussianNB,
    "sklearn.tree:DecisionTreeClassifier": lambda: DecisionTreeClassifier(random_state=17),
}
