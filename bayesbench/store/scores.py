"""A sweep's scores as arrays. A metric that is not stored comes from the stored predictions."""

import itertools
import json
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from sqlalchemy import CursorResult, Integer, bindparam, case, delete, select, type_coerce

from bayesbench.errors import log
from bayesbench.metrics.measure import Measure, pick_best
from bayesbench.metrics.metric import Needs
from bayesbench.store import sweeps
from bayesbench.store.reader import SweepReader
from bayesbench.store.schema import config, metric, score, trial
from bayesbench.store.sweeps import MetricVersion
from bayesbench.text.values import Config

NO_TRIAL = -1
DROPPED, NONE, POSTERIORS, DECISIONS = range(4)

_OF_SWEEP = config.c.sweep_id == bindparam("sweep_id"), trial.c.staged == bindparam("staged")
_KIND = case(
    {"dropped": DROPPED, "none": NONE, "posteriors": POSTERIORS, "decisions": DECISIONS}, value=trial.c.evidence
)
_RESULTS = (
    select(trial.c.config_id, trial.c.part, trial.c.trial_id, _KIND)
    .join(config)
    .where(*_OF_SWEEP, trial.c.reason.is_(None))
)
_VALUES = (
    select(trial.c.config_id, trial.c.part, score.c.metric_id, type_coerce(score.c.pooled, Integer), score.c.value)
    .select_from(config.join(trial).join(score))
    .where(*_OF_SWEEP)
)
_NOTES = select(trial).join(config).where(*_OF_SWEEP, trial.c.reason.is_not(None) | trial.c.chosen.is_not(None))


@dataclass
class MetricScores:
    metric: MetricVersion
    pooled: bool
    values: np.ndarray
    """(configs, parts), or if pooled (configs, repeats). NaN where there is no score."""
    has_outdated_rivals: bool = False
    """Whether the store holds other scores of this name: of another version, or pooled otherwise."""

    @property
    def stds(self) -> np.ndarray:
        """Across folds, so NaN where there is one, or where they are pooled."""
        if self.pooled or self.values.shape[1] == 1:
            return np.full(len(self.values), np.nan)
        return np.asarray(self.values.std(axis=1, ddof=1))


@dataclass
class Scores:
    config_ids: list[int]
    configs: list[Config]
    trial_ids: np.ndarray
    """(configs, parts), with NO_TRIAL where there is no result."""
    evidence: np.ndarray
    """(configs, parts): DROPPED, NONE, POSTERIORS or DECISIONS."""
    metrics: dict[str, MetricScores] = field(default_factory=dict)
    older: list[MetricScores] = field(default_factory=list)
    """Where a name has several versions, as after a merge, those that are not in `metrics`."""
    reasons: dict[int, str] = field(default_factory=dict)
    """Why a config failed, by its place in `configs`."""
    chosen: dict[int, Config] = field(default_factory=dict)
    """What each fold of a nested sweep picked."""

    @property
    def is_whole(self) -> np.ndarray:
        """For each config, whether it has a result on every fold."""
        return np.asarray((self.trial_ids != NO_TRIAL).all(axis=1))

    def can_give(self, needs: Needs) -> np.ndarray:
        """For each config, whether the store holds what such a metric reads."""
        if needs == "labels":
            return self.is_whole
        is_usable = self.evidence >= POSTERIORS if needs == "ranks" else self.evidence == POSTERIORS
        return np.asarray(is_usable.all(axis=1))

    def all_can_give(self, needs: Needs) -> bool:
        """Whether that holds for every config that could win."""
        return bool(self.can_give(needs)[self.is_whole].all())

    def means(self, name: str) -> np.ndarray:
        """NaN for a config that lacks a fold, which therefore never wins."""
        if name not in self.metrics:
            return np.full(len(self.configs), np.nan)
        return np.asarray(self.metrics[name].values.mean(axis=1))

    def best(self, measure: Measure) -> int | None:
        return pick_best(self.means(measure.name), measure.greater_is_better, self.means("log_loss"))

    def take(self, config_ids: Sequence[int]) -> "Scores":
        place = {config_id: at for at, config_id in enumerate(self.config_ids)}
        rows = [place[config_id] for config_id in config_ids]
        return Scores(
            list(config_ids),
            [self.configs[row] for row in rows],
            self.trial_ids[rows],
            self.evidence[rows],
            {name: replace(each, values=each.values[rows]) for name, each in self.metrics.items()},
            [replace(each, values=each.values[rows]) for each in self.older],
            {at: self.reasons[row] for at, row in enumerate(rows) if row in self.reasons},
            self.chosen,
        )


