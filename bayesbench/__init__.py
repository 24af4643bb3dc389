"""Exact, fast and honest benchmarks of Bayesian classifiers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bayesbench.api.calls import compare, load, run, sql, write_report
    from bayesbench.api.checking import check_plugin
    from bayesbench.api.exploring import explore
    from bayesbench.api.predicting import predict
    from bayesbench.api.result import Result
    from bayesbench.errors import BayesbenchError
    from bayesbench.plugins.batch import Batch, blocks, softmax_parts
    from bayesbench.plugins.specs import Classifier, Dataset, Metric

__version__ = "0.1.0"
__all__ = [
    "Batch",
    "BayesbenchError",
    "Classifier",
    "Dataset",
    "Metric",
    "Result",
    "blocks",
    "check_plugin",
    "compare",
    "explore",
    "load",
    "predict",
    "run",
    "softmax_parts",
    "sql",
    "write_report",
]

# Loaded on first use, so that `--help` and worker processes import only what they need.
_HOMES = {
    "api.calls": ("compare", "load", "run", "sql", "write_report"),
    "plugins.batch": ("Batch", "blocks", "softmax_parts"),
    "errors": ("BayesbenchError",),
    "api.exploring": ("explore",),
    "api.checking": ("check_plugin",),
    "api.predicting": ("predict",),
    "api.result": ("Result",),
    "plugins.specs": ("Classifier", "Dataset", "Metric"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"bayesbench.{module}"), name)
    raise AttributeError(f"module 'bayesbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
