import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.special import softmax

from bayesbench import softmax_parts
from helpers import process


@given(st.integers(0, 999), st.integers(1, 30), st.sampled_from([(), (5,), (3, 700), (2, 0)]), st.booleans())
def test_it_equals_scipys_and_ties_go_to_the_first_class(seed, classes, shape, is_transposed):
    scores = np.random.default_rng(seed).integers(-4, 4, (classes, *shape)) * 30.0 - 1e4
    best, weights, total = softmax_parts(np.array(scores, order="F" if is_transposed else "C"))
    assert np.array_equal(best, scores.argmax(axis=0))
    assert np.allclose(weights / total, softmax(scores, axis=0), rtol=1e-13, atol=0)


def test_scores_that_make_no_sense_give_no_total():
    scores = np.array([[0, np.nan, -np.inf, np.inf, -np.inf], [np.log(3), 0, -np.inf, 0, 0]])
    best, _, total = softmax_parts(scores, floor=-50)
    assert total == approx([4 / 3, np.nan, np.nan, np.nan, 1], nan_ok=True)
    assert best[[0, 4]].tolist() == [1, 1]


def test_a_run_needs_no_folder_for_compiled_code():
    no_place = {"NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    assert "5 trials computed" in process("run --plugin qdf", env=no_place).stdout
