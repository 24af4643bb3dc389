"""Which sweeps a store holds. This imports no NumPy, so that `list` starts fast."""

import itertools
import json
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from bayesbench.errors import BayesbenchError, unknown
from bayesbench.store import schema
from bayesbench.store.connection import Store
from bayesbench.text import file_key, show_value


@dataclass(frozen=True)
class Sweep:
    sweep_id: int
    dataset: str
    classifier: str
    cv: str
    folds: int
    repeats: int
    seed: int
    preprocess: str
    train_size: float | None
    nested: bool
    current: bool
    configs: int
    complete: bool
    bayes_accuracy: float | None
    split_id: int
    data: str
    lineage: str
    code: str
    used_at: float
    details: dict[str, Any]
    """Sizes of the data and folds, the parameters' limits, and the command that would run it nested."""

    @property
    def parts(self) -> int:
        return self.folds * self.repeats

    @property
    def model(self) -> str:
        return self.classifier + (f" ({self.preprocess})" if self.preprocess else "")

    @property
    def marks(self) -> str:
        """What sets it apart from a plain, whole and current sweep."""
        marks = {
            "nested": self.nested,
            f"train size {show_value(self.train_size)}": self.train_size is not None,
            "incomplete": not self.complete,
            "older code": not self.current,
        }
        return ", ".join(mark for mark, applies in marks.items() if applies)

    @property
    def title(self) -> str:
        return f"{self.model} on {self.dataset}" + (f" [{self.marks}]" if self.marks else "")

    @property
    def split_text(self) -> str:
        kinds = {"loo": "leave-one-out", "test": "a fixed test set", "given": f"{self.folds} given folds"}
        repeats = f", {self.repeats} repeats" * (self.repeats > 1)
        dealt = f"{self.folds} {self.cv.replace('kfold', 'shuffled')} folds{repeats}, seed {self.seed}"
        return kinds.get(self.cv, dealt)


def add_sweep(store: Store, identity: str, used_at: float | None = None, **columns: Any) -> tuple[int, bool]:
    """A sweep's id, and whether it is new. The last one used in a lineage has the current code."""
    if used_at is None:
        [(latest,)] = store.rows("SELECT ifnull(max(used_at), 0) FROM _sweep WHERE lineage = ?", columns["lineage"])
        used_at = max(time.time(), latest + 0.001)
    sweep_id, is_new = store.find_or_add(schema.sweep, {"identity": identity}, used_at=used_at, **columns)
    store.rows(
        "UPDATE _sweep SET used_at = ?1, details = ?2, lineage = iif(classifier = ?3, ?4, lineage) "
        "WHERE sweep_id = ?5 AND used_at < ?1",  # The lineage follows a plugin file that was moved.
        *(used_at, columns["details"], columns["classifier"], columns["lineage"], sweep_id),
    )
    return sweep_id, is_new


def free_name(store: Store, data: str, origin: str, names: list[str]) -> str:
    """The first name that no other data set has. An edited file keeps its name."""
    holders = "SELECT data, details ->> 'origin' FROM _sweep JOIN _split USING (split_id) WHERE dataset = ?"
    for name in itertools.chain(names, (f"{names[0]} ({number})" for number in itertools.count(2))):
        if not (rows := store.rows(holders, name)) or any(row[0] == data or row[1] == origin for row in rows):
            break
    return name


def latest_code(store: Store, lineage: str) -> tuple[int, dict[str, str]] | None:
    found = store.rows("SELECT sweep_id, code FROM _sweep WHERE lineage = ? ORDER BY used_at DESC LIMIT 1", lineage)
    return (found[0][0], json.loads(found[0][1])) if found else None


def sweeps(store: Store, sweep_id: int | None = None) -> list[Sweep]:
    query = (
        "SELECT v.*, s.split_id, p.data, s.lineage, s.code, s.used_at, s.details "
        "FROM sweeps v JOIN _sweep s USING (sweep_id) JOIN _split p USING (split_id)"
    )
    with store.reading():
        if sweep_id is None:
            rows = store.rows(f"{query} ORDER BY sweep_id")
        elif not (0 <= sweep_id < 2**63 and (rows := store.rows(f"{query} WHERE sweep_id = ?", sweep_id))):
            raise BayesbenchError(f"There is no sweep {sweep_id} in {store.path}. `bayesbench list` shows them.")
    return [Sweep(*row[:-1], details=json.loads(row[-1])) for row in rows]  # type: ignore[misc]


def select(
    store: Store, datasets: Sequence[str] = (), classifiers: Sequence[str] = (), sweep_ids: Sequence[int] = ()
) -> list[Sweep]:
    """The given sweeps, or else all that have the current code; narrowed to any names given."""
    found = [sweeps(store, each)[0] for each in dict.fromkeys(sweep_ids)] or [s for s in sweeps(store) if s.current]
    for field, wanted in (("dataset", datasets), ("classifier", classifiers)):
        stored = sorted({getattr(sweep, field) for sweep in found})
        names: set[str] = set()
        for name in wanted:
            key = field == "dataset" and name not in stored and file_key(name)
            from_file = {sweep.dataset for sweep in found if sweep.details.get("file") == key}
            names |= from_file or {_stored_name(name, field, stored)}
        found = [sweep for sweep in found if not names or getattr(sweep, field) in names]
    if not found:
        raise BayesbenchError(f"{store.path} holds no sweep. Add one with `bayesbench run`.")
    return found


def _stored_name(name: str, field: str, stored: list[str]) -> str:
    """A name, or the file or module:Class that it came from."""
    file = name.replace("\\", "/").rpartition("/")[2].removesuffix(".gz")
    for candidate in (name, name.rpartition(":")[2], file.rpartition(".")[0]):
        if candidate in stored:
            return candidate
    raise unknown(f"stored {field}", name, stored)


def runs_of(store: Store, sweep_id: int) -> list[tuple[str, dict[str, str]]]:
    """The command and the library versions of each run that computed part of a sweep."""
    rows = store.rows(
        "SELECT command, versions FROM _run WHERE run_id IN "
        "(SELECT run_id FROM _config JOIN _trial USING (config_id) WHERE sweep_id = ?) ORDER BY run_id",
        sweep_id,
    )
    return [(command, json.loads(versions)) for command, versions in rows]


def metric_names(store: Store) -> list[str]:
    with store.reading():
        return [name for (name,) in store.rows("SELECT DISTINCT name FROM _metric")]
