"""Leave-one-out by refits is cut into pieces of a few rows, which run side by side and outlast an interruption."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesbench.arrays import blocks
from bayesbench.metrics.predictions import Predictions
from bayesbench.runner import scoring
from bayesbench.runner.evaluating import note_class_counts, trim
from bayesbench.runner.job import Job, Outcome, Unit
from bayesbench.runner.predicting import Sheet
from bayesbench.store.pieces import Piece
from bayesbench.text.values import Config

_FEWEST_PIECES, _MOST_ROWS = 32, 16


def row_ranges(rows: int) -> list[range]:
    return [range(part.start, part.stop) for part in blocks(rows, min(_MOST_ROWS, rows // _FEWEST_PIECES))]


class Assembly:
    """The trials of one unit, as their pieces come in."""

    def __init__(self, job: Job, unit: Unit) -> None:
        self.job, self.unit = job, unit
        self.outcome = Outcome(unit)
        self.missing = {rows.start: rows for rows in row_ranges(len(job.y))}
        self._chosen: dict[int, list[Config]] = {}
        self._sheet: Sheet | None = None

    @property
    def sheet(self) -> Sheet:
        """Made when the first piece comes, so that units which are still waiting take no memory."""
        if self._sheet is None:
            rows = self.job.tested(np.arange(len(self.job.y)), 0)
            self._sheet = Sheet(self.job.classes, rows, len(self.unit.configs), {})
        return self._sheet

    @property
    def is_done(self) -> bool:
        return not self.missing or len(self.outcome.reasons) == len(self.unit.configs)

    def tasks(self) -> Iterator[Unit]:
        for rows in list(self.missing.values()):
            if not self.is_done:
                yield replace(self.unit, rows=rows, keeps_fit=False)

    def can_use(self, piece: Piece) -> bool:
        """A stored piece may lack what this run asks for."""
        held = piece.predictions
        lacks_posteriors = held.truth is not None and (self.unit.evidence or self.job.scores_need_evidence)
        lacks_logp = held.logp is None and self.job.scores_need_logp
        return piece.first_row in self.missing and not (lacks_posteriors or lacks_logp)

    def add(self, piece: Piece) -> None:
        rows = self.missing.pop(piece.first_row)
        if piece.predictions.posteriors is not None:
            piece.predictions.truth = None  # Sum them up as for a stored piece, so that a resumed sweep rounds alike.
        piece.predictions.summarise_posteriors()
        self.sheet.put(slice(None), slice(rows.start, rows.stop), piece.predictions)
        self._chosen[piece.first_row] = piece.chosen
        self.outcome.fit_seconds += piece.fit_seconds
        self.outcome.predict_seconds += piece.predict_seconds

    def take(self, outcome: Outcome) -> Piece | None:
        """Add a task's outcome. Returns it as a piece to store, unless it has failures, which must be tried again."""
        assert outcome.unit.rows is not None
        self.outcome.reasons = outcome.reasons | self.outcome.reasons
        self.outcome.was_stopped |= outcome.was_stopped
        if outcome.predictions is None:
            return None
        piece = Piece(
            outcome.unit.rows.start, outcome.predictions, outcome.chosen, outcome.fit_seconds, outcome.predict_seconds
        )
        self.add(piece)
        return None if outcome.reasons else piece

    def finish(self) -> Outcome:
        predictions: Predictions = self.sheet.predictions
        self.outcome.predictions = predictions
        self.outcome.chosen = [config for _, chosen in sorted(self._chosen.items()) for config in chosen]
        note_class_counts(
            self.job, predictions, self.outcome.chosen[:1] or self.unit.configs, 0, predictions.rows.samples
        )
        with np.errstate(all="ignore"):
            scoring.score(self.job, self.outcome)
        trim(self.outcome)
        return self.outcome
