"""Imputation and the --preprocess steps, fitted on training rows alone."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from bayesbench.errors import BayesbenchError, unknown

STEPS = ("standardize", "minmax", "pca:N", "power")


def check_steps(steps: Sequence[str], features: int) -> None:
    for step in steps:
        if match := re.fullmatch(r"pca:([0-9]{1,9})", step):
            if not 1 <= int(match[1]) <= features:
                raise BayesbenchError(f"{step} needs from 1 to {features} components, the features at that step.")
            features = int(match[1])
        elif step not in STEPS:
            raise unknown("preprocessing step", step, STEPS)


def feature_names(steps: Sequence[str], names: list[str]) -> list[str]:
    sizes = [int(step[4:]) for step in steps if step.startswith("pca:")]
    return [f"pc{index + 1}" for index in range(sizes[-1])] if sizes else names


def transform(steps: Sequence[str], train: np.ndarray, test: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Both sets of rows after the steps, which see only `train`. `impute` is one too."""
    for step in steps:
        for transformer in _transformers(step, train.shape):
            train = transformer.fit_transform(train)
            test = transformer.transform(test)
    return np.ascontiguousarray(train), np.ascontiguousarray(test)


def _transformers(step: str, shape: tuple[int, ...]) -> list[Any]:
    from sklearn.preprocessing import MinMaxScaler, PowerTransformer, StandardScaler

    if step == "impute":
        from sklearn.impute import SimpleImputer

        return [SimpleImputer(keep_empty_features=True)]
    if step.startswith("pca:"):
        from sklearn.decomposition import PCA

        # Both solvers are exact. The fast one squares before it centres, so centre first.
        solver = "covariance_eigh" if shape[0] > 2 * shape[1] else "full"
        return [StandardScaler(with_std=False), PCA(int(step[4:]), svd_solver=solver)]
    return [{"standardize": StandardScaler, "minmax": MinMaxScaler, "power": PowerTransformer}[step]()]
