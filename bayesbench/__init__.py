"""Exact, fast and honest benchmarks of Bayesian classifiers."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayesbench.api.checking import check_plugin as check_plugin
    from bayesbench.api.concluding import compare as compare
    from bayesbench.api.concluding import leaderboard as leaderboard
    from bayesbench.api.concluding import load as load
    from bayesbench.api.concluding import write_report as write_report
    from bayesbench.api.exploring import explore as explore
    from bayesbench.api.listing import list_plugins as list_plugins
    from bayesbench.api.listing import list_sweeps as list_sweeps
    from bayesbench.api.predicting import predict as predict
    from bayesbench.api.result import Result as Result
    from bayesbench.api.running import run as run
    from bayesbench.api.storing import delete as delete
    from bayesbench.api.storing import merge as merge
    from bayesbench.api.storing import sql as sql
    from bayesbench.arrays import blocks as blocks
    from bayesbench.errors import BayesbenchError as BayesbenchError
    from bayesbench.metrics.metric import Metric as Metric
    from bayesbench.plugins.batch import Batch as Batch
    from bayesbench.plugins.batch import least_cost as least_cost
    from bayesbench.plugins.softmax import softmax_parts as softmax_parts
    from bayesbench.plugins.specs import Classifier as Classifier
    from bayesbench.plugins.specs import Dataset as Dataset
    from bayesbench.plugins.specs import Preprocessor as Preprocessor

__version__ = "0.2.0"

# Loaded on first use, so that `--help` and worker processes import only what they need.
_HOMES = {
    "api.checking": ("check_plugin",),
    "api.concluding": ("compare", "leaderboard", "load", "write_report"),
    "api.exploring": ("explore",),
    "api.listing": ("list_plugins", "list_sweeps"),
    "api.predicting": ("predict",),
    "api.result": ("Result",),
    "api.running": ("run",),
    "api.storing": ("delete", "merge", "sql"),
    "arrays": ("blocks",),
    "errors": ("BayesbenchError",),
    "metrics.metric": ("Metric",),
    "plugins.batch": ("Batch", "least_cost"),
    "plugins.softmax": ("softmax_parts",),
    "plugins.specs": ("Classifier", "Dataset", "Preprocessor"),
}
__all__ = sorted(name for names in _HOMES.values() for name in names)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"bayesbench.{module}"), name)
        raise AttributeError(f"module 'bayesbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
