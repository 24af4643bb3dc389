"""A sweep's predictions as arrays, without going through the views."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from sqlalchemy import bindparam, select

from bayesbench.arrays import blocks
from bayesbench.errors import BayesbenchError
from bayesbench.metrics.measure import default_positive
from bayesbench.metrics.metric import Needs
from bayesbench.metrics.predictions import Classes, Predictions, TestedRows
from bayesbench.store.connection import Store
from bayesbench.store.packing import FLOAT, NUMBER
from bayesbench.store.records import Sweep
from bayesbench.store.schema import chunk, evidence, trial
from bayesbench.store.splits import StoredSplit, read_split

_BYTES_AT_ONCE = 2**27
_WANTED = (
    trial.c.config_id == bindparam("config_id"),
    trial.c.staged == bindparam("staged"),
    trial.c.part.between(bindparam("first"), bindparam("last")),
)
_PREDICTED, _CONFIDENCE = (
    select(column).join(trial).where(*_WANTED).order_by(trial.c.part, chunk.c.number)
    for column in (chunk.c.predicted, chunk.c.confidence)
)
_TRIALS = select(trial.c.part, trial.c.evidence, trial.c.class_counts).where(*_WANTED)
_EVIDENCE = (
    select(evidence.c.by_class, evidence.c.logp).join(trial).where(*_WANTED).order_by(trial.c.part, evidence.c.number)
)


class SweepReader:
    def __init__(self, store: Store, sweep: Sweep, staged: bool = False) -> None:
        self.store, self.sweep, self.staged = store, sweep, staged

    @cached_property
    def split(self) -> StoredSplit:
        return read_split(self.store, self.sweep)

    @property
    def rows(self) -> TestedRows:
        return self.split.rows

    @cached_property
    def classes(self) -> Classes:
        labels = Classes(self.split.values).labels
        named = self.sweep.positive
        positive = labels.index(named) if named in labels else default_positive(self.split.class_sizes)
        return Classes(self.split.values, positive, None if self.sweep.cost is None else np.array(self.sweep.cost))

    def config_blocks(self, configs: int, needs: Needs) -> list[slice]:
        """How many configs to read at once."""
        bytes_per_row = 4 if needs == "labels" else FLOAT.itemsize * (2 * len(self.classes) + 4)
        return blocks(configs, _BYTES_AT_ONCE // (bytes_per_row * len(self.rows)))

    def predictions(
        self, config_ids: Sequence[int], needs: Needs = "labels", confidence: bool = False, parts: range | None = None
    ) -> Predictions:
        """Of configs that have a result on all these folds and, unless labels are enough, their evidence."""
        parts = parts or range(self.sweep.parts)
        rows = self.rows.take(self.rows.span(parts.start, len(parts)))
        keys = [{"config_id": each, "staged": self.staged, "first": parts[0], "last": parts[-1]} for each in config_ids]
        with self.store.reading():
            labels = (blob for key in keys for blob in self.store.execute(_PREDICTED, key).scalars())
            predictions = Predictions(
                self.classes, rows, self._array(list(labels), self.classes.code_type, len(keys), len(rows))
            )
            if confidence:
                hundredths = (blob for key in keys for blob in self.store.execute(_CONFIDENCE, key).scalars())
                predictions.confidence = self._array(list(hundredths), np.dtype("u1"), len(keys), len(rows))
            if needs != "labels":
                self._add_evidence(predictions, keys)
        return predictions

    def _add_evidence(self, predictions: Predictions, keys: Sequence[dict[str, int]]) -> None:
        trials = [self.store.execute(_TRIALS, key).all() for key in keys]
        kinds = {row.evidence for rows in trials for row in rows}
        if kinds not in ({"posteriors"}, {"decisions"}):
            return
        chunks = [row for key in keys for row in self.store.execute(_EVIDENCE, key)]
        shape = predictions.predicted.shape
        by_class = self._array([row.by_class for row in chunks], FLOAT, *shape, len(self.classes))
        if kinds == {"decisions"}:
            predictions.decisions = by_class
            return
        predictions.posteriors = by_class
        if all(row.logp for row in chunks):
            predictions.logp = self._array([row.logp for row in chunks], FLOAT, *shape)
        predictions.class_counts = [
            {row.part: np.frombuffer(row.class_counts, NUMBER) for row in rows if row.class_counts} for rows in trials
        ]

    def _array(self, blobs: list[bytes], kind: np.dtype, *shape: int) -> np.ndarray:
        values = np.frombuffer(b"".join(blobs), kind)
        if values.size != np.prod(shape):
            raise BayesbenchError(f"Another command has changed sweep {self.sweep.sweep_id} while this one read it.")
        return values.reshape(shape)
