"""The second stage of a unit: answers are made in blocks that fit the cache, and reduced at once.

So memory never holds configs × rows × classes, unless that is what was asked for.
"""

import math
import threading
from collections.abc import Mapping, Sequence

import numpy as np

from bayesbench.arrays import blocks
from bayesbench.experiment.decisions import Rule
from bayesbench.metrics.means import MeanMetric
from bayesbench.metrics.predictions import NO_CONFIDENCE, Classes, Predictions, TestedRows
from bayesbench.plugins.specs import Rows
from bayesbench.runner.answers import Answer, Answering
from bayesbench.runner.job import Spread
from bayesbench.runner.training import PluginFault

# Scores in one block: few enough to stay in the cache, and enough that threads seldom meet at the GIL.
_CELLS = 440_000
_SUMMARIES = ("truth", "squares", "logp")


class Sheet:
    """One unit's predictions, as they are filled in. Threads may fill different rows at once."""

    def __init__(self, classes: Classes, rows: TestedRows, configs: int, summed: Mapping[str, MeanMetric]) -> None:
        """Metrics in `summed` are added up block by block, and the numbers that they read are not kept."""
        self.predictions = Predictions(classes, rows, np.zeros((configs, len(rows)), classes.code_type))
        self.summed = summed
        self.sums = {name: np.zeros(configs) for name in summed}
        self.is_broken = np.zeros((configs, len(rows)), dtype=bool)
        """Where a batch's scores were NaN."""
        self._lock = threading.Lock()

    def put(self, configs: slice | list[int], rows: slice, block: Predictions) -> None:
        for name, values in block.arrays().items():
            if not (self.summed and name in _SUMMARIES):
                self._array(name, values)[configs, rows] = values

    def _array(self, name: str, like: np.ndarray) -> np.ndarray:
        with self._lock:
            if getattr(self.predictions, name) is None:
                shape = *self.predictions.predicted.shape, *like.shape[2:]
                setattr(
                    self.predictions,
                    name,
                    np.full(shape, NO_CONFIDENCE if name == "confidence" else np.nan, like.dtype),
                )
            return np.asarray(getattr(self.predictions, name))


def predict(
    model: Answering, X: Rows, rule: Rule, sheet: Sheet, configs: Sequence[int], first_row: int, spread: Spread
) -> None:
    """Fill in these configs of the sheet, at the rows from `first_row` on."""
    classes = len(model.known)
    rows_per_block = _rows_per_block(model, len(X), classes, len(configs))
    slices = blocks(len(configs), _CELLS // (classes * rows_per_block))
    has_no_gaps = configs[-1] - configs[0] == len(configs) - 1
    places = slice(configs[0], configs[-1] + 1) if has_no_gaps else list(configs)  # NumPy assigns slices faster.
    sees_all = np.array_equal(model.known, np.arange(len(rule.classes)))

    def predict_block(rows: slice) -> dict[str, np.ndarray]:
        on_sheet = slice(first_row + rows.start, first_row + rows.stop)
        block = _Block(rule.classes, sheet.predictions.rows.take(on_sheet), len(configs))
        prepared = model.prepare(X[rows] if isinstance(X, np.ndarray) else X.iloc[rows])
        for some_configs in slices:
            answer = model.answer(prepared, some_configs, len(block.rows))
            if not sees_all:
                answer = answer.over_all_classes(model.known, len(rule.classes))
            block.add(some_configs, _decided(answer, rule, some_configs))
        predictions, sheet.is_broken[places, on_sheet] = block.finish()
        sheet.put(places, on_sheet, predictions)
        return {name: metric.score(predictions)[0] * len(block.rows) for name, metric in sheet.summed.items()}

    # Added in the order of the rows, so that results do not depend on which thread came first.
    sums = list(spread(predict_block, blocks(len(X), rows_per_block)))
    for name, totals in sheet.sums.items():
        totals[places] = sum(each[name] for each in sums)


def _rows_per_block(model: Answering, rows: int, classes: int, configs: int) -> int:
    if model.max_rows is None:
        return rows
    most_rows = min(model.max_rows, max(64, _CELLS // (classes * min(configs, 64))))
    block_count = math.ceil(rows / most_rows)
    return math.ceil(rows / block_count)


def _decided(answer: Answer, rule: Rule, configs: slice) -> Answer:
    if not rule.needs_probabilities:
        return answer
    if answer.weights is None or answer.total is None:
        if any(threshold is not None for threshold in rule.thresholds[configs]):
            raise PluginFault("threshold needs probabilities, which the classifier does not give.")
        return answer
    chosen = rule.decide(answer.chosen, answer.weights, answer.total, configs)
    return answer._replace(chosen=chosen, chosen_weighs_one=False)


class _Block:
    """A few numbers per config and row, gathered slice by slice and then finished in one go."""

    def __init__(self, classes: Classes, rows: TestedRows, configs: int) -> None:
        self.rows, self.shape = rows, (configs, len(rows))
        self.predictions = Predictions(classes, rows, np.empty(self.shape, classes.code_type))
        self.total, self.truth, self.squares = np.empty((3, *self.shape))
        self.chosen_weight: np.ndarray | None = None
        self.has_weights = False
        self._true_cells: dict[int, np.ndarray] = {}

    def add(self, configs: slice, answer: Answer) -> None:
        self.predictions.predicted[configs] = answer.chosen
        for name in ("posteriors", "decisions"):
            if (by_class := getattr(answer, name)) is not None:
                self._array(name, len(by_class))[configs] = np.moveaxis(by_class, 0, -1)
        if answer.logp is not None:
            self._array("logp")[configs] = answer.logp
        if answer.weights is None or answer.total is None:
            return
        self.has_weights = True
        self.total[configs], self.squares[configs] = answer.total, answer.squares
        answer.weights.take(self._cells_of_true_class(answer.total.shape), out=self.truth[configs], mode="clip")
        if not answer.chosen_weighs_one:
            if self.chosen_weight is None:
                self.chosen_weight = np.ones(self.shape)
            chosen = np.asarray(answer.chosen, dtype=np.intp)[None]
            self.chosen_weight[configs] = np.take_along_axis(answer.weights, chosen, axis=0)[0]

    def _array(self, name: str, *classes: int) -> np.ndarray:
        if getattr(self.predictions, name) is None:
            setattr(self.predictions, name, np.full((*self.shape, *classes), np.nan))
        return np.asarray(getattr(self.predictions, name))

    def _cells_of_true_class(self, shape: tuple[int, ...]) -> np.ndarray:
        """Flat indices into weights (classes, *shape). All slices but the last have the same."""
        size = math.prod(shape)
        if size not in self._true_cells:
            self._true_cells[size] = self.rows.actual * size + np.arange(size).reshape(shape)
        return self._true_cells[size]

    def finish(self) -> tuple[Predictions, np.ndarray | bool]:
        """The block's predictions, and where they are broken."""
        if not self.has_weights:
            return self.predictions, False
        share = np.reciprocal(self.total, out=self.total)
        is_broken = np.isnan(share)
        hundredths = share * 100 if self.chosen_weight is None else share * self.chosen_weight * 100
        hundredths[is_broken] = NO_CONFIDENCE
        self.predictions.confidence = np.rint(hundredths, out=hundredths).astype(np.uint8)
        self.truth *= share
        self.squares *= share
        self.squares *= share
        self.predictions.truth, self.predictions.squares = self.truth, self.squares
        return self.predictions, is_broken
