"""What `run` and `load` return."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesbench.analysis.correction import Correction, correct
from bayesbench.analysis.winner import Ranking
from bayesbench.errors import BayesbenchError, unknown
from bayesbench.experiment.grid import Config, config_key
from bayesbench.store import query, reading
from bayesbench.store.connection import Store
from bayesbench.store.trial import NO_CONFIDENCE


@dataclass(eq=False)
class SweepResult:
    """One sweep's winner, among the configs that were asked for."""

    db: Path
    ranking: Ranking
    computed: int = 0
    reused: int = 0
    failed: int = 0

    @cached_property
    def correction(self) -> Correction:
        with Store(self.db) as store:
            return correct(store, self.ranking)

    def as_dict(self) -> dict[str, Any]:
        ranking, sweep, best = self.ranking, self.ranking.sweep, self.ranking.best
        mean, std = (
            None if best is None or np.isnan(each[best]) else float(each[best])
            for each in (ranking.means, ranking.stds)
        )
        return {
            "sweep_id": sweep.sweep_id,
            "dataset": sweep.dataset,
            "classifier": sweep.classifier,
            "metric": ranking.metric,
            "best_params": ranking.best_params,
            "mean": mean,
            "std": std,
            "corrected": self.correction.score,
            "interval": self.correction.interval and list(self.correction.interval),
            "within_one_se": ranking.within_one_se(),
            "computed": self.computed,
            "reused": self.reused,
            "failed": self.failed,
            "train_size": sweep.train_size,
            "nested": bool(sweep.nested),
            "complete": bool(sweep.complete),
        }

    def keyed(self, configs: np.ndarray, columns: dict[str, Any], categorical: bool = False) -> pd.DataFrame:
        """A frame that starts with the views' key columns, for rows that belong to these configs."""
        sweep, scores = self.ranking.sweep, self.ranking.scores
        params = [json.dumps(config, separators=(",", ":"), ensure_ascii=False) for config in scores.configs]
        key = {"sweep_id": sweep.sweep_id, "dataset": sweep.dataset, "classifier": sweep.classifier}
        key |= {"config_id": np.array(scores.config_ids)[configs]}
        if categorical:  # Millions of rows share a few texts.
            same = np.zeros(len(configs), dtype=np.int8)
            key |= {name: pd.Categorical.from_codes(same, [key[name]]) for name in ("dataset", "classifier")}
        key["params"] = pd.Categorical.from_codes(configs, params) if categorical else np.array(params)[configs]
        return pd.DataFrame(key | columns, copy=False)

    def summary(self) -> pd.DataFrame:
        scores, parts = self.ranking.scores, self.ranking.sweep.parts
        values = np.array(list(scores.values.values())).reshape(-1, len(scores.configs), parts).swapaxes(0, 1)
        configs, metrics = np.nonzero(~np.isnan(values).any(axis=2))
        whole = values[configs, metrics]
        columns = {
            "metric": np.array(list(scores.values), dtype=str)[metrics],
            "mean": whole.mean(axis=1),
            "std": whole.std(axis=1, ddof=1) if parts > 1 else np.nan,
            "folds": parts,
        }
        for name in dict.fromkeys(name for config in scores.configs for name in config):
            is_taken = name in (*columns, "sweep_id", "dataset", "classifier", "config_id", "params")
            given = pd.Series([config.get(name) for config in scores.configs]).to_numpy()
            columns[f"param_{name}" if is_taken else name] = given[configs]
        return self.keyed(configs, columns)

    def chosen(self, params: Config | str | None) -> list[int]:
        configs = self.ranking.scores.configs
        if params is None:
            return list(range(len(configs)))
        if isinstance(params, str):
            if params != "best":
                raise BayesbenchError("params is a dict of parameter values, or 'best'.")
            return [] if self.ranking.best is None else [self.ranking.best]
        wanted = config_key({name: getattr(value, "tolist", lambda v=value: v)() for name, value in params.items()})
        return [at for at, config in enumerate(configs) if config_key({n: config.get(n) for n in params}) == wanted]

    def predictions(self, params: Config | str | None) -> pd.DataFrame:
        sweep, scores = self.ranking.sweep, self.ranking.scores
        with Store(self.db) as store, store.reading():
            tested = reading.read_tested(store, sweep.split_id)
            chosen = self.chosen(params)
            ids = [scores.config_ids[at] for at in chosen]
            has_result = reading.stored_trials(store, ids, sweep.parts, [], False)
            predicted, confidence = (
                np.concatenate(
                    [np.zeros(0, "u1"), *(reading.read_predictions(store, tested, each, column) for each in ids)]
                )
                for column in ("predicted", "confidence")
            )
        place, row = np.nonzero(has_result[:, tested.part])
        repeat, fold = np.divmod(tested.part.astype(np.int32), np.int32(sweep.folds))
        actual = tested.actual.astype(np.int16)[row]
        hundredths = np.append(np.arange(NO_CONFIDENCE) / 100, np.nan)
        columns = {
            "repeat": repeat[row],
            "fold": fold[row],
            "sample": tested.samples[row],
            "actual": pd.Categorical.from_codes(actual, tested.labels),
            "predicted": pd.Categorical.from_codes(predicted.astype(np.int16), tested.labels),
            "correct": actual == predicted,
            "confidence": hundredths[confidence],
        }
        return self.keyed(np.array(chosen, dtype=np.int32)[place], columns, categorical=True)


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
    def _only(self) -> SweepResult:
        if len(self.sweeps) != 1:
            raise BayesbenchError(
                f"This result holds {len(self)} sweeps. Pick one, as in result[0], or see result.winners."
            )
        return self.sweeps[0]

    @property
    def sweep_id(self) -> int:
        return self._only.ranking.sweep.sweep_id

    @property
    def best_params(self) -> Config | None:
        return self._only.ranking.best_params

    @cached_property
    def winners(self) -> pd.DataFrame:
        """A row per sweep, as `run --format json` prints it."""
        return pd.DataFrame([each.as_dict() for each in self.sweeps])

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The `summary` view's rows for these configs, with a column for each parameter too."""
        return _stack([each.summary() for each in self.sweeps])

    def predictions(self, params: Config | str | None = None) -> pd.DataFrame:
        """The `predictions` view's rows: for all configs, those that match `params`, or the `"best"`."""
        return _stack([each.predictions(params) for each in self.sweeps])

    def posteriors(self, params: Config | str | None = None) -> pd.DataFrame:
        return self._view("posteriors", params)

    def scores(self, params: Config | str | None = None) -> pd.DataFrame:
        return self._view("scores", params)

    def failures(self) -> pd.DataFrame:
        return self._view("failures", None)

    def _view(self, view: str, params: Config | str | None) -> pd.DataFrame:
        frames = []
        for each in self.sweeps:
            wanted = json.dumps([each.ranking.scores.config_ids[at] for at in each.chosen(params)])
            sql = f"SELECT * FROM {view} WHERE sweep_id = ? AND config_id IN (SELECT value FROM json_each(?))"
            with Store(each.db) as store:
                columns, rows = query.fetch(store, sql, (each.ranking.sweep.sweep_id, wanted))
            frames.append(pd.DataFrame(rows, columns=columns))
        return _stack(frames)

    def plot(self, param: Any = None, ax: Any = None) -> Any:
        """Draw onto a matplotlib axis, and return it.

        One parameter gives its sensitivity curve and a pair gives a heat map. The default is
        the first parameter that varies or, where none does, a bar per fold.
        """
        from bayesbench.report import sensitivity, style

        if hasattr(param, "plot"):
            param, ax = None, param
        ranking = self._only.ranking
        if ranking.best is None:
            raise BayesbenchError(f"{ranking.sweep.title} has no config with {ranking.metric} on every fold.")
        names = list(ranking.axes)[:1] if param is None else [param] if isinstance(param, str) else list(param)
        for name in names:
            if name not in ranking.axes:
                raise unknown("swept parameter", name, ranking.axes)
        if len(names) > 2:
            raise BayesbenchError("A plot shows one parameter or two.")
        draw: Any = (sensitivity.fold_bars, sensitivity.curve, sensitivity.heat_map)[len(names)]
        with style.applied():
            ax = ax or style.new_axis()
            draw(ax, ranking, *names)
        return ax


def _stack(frames: list[pd.DataFrame]) -> pd.DataFrame:
    filled = [frame for frame in frames if len(frame)] or frames[:1]
    return filled[0] if len(filled) == 1 else pd.concat(filled, ignore_index=True)
