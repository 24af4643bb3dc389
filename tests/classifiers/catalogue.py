"""The models that the tests of shared behaviour run over."""

import pytest
from hypothesis import strategies as st

from bayesbench_classifiers import (
    AODE,
    LDA,
    MQDF1,
    MQDF2,
    PPCA,
    QDF,
    RDA,
    TAN,
    KernelNaiveBayes,
    Mixture,
    NaiveBayes,
    Parzen,
)

# Those with a formula in dense.py.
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
# Those with a formula in dense_tables.py.
TABLE_MODELS = {"naive_bayes": NaiveBayes, "kernel_nb": KernelNaiveBayes, "aode": AODE, "tan": TAN}
ALL_MODELS = MODELS | TABLE_MODELS | {"mixture": Mixture}
every_model = pytest.mark.parametrize("name", MODELS)
seeds = st.integers(0, 10**6)
