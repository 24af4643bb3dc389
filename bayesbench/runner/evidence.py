"""Whose posteriors the store keeps, and how the winner's get there without fitting a slow model twice."""

import pickle
import tempfile
from typing import IO, Literal

from bayesbench.metrics.predictions import Predictions
from bayesbench.runner.job import Job, Outcome

MOST_BYTES = 200e6
_SMALL_GRID = 32

Keeping = Literal["all", "shelf", "second pass", "none"]
"""Every config's go into the store. Or only the winner's: all wait on a shelf until it is known, or the fits wait
in memory and predict once more. Or not even the winner's."""


def bytes_per_config(job: Job) -> int:
    return 8 * (len(job.classes) + 1) * int((job.split.assignment >= 0).sum())


def what_to_keep(job: Job, configs: int, is_asked_for: bool) -> Keeping:
    size = bytes_per_config(job)
    is_needed_for_pooling = any(
        each.name in job.pooled and each.metric.needs != "labels" for each in job.asked if each.metric
    )
    if is_asked_for or is_needed_for_pooling:
        return "all"
    if size > MOST_BYTES:
        return "none"
    if configs == 1 or (len(job.classes) == 2 and configs * size <= MOST_BYTES):
        return "all"
    return "shelf" if configs * size <= _most_worth_shelving(job, configs) else "second pass"


def _most_worth_shelving(job: Job, configs: int) -> float:
    """A plain estimator's configs come one slow fit at a time. A batch's share their work, so predicting one of them
    again is cheap beside a large grid, but may cost as much as a small one."""
    if not job.method.has_batch_path:
        return 4e9
    return 4e8 if configs <= _SMALL_GRID else 1e7


class Shelf:
    """Predictions with their posteriors: in memory while they are few, and after that in a temporary file."""

    def __init__(self) -> None:
        self._places: dict[tuple[int, int], tuple[Predictions | int, int]] = {}
        self._file: IO[bytes] | None = None
        self._room = 0.75 * MOST_BYTES

    def put(self, outcome: Outcome) -> None:
        if outcome.predictions is None:
            return
        held: Predictions | int = outcome.predictions
        self._room -= sum(values.nbytes for values in outcome.predictions.arrays().values())
        if self._room < 0:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 (closed with the shelf)
            held = self._file.seek(0, 2)
            pickle.dump(outcome.predictions, self._file, protocol=5)
        for place, config in enumerate(outcome.unit.indices):
            if place not in outcome.reasons:
                self._places[config, outcome.unit.part] = held, place

    def get(self, config: int, part: int) -> Predictions | None:
        if (config, part) not in self._places:
            return None
        held, place = self._places[config, part]
        if isinstance(held, int):
            assert self._file is not None
            self._file.seek(held)
            held = pickle.load(self._file)
            assert isinstance(held, Predictions)
        return held.take([place])

    def close(self) -> None:
        self._places.clear()
        if self._file:
            self._file.close()
