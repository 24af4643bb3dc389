import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import bayesbench
from bayesbench.experiment.grid import axis_values
from helpers import cli, column, run


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.1,0.5,1", [0.1, 0.5, 1]),
        ("1:4", [1, 2, 3, 4]),
        ("0.1:0.4:0.1", [0.1, 0.2, 0.3, 0.4]),
        ("log:0.01:10:4", [0.01, 0.1, 1, 10]),
        ("true,null,uniform,[1,1,5]", [True, None, "uniform", [1, 1, 5]]),
        ("1,1.0,1:2,.5", [1, 2, 0.5]),
        ("__import__('os')", ["__import__('os')"]),
    ],
)
def test_value_syntax(text, values):
    assert axis_values("x", text) == values


def test_params_go_to_the_plugins_that_have_them():
    run("--plugin mqdf2,qdf --plugin parzen --param h=0.5 --param k=2 --param parzen.h=1")
    assert column("SELECT DISTINCT params FROM summary") == ['{"h":0.5,"k":2}', "{}", '{"h":1}']


def test_grids_follow_the_scale_after_preprocessing():
    assert "--preprocess standardize" in cli("run --plugin parzen --dataset wine").stderr
    assert "--preprocess" not in cli("run --plugin lda --dataset wine").stderr
    assert "--preprocess" not in cli("run --plugin parzen --dataset wine --preprocess standardize").stderr
    assert column("SELECT max(params->>'h') FROM summary WHERE classifier = 'parzen' GROUP BY sweep_id") == [
        200,
        approx(2.5, abs=0.5),
    ]


pieces = st.sampled_from(["log:", ":", ",", "0", "1", "-", ".", "e9", "e999", "[", "]", "{", '"', "nan", "9" * 20])


@settings(max_examples=400)
@given(st.lists(pieces | st.text(max_size=2), max_size=14).map("".join))
def test_any_text_gives_values_that_json_can_hold_or_a_clear_error(text):
    try:
        assert json.dumps(axis_values("h", text), allow_nan=False) != "[]"
    except bayesbench.BayesbenchError as problem:
        assert str(problem).endswith(".")