def read_scores(reader: SweepReader) -> Scores:
    """Everything that is stored, for all of the sweep's configs."""
    store, sweep = reader.store, reader.sweep
    key = {"sweep_id": sweep.sweep_id, "staged": reader.staged}
    with store.reading():
        configs = sweeps.read_configs(store, sweep.sweep_id)
        results, values = _columns(store.execute(_RESULTS, key), 4), _columns(store.execute(_VALUES, key), 5)
        notes = store.execute(_NOTES, key).all()
        versions = sweeps.read_metrics(store)
    ids, shape = np.array(list(configs), dtype=int), (len(configs), sweep.parts)
    scores = Scores(list(configs), list(configs.values()), np.full(shape, NO_TRIAL), np.full(shape, DROPPED))
    config_id, part, trial_id, kind = results.astype(int)
    scores.trial_ids[ids.searchsorted(config_id), part] = trial_id
    scores.evidence[ids.searchsorted(config_id), part] = kind
    config_id, part, metric_id, pooled = values[:4].astype(int)
    for each in np.unique(2 * metric_id + pooled).tolist():
        version, is_pooled = versions[each // 2], bool(each % 2)
        its = (metric_id == each // 2) & (pooled == is_pooled)
        table = np.full((len(configs), sweep.repeats if is_pooled else sweep.parts), np.nan)
        table[ids.searchsorted(config_id[its]), part[its] // sweep.folds if is_pooled else part[its]] = values[4, its]
        if version.name in scores.metrics:
            scores.older.append(scores.metrics[version.name])
        scores.metrics[version.name] = MetricScores(version, is_pooled, table)
    for row in notes:
        if row.reason is not None:
            scores.reasons.setdefault(int(ids.searchsorted(row.config_id)), row.reason)
        else:
            scores.chosen[row.part] = json.loads(row.chosen)
    return scores


def _columns(result: CursorResult[tuple[float, ...]], width: int) -> np.ndarray:
    """Straight from the driver, since wrapping each row would take longer than the query."""
    with result:
        return np.fromiter(itertools.chain.from_iterable(result.cursor.fetchall()), float).reshape(-1, width).T


def align(reader: SweepReader, scores: Scores, measure: Measure) -> MetricScores:
    """The measure's stored scores. Those of another version, or not pooled as they should be, are set aside."""
    version = measure.version(reader.classes) if measure.depends_on_classes else measure.code
    namesakes = [each for each in (*scores.metrics.values(), *scores.older) if each.metric.name == measure.name]
    fitting = [each for each in namesakes if each.metric.version == version]
    pooled = False
    if measure.metric is not None:
        pooled = reader.sweep.split.is_pooled and measure.metric.needs_every_class(reader.classes)
        fitting = [each for each in fitting if each.pooled == pooled]
    if fitting:
        stored = fitting[0]
    else:
        empty = np.full((len(scores.configs), reader.sweep.repeats if pooled else reader.sweep.parts), np.nan)
        stored = MetricScores(MetricVersion(measure.name, version, measure.greater_is_better), pooled, empty)
    stored.has_outdated_rivals |= any(each is not stored for each in namesakes)
    scores.metrics[measure.name] = stored
    return stored


def fill(reader: SweepReader, scores: Scores, measure: Measure) -> np.ndarray:
    """Compute the missing scores that the stored predictions can give. Returns the places of those configs."""
    stored = align(reader, scores, measure)
    if measure.metric is None:
        return np.zeros(0, dtype=int)
    needs = measure.metric.needs
    missing = np.flatnonzero(np.isnan(stored.values).any(axis=1) & scores.can_give(needs))
    parts_each = reader.sweep.folds if stored.pooled else 1
    faults: list[str] = []
    for block in reader.config_blocks(len(missing), needs) if len(missing) else ():
        predictions = reader.predictions([scores.config_ids[at] for at in missing[block]], needs)
        for column in range(stored.values.shape[1]):
            rows = reader.rows.span(column * parts_each, parts_each)
            stored.values[missing[block], column], reasons = measure.score(predictions.take(rows=rows))
            faults += reasons.values()
    if faults:
        log.warning(f"{reader.sweep.title}: {faults[0]}")
    return missing


def save(reader: SweepReader, scores: Scores, name: str, places: np.ndarray) -> None:
    """Store these configs' scores, in place of any that the sweep has under another version or pooling."""
    store, stored = reader.store, scores.metrics[name]
    [metric_id] = sweeps.add_metrics(store, [stored.metric])
    its_trials = (
        select(trial.c.trial_id).join(config).where(config.c.sweep_id == reader.sweep.sweep_id, ~trial.c.staged)
    )
    namesakes = select(metric.c.metric_id).where(metric.c.name == name)
    is_outdated = (score.c.metric_id != metric_id) | (score.c.pooled != stored.pooled)
    store.execute(delete(score).where(score.c.trial_id.in_(its_trials), score.c.metric_id.in_(namesakes), is_outdated))
    trial_ids = scores.trial_ids[places, :: reader.sweep.folds if stored.pooled else 1]
    has_value = ~np.isnan(stored.values[places])
    rows = zip(trial_ids[has_value].tolist(), stored.values[places][has_value].tolist())
    store.add_many(score, ((trial_id, metric_id, value, stored.pooled) for trial_id, value in rows), "REPLACE")
