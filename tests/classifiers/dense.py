"""The textbook densities with full covariance matrices and SciPy, sharing no code with the product."""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import logsumexp
from scipy.stats import multivariate_normal


def covariance(model, X, y, label, h=1.0, k=1, floor=False, gamma=0.0, pooling=0.5, smoothing=0.0):
    d, classes = X.shape[1], np.unique(y)
    own = {c: np.atleast_2d(np.cov(X[y == c], rowvar=False)) for c in classes}
    S, T = own[label], sum((np.sum(y == c) - 1) * own[c] for c in classes) / (len(y) - len(classes))
    if model in ("mqdf2", "ppca"):
        values, vectors = np.linalg.eigh(S)
        values, vectors = values[::-1].copy(), vectors[:, ::-1]
        kept = min(k, np.sum(values > values[0] * d * np.finfo(float).eps))
        rest = h**2 if model == "mqdf2" else values[kept:].sum() / max(d - kept, 1)
        values[kept:] = rest
        return vectors @ np.diag(np.maximum(values, rest) if floor else values) @ vectors.T
    A = (1 - pooling) * S + pooling * T
    return {
        "qdf": S,
        "mqdf1": S + h**2 * np.eye(d),
        "lda": (1 - gamma) * T + gamma * np.diag(np.diag(T)),
        "rda": (1 - gamma) * A + gamma * np.trace(A) / d * np.eye(d),
        "naive_bayes": np.diag(np.maximum(np.diag(S), smoothing * X.var(axis=0, ddof=1))),
    }[model]


def joints(model, X, y, Z, priors=None, **params):
    """log P(c) + log p(x|c), as (rows of Z, classes)."""
    classes, counts = np.unique(y, return_counts=True)
    columns = []
    for label in classes:
        rows = X[y == label]
        if model == "parzen":
            h = params["h"]
            kernels = -cdist(Z, rows, "sqeuclidean") / (2 * h**2) - X.shape[1] / 2 * np.log(2 * np.pi * h**2)
            columns.append(logsumexp(kernels, axis=1) - np.log(len(rows)))
        else:
            gaussian = multivariate_normal(rows.mean(axis=0), covariance(model, X, y, label, **params))
            columns.append(np.atleast_1d(gaussian.logpdf(Z)))
    weights = counts if priors is None else np.ones(len(classes)) if priors == "uniform" else np.array(priors)
    return np.column_stack(columns) + np.log(weights / weights.sum())
