"""Two tables from the UCI repository. tables/CREDITS.md has their authors and licence."""

from functools import partial
from pathlib import Path

import pandas as pd

from bayesbench import Dataset


def _load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(Path(__file__).parent / "tables" / f"{name}.csv.gz", dtype={"class": "category"})
    return table.drop(columns="class"), table["class"]


letter = Dataset(partial(_load, "letter"))
satellite = Dataset(partial(_load, "satellite"))
