"""What a fitted classifier answers for a block of rows. A plain estimator is a batch of one."""

from typing import NamedTuple, Protocol

import numpy as np

from bayesbench.metrics.predictions import LOG_OF_SMALLEST, Classes, from_logs
from bayesbench.plugins.batch import Batch
from bayesbench.plugins.specs import Rows
from bayesbench.runner.sharing import Fit
from bayesbench.runner.training import PluginFault, class_codes

# Posteriors below exp(-300) change no summary, and their squares are still ordinary floats.
_FLOOR = -300.0
_SMALLEST = float(np.finfo(float).tiny)


class Wanted(NamedTuple):
    evidence: bool
    logp: bool


class Answer(NamedTuple):
    """Arrays are (configs, rows), or (classes, configs, rows), over the classes that the fit has seen."""

    chosen: np.ndarray
    weights: np.ndarray | None = None
    """Proportional to the posteriors."""
    total: np.ndarray | None = None
    """The sum of the weights. NaN where the scores make no sense."""
    squares: np.ndarray | None = None
    """The sum of their squares."""
    chosen_weighs_one: bool = False
    posteriors: np.ndarray | None = None
    decisions: np.ndarray | None = None
    logp: np.ndarray | None = None

    def over_all_classes(self, known: np.ndarray, classes: int) -> "Answer":
        """A class that the fit never saw has no probability."""

        def widen(values: np.ndarray | None, unseen: float) -> np.ndarray | None:
            if values is None:
                return None
            wide = np.full((classes, *values.shape[1:]), unseen)
            wide[known] = values
            return wide

        return self._replace(
            chosen=known[self.chosen],
            weights=widen(self.weights, 0.0),
            posteriors=widen(self.posteriors, 0.0),
            decisions=widen(self.decisions, -np.inf),
        )


class Answering(Protocol):
    known: np.ndarray
    max_rows: int | None
    """None for all rows at once."""

    def prepare(self, X: Rows) -> object: ...

    def answer(self, prepared: object, configs: slice, rows: int) -> Answer: ...


class BatchAnswers:
    def __init__(self, batch: Batch, known: np.ndarray, wanted: Wanted) -> None:
        self.batch, self.known, self.wanted = batch, known, wanted
        self.max_rows: int | None = batch.max_rows

    def prepare(self, X: Rows) -> object:
        return self.batch.prepare(X)

    def answer(self, prepared: object, configs: slice, rows: int) -> Answer:
        from bayesbench.plugins.softmax import softmax

        scores = np.asarray(self.batch.scores(prepared, configs), np.float64)
        expected = len(self.known), configs.stop - configs.start, rows
        if scores.shape != expected:
            raise PluginFault(f"The batch's scores have the shape {scores.shape}; expected {expected}.")
        posteriors = None
        if self.wanted.evidence:
            logs = scores - scores.max(axis=0)
            best, weights, total, squares = softmax(scores, LOG_OF_SMALLEST + 1)
            posteriors = weights / total
            if (is_tiny := logs < LOG_OF_SMALLEST + 1).any():
                logs -= np.log(total)
                posteriors[is_tiny] = from_logs(logs[is_tiny])
        else:
            best, weights, total, squares = softmax(scores, _FLOOR)
        chosen = self.batch.decide(best, weights, configs)
        logp = self.batch.logp(prepared, configs) if self.wanted.logp else None
        return Answer(chosen, weights, total, squares, chosen is best, posteriors, None, logp)


class PlainAnswers:
    """Several configs can share its fit only if they differ in their threshold alone."""

    max_rows: int | None = None

    def __init__(self, fit: Fit, classes: Classes, wanted: Wanted) -> None:
        self.estimator, self.classes, self.wanted = fit.estimator, classes, wanted
        self.has_probabilities = hasattr(fit.estimator, "predict_proba")
        # Without probabilities there are no columns to match, and it may predict any class.
        self.known = fit.known if self.has_probabilities else np.arange(len(classes))
        self._columns = fit.known

    def _ask(self, method: str, X: Rows, *shape: int) -> np.ndarray:
        answer = getattr(self.estimator, method)(X.copy())
        if shape and np.shape(answer) != shape:
            raise PluginFault(f"{method} returned the shape {np.shape(answer)}; expected {shape}.")
        return np.asarray(answer)

    def prepare(self, X: Rows) -> Answer:
        codes = class_codes(self.classes, self._ask("predict", X, len(X)), "predict's answer")
        if not self.has_probabilities:
            return Answer(codes[None], decisions=self._decisions(X) if self.wanted.evidence else None)
        column = np.full(len(self.classes), -1)
        column[self.known] = np.arange(len(self.known))
        if (column[codes] < 0).any():
            raise PluginFault("predict's answer holds a label that is not in classes_.")
        proba = self._probabilities(X)
        logp = None
        if self.wanted.logp and hasattr(self.estimator, "logp"):
            logp = self._ask("logp", X, len(X)).astype(float)[None]
        posteriors = self._posteriors(X, proba).T[:, None] if self.wanted.evidence else None
        weights = np.ascontiguousarray(proba.T)[:, None]
        total, squares = np.ones((1, len(X))), np.vecdot(proba, proba)[None]
        return Answer(column[codes][None], weights, total, squares, False, posteriors, None, logp)

    def _probabilities(self, X: Rows) -> np.ndarray:
        proba = self._ask("predict_proba", X, len(X), len(self.known)).astype(float)
        if not np.isfinite(proba).all():
            raise PluginFault("predict_proba returned NaN or infinite values.")
        if proba.min() < -1e-9 or np.abs(proba.sum(axis=1) - 1).max() > 1e-4:
            raise PluginFault("predict_proba returned rows that are negative or do not sum to one.")
        return np.asarray(proba.clip(0.0, 1.0))

    def _posteriors(self, X: Rows, proba: np.ndarray) -> np.ndarray:
        """With logarithms where they have underflowed. Zeros beside ordinary shares are votes, and really zero."""
        is_tiny = proba < _SMALLEST
        are_votes = 1e-12 < proba[~is_tiny].min() < 1
        if not is_tiny.any() or are_votes or not hasattr(self.estimator, "predict_log_proba"):
            return proba
        logs = self._ask("predict_log_proba", X, *proba.shape)
        return np.where(is_tiny & np.isfinite(logs), logs, proba)

    def _decisions(self, X: Rows) -> np.ndarray | None:
        if not hasattr(self.estimator, "decision_function") or len(self._columns) < 2:
            return None
        values = self._ask("decision_function", X).astype(float)
        if values.shape == (len(X),):
            values = np.column_stack([-values, values])
        is_by_pairs = getattr(self.estimator, "decision_function_shape", "") == "ovo" and len(self._columns) > 2
        if values.shape != (len(X), len(self._columns)) or is_by_pairs or np.isnan(values).any():
            return None
        decisions = np.full((len(self.classes), 1, len(X)), -np.inf)
        decisions[self._columns, 0] = values.T
        return decisions

    def answer(self, prepared: object, configs: slice, rows: int) -> Answer:
        assert isinstance(prepared, Answer)
        copies = configs.stop - configs.start
        if copies == 1:
            return prepared
        return Answer._make(each.repeat(copies, axis=-2) if isinstance(each, np.ndarray) else each for each in prepared)
