"""Removes sweeps, and gives their space back."""

import shutil
from collections.abc import Sequence

from sqlalchemy import delete, select, update

from bayesbench.store.connection import Store
from bayesbench.store.opening import give_back_space
from bayesbench.store.schema import config, split, sweep, trial

_FEWEST_TRIALS = 8


def delete_sweeps(store: Store, sweep_ids: Sequence[int]) -> None:
    """With the folds that no other sweep uses. The foreign keys take everything that belongs to them."""
    store.driver.execute("PRAGMA secure_delete = OFF")  # Overwriting freed pages would put them all in the journal.
    are_these = sweep.c.sweep_id.in_(sweep_ids)
    if shutil.disk_usage(store.path.parent).free < store.path.stat().st_size:
        with store.writing():
            store.execute(update(sweep).where(are_these).values(is_stale=True))
        _delete_trials_in_steps(store, sweep_ids)
    with store.writing():
        store.execute(delete(sweep).where(are_these))
        store.execute(delete(split).where(split.c.split_id.not_in(select(sweep.c.split_id))))
    give_back_space(store)


def _delete_trials_in_steps(store: Store, sweep_ids: Sequence[int]) -> None:
    """One transaction needs room for a journal of all that it changes. Here each step makes room for a larger one."""
    theirs = select(trial.c.trial_id).join(config).where(config.c.sweep_id.in_(sweep_ids))
    size, removed = _FEWEST_TRIALS, 1
    while removed:
        with store.writing():
            newest = theirs.order_by(trial.c.trial_id.desc()).limit(size)
            removed = store.execute(delete(trial).where(trial.c.trial_id.in_(newest))).rowcount
        give_back_space(store)
        size += size // 2
