"""The calls that query and tidy a store. They import neither scikit-learn nor, until a frame is wanted, pandas."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bayesbench.errors import BayesbenchError, log
from bayesbench.store import catalog, query
from bayesbench.store.opening import PathLike, open_store, store_path
from bayesbench.text import count

if TYPE_CHECKING:
    import pandas as pd

    from bayesbench.store.merging import Merged


def sql(statement: str, db: PathLike | None = None, values: Sequence[object] = ()) -> "pd.DataFrame":
    """The result of a read-only query. `values` fill its `?` marks."""
    import pandas as pd

    with open_store(db) as store:
        found = query.fetch(store, statement, [values] if isinstance(values, str) else values)
    return pd.DataFrame(found.rows, columns=found.columns)


@contextmanager
def streamed_sql(statement: str, db: PathLike | None = None) -> Iterator[query.Stream]:
    """The column names and batches of rows, for a result that may be large."""
    with open_store(db) as store, query.stream(store, statement) as stream:
        yield stream


@dataclass(frozen=True)
class Deleted:
    sweep_ids: list[int]
    bytes_before: int
    bytes_after: int


def delete(
    sweep: int | Sequence[int], db: PathLike | None = None, *, confirm: Callable[[list[str]], bool] | None = None
) -> Deleted:
    """Remove sweeps for good, and give their space back. `confirm` is shown what will go, and can say no."""
    from bayesbench.store.deleting import delete_sweeps
    from bayesbench.store.trials import count_trials

    sweep_ids = [int(each) for each in (sweep if isinstance(sweep, Sequence) else [sweep])]
    if not sweep_ids:
        raise BayesbenchError("Name the sweeps to delete. `bayesbench list` shows them.")
    with open_store(db) as store:
        described = [
            f"sweep {each.sweep_id}, {each.title}: {count(each.configs, 'config')}, "
            f"{count(count_trials(store, each.sweep_id), 'trial')}"
            for each in catalog.find_sweeps(store, sweep_ids=sweep_ids)
        ]
    if confirm and not confirm(described):
        raise BayesbenchError("Nothing was removed. Answer y, or add --yes.")
    before = store.path.stat().st_size
    with open_store(db, "write") as store:
        delete_sweeps(store, sweep_ids)
    return Deleted(sweep_ids, before, store.path.stat().st_size)


def merge(other: PathLike, db: PathLike | None = None) -> "Merged":
    """Bring in another store's sweeps. Where the two disagree on a trial, this store's result stays."""
    from bayesbench.store import merging

    with open_store(other, option="OTHER.db") as theirs:
        if store_path(db).exists() and theirs.path.samefile(store_path(db)):
            raise BayesbenchError(f"{theirs.path} is the store itself. Name the one to merge into with --db.")
        with open_store(db, "create") as ours:
            merged = merging.merge(ours, theirs)
    if merged.disagreements:
        trials = count(len(merged.disagreements), "trial")
        log.warning(f"The stores disagree on {trials}. This store's results were kept.")
    return merged
