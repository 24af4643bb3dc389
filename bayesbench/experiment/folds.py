"""Which rows train and which test. Folds are made once and shared by every classifier."""

import hashlib
import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.model_selection import GroupKFold, KFold, StratifiedKFold

from bayesbench import limits
from bayesbench.data.dataset import Data
from bayesbench.errors import BayesbenchError, log
from bayesbench.experiment.settings import Options
from bayesbench.text import count, show_some

DEFAULT_FOLDS = 5


@dataclass(frozen=True)
class Split:
    cv: str
    folds: int
    seed: int
    assignment: np.ndarray
    """(repeats, rows): the fold in which a row is tested, or -1. Leave-one-out is all fold 0."""
    groups: np.ndarray | None = None

    @property
    def repeats(self) -> int:
        return len(self.assignment)

    @property
    def parts(self) -> int:
        return self.repeats * self.folds

    def rows(self, part: int) -> tuple[np.ndarray, np.ndarray]:
        """The training and the test rows. In leave-one-out, both are all rows."""
        repeat, fold = divmod(part, self.folds)
        tested = self.assignment[repeat] == fold
        return np.flatnonzero(tested if self.cv == "loo" else ~tested), np.flatnonzero(tested)

    @cached_property
    def identity(self) -> str:
        content = hashlib.sha256(self.assignment.astype("<i4").data)
        content.update(b"" if self.groups is None else self.groups.astype("<i4").data)
        return content.hexdigest()[:32]


def make_split(data: Data, options: Options) -> Split:
    cv = _kind(options)
    if cv in ("loo", "given", "test"):
        given = np.zeros_like(data.y)[None] if data.given_folds is None else data.given_folds
        if given.max() < 0 or (cv != "loo" and not given.any()):
            raise BayesbenchError("The split leaves no row to test or none to train on.")
        if data.groups is not None and len(np.unique([data.groups, given[0]], axis=1).T) > len(np.unique(data.groups)):
            raise BayesbenchError("--fold-column puts rows of one --group in different folds. Leave one option out.")
        split = Split(cv, int(given.max()) + 1, options.seed, given, data.groups)
    else:
        folds = options.folds or DEFAULT_FOLDS
        limits.enforce("cells", len(data.y) * options.repeats, "The split", "Use fewer --repeats.")
        limits.enforce("trials", folds * options.repeats, "The split", "Use fewer --folds or --repeats.")
        units = np.bincount(data.y).max() if cv == "stratified" else len(data.y)
        if data.groups is not None:
            units = len(np.unique(data.groups))
        if units < folds:
            what = {"stratified": "rows in its largest class", "kfold": "rows", "group": "groups"}[cv]
            raise BayesbenchError(
                f"{data.name} has {units} {what}: too few for {folds} folds. Lower --folds, or use --cv loo."
            )
        split = deal(cv, folds, options.repeats, options.seed, data.y, data.groups)
    _notice_rare_classes(data, split)
    return split


def _kind(options: Options) -> str:
    fixed = {
        "--test": options.test is not None,
        "--fold-column": options.fold_column is not None,
        "--cv loo": options.cv == "loo",
    }
    if chosen := [name for name, given in fixed.items() if given]:
        others = {
            "--cv": options.cv not in (None, "loo"),
            "--folds": options.folds is not None,
            "--repeats": options.repeats > 1,
            "--group": options.group is not None and chosen[0] != "--fold-column",
            "--train-size": bool(options.train_size) and chosen[0] == "--cv loo",
        }
        if clash := chosen[1:] + [name for name, given in others.items() if given]:
            raise BayesbenchError(f"{chosen[0]} fixes the split, so it can't go with {clash[0]}.")
        return {"--test": "test", "--fold-column": "given", "--cv loo": "loo"}[chosen[0]]
    cv = options.cv or ("stratified" if options.group is None else "group")
    if (cv == "group") != (options.group is not None):
        raise BayesbenchError("--cv group and --group COLUMN go together; other splits would cut through the groups.")
    return cv


def deal(cv: str, folds: int, repeats: int, seed: int, y: np.ndarray, groups: np.ndarray | None) -> Split:
    """scikit-learn's shuffled folds. Repeats go on drawing from one generator, as its repeated splitters do."""
    splitter = {"stratified": StratifiedKFold, "kfold": KFold, "group": GroupKFold}[cv]
    state = np.random.RandomState(seed)
    assignment = np.empty((repeats, len(y)), dtype=np.int32)
    with warnings.catch_warnings(action="ignore"):  # Rare classes get a notice that names them.
        for repeat in assignment:
            for fold, (_, test) in enumerate(splitter(folds, shuffle=True, random_state=state).split(y, y, groups)):
                repeat[test] = fold
    return Split(cv, folds, seed, assignment, groups)


def inner_split(outer: Split, y: np.ndarray, train: np.ndarray) -> Split:
    """Five folds within some training rows, or as many as they allow, keeping groups together."""
    groups = None if outer.groups is None else outer.groups[train]
    units = len(train) if groups is None else len(np.unique(groups))
    folds = min(DEFAULT_FOLDS, units)
    cv = "group" if groups is not None else "stratified" if np.bincount(y[train]).max() >= folds else "kfold"
    return deal(cv, folds, 1, outer.seed, y[train], groups)


def subsample(train: np.ndarray, y: np.ndarray, size: float, seed: int) -> np.ndarray:
    """A stratified part of the training rows. With one seed, a smaller part lies inside a larger one."""
    wanted = int(size) if size > 1 else round(size * len(train))
    if not 2 <= wanted <= len(train):
        raise BayesbenchError(f"--train-size {size} asks for {wanted:,} rows; it must be 2 to {len(train):,} here.")
    shuffled = np.random.default_rng(seed).permutation(train)
    by_class = shuffled[y[shuffled].argsort(kind="stable")]
    sizes = np.bincount(y[train])
    place_in_class = np.arange(len(train)) - (sizes.cumsum() - sizes)[y[by_class]]
    return np.sort(by_class[(place_in_class / sizes[y[by_class]]).argsort(kind="stable")[:wanted]])


def _notice_rare_classes(data: Data, split: Split) -> None:
    sizes = np.bincount(data.y)
    if rare := [f"{data.labels[c]!r} ({count(sizes[c], 'row')})" for c in np.flatnonzero(sizes < max(split.folds, 2))]:
        log.warning(f"Too few rows for every fold to hold the class {show_some(rare)}. Folds without it still count.")
    if split.cv != "loo":
        first_fold = np.empty(len(sizes), dtype=int)
        first_fold[data.y] = split.assignment[0]
        spread = np.bincount(data.y, split.assignment[0] != first_fold[data.y]) > 0
        if unseen := [repr(data.labels[c]) for c in np.flatnonzero(~spread & (first_fold >= 0) & (sizes > 1))]:
            log.warning(f"The class {show_some(unseen)} is tested without any training row, so it will be missed.")
