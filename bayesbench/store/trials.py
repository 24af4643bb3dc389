"""Writes trials, and reads them back in the form in which they are written. Write inside `Store.writing`."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple
from sqlalchemy import Row, bindparam, delete, func, select, update

from bayesbench.store import schema
from bayesbench.store.connection import Store, among, id_list
from bayesbench.store.packing import Chunk, Evidence, EvidenceChunk
from bayesbench.store.schema import chunk, config, evidence, metric, score, trial

Mode = Literal["replace", "keep", "stage", "extend"]
"""What a new trial does to a stored one that predicts otherwise: take its place, yield to it, or wait beside it.
With "extend", it only ever adds to a stored one that predicts the same."""

_BYTES_PER_BATCH = 2**24
_LAST_TRIAL = select(func.coalesce(func.max(trial.c.trial_id), 0))
_UPDATE = update(trial).where(trial.c.trial_id == bindparam("id"))
_RIVALS = select(trial).where(
    trial.c.config_id.in_(among("configs")), trial.c.staged == bindparam("staged"), trial.c.part.in_(among("parts"))
)
_NAMED_SCORES = (
    select(score.c.trial_id, score.c.metric_id, metric.c.name).join(metric).where(score.c.trial_id.in_(among("ids")))
)
_SCORES = select(score.c.metric_id, score.c.value, score.c.pooled).where(score.c.trial_id == bindparam("id"))
_CHUNKS = select(chunk).where(chunk.c.trial_id == bindparam("id")).order_by(chunk.c.number)
_EVIDENCE = select(evidence).where(evidence.c.trial_id == bindparam("id")).order_by(evidence.c.number)


# A large sweep makes so many of these that the garbage collector must not track them.
class Score(Struct, frozen=True, gc=False):
    metric_id: int
    value: float
    pooled: bool = False


class Trial(Struct, frozen=True, gc=False):
    """One config on one fold. `part` numbers the folds of all repeats in one sequence."""

    config_id: int
    part: int
    run_id: int
    fit_id: int | None
    reason: str | None = None
    digest: int = 0
    chosen: str | None = None
    scores: Sequence[Score] = ()
    chunks: Sequence[Chunk] = ()
    evidence: Evidence = Evidence()


def put_trials(store: Store, trials: Sequence[Trial], mode: Mode) -> list[Trial]:
    """Store trials, and return those that were left out because they disagree with a stored one.

    A failure never replaces a result. A trial that predicts the same as the stored one adds its scores and evidence.
    """
    config_ids, parts = id_list({each.config_id for each in trials}), id_list({each.part for each in trials})
    rivals = store.execute(_RIVALS, {"configs": config_ids, "staged": mode == "stage", "parts": parts})
    stored = {(row.config_id, row.part): row for row in rivals}
    fresh, confirming, disputed, replaced = [], [], [], []
    for new in trials:
        old = stored.get((new.config_id, new.part))
        if mode == "extend" and (old is None or old.digest != new.digest):
            continue
        if old is None:
            fresh.append(new)
        elif new.reason is not None and (old.reason is None or mode == "keep"):
            continue
        elif old.reason is None and old.digest == new.digest:
            confirming.append((old, new))
        elif old.reason is None and mode == "keep":
            disputed.append(new)
        else:
            replaced.append(old)
            fresh.append(new)
    if replaced:
        _remove(store, replaced)
    _add(store, fresh, staged=mode == "stage")
    if confirming:
        _extend(store, confirming, overwrite=mode in ("replace", "stage"))
    return disputed


def _remove(store: Store, rows: Sequence[Row]) -> None:
    """With their configs' pooled scores, which rested on them."""
    store.execute(
        delete(trial).where(trial.c.trial_id.in_(among("ids"))), {"ids": id_list(row.trial_id for row in rows)}
    )
    siblings = select(trial.c.trial_id).where(trial.c.config_id.in_(among("configs")))
    config_ids = id_list(row.config_id for row in rows if not row.staged)
    store.execute(delete(score).where(score.c.trial_id.in_(siblings), score.c.pooled), {"configs": config_ids})


