"""Inner folds, and the weights that the posteriors on them earn."""

import math

import numpy as np
from scipy.optimize import nnls

_FOLDS = 5
# More held-out rows than these would change the weights little.
_ENOUGH_ROWS = 2000
_MOST_ROWS_PER_FOLD = 5000
_RIDGE = 2.0
_LEAST_WEIGHT = 0.005


def held_out_rows(members: list[np.ndarray]) -> list[np.ndarray]:
    """The rows of as many of five stratified folds as are needed. A class of one row is never held out."""
    generator = np.random.default_rng(0)
    dealt = [row for rows in members if len(rows) > 1 for row in generator.permutation(rows).tolist()]
    return _deal(np.array(dealt), rows=len(dealt))


def held_out_groups(codes: np.ndarray, groups: np.ndarray) -> list[np.ndarray]:
    """The same with whole groups, stratified by their first rows. No fold takes all the rows of a class."""
    if groups.shape != codes.shape:
        raise ValueError(f"groups needs one value for each of the {len(codes):,} rows; got the shape {groups.shape}.")
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(0).permutation(len(first_rows))
    folds = []
    for its_groups in _deal(shuffled[codes[first_rows[shuffled]].argsort(kind="stable")], rows=len(codes)):
        is_held_out = np.isin(group_of, its_groups)
        is_needed = ~np.isin(codes, codes[~is_held_out])
        folds.append(np.flatnonzero(is_held_out & ~np.isin(group_of, group_of[is_needed])))
    return [rows for rows in folds if len(rows)]


def _deal(items: np.ndarray, rows: int) -> list[np.ndarray]:
    """Like cards, into folds. `rows` is how many all the items hold together."""
    step = max(_FOLDS, math.ceil(rows / _MOST_ROWS_PER_FOLD))
    needed = math.ceil(_ENOUGH_ROWS * step / max(rows, 1))
    return [items[fold::step] for fold in range(min(_FOLDS, needed, len(items)))]


def blend_weights(errors: np.ndarray) -> np.ndarray:
    """The weights w, none negative and with a sum of 1, that minimise |w @ errors|² + ridge |w|².

    A row of `errors` holds one model's posteriors minus the truth, so the first term is the blend's summed Brier
    score. The second spreads the weight where there are few rows to judge by.
    """
    upper = np.linalg.cholesky(errors @ errors.T + _RIDGE * np.eye(len(errors))).T
    # With A = U'U, the minimum of w'Aw - 2 sum(w) over w >= 0 is a multiple of the answer.
    weights, _ = nnls(upper, np.linalg.solve(upper.T, np.ones(len(errors))))
    weights[weights < _LEAST_WEIGHT * weights.sum()] = 0.0
    return weights / weights.sum()
