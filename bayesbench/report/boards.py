"""Sorts a report's sweeps into boards: the sweeps on one data set and its folds."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace

from bayesbench.analysis.contenders import Contender, Field, gather
from bayesbench.analysis.correction import Correction
from bayesbench.analysis.standing import Standing
from bayesbench.analysis.winner import rank
from bayesbench.errors import BayesbenchError
from bayesbench.metrics.measure import Measure
from bayesbench.store.connection import Store
from bayesbench.store.reader import SweepReader
from bayesbench.store.records import Sweep


@dataclass(frozen=True)
class Board:
    name: str
    rivals: list[Contender]
    """One sweep for each classifier, as `compare` picks them."""
    others: list[Contender]
    """The points of learning curves, and sweeps that a nested one stands for."""
    notes: list[str]
    is_compared: bool
    """Whether these are the folds on which the data set counts across data sets."""

    @property
    def sweep(self) -> Sweep:
        return self.rivals[0].sweep

    @property
    def best_first(self) -> list[Contender]:
        return sorted(self.rivals, key=lambda each: -each.standing.gain)

    @property
    def everyone(self) -> list[Contender]:
        return self.best_first + self.others

    @property
    def section_id(self) -> str:
        return f"dataset-{self.sweep.split_id}"

    def under(self, measure: Measure, corrected: bool) -> "Board":
        """The same sweeps, each at its best config by another metric."""
        rivals, others = ([_under(each, measure, corrected) for each in its] for its in (self.rivals, self.others))
        return replace(self, rivals=rivals, others=others)


def _under(contender: Contender, measure: Measure, corrected: bool) -> Contender:
    ranking = rank(contender.reader, measure, contender.ranking.scores)
    found = Contender(contender.name, contender.reader, ranking)
    if not corrected:
        has_no_bias = ranking.best is not None and not ranking.had_choice
        correction = Correction(ranking.raw if has_no_bias else None)
        found.standing = Standing(ranking, correction, None, contender.standing.seconds, None, {})
    return found


def _gather_comparable(store: Store, sweeps: list[Sweep], measure: Measure) -> Field:
    """Where `compare` would refuse, this leaves out the data sets whose classifiers share no folds."""
    with suppress(BayesbenchError):
        return gather(store, sweeps, measure)
    comparable, refusals = [], []
    for data in dict.fromkeys(sweep.split.data for sweep in sweeps):
        its = [sweep for sweep in sweeps if sweep.split.data == data]
        try:
            gather(store, its, measure)
            comparable += its
        except BayesbenchError as error:
            refusals.append(str(error))
    field = gather(store, comparable, measure)
    return Field(field.datasets, refusals + field.notes)


def make_boards(store: Store, sweeps: list[Sweep], measure: Measure) -> tuple[list[Board], list[str]]:
    """With notes on what the comparison of all of them leaves out."""
    field = _gather_comparable(store, sweeps, measure)
    compared = {rivals[0].sweep.split_id: (name, rivals) for name, rivals in field.datasets.items()}
    by_split: dict[int, list[Sweep]] = defaultdict(list)
    for sweep in sweeps:
        by_split[sweep.split_id].append(sweep)
    boards = []
    for split_id, its in by_split.items():
        if split_id in compared:
            (name, rivals), notes = compared[split_id], []
        else:
            alone = gather(store, its, measure)
            [(name, rivals)], notes = alone.datasets.items(), alone.notes
        shown = {each.sweep.sweep_id for each in rivals}
        readers = (SweepReader(store, sweep) for sweep in its if sweep.sweep_id not in shown)
        others = [Contender(each.sweep.marked_model, each, rank(each, measure)) for each in readers]
        boards.append(Board(name, rivals, others, notes, is_compared=split_id in compared))
    return sorted(boards, key=lambda board: not board.is_compared), field.notes


def titles(boards: list[Board]) -> list[str]:
    uses = Counter(board.name for board in boards)
    return [each.name if uses[each.name] == 1 else f"{each.name} ({each.sweep.split_text})" for each in boards]
