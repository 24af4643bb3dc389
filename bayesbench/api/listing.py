"""What is installed, and what is stored."""

from typing import NotRequired, TypedDict

from bayesbench.errors import BayesbenchError, unknown
from bayesbench.plugins.installed import KINDS, Kind, installed, packages_of
from bayesbench.store import catalog
from bayesbench.store.opening import PathLike, open_store, store_path


class ListedPlugin(TypedDict):
    name: str
    package: str
    status: NotRequired[str]


class ListedSweep(TypedDict):
    sweep_id: int
    dataset: str
    classifier: str
    cv: str
    folds: int
    repeats: int
    seed: int
    preprocess: str
    train_size: float | None
    configs: int
    nested: bool
    current: bool
    complete: bool
    split: str
    notes: str


def list_plugins(kind: Kind = "classifier", check: bool = False) -> list[ListedPlugin]:
    """With `check`, each is imported, and its `status` is "ok" or why it failed."""
    if kind not in KINDS:
        raise unknown("kind of plugin", kind, KINDS)
    rows = [ListedPlugin(name=name, package=packages_of(points)) for name, points in installed()[kind].items()]
    if check:
        from bayesbench.plugins import registry

        for row in rows:
            try:
                registry.load(kind, row["name"])
                row["status"] = "ok"
            except BayesbenchError as error:
                row["status"] = str(error)
    return rows


def list_sweeps(db: PathLike | None = None) -> list[ListedSweep]:
    if db is None and not store_path(db).exists():
        return []
    with open_store(db) as store:
        return [
            ListedSweep(
                sweep_id=each.sweep_id,
                dataset=each.dataset,
                classifier=each.classifier,
                cv=each.cv,
                folds=each.folds,
                repeats=each.repeats,
                seed=each.seed,
                preprocess=each.preprocess,
                train_size=each.train_size,
                configs=each.configs,
                nested=each.nested,
                current=each.current,
                complete=each.complete,
                split=each.split_text,
                notes=each.marks,
            )
            for each in catalog.all_sweeps(store)
        ]
