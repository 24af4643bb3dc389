"""A method at one config as a scikit-learn Pipeline, for the user to take away."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if

from bayesbench.data.dataset import Data
from bayesbench.data.schema import Schema
from bayesbench.experiment import preprocessing
from bayesbench.experiment.decisions import Rule
from bayesbench.experiment.method import Method
from bayesbench.metrics.predictions import Classes
from bayesbench.plugins.specs import Estimator, Rows
from bayesbench.text.values import Config


class ReadTable(TransformerMixin, BaseEstimator):
    """Takes rows like the training table's, and gives a typed DataFrame or one-hot coded numbers."""

    def __init__(self, schema: Schema, keeps_table: bool) -> None:
        self.schema, self.keeps_table = schema, keeps_table

    def fit(self, X: object, y: object = None) -> Self:
        return self

    def transform(self, X: object) -> Rows:
        table = self.schema.read(X)
        return table.to_frame() if self.keeps_table else table.one_hot()

    def __sklearn_is_fitted__(self) -> bool:
        return True


class NameColumns(TransformerMixin, BaseEstimator):
    """A step's output in the form that the next one takes: dense numbers, in a DataFrame if there are `names`."""

    def __init__(self, names: list[str] | None = None) -> None:
        self.names = names

    def fit(self, X: object, y: object = None) -> Self:
        return self

    def transform(self, X: object) -> Rows:
        numbers = preprocessing.as_numbers(X)
        return numbers if self.names is None else pd.DataFrame(numbers, columns=self.names)

    def __sklearn_is_fitted__(self) -> bool:
        return True


class Decide(ClassifierMixin, BaseEstimator):
    """Any classifier as one of scikit-learn's, with the class picked by the rule's cost matrix or threshold, if any."""

    def __init__(self, estimator: Estimator, rule: Rule) -> None:
        self.estimator, self.rule = estimator, rule

    def fit(self, X: Rows, y: np.ndarray, **arguments: np.ndarray) -> Self:
        self.estimator.fit(X, y, **arguments)
        self.classes_ = np.asarray(getattr(self.estimator, "classes_", np.unique(y)))
        return self

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Rows) -> np.ndarray:
        return np.asarray(getattr(self.estimator, "predict_proba")(X))  # noqa: B009 (optional in the protocol)

    def predict(self, X: Rows) -> np.ndarray:
        if not self.rule.needs_probabilities:
            return np.asarray(self.estimator.predict(X))
        classes = self.rule.classes
        weights = np.zeros((len(classes), 1, len(X)))
        weights[classes.codes_of(self.classes_), 0] = self.predict_proba(X).T
        chosen = self.rule.decide(weights.argmax(axis=0), weights, weights.sum(axis=0), slice(0, 1))
        return np.asarray(classes.values[chosen[0]])


def fit_pipeline(method: Method, config: Config, data: Data, classes: Classes, by_cost: bool, seed: int) -> Pipeline:
    """Fitted on all of the data's rows but those of a --test file."""
    rows = data.training_rows
    table, labels = data.table.take(rows), classes.values[data.y[rows]]
    stages: list[tuple[str, object]] = [] if method.keeps_table else [("impute", preprocessing.FillGaps())]
    for step in method.steps:
        stages.append((step.name, preprocessing.build_step(method, step, step.params(config), seed)))
    if not method.keeps_table and any(not step.plugin.spec.rescales for step in method.steps):
        names = None
        if method.classifier.spec.takes_table:
            names = preprocessing.Preprocessing.of_all_rows(method, table, labels, seed).inputs(config).names
        stages.append(("features", NameColumns(names)))
    estimator = method.classifier.spec.build(method.classifier_params(config), seed)
    rule = Rule(classes, by_cost, (method.threshold(config),))
    stands_alone = isinstance(estimator, BaseEstimator) and not rule.needs_probabilities
    stages.append(("classifier", estimator if stands_alone else Decide(estimator, rule)))
    arguments = method.classifier.spec.fit_arguments(data.groups, rows)
    for_classifier = {f"classifier__{name}": value for name, value in arguments.items()}
    with config_context(enable_metadata_routing=False if arguments else None):  # Routing refuses the prefix.
        fitted = Pipeline(stages).fit(preprocessing.code(table, method), labels, **for_classifier)
    return Pipeline([("read", ReadTable(data.schema, method.keeps_table)), *fitted.steps])
