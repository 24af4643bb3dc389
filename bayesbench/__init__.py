"""Exact, fast and honest benchmarks of Bayesian classifiers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from bayesbench.api import compare, load, run, sql, write_report
    from bayesbench.batch import Batch, blocks, softmax_parts
    from bayesbench.errors import BayesbenchError
    from bayesbench.explorer import explore
    from bayesbench.plugin_check import check_plugin
    from bayesbench.prediction import predict
    from bayesbench.result import Result
    from bayesbench.specs import Classifier, Dataset, Metric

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
    "api": ("compare", "load", "run", "sql", "write_report"),
    "batch": ("Batch", "blocks", "softmax_parts"),
    "errors": ("BayesbenchError",),
    "explorer": ("explore",),
    "plugin_check": ("check_plugin",),
    "prediction": ("predict",),
    "result": ("Result",),
    "specs": ("Classifier", "Dataset", "Metric"),
}


def __getattr__(name: str) -> Any:
    for module, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"bayesbench.{module}"), name)
    raise AttributeError(f"module 'bayesbench' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
