"""Parquet, NumPy's npz and MATLAB's mat."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from bayesbench import limits
from bayesbench.data.raw import (
    USUAL_TARGETS,
    RawTable,
    TextColumns,
    enforce_size,
    enforce_zip_size,
    find_column,
    from_arrays,
)
from bayesbench.data.reading import Reading
from bayesbench.data.splits import fold_names
from bayesbench.errors import BayesbenchError, import_extra
from bayesbench.text import show_some

_LABEL_NAMES = (*USUAL_TARGETS, "labels", "classes", "targets", "gnd")


def read_parquet(path: Path, reading: Reading, text_columns: TextColumns) -> RawTable:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading Parquet")
    with parquet.ParquetFile(path) as file:
        about = file.metadata
        limits.enforce_shape(about.num_rows, about.num_columns - 1, path.name)
        enforce_size(sum(about.row_group(index).total_byte_size for index in range(about.num_row_groups)), path)
        frame = file.read().to_pandas()
    table = from_arrays(path.name, frame.reset_index(drop=not any(frame.index.names)))
    table.declared |= set(text_columns(list(table.frame.columns)))
    return table


def read_npz(path: Path, reading: Reading, text_columns: TextColumns) -> RawTable:
    enforce_zip_size(path)
    with np.load(path, allow_pickle=False) as archive:
        try:
            return _from_variables(path.name, dict(archive), reading)
        except ValueError as error:
            if "allow_pickle" not in str(error):
                raise
            raise ValueError("it holds pickled objects, which are unsafe to load. Save y as y.astype(str)") from error


def read_mat(path: Path, reading: Reading, text_columns: TextColumns) -> RawTable:
    from scipy.io import loadmat, matlab, whosmat

    if matlab.matfile_version(path)[0] > 1:
        raise ValueError("it is a version 7.3 file. Save it from MATLAB with the option -v7")
    for name, shape, _ in whosmat(path):
        limits.enforce("cells", math.prod(shape), f"{name} in {path.name}", "Use fewer rows or features.")
    variables = {}
    for name, value in loadmat(path).items():
        if isinstance(value, matlab.MatlabOpaque):
            raise ValueError("it holds a table, string or categorical array. Save those with cellstr or table2array")
        if name.startswith("__") or value.dtype.names:
            continue
        if value.dtype.kind == "O":  # A cell array holds an array in each cell.
            value = np.array([cell.item() if cell.size == 1 else "" for cell in value.ravel()]).reshape(value.shape)
        variables[name] = np.char.rstrip(value) if value.dtype.kind == "U" else value
    return _from_variables(path.name, variables, reading)


def _from_variables(name: str, variables: dict[str, Any], reading: Reading) -> RawTable:
    """One matrix, and a vector of labels with its length. Other such vectors are there for --group."""
    sizes = {key: math.prod(value.shape) for key, value in variables.items()}
    vectors = [key for key, value in variables.items() if sizes[key] > 1 and sizes[key] in value.shape]
    matrices = [key for key in variables if sizes[key] > 1 and key not in vectors]
    named = [key for key in [*matrices, *vectors] if key.lower() in ("x", "data", "features", "fea")]
    shapes = show_some(f"{key} {value.shape}" for key, value in variables.items())
    unclear = BayesbenchError(f"{name} holds {shapes or 'nothing'}. Save the features as X and the labels as y.")
    if len(named or matrices) != 1:
        raise unclear
    [matrix] = named or matrices
    X = variables[matrix]
    X = X if X.ndim == 2 else X.reshape(len(X), -1)
    others = [key for key in vectors if key != matrix]
    if all(sizes[key] != X.shape[0] for key in others) and any(key.lower() in _LABEL_NAMES for key in others):
        X = X.T  # MATLAB code often keeps a sample in each column.
    others = [key for key in others if sizes[key] == X.shape[0]]
    asked = find_column(reading.target, others, by_position=False) if reading.target else None
    labels = [asked] if asked else [key for key in others if key.lower() in _LABEL_NAMES] or others
    if len(labels) > 1 or (not labels and any(key.lower() in _LABEL_NAMES for key in variables)):
        raise unclear
    table = from_arrays(name, X, variables[labels[0]].ravel() if labels else None)
    if table.labels is not None:
        table.labels.name = labels[0]
    for key in others:
        if key in [role for role in (reading.group, *fold_names(reading.fold_column, others)) if isinstance(role, str)]:
            table.frame = table.frame.assign(**{key: variables[key].ravel()})
    return table
