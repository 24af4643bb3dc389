"""Makes the split that the settings ask for, or says why it can't be made."""

from collections.abc import Iterable
from typing import cast

import numpy as np

from bayesbench import limits
from bayesbench.data.dataset import Data
from bayesbench.data.reading import Reading
from bayesbench.errors import BayesbenchError, describe, log
from bayesbench.experiment.folds import DEFAULT_FOLDS, NEVER_TESTED, Split, deal, leave_one_out
from bayesbench.experiment.settings import Splitting
from bayesbench.text import count, show_some

_SPLITTER = "A splitter given as cv"
Pair = tuple[np.ndarray, np.ndarray]


def make_split(data: Data, splitting: Splitting, reading: Reading) -> Split:
    cv = _kind(splitting, reading)
    if cv == "loo":
        split = leave_one_out(len(data.y), splitting.seed, data.groups)
    elif splitting.splitter is not None:
        split = _from_pairs(_pairs(splitting.splitter, data), data, splitting.seed)
    elif data.given_folds is not None:
        split = Split(cv, int(data.given_folds.max()) + 1, splitting.seed, data.given_folds, data.groups)
    else:
        split = _dealt(cv, data, splitting)
    if cv in ("given", "test"):
        _check_given(split)
    _notice_rare_classes(data, split)
    return split


def _kind(splitting: Splitting, reading: Reading) -> str:
    fixed = {
        "--test": reading.test is not None,
        "--fold-column": reading.fold_column is not None,
        "--cv loo": splitting.cv == "loo",
        _SPLITTER: splitting.splitter is not None,
    }
    has_groups = reading.group is not None
    if chosen := [name for name, is_given in fixed.items() if is_given]:
        others = {
            "--cv": splitting.cv not in (None, "loo"),
            "--folds": splitting.folds is not None,
            "--repeats": splitting.repeats > 1,
            "--group": has_groups and chosen[0] == "--test",
            "--train-size": bool(splitting.train_size) and chosen[0] == "--cv loo" and not has_groups,
        }
        if clashes := chosen[1:] + [name for name, is_given in others.items() if is_given]:
            raise BayesbenchError(f"{chosen[0]} fixes the split, so it can't go with {clashes[0]}.")
        return {"--test": "test", "--cv loo": "loo"}.get(chosen[0], "given")
    cv = splitting.cv or ("group" if has_groups else "stratified")
    if (cv == "group") != has_groups:
        raise BayesbenchError("--cv group and --group COLUMN go together; other splits would cut through the groups.")
    return cv


def _dealt(cv: str, data: Data, splitting: Splitting) -> Split:
    folds = splitting.folds or DEFAULT_FOLDS
    limits.enforce("cells", len(data.y) * splitting.repeats, "The split", "Use fewer --repeats.")
    limits.enforce("trials", folds * splitting.repeats, "The split", "Use fewer --folds or --repeats.")
    if data.groups is not None:
        units, what = len(np.unique(data.groups)), "groups"
    elif cv == "stratified":
        units, what = np.bincount(data.y).max(), "rows in its largest class"
    else:
        units, what = len(data.y), "rows"
    if units < folds:
        raise BayesbenchError(
            f"{data.name} has {units} {what}: too few for {folds} folds. Lower --folds, or use --cv loo."
        )
    return deal(cv, folds, splitting.repeats, splitting.seed, data.y, data.groups)


def _pairs(splitter: object, data: Data) -> list[Pair]:
    """The training and the test rows of each split, as positions among the rows that were kept."""
    pairs: list[Pair] = []
    try:
        if hasattr(splitter, "split"):
            given = splitter.split(data.table.values, data.y, data.groups)
            numbers = np.arange(len(data.y))
        else:  # The user's own indices count the rows of the source, some of which may have been left out.
            given, numbers = splitter, data.samples
        for train, test in cast(Iterable[Pair], given):
            pairs.append((_positions(train, numbers), _positions(test, numbers)))
            limits.enforce("cells", len(pairs) * len(data.y), "The split", 'Use fewer splits, or cv="loo".')
    except BayesbenchError:
        raise
    except Exception as error:
        raise BayesbenchError(
            f"cv must be a name, a scikit-learn splitter or a list of (train, test) indices: {describe(error)}"
        ) from error
    if not pairs:
        raise BayesbenchError("cv holds no split.")
    return pairs


def _positions(indices: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    indices = np.asarray(indices)
    if indices.dtype == bool:
        indices = np.flatnonzero(indices)
    if indices.ndim != 1 or indices.dtype.kind not in "iu" or indices.min() < 0 or indices.max() > numbers[-1]:
        raise BayesbenchError(f"Each side of a split in cv must hold row numbers from 0 to {numbers[-1]:,}.")
    return numbers.searchsorted(indices[np.isin(indices, numbers)])


def _from_pairs(pairs: list[Pair], data: Data, seed: int) -> Split:
    for train, test in pairs:
        if np.isin(test, train).any():
            raise BayesbenchError("A split in cv tests rows that it trains on, which would flatter every score.")
    folds = _folds_in_a_repeat([test for _, test in pairs], len(data.y))
    assignment = np.full((len(pairs) // folds, len(data.y)), NEVER_TESTED, dtype=np.int32)
    for part, (_, test) in enumerate(pairs):
        assignment[part // folds, test] = part % folds
    split = Split("given", folds, seed, assignment, data.groups)
    if all(np.array_equal(np.sort(train), split.rows(part)[0]) for part, (train, _) in enumerate(pairs)):
        return split
    return Split("given", folds, seed, assignment, data.groups, tuple(train for train, _ in pairs))


def _folds_in_a_repeat(tests: list[np.ndarray], rows: int) -> int:
    """The longest equal runs of splits that test no row twice."""

    def are_disjoint(run: list[np.ndarray]) -> bool:
        return sum(map(len, run)) <= rows and np.bincount(np.concatenate(run)).max() <= 1

    for size in range(len(tests), 1, -1):
        runs = (tests[start : start + size] for start in range(0, len(tests), size))
        if len(tests) % size == 0 and all(map(are_disjoint, runs)):
            return size
    return 1


def _check_given(split: Split) -> None:
    for part in range(split.parts):
        train, test = split.rows(part)
        if not (len(train) and len(test)):
            raise BayesbenchError("The split leaves no row to test or none to train on.")
        if split.groups is not None and np.isin(split.groups[test], split.groups[train]).any():
            raise BayesbenchError("The given split puts rows of one --group in different folds. Leave one option out.")


def _notice_rare_classes(data: Data, split: Split) -> None:
    sizes = np.bincount(data.y)
    rare = np.flatnonzero(sizes < (2 if split.cv == "loo" else max(split.folds, 2)))
    if len(rare):
        named = show_some(f"{data.labels[code]!r} ({count(sizes[code], 'row')})" for code in rare)
        log.warning(f"{data.name}: too few rows for every fold to hold the class {named}.")
    if not split.leaves_out_rows:
        folds = split.assignment[0]
        some_fold = np.empty(len(sizes), dtype=int)
        some_fold[data.y] = folds
        lies_in_one_fold = np.bincount(data.y, folds != some_fold[data.y]) == 0
        if len(unseen := np.flatnonzero(lies_in_one_fold & (some_fold >= 0) & (sizes > 1))):
            named = show_some(repr(data.labels[code]) for code in unseen)
            log.warning(f"{data.name}: the class {named} is tested without any training row, so it will be missed.")
