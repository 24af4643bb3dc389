"""Bayesian classifiers as scikit-learn estimators, and the usual baselines."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayesbench_classifiers.knn import KNN
    from bayesbench_classifiers.lda import LDA
    from bayesbench_classifiers.mqdf import MQDF1, MQDF2
    from bayesbench_classifiers.naive_bayes import NaiveBayes
    from bayesbench_classifiers.parzen import Parzen
    from bayesbench_classifiers.ppca import PPCA
    from bayesbench_classifiers.qdf import QDF
    from bayesbench_classifiers.rda import RDA

__all__ = ["KNN", "LDA", "MQDF1", "MQDF2", "PPCA", "QDF", "RDA", "NaiveBayes", "Parzen"]


def __getattr__(name: str) -> type:
    """Import a model on first use, so that a run loads only the plugins that it was asked for."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = {"MQDF1": "mqdf", "MQDF2": "mqdf", "NaiveBayes": "naive_bayes"}.get(name, name.lower())
    return getattr(import_module(f"{__name__}.{module}"), name)


def __dir__() -> list[str]:
    return __all__
