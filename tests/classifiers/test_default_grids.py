"""With its default grid, every model but qdf scores on any table."""

import importlib

import numpy as np
import pytest
from catalogue import ALL_MODELS
from pytest import approx
from sklearn.model_selection import ParameterGrid

from bayesbench_classifiers import grids
from helpers import blobs

NAMES = [name for name in ALL_MODELS if name != "qdf"]


def tiny_classes():
    X, y = blobs(0, rows=30, features=6)
    y[:6] = 3, 4, 4, 5, 5, 5
    X[3:6] = X[3]
    return X, y


def no_variance_within_classes():
    y = np.arange(12) % 3
    return np.array([[0.0, 1], [2, 1], [5, 3]])[y], y


def one_row_differs():
    return np.eye(12, 1), np.arange(12) % 2


def wide():
    return blobs(0, rows=9, features=30)


@pytest.mark.parametrize("table", [tiny_classes, no_variance_within_classes, one_row_differs, wide])
@pytest.mark.filterwarnings("ignore")
def test_no_default_config_fails(table):
    X, y = table()
    is_test = np.arange(len(y)) >= len(y) - 3
    for rows in (is_test, is_test[::-1]):
        for name in NAMES:
            module = "mqdf" if name.startswith("mqdf") else name
            plugin = getattr(importlib.import_module(f"bayesbench_classifiers.{module}"), name)
            for config in ParameterGrid(dict(plugin.grid(X) if callable(plugin.grid) else plugin.grid)):
                posteriors = plugin.estimator(**config).fit(X[~rows], y[~rows]).predict_proba(X[rows])
                assert posteriors.sum(axis=1) == approx(1), (name, config)


def test_ridges_reach_below_the_narrowest_column():
    X = np.random.default_rng(0).normal(size=(200, 5)) * [0.003, 1, 1, 1, 1]
    assert grids.ridges(X)[:7] == [1e-4, 3e-4, 0.001, 0.003, 0.01, 0.03, 0.05]
