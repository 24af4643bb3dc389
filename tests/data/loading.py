"""What the tests of reading share."""

import numpy as np
import pandas as pd
import pytest

from bayesbench import BayesbenchError
from bayesbench.data.load import load_data
from bayesbench.data.reading import Reading
from helpers import CASES, run

BASE = pd.read_csv(CASES / "base.csv")
TEXT = (CASES / "base.csv").read_text()
LINES = TEXT.splitlines()
XY = BASE[["x1", "x2"]].to_numpy(), BASE["label"].to_numpy(dtype=str)


def load(source, **options):
    return load_data(source, Reading(**options))


def refusal(source, **options):
    with pytest.raises(BayesbenchError) as caught:
        load(source, **options)
    return str(caught.value)


def saved(frame, name="t.csv", **options):
    frame.to_csv(name, index=False, **options)
    return name


def names(data):
    return [column.name for column in data.table.columns]


def labels(data):
    return data.classes[data.y].tolist()


def assert_as_base(source, **options):
    data = load(source, **options)
    assert data.table.values.tolist() == XY[0].tolist()
    assert labels(data) == XY[1].tolist()
    assert data.samples.tolist() == list(range(20))


def lda_score(case, options=""):
    return run(f"--plugin lda {options} --dataset", CASES / case)[0]["mean"]


def trees(rows=24):
    """Two measurements that say nothing about the class, which the rows are sorted by."""
    sizes = np.random.default_rng(0).uniform(10, 90, size=(rows, 2)).round(1)
    return pd.DataFrame(sizes, columns=["girth", "shade"]).assign(kind=np.repeat(["ash", "elm"], rows // 2))
