"""Passes over a whole matrix of features, in blocks that fit the cache and on all cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from bayesbench.arrays import blocks

_CELLS_PER_BLOCK, _BLOCKS_PER_TASK = 2**16, 16


def row_blocks(rows: int, columns: int) -> list[slice]:
    return blocks(rows, _CELLS_PER_BLOCK // columns)


def _on_all_cores(function: Callable[[slice], None], parts: list[slice]) -> None:
    def task(group: slice) -> None:
        for part in parts[group]:
            function(part)

    if len(parts) <= _BLOCKS_PER_TASK:
        task(slice(None))
        return
    with ThreadPoolExecutor(os.cpu_count()) as threads:
        list(threads.map(task, blocks(len(parts), _BLOCKS_PER_TASK)))


def as_matrix(frame: pd.DataFrame) -> np.ndarray:
    """Numeric columns as float64. pandas stores a file by columns, and the models read it by rows."""
    if not (0 < frame.shape[1] <= 128 and frame.iloc[:, 0].to_numpy().flags.contiguous):
        return np.ascontiguousarray(frame.to_numpy(dtype=np.float64, na_value=np.nan))
    columns = [
        column.to_numpy() if isinstance(column.dtype, np.dtype) else column.to_numpy(np.float64, na_value=np.nan)
        for _, column in frame.items()
    ]
    X = np.empty(frame.shape)

    def fill(rows: slice) -> None:
        X[rows] = np.array([column[rows] for column in columns], dtype=np.float64).T

    _on_all_cores(fill, row_blocks(*X.shape))
    return X


def count_duplicates(X: np.ndarray) -> int:
    """How many rows repeat an earlier one, going by 64-bit hashes."""
    if X.shape[1] > 3 and not count_duplicates(X[:, :3]):  # Enough to tell measured rows apart.
        return 0
    weights = np.random.default_rng(0).integers(2**64, size=X.shape[1], dtype=np.uint64) | np.uint64(1)
    hashes = np.empty(len(X), dtype=np.uint64)
    for rows in row_blocks(*X.shape):
        values = X[rows] + 0.0  # Adding turns -0.0 into 0.0.
        hashes[rows] = pd.util.hash_array(values.ravel()).reshape(values.shape) @ weights
    hashes.sort()
    return int((hashes[1:] == hashes[:-1]).sum())


def is_finite(X: np.ndarray) -> bool:
    """True only if every value is finite. It may say False of huge values too, but needs no array of flags."""
    with np.errstate(all="ignore"):
        return bool(np.isfinite(np.einsum("i->", X.ravel(order="K"))))
