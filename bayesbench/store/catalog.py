"""Which sweeps a store holds. This imports no NumPy, so that `list` starts fast."""

from collections.abc import Sequence

from sqlalchemy import Boolean, RowMapping, bindparam, column, select, table

from bayesbench.errors import BayesbenchError, unknown
from bayesbench.store import schema
from bayesbench.store.connection import Store
from bayesbench.store.records import SplitDetails, Sweep
from bayesbench.text import file_key

_VIEW = table("sweeps", column("sweep_id"), column("current", Boolean), column("configs"), column("complete", Boolean))
_ALL = (
    select(
        schema.sweep,
        *(_VIEW.c[name] for name in ("current", "configs", "complete")),
        *(schema.split.c[name].label(f"split.{name}") for name in SplitDetails.__struct_fields__),
    )
    .select_from(schema.sweep.join(schema.split).join(_VIEW, _VIEW.c.sweep_id == schema.sweep.c.sweep_id))
    .order_by(schema.sweep.c.sweep_id)
)
_ONE = _ALL.where(schema.sweep.c.sweep_id == bindparam("sweep_id"))


def _as_sweep(row: RowMapping) -> Sweep:
    split = SplitDetails(**{name: row[f"split.{name}"] for name in SplitDetails.__struct_fields__})
    return Sweep(split=split, **{name: row[name] for name in Sweep.__struct_fields__ if name != "split"})


def all_sweeps(store: Store) -> list[Sweep]:
    with store.reading():
        return [_as_sweep(row) for row in store.execute(_ALL).mappings()]


def get_sweep(store: Store, sweep_id: int) -> Sweep:
    with store.reading():
        row = store.execute(_ONE, {"sweep_id": sweep_id}).mappings().first() if 0 <= sweep_id < 2**63 else None
    if row is None:
        raise BayesbenchError(f"There is no sweep {sweep_id} in {store.path}. `bayesbench list` shows them.")
    return _as_sweep(row)


def find_sweeps(
    store: Store, datasets: Sequence[str] = (), classifiers: Sequence[str] = (), sweep_ids: Sequence[int] = ()
) -> list[Sweep]:
    """The given sweeps, or else all current ones; narrowed to any names given."""
    found = [get_sweep(store, each) for each in dict.fromkeys(sweep_ids)]
    found = found or [sweep for sweep in all_sweeps(store) if sweep.current]
    if datasets:
        names = {name for wanted in datasets for name in _dataset_names(wanted, found)}
        found = [sweep for sweep in found if sweep.dataset in names]
    if classifiers:
        stored = sorted({sweep.classifier for sweep in found})
        names = {_stored_name(wanted, "classifier", stored) for wanted in classifiers}
        found = [sweep for sweep in found if sweep.classifier in names]
    if not found:
        raise BayesbenchError(f"{store.path} holds no current sweep. Add one with `bayesbench run`.")
    return found


def _dataset_names(wanted: str, sweeps: list[Sweep]) -> set[str]:
    stored = sorted({sweep.dataset for sweep in sweeps})
    key = None if wanted in stored else file_key(wanted)
    from_that_file = {sweep.dataset for sweep in sweeps if key and sweep.file_key == key}
    return from_that_file or {_stored_name(wanted, "dataset", stored)}


def _stored_name(name: str, kind: str, stored: list[str]) -> str:
    """A name, or the file or module:Class that it came from."""
    file = name.replace("\\", "/").rpartition("/")[2].removesuffix(".gz")
    for candidate in (name, name.rpartition(":")[2], file.rpartition(".")[0]):
        if candidate in stored:
            return candidate
    raise unknown(f"stored {kind}", name, stored)
