"""Bayesian classifiers as scikit-learn estimators, and the usual baselines."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayesbench_classifiers.aode import AODE
    from bayesbench_classifiers.auto import AutoBayes
    from bayesbench_classifiers.kernel_nb import KernelNaiveBayes
    from bayesbench_classifiers.knn import KNN
    from bayesbench_classifiers.lda import LDA
    from bayesbench_classifiers.mixture import Mixture
    from bayesbench_classifiers.mqdf import MQDF1, MQDF2
    from bayesbench_classifiers.naive_bayes import NaiveBayes
    from bayesbench_classifiers.parzen import Parzen
    from bayesbench_classifiers.ppca import PPCA
    from bayesbench_classifiers.qdf import QDF
    from bayesbench_classifiers.rda import RDA
    from bayesbench_classifiers.tan import TAN

__all__ = [
    "AODE",
    "AutoBayes",
    "KNN",
    "KernelNaiveBayes",
    "LDA",
    "MQDF1",
    "MQDF2",
    "Mixture",
    "NaiveBayes",
    "PPCA",
    "Parzen",
    "QDF",
    "RDA",
    "TAN",
]
# Every other class is in the module of its own name, in lower case.
_MODULES = {
    "AutoBayes": "auto",
    "KernelNaiveBayes": "kernel_nb",
    "MQDF1": "mqdf",
    "MQDF2": "mqdf",
    "NaiveBayes": "naive_bayes",
}


def __getattr__(name: str) -> type:
    """Import a model on first use, so that a run loads only the plugins that it was asked for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = _MODULES.get(name, name.lower())
    return getattr(import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return __all__