def _add(store: Store, trials: Sequence[Trial], staged: bool) -> None:
    numbered = list(enumerate(trials, store.execute(_LAST_TRIAL).scalar_one() + 1))
    store.add_many(schema.trial, (_as_row(trial_id, each, staged) for trial_id, each in numbered))
    store.add_many(score, ((trial_id, *astuple(value)) for trial_id, each in numbered for value in each.scores))
    store.add_many(chunk, (row for trial_id, each in numbered for row in _chunk_rows(trial_id, each.chunks)))
    store.add_many(
        evidence, (row for trial_id, each in numbered for row in _chunk_rows(trial_id, each.evidence.chunks))
    )


def _as_row(trial_id: int, new: Trial, staged: bool) -> tuple[object, ...]:
    """In the order of the table's columns."""
    place = trial_id, new.config_id, staged, new.part, new.run_id, new.fit_id
    return *place, new.reason, new.digest, new.chosen, new.evidence.kind, new.evidence.class_counts


def _chunk_rows(trial_id: int, chunks: Sequence[Chunk | EvidenceChunk]) -> Iterator[tuple[object, ...]]:
    return ((trial_id, number, *astuple(each)) for number, each in enumerate(chunks))


def _extend(store: Store, pairs: Sequence[tuple[Row, Trial]], overwrite: bool) -> None:
    if any(new.scores for _, new in pairs):
        _extend_scores(store, pairs, overwrite)
    for old, new in pairs:
        changes: dict[str, object] = {"run_id": new.run_id, "fit_id": new.fit_id} if overwrite else {}
        if new.evidence.kind != "dropped" and (overwrite or old.evidence == "dropped"):
            changes |= {"evidence": new.evidence.kind, "class_counts": new.evidence.class_counts}
            store.add_many(evidence, _chunk_rows(old.trial_id, new.evidence.chunks), "REPLACE")
        if changes:
            store.execute(_UPDATE, {"id": old.trial_id} | changes)


def _extend_scores(store: Store, pairs: Sequence[tuple[Row, Trial]], overwrite: bool) -> None:
    """A trial holds one score of each name, whichever version computed it."""
    names = {row.metric_id: row.name for row in store.execute(select(metric))}
    stored = store.execute(_NAMED_SCORES, {"ids": id_list(old.trial_id for old, _ in pairs)})
    held = {(row.trial_id, row.name): row.metric_id for row in stored}
    new_scores = []
    for old, new in pairs:
        for value in new.scores:
            namesake = held.get((old.trial_id, names[value.metric_id]))
            if overwrite and namesake not in (None, value.metric_id):
                store.execute(delete(score).where(score.c.trial_id == old.trial_id, score.c.metric_id == namesake))
            if overwrite or namesake is None:
                new_scores.append((old.trial_id, *astuple(value)))
    store.add_many(score, new_scores, "REPLACE")


def count_trials(store: Store, sweep_id: int) -> int:
    counting = (
        select(func.count()).select_from(trial.join(config)).where(config.c.sweep_id == sweep_id, ~trial.c.staged)
    )
    with store.reading():
        return int(store.execute(counting).scalar_one())


def read_trials(store: Store, sweep_id: int, staged: bool = False) -> Iterator[list[Trial]]:
    """A sweep's trials, a few megabytes at a time."""
    rows = select(trial).join(config).where(config.c.sweep_id == sweep_id, trial.c.staged == staged)
    batch: list[Trial] = []
    size = 0
    for row in store.execute(rows).all():
        key = {"id": row.trial_id}
        scores = tuple(itertools.starmap(Score, store.execute(_SCORES, key)))
        chunks = [Chunk(each.predicted, each.confidence) for each in store.execute(_CHUNKS, key)]
        more = store.execute(_EVIDENCE, key) if row.evidence != "dropped" else ()
        kept = Evidence(row.evidence, tuple(EvidenceChunk(each.by_class, each.logp) for each in more), row.class_counts)
        place = row.config_id, row.part, row.run_id, row.fit_id
        batch.append(Trial(*place, row.reason, row.digest, row.chosen, scores, chunks, kept))
        size += 500 + sum(2 * len(each.predicted) for each in chunks) + sum(len(each.by_class) for each in kept.chunks)
        if size > _BYTES_PER_BATCH:
            yield batch
            batch, size = [], 0
    yield batch
