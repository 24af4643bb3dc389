"""What `run` and `load` return."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd

from bayesbench.analysis import diagnostics
from bayesbench.api.sweep_result import SweepResult, Which
from bayesbench.errors import BayesbenchError
from bayesbench.store import query
from bayesbench.text.values import Config

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from sklearn.pipeline import Pipeline


@dataclass(eq=False, repr=False)
class Result:
    """Sweeps in a store. Indexing or iterating gives a Result for each."""

    sweeps: list[SweepResult]

    def __len__(self) -> int:
        return len(self.sweeps)

    def __getitem__(self, index: int) -> "Result":
        return Result([self.sweeps[index]])

    def __iter__(self) -> Iterator["Result"]:
        return (Result([sweep]) for sweep in self.sweeps)

    def __repr__(self) -> str:
        return f"<bayesbench.Result: {'; '.join(each.ranking.sweep.title for each in self.sweeps)}>"

    def _repr_html_(self) -> str:
        return str(self.winners.to_html())

    @property
    def only(self) -> SweepResult:
        if len(self.sweeps) != 1:
            raise BayesbenchError(
                f"This result holds {len(self)} sweeps. Pick one, as in result[0], or see result.winners."
            )
        return self.sweeps[0]

    @property
    def sweep_id(self) -> int:
        return self.only.ranking.sweep.sweep_id

    @property
    def best_params(self) -> Config | None:
        return self.only.ranking.best_params

    @property
    def best_estimator(self) -> "Pipeline":
        """The winner, fitted on the whole data set, with the coding, imputation and steps inside."""
        return self.only.best_estimator

    @cached_property
    def winners(self) -> pd.DataFrame:
        """A row per sweep, as `run --format json` prints it."""
        return pd.DataFrame([each.winner() for each in self.sweeps])

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The `summary` view's rows for these configs, with a column for each parameter too."""
        return _stack([each.summary() for each in self.sweeps])

    def predictions(self, params: Which = None) -> pd.DataFrame:
        """The `predictions` view's rows: for all configs, those that match `params`, or the `"best"`."""
        return _stack([each.predictions(params) for each in self.sweeps])

    def posteriors(self, params: Which = None) -> pd.DataFrame:
        return self._view("posteriors", params)

    def scores(self, params: Which = None) -> pd.DataFrame:
        return self._view("scores", params)

    def failures(self) -> pd.DataFrame:
        return self._view("failures", None)

    def _view(self, view: str, params: Which) -> pd.DataFrame:
        sql = f"SELECT * FROM {view} WHERE sweep_id = ? AND config_id IN (SELECT value FROM json_each(?))"
        frames = []
        for each in self.sweeps:
            wanted = json.dumps([each.ranking.scores.config_ids[at] for at in each.configs(params)])
            with each.reading() as reader:
                found = query.fetch(reader.store, sql, (each.ranking.sweep.sweep_id, wanted))
            frames.append(pd.DataFrame(found.rows, columns=found.columns))
        return _stack(frames)

    def confused_pairs(self) -> pd.DataFrame:
        """The winner's errors by actual and predicted class, the most frequent first."""
        ranking = self.only.ranking
        self.only.require_winner()
        with self.only.reading() as reader:
            winner = reader.predictions([ranking.winner_id])
        return pd.DataFrame(diagnostics.confused_pairs(winner), columns=diagnostics.ConfusedPair._fields)

    def selected_columns(self) -> pd.DataFrame:
        """In how many folds a step such as `select` chose each column, at the winner's setting."""
        return pd.DataFrame(self.only.selected_columns(), columns=diagnostics.SelectedColumn._fields)

    def plot(self, param: "str | Sequence[str] | Axes | None" = None, ax: "Axes | None" = None) -> "Axes":
        """Draw onto a matplotlib axis, and return it.

        One parameter gives its sensitivity curve and a pair gives a heat map. The default is the first parameter that
        varies or, where none does, a bar per fold. "roc", "pr", "calibration", "reject" and "time" overlay all sweeps.
        """
        from bayesbench.api.plotting import plot

        if isinstance(param, str | Sequence) or param is None:
            return plot(self, [param] if isinstance(param, str) else param, ax)
        return plot(self, None, param)


def _stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    return filled[0] if len(filled) == 1 else pd.concat(filled, ignore_index=True)
