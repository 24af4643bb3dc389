"""Stata's dta, through pandas. A column with value labels is categories."""

from pathlib import Path

import pandas as pd

from bayesbench.data.raw import Hints, RawTable, from_arrays
from bayesbench.data.readers.sizes import unpacked_size
from bayesbench.data.reading import Reading


def read(path: Path, reading: Reading, hints: Hints) -> RawTable:
    unpacked_size(path)
    return from_arrays(path.name, pd.read_stata(path))
