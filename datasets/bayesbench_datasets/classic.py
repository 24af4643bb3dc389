"""The small tables that come with scikit-learn. Its iris is Fisher's corrected table."""

from functools import cache, partial

import pandas as pd
from sklearn import datasets

from bayesbench import Dataset


@cache
def _load(name: str) -> tuple[pd.DataFrame, pd.Series]:
    table = getattr(datasets, f"load_{name}")()
    labels = pd.Series(table.target_names[table.target], name="class")
    return pd.DataFrame(table.data, columns=table.feature_names), labels


iris = Dataset(partial(_load, "iris"))
wine = Dataset(partial(_load, "wine"))
breast_cancer = Dataset(partial(_load, "breast_cancer"))
digits = Dataset(partial(_load, "digits"))
