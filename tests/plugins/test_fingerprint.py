import importlib
from pathlib import Path

import pytest

import bayesbench
from helpers import cli, column, query, run, write
from sample_plugins import model

CONSTANT = """
import numpy as np

class Constant:
    def fit(self, X, y):
        from {package} import choice
        self.label = np.unique(y)[choice.index()]
    def predict(self, X):
        return [self.label] * len(X)
"""


def test_an_edit_to_a_helper_makes_a_new_sweep_and_says_why():
    write("models/constant.py", CONSTANT.format(package="parts"))

    def run_with(index):
        write("models/parts/choice.py", f"def index():\n    return {index}  {'#' * index}\n")
        return cli("run --plugin models/constant.py --jobs 1").stderr

    run_with(0)
    assert "changed since sweep 1 (parts.choice)" in run_with(1)
    assert query("SELECT DISTINCT sweep_id, predicted FROM predictions") == [(1, "setosa"), (2, "versicolor")]
    assert column("SELECT current FROM sweeps") == [0, 1]
    assert bayesbench.load().sweep_id == 2
    run_with(0)
    assert column("SELECT current FROM sweeps") == [1, 0]


def test_code_edited_after_its_import_is_not_stored_under_the_new_source(monkeypatch):
    monkeypatch.syspath_prepend(".")
    source = (
        "from bayesbench_classifiers import MQDF1\nclass Wide(MQDF1):\n    def fit(self, X, y):\n"
        "        return super().fit(X * {}, y)\n"
    )
    write("edited_live.py", source.format(1))
    module = importlib.import_module("edited_live")
    write("edited_live.py", source.format(100))
    old = bayesbench.run(module.Wide).winners.iloc[0]
    new = bayesbench.run(importlib.reload(module).Wide).winners.iloc[0]
    assert new["reused"] == 0 and new["mean"] < 0.5 < old["mean"]


def test_a_lazily_loaded_model_counts_by_its_own_modules_only(monkeypatch):
    monkeypatch.syspath_prepend(".")
    write(
        "lazy_models/__init__.py",
        """
        from importlib import import_module
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from lazy_models.used import SCALE
            from lazy_models.unused import OTHER
        def __getattr__(name):
            if name != "SCALE":
                raise AttributeError(name)
            return import_module("lazy_models.used").SCALE
        """,
    )
    write(
        "scaled.py",
        """
        from bayesbench_classifiers import MQDF1
        from lazy_models import SCALE
        class Scaled(MQDF1):
            def fit(self, X, y):
                return super().fit(X * SCALE, y)
        """,
    )
    reused = []
    for scale, other in [(1, 1), (1, 2), (2, 2)]:
        write("lazy_models/used.py", f"SCALE = {scale}")
        write("lazy_models/unused.py", f"OTHER = {other}")
        reused.append(run("--plugin scaled.py")[0]["reused"])
    assert reused == [0, 5, 0]


@pytest.mark.parametrize(
    ("imports", "helper"),
    [
        ("import helper.inner", "helper/__init__.py"),
        ("import importlib; helper = importlib.import_module('hel' + 'per')", "helper.py"),
    ],
)
def test_an_edit_to_an_indirect_helper_is_seen(imports, helper):
    write("near.py", model("helper.K", imports))
    if "/" in helper:
        write("helper/inner.py", "")
    means = []
    for k in (1, 115):
        write(helper, f"K = {k}")
        means.append(run("--plugin near.py")[0]["mean"])
    assert means[0] > 0.9 and means[1] < 0.7


def test_a_default_edited_after_the_import_is_not_stored_under_the_new_source(monkeypatch):
    monkeypatch.syspath_prepend(Path.cwd())
    write("edited_default.py", model())
    module = importlib.import_module("edited_default")
    write("edited_default.py", model(default=115))
    assert bayesbench.run(module.Near).winners["mean"][0] > 0.9
    assert bayesbench.run(importlib.reload(module).Near).winners["mean"][0] < 0.7
