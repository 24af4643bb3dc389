"""One sweep of a Result, and its rows in the shape of the views."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import numpy as np
import pandas as pd

from bayesbench.analysis.diagnostics import SelectedColumn, selected_columns
from bayesbench.analysis.standing import Standing, assess
from bayesbench.analysis.winner import Ranking
from bayesbench.errors import BayesbenchError
from bayesbench.experiment.grid import as_value, config_key
from bayesbench.experiment.plan import Plan
from bayesbench.metrics.predictions import NO_CONFIDENCE, Predictions
from bayesbench.runner.sweep import Tally
from bayesbench.store.opening import open_store
from bayesbench.store.reader import SweepReader
from bayesbench.store.scores import NO_TRIAL
from bayesbench.store.sweeps import to_json
from bayesbench.text.values import Config, Value

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

Which = Mapping[str, object] | str | None
"""Some parameters' values to match, "best", or None for all configs."""

_KEY = ("sweep_id", "dataset", "classifier", "config_id", "params")


class Winner(TypedDict):
    """A row of `run --format json`."""

    sweep_id: int
    dataset: str
    classifier: str
    metric: str
    best_params: Config | None
    mean: float | None
    std: float | None
    corrected: float | None
    interval: list[float] | None
    baseline: float | None
    permutation_p: float | None
    within_one_se: dict[str, list[Value]]
    computed: int
    reused: int
    failed: int
    seconds: float | None
    train_size: float | None
    nested: bool
    complete: bool


@dataclass(eq=False)
class SweepResult:
    """One sweep's winner, among the configs that were asked for."""

    db: Path
    ranking: Ranking
    tally: Tally = field(default_factory=Tally)
    plan: Plan | None = None
    """Only a sweep that has just been run has its rows and plugins at hand."""

    @contextmanager
    def reading(self) -> Iterator[SweepReader]:
        with open_store(self.db) as store:
            yield SweepReader(store, self.ranking.sweep)

    @cached_property
    def standing(self) -> Standing:
        with self.reading() as reader:
            return assess(reader, self.ranking)

    def winner(self) -> Winner:
        ranking, sweep, standing = self.ranking, self.ranking.sweep, self.standing
        std = np.nan if ranking.best is None else float(ranking.stds[ranking.best])
        return Winner(
            sweep_id=sweep.sweep_id,
            dataset=sweep.dataset,
            classifier=sweep.classifier,
            metric=ranking.metric,
            best_params=ranking.best_params,
            mean=None if ranking.best is None else ranking.raw,
            std=None if np.isnan(std) else std,
            corrected=standing.correction.score,
            interval=None if standing.correction.interval is None else list(standing.correction.interval),
            baseline=standing.baseline,
            permutation_p=standing.permutation_p,
            within_one_se=standing.within_one_se,
            computed=self.tally.computed,
            reused=self.tally.reused,
            failed=self.tally.failed,
            seconds=standing.seconds,
            train_size=sweep.train_size,
            nested=sweep.nested,
            complete=sweep.complete,
        )

    def selected_columns(self) -> list[SelectedColumn]:
        with self.reading() as reader:
            return selected_columns(reader, self.ranking)

    def require_winner(self) -> Config:
        if (params := self.ranking.best_params) is None:
            raise BayesbenchError(f"{self.ranking.sweep.title} has no winner: {self.ranking.why_no_winner}")
        return params

    @cached_property
    def best_estimator(self) -> "Pipeline":
        from bayesbench.experiment.pipeline import fit_pipeline

        if (plan := self.plan) is None:
            raise BayesbenchError(
                "The store holds no rows to fit on. Call bayesbench.run again, which reuses the stored trials."
            )
        return fit_pipeline(
            plan.method, self.require_winner(), plan.data, plan.classes, plan.decides_by_cost, plan.split.seed
        )

    def configs(self, which: Which) -> list[int]:
        """Their places in the ranking."""
        configs = self.ranking.scores.configs
        if which is None:
            return list(range(len(configs)))
        if isinstance(which, str):
            if which != "best":
                raise BayesbenchError("params is a dict of parameter values, or 'best'.")
            return [] if self.ranking.best is None else [self.ranking.best]
        wanted = config_key({name: as_value(value) for name, value in which.items()})
        return [
            at for at, config in enumerate(configs) if config_key({name: config.get(name) for name in which}) == wanted
        ]

    def _frame(self, configs: np.ndarray, columns: Mapping[str, object], categorical: bool = False) -> pd.DataFrame:
        """It starts with the views' key columns, for rows that belong to these configs."""
        sweep, scores = self.ranking.sweep, self.ranking.scores
        params = list(map(to_json, scores.configs))
        key: list[object] = [sweep.sweep_id, sweep.dataset, sweep.classifier, np.array(scores.config_ids)[configs]]
        if categorical:  # Millions of rows share a few texts.
            key[1:3] = (pd.Categorical.from_codes(np.zeros(len(configs), np.int8), [text]) for text in key[1:3])
        key.append(pd.Categorical.from_codes(configs, params) if categorical else np.array(params)[configs])
        return pd.DataFrame({**dict(zip(_KEY, key)), **columns}, copy=False)

    def summary(self) -> pd.DataFrame:
        scores, parts = self.ranking.scores, self.ranking.sweep.parts
        means, stds = np.full((2, len(scores.configs), len(scores.metrics)), np.nan)
        for at, each in enumerate(scores.metrics.values()):
            means[:, at], stds[:, at] = each.values.mean(axis=1), each.stds
        configs, metrics = np.nonzero(~np.isnan(means))
        columns: dict[str, object] = {
            "metric": np.array(list(scores.metrics), dtype=str)[metrics],
            "mean": means[configs, metrics],
            "std": stds[configs, metrics],
            "folds": parts,
        }
        for name in dict.fromkeys(name for config in scores.configs for name in config):
            values = pd.Series([config.get(name) for config in scores.configs]).to_numpy()
            columns[f"param_{name}" if name in (*columns, *_KEY) else name] = values[configs]
        return self._frame(configs, columns)

    def predictions(self, which: Which) -> pd.DataFrame:
        sweep, scores, chosen = self.ranking.sweep, self.ranking.scores, self.configs(which)
        has_result = scores.trial_ids[chosen] != NO_TRIAL
        pieces: list[Predictions] = []
        with self.reading() as reader, reader.store.reading():
            rows, labels = reader.rows, reader.classes.labels
            for config, parts in zip(chosen, has_result):
                ranges = (
                    [range(sweep.parts)]
                    if parts.all()
                    else [range(at, at + 1) for at in np.flatnonzero(parts).tolist()]
                )
                pieces += [
                    reader.predictions([scores.config_ids[config]], confidence=True, parts=each) for each in ranges
                ]
        predicted, confidence = (
            np.concatenate([np.zeros(0, "u1"), *(getattr(piece, name)[0] for piece in pieces)])
            for name in ("predicted", "confidence")
        )
        place, row = np.nonzero(has_result[:, rows.part])
        repeat, fold = np.divmod(rows.part.astype(np.int32), np.int32(sweep.folds))
        actual = rows.actual.astype(np.int16)[row]
        columns = {
            "repeat": repeat[row],
            "fold": fold[row],
            "sample": rows.samples[row],
            "actual": pd.Categorical.from_codes(actual, labels),
            "predicted": pd.Categorical.from_codes(predicted.astype(np.int16), labels),
            "correct": actual == predicted,
            "confidence": np.append(np.arange(NO_CONFIDENCE) / 100, np.nan)[confidence],
        }
        return self._frame(np.array(chosen, dtype=np.int32)[place], columns, categorical=True)
