import pickle

import numpy as np
import pandas as pd
import pytest

from bayesbench import BayesbenchError
from bayesbench.data.load import load_data, load_rows
from bayesbench.data.reading import Reading
from bayesbench.data.table import Column, Table

NAN = np.nan
SOIL = Table((Column("depth"), Column("soil", ("clay", "sand"))), np.array([[1.5, 1], [NAN, 0], [2, NAN], [3, -1]]))
FRAME = pd.DataFrame({"depth": [1.5, 2.5, 4, 0.5], "soil": ["clay", "sand", "sand", "sand"], "class": list("abab")})


def test_one_hot_marks_gaps_and_leaves_unseen_categories_empty():
    assert SOIL.feature_names == ["depth", "soil=clay", "soil=sand"]
    np.testing.assert_equal(SOIL.one_hot(), [[1.5, 0, 1], [NAN, 1, 0], [2, NAN, NAN], [3, 0, 0]])
    assert SOIL.gaps == {"depth": 1, "soil": 1}


def test_numbers_alone_are_never_copied():
    X = np.random.default_rng(0).normal(size=(6, 3))
    table = load_data((X, [0, 1] * 3), Reading()).table
    assert not table.has_categories and not table.has_gaps
    assert np.shares_memory(table.one_hot(), X)


def test_a_frame_has_pandas_categories():
    expected = pd.DataFrame({"depth": [1.5, NAN, 2, 3], "soil": pd.Categorical(["sand", "clay", None, None])})
    pd.testing.assert_frame_equal(SOIL.to_frame(), expected)


def test_taking_and_joining_keep_the_rows():
    joined = Table.join([SOIL.take(slice(2, None)), SOIL.take(np.array([0]))])
    np.testing.assert_equal(joined.values, SOIL.values[[2, 3, 0]])
    assert len(joined) == 3 and joined.columns == SOIL.columns


def test_a_pickled_schema_reads_frames_by_name_and_arrays_by_position():
    schema = pickle.loads(pickle.dumps(load_data(FRAME, Reading()).schema))
    rows = pd.DataFrame({"note": ["x", "y", "z"], "Soil": ["sand", "peat", None], "depth": [1, 2, 3]})
    np.testing.assert_equal(schema.read(rows).values, [[1, 1], [2, -1], [3, NAN]])
    assert schema.read(np.array([[7, "clay"]], dtype=object)).values.tolist() == [[7, 0]]
    with pytest.raises(BayesbenchError, match="lacks the columns 'soil'"):
        schema.read(rows[["depth"]])


def test_new_rows_follow_the_missing_option():
    data, rows = load_data(FRAME, Reading()), pd.DataFrame({"depth": [NAN, 2], "soil": ["clay", "sand"]})
    assert load_rows(rows, data, Reading()).samples.tolist() == [0, 1]
    new = load_rows(rows, data, Reading(missing="drop"))
    assert (new.samples.tolist(), new.table.values.tolist()) == ([1], [[2, 1]])


def test_a_data_set_may_be_given_a_name():
    assert load_data(FRAME, Reading(name="plots")).name == "plots"


def test_the_identity_is_the_one_that_release_0_1_0_stored():
    frame = FRAME.assign(depth=[1.5, None, 4, -0.0], soil=["clay", "sand", None, "sand"])
    assert load_data(frame, Reading()).identity == "199cc2c979d5fa34ee962d770eef3679"
