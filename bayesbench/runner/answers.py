"""Reduces blocks of scores to labels, confidences and metric sums, as soon as they exist."""

from typing import Any

import numpy as np

from bayesbench.errors import describe
from bayesbench.metrics import CountMetric, RowMetric, Rows, count_classes
from bayesbench.plugins.batch import Batch, blocks, softmax_parts
from bayesbench.runner.job import Job, Spread
from bayesbench.store.trial import NO_CONFIDENCE, Trial, code_type

# Scores in one block: few enough to stay in the cache, and enough that threads seldom meet at the GIL.
_CELLS = 220_000
# Posteriors below exp(-300) change no metric, and their squares are still ordinary floats.
_FLOOR = -300.0


class PluginFault(ValueError):
    """A plugin's answer has the wrong form."""


class Answers:
    """What some configs predicted for some test rows. Threads may fill different rows at once.

    Recording returns sums over rows as (row metrics, configs), for the caller to add up in a
    fixed order, so that results do not depend on which thread came first.
    """

    def __init__(self, job: Job, configs: int, test: np.ndarray) -> None:
        self.job, self.actual, self.classes = job, job.y[test], len(job.classes)
        shape = configs, len(test)
        self.predicted = np.zeros(shape, dtype=code_type(self.classes))
        self.confidence = np.full(shape, NO_CONFIDENCE, dtype=np.uint8)
        self.probabilities = np.zeros((*shape, self.classes)) if job.keeps_posteriors else None
        self.logp = np.full(shape, np.nan) if job.posteriors else None
        self.row_metrics = {name: each for name, each in job.scorers.items() if isinstance(each, RowMetric)}
        self.errors: dict[int, str] = {}

    def no_sums(self, configs: int | None = None) -> np.ndarray:
        return np.zeros((len(self.row_metrics), len(self.predicted) if configs is None else configs))

    def fail(self, configs: Any, error: BaseException) -> None:
        reason = str(error) if isinstance(error, PluginFault) else describe(error).removeprefix("ValueError: ")
        for config in configs:
            self.errors.setdefault(int(config), self.job.with_names(reason))

    def score_batch(
        self, batch: Batch, X: np.ndarray, known: np.ndarray, configs: list[int], first_row: int, spread: Spread,
        unsure: list[int] | None = None,
    ) -> np.ndarray:  # fmt: skip
        """Record a batch's answers for X, whose rows are ours from `first_row` on.

        `known` holds the code of each class that the fit saw. Given the list `unsure`, rows that
        are scored NaN go there instead of failing their config.
        """
        size = min(batch.max_rows, max(64, _CELLS // (len(known) * min(len(configs), 32))))
        size = -(-len(X) // -(-len(X) // size))  # Blocks of even size.
        slices = blocks(len(configs), _CELLS // (len(known) * size))
        wants_logp = self.logp is not None or "logp" in self.row_metrics
        targets = [_as_slice(configs[part]) for part in slices]

        def score_rows(rows: slice) -> np.ndarray:
            prepared = batch.prepare(X[rows])
            ours = slice(first_row + rows.start, first_row + rows.stop)
            block = _Block(self, known, ours, len(configs))
            for part, target in zip(slices, targets):
                scores = np.asarray(batch.scores(prepared, part), dtype=np.float64)
                expected = len(known), part.stop - part.start, rows.stop - rows.start
                if scores.shape != expected:
                    raise PluginFault(f"The batch's scores have the shape {scores.shape}; expected {expected}.")
                floor = None if self.probabilities is not None else _FLOOR
                best, weights, total = softmax_parts(np.require(scores, requirements=["C", "W"]), floor)
                logp = batch.logp(prepared, part) if wants_logp else None
                block.add(part, target, best, batch.decide(best, weights, part), weights, total, logp)
            return block.finish(configs, unsure)

        return sum(spread(score_rows, blocks(len(X), size)), self.no_sums(len(configs)))

    def score_plain(
        self, config: int, rows: slice, predicted: np.ndarray, known: np.ndarray, proba: Any, logp: Any
    ) -> Any:
        """Record one estimator's class codes, and its probabilities (rows, known classes) if it has any."""
        if proba is None:
            self.predicted[config, rows] = predicted
            return np.nan
        column = np.zeros(self.classes, dtype=int)
        column[known] = np.arange(len(known))
        block, weights = _Block(self, known, rows, 1), np.ascontiguousarray(proba.T)[:, None]
        only, total = slice(config, config + 1), np.ones((1, len(proba)))
        block.add(slice(0, 1), only, None, column[predicted][None], weights, total, logp)
        return block.finish([config], None)[:, 0]

    def scores(self, sums: np.ndarray) -> dict[str, np.ndarray]:
        """Every metric for every config; NaN where there is none."""
        scores = dict(zip(self.row_metrics, sums / len(self.actual)))
        counts = count_classes(self.actual, self.predicted, self.classes)
        for name, metric in self.job.scorers.items():
            if isinstance(metric, CountMetric):
                scores[name] = metric.function(counts)
            elif name not in scores:
                scores[name] = np.array([self._plugin_score(name, config) for config in range(len(self.predicted))])
        for plugin in self.job.metrics:
            for config in np.flatnonzero(~np.isfinite(scores[plugin.name])):
                lacks = "log p(x)" if plugin.name == "logp" else "probabilities" * self._lacks_proba(config)
                needs = lacks and plugin.spec.needs_proba
                why = f"needs {lacks}, which the classifier does not give" if needs else "is not a finite number"
                self.fail([config], PluginFault(f"The metric {plugin.name} {why}."))
        for values in scores.values():
            values[list(self.errors)] = np.nan
        return scores

    def _lacks_proba(self, config: Any) -> bool:
        return bool(self.confidence[config, 0] == NO_CONFIDENCE)

    def _plugin_score(self, name: str, config: int) -> float:
        metric, classes = self.job.scorers[name], self.job.classes
        if config in self.errors or (metric.needs_proba and self._lacks_proba(config)):
            return np.nan
        given = classes[self.predicted[config]]
        if metric.needs_proba and self.probabilities is not None:
            given = self.probabilities[config].copy()
        try:
            return metric.score(classes[self.actual], given, classes)
        except Exception as error:
            self.fail([config], PluginFault(f"The metric {name} failed: {describe(error)}"))
            return np.nan

    def trials(self, indices: list[int], part: int, sums: np.ndarray) -> list[Trial]:
        scores = self.scores(sums)
        trials = []
        for config, values in enumerate(np.array(list(scores.values())).T.tolist()):
            trial = Trial(indices[config], part, self.errors.get(config))
            if trial.reason is None:
                trial.predicted, trial.confidence = self.predicted[config].tobytes(), self.confidence[config].tobytes()
                trial.scores = {name: value for name, value in zip(scores, values) if value == value}
                if self.logp is not None and self.probabilities is not None and not self._lacks_proba(config):
                    trial.probabilities, trial.logp = self.probabilities[config], self.logp[config]
            trials.append(trial)
        return trials


class _Block:
    """A few numbers per config and row, gathered slice by slice and then finished in one go."""

    def __init__(self, answers: Answers, known: np.ndarray, rows: slice, configs: int) -> None:
        self.answers, self.known, self.rows = answers, known, rows
        column = np.full(answers.classes, -1)
        column[known] = np.arange(len(known))
        self.true_column = column[answers.actual[rows]]
        shape = configs, len(self.true_column)
        self.chosen = np.empty(shape, dtype=answers.predicted.dtype)
        self.total, self.truth, self.squares = np.empty((3, *shape))
        self.chosen_weight: np.ndarray | None = None
        self.logp: np.ndarray | None = None
        self._true_cells: dict[int, np.ndarray] = {}

    def add(
        self, part: slice, target: Any, best: Any, chosen: np.ndarray, weights: np.ndarray, total: np.ndarray, logp: Any
    ) -> None:
        if total.size not in self._true_cells:
            cells = np.arange(total.size).reshape(total.shape)
            self._true_cells[total.size] = self.true_column.clip(min=0) * total.size + cells
        self.chosen[part], self.total[part] = chosen, total
        weights.take(self._true_cells[total.size], out=self.truth[part], mode="clip")
        np.einsum("kcn,kcn->cn", weights, weights, out=self.squares[part])
        if chosen is not best:  # The best class's weight is always 1.
            if self.chosen_weight is None:
                self.chosen_weight = np.ones_like(self.total)
            self.chosen_weight[part] = np.take_along_axis(weights, np.asarray(chosen, dtype=np.intp)[None], 0)[0]
        if logp is not None:
            if self.logp is None:
                self.logp = np.full_like(self.total, np.nan)
            self.logp[part] = logp
        if self.answers.probabilities is not None:
            full = np.zeros((*total.shape, self.answers.classes))
            full[..., self.known] = np.moveaxis(weights / total, 0, -1)
            self.answers.probabilities[target, self.rows] = full

    def finish(self, configs: list[int], unsure: list[int] | None) -> np.ndarray:
        answers, target = self.answers, _as_slice(configs)
        share = np.reciprocal(self.total, out=self.total)
        sure: Any = slice(None)
        if (broken := np.isnan(share)).any():
            share[broken] = 0.0
            if unsure is None:
                fault = PluginFault("The scores hold NaN, or no class has a finite score.")
                answers.fail(np.array(configs)[broken.any(axis=1)], fault)
            else:
                sure = ~broken.any(axis=0)
                unsure.extend((self.rows.start + np.flatnonzero(~sure)).tolist())
        sees_all = len(self.known) == answers.classes and (self.known == np.arange(answers.classes)).all()
        answers.predicted[target, self.rows] = self.chosen if sees_all else self.known[self.chosen]
        hundredths = share * 100 if self.chosen_weight is None else np.nan_to_num(share * self.chosen_weight) * 100
        answers.confidence[target, self.rows] = np.rint(hundredths, out=hundredths)
        if answers.logp is not None and self.logp is not None:
            answers.logp[target, self.rows] = self.logp
        self.truth *= share
        self.truth[:, self.true_column < 0] = 0.0
        self.squares *= share
        self.squares *= share
        rows = Rows(self.truth, self.squares, self.logp, answers.classes)
        values = (metric.function(rows) for metric in answers.row_metrics.values())
        return np.array(
            [np.full(len(configs), np.nan) if each is None else each[:, sure].sum(axis=1) for each in values]
        )


def _as_slice(indices: list[int]) -> Any:
    """Rising indices as a slice where they have no gap, which NumPy assigns to much faster."""
    return slice(indices[0], indices[-1] + 1) if indices[-1] - indices[0] == len(indices) - 1 else indices
