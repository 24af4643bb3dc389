"""LIBSVM's and SVMlight's sparse text, through scikit-learn. Feature 7 is the column `x7`."""

import io
import re
from pathlib import Path

from sklearn.datasets import load_svmlight_file

from bayesbench.data.raw import Hints, RawTable, from_arrays
from bayesbench.data.readers.delimited import opener
from bayesbench.data.readers.sizes import enforce_size, unpacked_size
from bayesbench.data.reading import Reading


def read(path: Path, reading: Reading, hints: Hints) -> RawTable:
    unpacked_size(path)
    with opener(path, reading)() as stream:
        content = io.BytesIO(stream.read().encode())
    # Indices are taken as written, since a guess at the first could differ between a training and a test file.
    X, y = load_svmlight_file(content, zero_based=True)
    trained = [int(name[1:]) for name in hints.columns if re.fullmatch(r"x\d{1,7}", name)]
    first = 0 if 0 in X.indices or 0 in trained else 1
    X.resize(X.shape[0], max(X.shape[1], max(trained, default=0) + 1))
    enforce_size(8 * X.shape[0] * X.shape[1], path)
    raw = from_arrays(path.name, X[:, first:], y)
    raw.frame.columns = [f"x{index}" for index in range(first, X.shape[1])]
    raw.has_header = True
    return raw
