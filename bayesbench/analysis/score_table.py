"""Data sets by classifiers: each result, and the mean ranks."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import rankdata

from bayesbench.analysis.contenders import Contender, Field
from bayesbench.errors import BayesbenchError
from bayesbench.text import show_some

_DIGITS = 12


def left_out(contender: Contender) -> str:
    return f"Left out {contender.sweep.title} (sweep {contender.sweep.sweep_id}): {contender.ranking.why_no_winner}"


def mean_ranks(gains: np.ndarray) -> np.ndarray:
    """Of `gains` (data sets, classifiers), where higher is better. Those that differ by rounding alone tie."""
    return np.asarray(rankdata(-gains.round(_DIGITS), axis=1).mean(axis=0))


@dataclass
class ScoreTable:
    datasets: list[str]
    names: list[str]
    cells: list[list[Contender]]
    """[data set][classifier]"""
    notes: list[str]

    @classmethod
    def of(cls, field: Field, fewest: int) -> "ScoreTable":
        """Of the classifiers that were run on every data set. One that failed there stays, and is ranked last."""
        notes, table = list(field.notes), {}
        for dataset, contenders in field.datasets.items():
            notes += [left_out(each) for each in contenders if each.ranking.best is None and not each.has_failed]
            usable = {each.name: each for each in contenders if each.ranking.best is not None or each.has_failed}
            if len(usable) >= fewest and not all(each.has_failed for each in usable.values()):
                table[dataset] = usable
            else:
                notes.append(f"Left out {dataset}: too few classifiers have a score on it.")
        every_name = list(dict.fromkeys(name for usable in table.values() for name in usable))
        names = [name for name in every_name if all(name in usable for usable in table.values())]
        if table and len(names) < fewest:
            raise BayesbenchError(
                f"Too few classifiers were run on all of {show_some(table)}. Narrow it with --dataset or --plugin."
            )
        notes += [f"Left out {name}: it lacks some of the data sets." for name in every_name if name not in names]
        return cls(list(table), names, [[usable[name] for name in names] for usable in table.values()], notes)

    @property
    def sign(self) -> int:
        return self.cells[0][0].ranking.sign

    @cached_property
    def gains(self) -> np.ndarray:
        """(data sets, classifiers). Higher is better, and a failure is minus infinity."""
        return np.array([[each.standing.gain for each in row] for row in self.cells]).round(_DIGITS)

    @cached_property
    def mean_ranks(self) -> np.ndarray:
        return mean_ranks(self.gains)

    @property
    def order(self) -> list[int]:
        """The classifiers, best first."""
        return [int(at) for at in np.argsort(self.mean_ranks, kind="stable")]

    def failures(self, classifier: int) -> list[str]:
        return [dataset for dataset, row in zip(self.datasets, self.cells) if row[classifier].has_failed]

    def mean(self, classifier: int) -> float | None:
        """None if it failed anywhere, since a mean over the other data sets could not be compared."""
        return None if self.failures(classifier) else float(self.sign * self.gains[:, classifier].mean())

    @property
    def failure_notes(self) -> list[str]:
        return [
            f"{name} failed on {show_some(failed)}, and is ranked last there."
            for at, name in enumerate(self.names)
            if (failed := self.failures(at))
        ]
