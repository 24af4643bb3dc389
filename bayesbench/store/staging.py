"""--force stages its trials beside the old ones, and swaps them in at the end, so that the two never blend."""

from msgspec.structs import replace
from sqlalchemy import ColumnElement, bindparam, delete, exists, select

from bayesbench.store import facts, sweeps
from bayesbench.store.connection import Store
from bayesbench.store.schema import config, trial
from bayesbench.store.trials import put_trials, read_trials

_old, _new = trial.alias("old"), trial.alias("new")
_CONFIGS = select(config.c.config_id).where(config.c.sweep_id == bindparam("sweep_id"))
_IS_STAGED = trial.c.config_id.in_(_CONFIGS) & (trial.c.staged == True)  # noqa: E712 (so that the index serves)
_HAS_STAGED = select(exists().where(_IS_STAGED))


def _configs_where(condition: ColumnElement[bool]) -> ColumnElement[bool]:
    """For configs with a staged trial that meets the condition beside an old result."""
    same_place = (_old.c.config_id == _new.c.config_id) & (_old.c.staged == False) & (_old.c.part == _new.c.part)  # noqa: E712
    pairs = select(_new.c.config_id).join(_old, same_place)
    return trial.c.config_id.in_(
        pairs.where(_new.c.config_id.in_(_CONFIGS), _new.c.staged, _old.c.reason.is_(None), condition)
    )


def has_staged(store: Store, sweep_id: int) -> bool:
    with store.reading():
        return bool(store.execute(_HAS_STAGED, {"sweep_id": sweep_id}).scalar())


def discard(store: Store, sweep_id: int) -> None:
    store.execute(delete(trial).where(_IS_STAGED), {"sweep_id": sweep_id})


def would_blend(store: Store, sweep_id: int) -> bool:
    """Whether the new results differ from the old, while some old configs have no new ones."""
    differs = _configs_where(_new.c.reason.is_(None) & (_new.c.digest != _old.c.digest))
    redone = select(trial.c.config_id).where(_IS_STAGED)
    is_left_over = _old.c.config_id.in_(_CONFIGS) & _old.c.config_id.not_in(redone) & _old.c.reason.is_(None)
    both = select(exists().where(differs) & exists().where(is_left_over))
    return bool(store.execute(both, {"sweep_id": sweep_id}).scalar())


def promote(store: Store, sweep_id: int, target_id: int) -> None:
    """Put the staged trials into a sweep: their own, or a new one. A config that now fails keeps all its old trials."""
    if target_id == sweep_id:
        now_fails = _configs_where(_new.c.reason.is_not(None))
        store.execute(delete(trial).where(_IS_STAGED, now_fails), {"sweep_id": sweep_id})
    else:
        facts.copy_timings(store, sweep_id, store, target_id)
    staged = set(store.execute(select(trial.c.config_id).where(_IS_STAGED), {"sweep_id": sweep_id}).scalars())
    new_ids = sweeps.copy_configs(store, sweep_id, store, target_id, only=staged)
    for batch in read_trials(store, sweep_id, staged=True):
        put_trials(store, [replace(each, config_id=new_ids[each.config_id]) for each in batch], "replace")
    discard(store, sweep_id)
    facts.drop_unused_timings(store, sweep_id)
