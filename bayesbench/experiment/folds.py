"""Which rows train and which test. Folds are made once and shared by every classifier."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.model_selection import KFold, StratifiedGroupKFold, StratifiedKFold

from bayesbench.errors import BayesbenchError
from bayesbench.experiment import warning_sink

DEFAULT_FOLDS = 5
NEVER_TESTED = -1


@dataclass(frozen=True)
class Split:
    """The folds of all repeats are numbered in one sequence, and each is called a part."""

    cv: str
    folds: int
    seed: int
    assignment: np.ndarray
    """(repeats, rows): the fold in which a row is tested, or NEVER_TESTED. Leave-one-out is all fold 0."""
    groups: np.ndarray | None = None
    training: tuple[np.ndarray, ...] | None = None
    """Each part's training rows, where they are not simply all the others."""

    @property
    def repeats(self) -> int:
        return len(self.assignment)

    @property
    def parts(self) -> int:
        return self.repeats * self.folds

    @property
    def leaves_out_rows(self) -> bool:
        """Leave-one-out by rows, as opposed to groups: one trial then stands for a fit per row."""
        return self.cv == "loo" and self.groups is None

    @cached_property
    def largest_fold(self) -> int:
        return max(int(np.bincount(folds[folds >= 0]).max()) for folds in self.assignment)

    def rows(self, part: int) -> tuple[np.ndarray, np.ndarray]:
        """The training and the test rows. In leave-one-out, both are all rows."""
        repeat, fold = divmod(part, self.folds)
        is_tested = self.assignment[repeat] == fold
        if self.training is not None:
            return self.training[part], np.flatnonzero(is_tested)
        return np.flatnonzero(is_tested if self.leaves_out_rows else ~is_tested), np.flatnonzero(is_tested)

    def has_fold_without_a_class(self, y: np.ndarray) -> bool:
        """Whether some fold lacks a class that its repeat tests."""
        for folds in self.assignment:
            is_tested = folds >= 0
            pairs = np.unique(folds[is_tested].astype(np.int64) * (y.max() + 1) + y[is_tested])
            if len(pairs) < self.folds * np.count_nonzero(np.bincount(y[is_tested])):
                return True
        return False

    @cached_property
    def identity(self) -> str:
        content = hashlib.sha256(self.assignment.astype("<i4").data)
        content.update(b"" if self.groups is None else self.groups.astype("<i4").data)
        for rows in self.training or ():
            content.update(np.append(rows, -1).astype("<i4").data)
        return content.hexdigest()[:32]


def leave_one_out(rows: int, seed: int, groups: np.ndarray | None = None) -> Split:
    if groups is None:
        return Split("loo", 1, seed, np.zeros((1, rows), dtype=np.int32))
    distinct, folds = np.unique(groups, return_inverse=True)
    return Split("loo", len(distinct), seed, folds[None], groups)


def deal(cv: str, folds: int, repeats: int, seed: int, y: np.ndarray, groups: np.ndarray | None) -> Split:
    """scikit-learn's shuffled folds. Repeats go on drawing from one generator, as its repeated splitters do."""
    splitter = {"stratified": StratifiedKFold, "kfold": KFold, "group": StratifiedGroupKFold}[cv]
    # Where no class has a row for every fold, there is nothing to stratify.
    strata = y if np.bincount(y).max() >= folds else np.zeros_like(y)
    state = np.random.RandomState(seed)
    assignment = np.empty((repeats, len(y)), dtype=np.int32)
    with warning_sink.collecting():  # Rare classes get a notice that names them.
        for repeat in assignment:
            for fold, (_, test) in enumerate(
                splitter(folds, shuffle=True, random_state=state).split(y, strata, groups)
            ):
                repeat[test] = fold
            if groups is not None:
                _fill_empty_folds(repeat, groups, folds)
    return Split(cv, folds, seed, assignment, groups)


def _fill_empty_folds(assignment: np.ndarray, groups: np.ndarray, folds: int) -> None:
    """With few groups, StratifiedGroupKFold can leave a fold empty. Give it one from the fold that has the most."""
    for empty in np.setdiff1d(np.arange(folds), assignment):
        distinct, first_rows = np.unique(groups, return_index=True)
        fullest = np.bincount(assignment[first_rows]).argmax()
        assignment[groups == distinct[assignment[first_rows] == fullest][0]] = empty


def inner_split(outer: Split, y: np.ndarray, train: np.ndarray) -> Split:
    """Five folds within some training rows, or as many as they allow, keeping groups together."""
    groups = None if outer.groups is None else outer.groups[train]
    folds = min(DEFAULT_FOLDS, len(train) if groups is None else len(np.unique(groups)))
    if folds < 2:
        raise BayesbenchError("A fold trains on one row or group, which leaves nothing for an inner cross-validation.")
    if groups is not None:
        cv = "group"
    else:
        cv = "stratified" if np.bincount(y[train]).max() >= folds else "kfold"
    own_folds = deal(cv, folds, 1, outer.seed, y[train], groups).assignment[0]
    assignment = np.full((1, len(y)), NEVER_TESTED, dtype=np.int32)
    assignment[0, train] = own_folds
    return Split(cv, folds, outer.seed, assignment, outer.groups, tuple(train[own_folds != at] for at in range(folds)))


def subsample(train: np.ndarray, y: np.ndarray, size: float, seed: int) -> np.ndarray:
    """A stratified part of the training rows. With one seed, a smaller part lies inside a larger one."""
    wanted = int(size) if size > 1 else round(size * len(train))
    if not 2 <= wanted <= len(train):
        raise BayesbenchError(f"--train-size {size} asks for {wanted:,} rows; it must be 2 to {len(train):,} here.")
    shuffled = np.random.default_rng(seed).permutation(train)
    by_class = shuffled[y[shuffled].argsort(kind="stable")]
    sizes = np.bincount(y[train])
    class_starts = sizes.cumsum() - sizes
    share_of_its_class = (np.arange(len(train)) - class_starts[y[by_class]]) / sizes[y[by_class]]
    return np.sort(by_class[share_of_its_class.argsort(kind="stable")[:wanted]])
