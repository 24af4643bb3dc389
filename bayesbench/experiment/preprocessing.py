"""A table on its way to the classifier: coded, imputed, and then through each step."""

import copy
import threading
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from bayesbench.data.matrix import row_blocks
from bayesbench.data.table import Table
from bayesbench.experiment.grid import config_key
from bayesbench.experiment.method import Method, Step
from bayesbench.plugins.specs import Rows, Transformer, set_params
from bayesbench.text.values import Config


class OnNumbers(TransformerMixin, BaseEstimator):
    """Applies a transformer to a DataFrame's columns of numbers, and leaves its categories as they are."""

    def __init__(self, transformer: Transformer) -> None:
        self.transformer = transformer

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        self.numbers_ = list(X.select_dtypes("number").columns)
        if self.numbers_:
            self.transformer.fit(X[self.numbers_].to_numpy(), y)
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        X = X.copy()
        if self.numbers_:
            X[self.numbers_] = self.transformer.transform(X[self.numbers_].to_numpy())
        return X


def code(table: Table, method: Method) -> Rows:
    return table.to_frame() if method.keeps_table else table.one_hot()


class FillGaps(TransformerMixin, BaseEstimator):
    """A gap gets its column's mean, or 0 if there is none. `SimpleImputer` does that several times more slowly."""

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        least = np.nan_to_num(np.fmin.reduce(X))  # Measuring from here keeps a constant column exactly constant.
        totals, counts = np.zeros((2, X.shape[1]))
        for rows in row_blocks(*X.shape):
            totals += np.fmax(X[rows] - least, 0.0).sum(axis=0)
            counts += (~np.isnan(X[rows])).sum(axis=0)
        self.means_ = least + totals / np.maximum(counts, 1)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.fill(X.copy())

    def fill(self, X: np.ndarray) -> np.ndarray:
        """In place."""
        np.copyto(X, self.means_, where=np.isnan(X))
        return X


def build_step(method: Method, step: Step, params: Config, seed: int) -> Transformer:
    transformer = step.plugin.spec.build(params, seed)
    return OnNumbers(transformer) if method.keeps_table else transformer


def as_numbers(X: object) -> np.ndarray:
    """A step may return a DataFrame or a sparse matrix."""
    return np.ascontiguousarray(X.toarray() if hasattr(X, "toarray") else X, dtype=np.float64)


@dataclass(frozen=True)
class Inputs:
    """Training and test rows at some point on the way. Arrays are read-only, since many fits share them."""

    train: Rows
    test: Rows
    names: list[str]
    selected: list[str] | None = None
    """The columns that the last selecting step kept."""

    def __post_init__(self) -> None:
        for X in (self.train, self.test):
            if isinstance(X, np.ndarray):
                X.flags.writeable = False


class Preprocessing:
    """The steps on one set of training rows. Each is fitted once for all the settings that can share the fit."""

    def __init__(
        self, method: Method, table: Table, train: np.ndarray, test: np.ndarray, labels: np.ndarray, seed: int
    ) -> None:
        """`train` and `test` are rows of the table, and `labels` are those of the training rows."""
        self.method, self.table, self.train, self.test, self.labels, self.seed = (
            method,
            table,
            train,
            test,
            labels,
            seed,
        )
        self._start: Inputs | None = None
        self._fitted: dict[str, Transformer] = {}
        self._latest: dict[int, tuple[str, Inputs]] = {}  # The last output of each step, under its setting.
        self._lock = threading.Lock()

    @classmethod
    def of_all_rows(cls, method: Method, table: Table, labels: np.ndarray, seed: int) -> "Preprocessing":
        return cls(method, table, np.arange(len(table)), np.arange(1), labels, seed)

    def inputs(self, config: Config, steps: int | None = None) -> Inputs:
        """The rows after all the steps, or after the first few."""
        with self._lock:
            inputs, key = self._coded(), ""
            for depth, step in enumerate(self.method.steps[:steps]):
                params = step.params(config)
                before, key = key, key + config_key(params)
                if depth not in self._latest or self._latest[depth][0] != key:
                    self._latest[depth] = key, self._apply(step, params, before, inputs)
                inputs = self._latest[depth][1]
        if self.method.classifier.spec.takes_table and not self.method.keeps_table and steps is None:
            train, test = (pd.DataFrame(X, columns=inputs.names) for X in (inputs.train, inputs.test))
            return Inputs(train, test, inputs.names, inputs.selected)
        return inputs

    def _coded(self) -> Inputs:
        if self._start is None:
            is_everything = len(self.train) == len(self.table) and (np.diff(self.train) > 0).all()
            needs_no_copy = is_everything and not self.table.has_gaps
            train, test = self.table if needs_no_copy else self.table.take(self.train), self.table.take(self.test)
            names = [each.name for each in train.columns] if self.method.keeps_table else train.feature_names
            X_train, X_test = (code(table, self.method) for table in (train, test))
            if not self.method.keeps_table and self.table.has_gaps:
                means = FillGaps().fit(X_train)
                X_train, X_test = means.fill(X_train), means.fill(X_test)
            if isinstance(X_train, np.ndarray):
                X_train, X_test = as_numbers(X_train).view(), as_numbers(X_test).view()
            self._start = Inputs(X_train, X_test, names)
        return self._start

    def _shared_fit(self, step: Step, params: Config, earlier_key: str, inputs: Inputs) -> Transformer:
        """A transformer at these parameters, from the one fit that serves all values of its `batch_params`."""
        spec = step.plugin.spec
        key = earlier_key + config_key({name: v for name, v in params.items() if name not in spec.batch_params})
        if key not in self._fitted:
            transformer = spec.build(params, self.seed)
            transformer.fit(inputs.train, self.labels)
            self._fitted[key] = transformer
        variant = copy.copy(self._fitted[key])
        set_params(variant, {name: params.get(name, spec.arguments[name]) for name in spec.batch_params})
        return variant

    def _apply(self, step: Step, params: Config, earlier_key: str, inputs: Inputs) -> Inputs:
        if step.plugin.spec.batch_params and not self.method.keeps_table:
            transformer = self._shared_fit(step, params, earlier_key, inputs)
            train = transformer.transform(inputs.train)
        else:
            transformer = build_step(self.method, step, params, self.seed)
            train = _fit_transform(transformer, inputs.train, self.labels)
        test = transformer.transform(inputs.test)
        if self.method.keeps_table:
            return Inputs(train, test, inputs.names)
        train, test = as_numbers(train), as_numbers(test)
        if len(train) != len(inputs.train) or train.ndim != 2 or not train.shape[1]:
            raise ValueError(f"A step turned rows of the shape {inputs.train.shape} into {train.shape}.")
        names = _names_after(transformer, inputs.names, train.shape[1])
        return Inputs(train, test, names, names if hasattr(transformer, "get_support") else inputs.selected)


def _fit_transform(transformer: Transformer, X: Rows, labels: np.ndarray) -> Rows:
    """As a Pipeline does it. Some steps keep the labels from leaking only in `fit_transform`."""
    if hasattr(transformer, "fit_transform"):
        return transformer.fit_transform(X, labels)
    transformer.fit(X, labels)
    return transformer.transform(X)


def _names_after(transformer: Transformer, names: list[str], features: int) -> list[str]:
    if hasattr(transformer, "get_feature_names_out"):
        try:
            return [str(name) for name in transformer.get_feature_names_out(names)]
        except (AttributeError, ValueError):  # A Pipeline has the method even where its own steps lack it.
            pass
    return [f"feature {number}" for number in range(1, features + 1)]
