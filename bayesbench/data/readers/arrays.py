"""NumPy's npz and MATLAB's mat: a matrix of features, and a vector of labels."""

import math
import zipfile
from pathlib import Path

import numpy as np
from numpy.lib import format as npy

from bayesbench import limits
from bayesbench.data.raw import USUAL_TARGETS, Hints, RawTable, find_column, from_arrays
from bayesbench.data.readers.sizes import enforce_zip_size
from bayesbench.data.reading import Reading
from bayesbench.data.splits import fold_names
from bayesbench.errors import BayesbenchError
from bayesbench.text import show_some

_LABEL_NAMES = (*USUAL_TARGETS, "labels", "classes", "targets", "gnd")
_MATRIX_NAMES = ("x", "data", "features", "fea")
_MATLAB_OBJECT = (
    "it holds a MATLAB table, string or categorical array, which only MATLAB can read. There, convert it first, as in "
    "y = cellstr(y) or X = table2array(T), or save a table with writetable(T, 'table.csv')"
)

Shape = tuple[int, ...]


def read_npz(path: Path, reading: Reading, hints: Hints) -> RawTable:
    enforce_zip_size(path)
    shapes = {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            with archive.open(member) as stream:
                read_header = (
                    npy.read_array_header_1_0 if npy.read_magic(stream) == (1, 0) else npy.read_array_header_2_0
                )
                shapes[member.removesuffix(".npy")], _, dtype = read_header(stream)
            if dtype.hasobject:
                raise ValueError("it holds pickled objects, which are unsafe to load. Save y as y.astype(str)")
    _enforce_shapes(shapes, path.name)
    with np.load(path, allow_pickle=False) as arrays:
        return _from_variables(path.name, dict(arrays), reading)


def read_mat(path: Path, reading: Reading, hints: Hints) -> RawTable:
    from scipy.io import loadmat, matlab, whosmat

    if matlab.matfile_version(path)[0] > 1:
        raise ValueError("it is a version 7.3 file. Save it from MATLAB with the option -v7")
    try:
        shapes = {name: shape for name, shape, _ in whosmat(path)}
    except TypeError as error:  # SciPy finds no shape for an object.
        raise ValueError(_MATLAB_OBJECT) from error
    _enforce_shapes(shapes, path.name)
    variables = {}
    for name, value in loadmat(path).items():
        if isinstance(value, matlab.MatlabOpaque):
            raise ValueError(_MATLAB_OBJECT)
        if name.startswith("__") or value.dtype.names:
            continue
        if value.dtype.kind == "O":  # A cell array holds an array in each cell.
            cells = [cell.item() if cell.size == 1 else None for cell in value.ravel()]
            value = np.array(cells, dtype=object).reshape(value.shape)
        variables[name] = np.char.rstrip(value) if value.dtype.kind == "U" else value
    return _from_variables(path.name, variables, reading)


def _is_vector(shape: Shape) -> bool:
    return math.prod(shape) > 1 and math.prod(shape) in shape


def _enforce_shapes(shapes: dict[str, Shape], file: str) -> None:
    """Before anything is loaded. A vector's length tells the rows from the features."""
    lengths = {math.prod(shape) for shape in shapes.values() if _is_vector(shape)}
    for name, shape in shapes.items():
        if size := math.prod(shape):
            rows = next((length for length in shape if length in lengths), max(shape, default=1))
            limits.enforce_shape(rows, size // rows, f"{name} in {file}")


def _from_variables(name: str, variables: dict[str, np.ndarray], reading: Reading) -> RawTable:
    """One matrix, and a vector of labels with its length. Other such vectors are there for --group."""
    shapes = show_some(f"{key} {value.shape}" for key, value in variables.items())
    unclear = BayesbenchError(f"{name} holds {shapes or 'nothing'}. Save the features as X and the labels as y.")
    sizes = {key: math.prod(value.shape) for key, value in variables.items()}
    arrays = [key for key in variables if sizes[key] > 1]
    matrices = [key for key in arrays if key.lower() in _MATRIX_NAMES]
    matrices = matrices or [key for key in arrays if not _is_vector(variables[key].shape)]
    if len(matrices) != 1:
        raise unclear
    X = variables[matrices[0]]
    X = X if X.ndim == 2 else X.reshape(len(X), -1)

    vectors = [key for key in arrays if key not in matrices and _is_vector(variables[key].shape)]
    if all(sizes[key] != X.shape[0] for key in vectors) and any(key.lower() in _LABEL_NAMES for key in vectors):
        X = X.T  # MATLAB code often keeps a sample in each column.
    vectors = [key for key in vectors if sizes[key] == X.shape[0]]
    roles = [role for role in (reading.group, *fold_names(reading.fold_column, vectors)) if isinstance(role, str)]
    asked = find_column(reading.target, vectors, by_position=False) if reading.target else None
    labels = [asked] if asked else [key for key in vectors if key.lower() in _LABEL_NAMES]
    labels = labels or [key for key in vectors if key not in roles]
    if len(labels) > 1 or (not labels and any(key.lower() in _LABEL_NAMES for key in variables)):
        raise unclear

    raw = from_arrays(name, X, variables[labels[0]].ravel() if labels else None)
    if raw.labels is not None:
        raw.labels.name = labels[0]
    for key in vectors:
        if key in roles:
            raw.frame[key] = variables[key].ravel()
    return raw
