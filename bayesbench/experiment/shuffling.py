"""Labels with no relation to the features, for a permutation test."""

import numpy as np

from bayesbench.experiment.folds import Split, deal


def shuffled(y: np.ndarray, split: Split, number: int) -> tuple[np.ndarray, Split]:
    """The labels of one permutation, and their folds.

    The real labels' folds are stratified, and unstratified ones score lower. So deal the folds anew, or where they
    are given, shuffle within each.
    """
    generator = np.random.default_rng([split.seed, number])
    is_dealt = split.cv in ("stratified", "kfold", "group")
    if split.groups is not None:
        y = _by_group(y, split.groups, generator)
    else:
        y = _within(y, np.zeros_like(y) if is_dealt else split.assignment[0], generator)
    if is_dealt:
        split = deal(split.cv, split.folds, split.repeats, split.seed, y, split.groups)
    return y, split


def _within(y: np.ndarray, blocks: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    mixed = np.empty_like(y)
    mixed[blocks.argsort(kind="stable")] = y[np.lexsort((generator.random(len(y)), blocks))]
    return mixed


def _by_group(y: np.ndarray, groups: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    """Groups of one class swap their classes. A group of several classes shuffles its own rows."""
    _, first_rows, group = np.unique(groups, return_index=True, return_inverse=True)
    label = y[first_rows]
    is_pure = np.bincount(group, y != label[group]) == 0
    label[is_pure] = generator.permutation(label[is_pure])
    return np.where(is_pure[group], label[group], _within(y, group, generator))
