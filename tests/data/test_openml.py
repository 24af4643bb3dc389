import gzip
import hashlib
import json
from urllib.error import URLError

import numpy as np
import pytest
from loading import LINES, assert_as_base, labels, load, names, refusal

from helpers import run

HEADER = "@relation t\n@attribute x1 numeric\n@attribute x2 numeric\n@attribute kind {a,b}\n@attribute row numeric\n"
ROWS = "".join(f"{line},{row * row}\n" for row, line in enumerate(LINES[1:]))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """Writes data set 7 into an empty cache folder of scikit-learn's. Nothing can be downloaded."""
    monkeypatch.setenv("SCIKIT_LEARN_DATA", str(tmp_path))
    monkeypatch.setattr("sklearn.datasets._openml.urlopen", lambda *_, **__: pytest.fail("went to the network"))

    def put(path, text):
        file = tmp_path / "openml" / "openml.org" / f"{path}.gz"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(gzip.compress(text.encode()))

    def fill(rows=ROWS, layout="ARFF", targets=("kind",)):
        arff = f"{HEADER}@data\n{rows}"
        about = {"name": "t", "version": "1", "status": "active", "format": layout, "description": ""}
        about |= {"url": "https://example.invalid/t.arff", "md5_checksum": hashlib.md5(arff.encode()).hexdigest()}
        features = [
            {
                "index": str(index),
                "name": name,
                "data_type": "nominal" if name == "kind" else "numeric",
                "is_target": json.dumps(name in targets),
                "is_ignore": "false",
                "is_row_identifier": json.dumps(name == "row"),
                "number_of_missing_values": "0",
            }
            for index, name in enumerate(["x1", "x2", "kind", "row"])
        ]
        put("t.arff", arff)
        put("api/v1/json/data/7", json.dumps({"data_set_description": about}))
        put("api/v1/json/data/features/7", json.dumps({"data_features": {"feature": features}}))
        put("api/v1/json/data/qualities/7", "{}")

    return fill


def test_a_cached_data_set_is_read_without_its_row_identifier(cache):
    cache()
    assert_as_base("openml:7")
    assert run("--plugin lda --dataset openml:7")[0]["dataset"] == "openml:7"


def test_the_declared_target_is_checked_and_may_be_changed(cache):
    cache(targets=("x2",))
    assert "column 'x2' does not look like the class" in refusal("openml:7")
    assert_as_base("openml:7", target="kind")


def test_a_sparse_data_set(cache):
    cache("{0 1.5,2 b}\n{1 2.5,2 a}\n{0 3,2 b}\n", "Sparse_ARFF")
    data = load("openml:7")
    assert (names(data), labels(data)) == (["x1", "x2"], ["b", "a", "b"])
    np.testing.assert_equal(data.table.values, [[1.5, 0], [0, 2.5], [3, 0]])


def test_failures_name_their_cause(monkeypatch):
    def offline(**_):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets.fetch_openml", offline)
    assert "Can't download openml:8: URLError: <urlopen error no route>" in refusal("openml:8")
    assert "needs the number that OpenML gives the data set" in refusal("openml:iris")
