"""The models of mixed tables, by counting rows one value at a time. They share no code with the product."""

import itertools

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import logsumexp


def mixed_table(seed, rows=70, gaps=0.1):
    """Two numbers, a number with few values, and two categories that depend on each other; then the classes."""
    generator = np.random.default_rng(seed)
    y = np.arange(rows) % 3
    size, shade = generator.normal(y, 1 + y / 2), (y + generator.integers(0, 3, rows)) % 4
    table = pd.DataFrame(
        {
            "size": size,
            "colour": pd.Categorical.from_codes(shade, ["red", "green", "blue", "grey", "never"]),
            "weight": np.exp(size / 3 + generator.normal(size=rows)),
            "legs": 2.0 * generator.integers(0, 2, rows),
            "shape": pd.Categorical.from_codes((shade + generator.integers(0, 2, rows)) % 3, ["a", "b", "c"]),
        }
    )
    return table.mask(generator.random(table.shape) < gaps), y


def share(value, among, column, alpha):
    among = [each for each in among if each is not None]
    return (among.count(value) + alpha) / (len(among) + alpha * len(set(column) - {None}))


def as_levels(X, Z, bins, gap=None):
    """The columns of both tables as lists. None is a value that drops out."""
    training, new = [], []
    for name in X:
        x, z = X[name], Z[name]
        if x.dtype == float and x.nunique() > bins:
            cuts = [-np.inf, *np.nanquantile(x, np.arange(1, bins) / bins).round(12), np.inf]
            x, z = (pd.cut(each.round(12), cuts, labels=False, duplicates="drop") for each in (x, z))
        x, z = ([gap if pd.isna(value) else value for value in each] for each in (x, z))
        training.append(x)
        new.append([value if value in x else None for value in z])
    return training, list(zip(*new))


def given(columns, j, y, label, parent=None, value=None):
    """Column j in the rows of one class, and perhaps of one value of another column."""
    return [
        each
        for at, each in enumerate(columns[j])
        if y[at] == label and (parent is None or columns[parent][at] == value)
    ]


def naive(X, y, Z, label, alpha, number):
    total = np.zeros(len(Z))
    for name in X:
        if X[name].dtype == float:
            total += np.nan_to_num(
                number(X[name][y == label].dropna().to_numpy(), X[name].dropna(), Z[name].to_numpy())
            )
        else:
            [column], rows = as_levels(X[[name]], Z, None)
            own = given([column], 0, y, label)
            total += [0 if value is None else np.log(share(value, own, column, alpha)) for (value,) in rows]
    return total


def naive_bayes(X, y, Z, label, smoothing=1e-9, alpha=1):
    def gaussian(own, everything, z):
        return stats.norm.logpdf(z, own.mean(), np.sqrt(max(own.var(ddof=1), smoothing * everything.var())))

    return naive(X, y, Z, label, alpha, gaussian)


def kernel_nb(X, y, Z, label, width=1, alpha=1):
    def spread(x):
        return min(np.std(x, ddof=1), stats.iqr(x) / 1.34) or np.std(x, ddof=1)

    def kernels(own, everything, z):
        h = width * 0.9 * max(spread(own), spread(everything) / 100) * len(own) ** -0.2
        return logsumexp(stats.norm.logpdf(z[:, None], own, h), axis=1) - np.log(len(own))

    return naive(X, y, Z, label, alpha, kernels)


def aode(X, y, Z, label, bins=5, alpha=1):
    columns, rows = as_levels(X, Z, bins)

    def factor(row, i, j):
        among = given(columns, j, y, label) if i == j else given(columns, j, y, label, i, row[i])
        return share(row[j], among, columns[j], alpha)

    densities = []
    for row in rows:
        present = [j for j, value in enumerate(row) if value is not None]
        densities.append(np.mean([np.prod([factor(row, i, j) for j in present]) for i in present] or [1]))
    return np.log(densities)


def tree(columns, y):
    """Prim's algorithm on I(a; b | y) = H(a, y) + H(b, y) - H(a, b, y) - H(y)."""

    def entropy(*which):
        return stats.entropy(pd.Series(list(zip(y, *(columns[j] for j in which)))).value_counts())

    pairs = itertools.permutations(range(len(columns)), 2)
    information = {(i, j): entropy(i) + entropy(j) - entropy(i, j) - entropy() for i, j in pairs}
    parents = {0: None}
    while len(parents) < len(columns):
        i, j = max(((i, j) for i, j in information if i in parents and j not in parents), key=information.get)
        parents[j] = i
    return parents


def tan(X, y, Z, label, bins=5, alpha=1):
    columns, rows = as_levels(X, Z, bins, gap="gap")
    total = np.zeros(len(rows))
    for (j, i), (at, row) in itertools.product(tree(columns, y).items(), enumerate(rows)):
        if row[j] is not None:
            has_parent = i is not None and row[i] is not None
            among = given(columns, j, y, label, i, row[i]) if has_parent else given(columns, j, y, label)
            total[at] += np.log(share(row[j], among, columns[j], alpha))
    return total


def joints(model, X, y, Z, **params):
    """log P(c) + log p(x|c), as (rows of Z, classes)."""
    return np.column_stack([globals()[model](X, y, Z, c, **params) + np.log(np.mean(y == c)) for c in np.unique(y)])
