"""The models that the tests of shared behaviour run over."""

import pytest
from hypothesis import strategies as st

from bayesbench_classifiers import LDA, MQDF1, MQDF2, PPCA, QDF, RDA, NaiveBayes, Parzen

MODELS = {
    "parzen": Parzen,
    "qdf": QDF,
    "mqdf1": MQDF1,
    "mqdf2": MQDF2,
    "lda": LDA,
    "ppca": PPCA,
    "rda": RDA,
    "naive_bayes": NaiveBayes,
}
every_model = pytest.mark.parametrize("name", MODELS)
seeds = st.integers(0, 10**6)
