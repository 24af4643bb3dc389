"""The package that `bayesbench plugin new` writes."""

import re
from importlib.util import find_spec
from pathlib import Path
from string import Template

from bayesbench.errors import BayesbenchError
from bayesbench.plugins.installed import installed

_FILES = {
    "pyproject.toml": """\
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "bayesbench-$name"
version = "0.1.0"
requires-python = ">=3.11"
# Install it where bayesbench is installed already.
dependencies = ["numpy"]

[project.entry-points."bayesbench.classifiers"]
$name = "$module:plugin"

[tool.hatch.build.targets.wheel]
packages = ["src/$module"]
""",
    "src/$module/__init__.py": '''\
"""A classifier to start from: the nearest class mean, with means shrunk towards their centre."""

import numpy as np

from bayesbench import Classifier


class Model:
    def __init__(self, shrink=0.0):
        self.shrink = shrink

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        means = np.array([X[y == label].mean(axis=0) for label in self.classes_])
        self.means_ = (1 - self.shrink) * means + self.shrink * X.mean(axis=0)
        self.variance_ = X.var(axis=0).mean()
        return self

    def predict_proba(self, X):
        """Optional. A column for each of classes_."""
        distances = np.stack([((X - mean) ** 2).sum(axis=1) for mean in self.means_], axis=1)
        weights = np.exp((distances.min(axis=1, keepdims=True) - distances) / (2 * self.variance_))
        return weights / weights.sum(axis=1, keepdims=True)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


plugin = Classifier(Model, grid={"shrink": [0, 0.2, 0.4, 0.6, 0.8]}, limits={"shrink": (0, 1)})
''',
    "tests/test_$module.py": """\
import bayesbench


def test_it_keeps_the_rules():
    assert [each for each in bayesbench.check_plugin("$name") if each["result"] == "failed"] == []


def test_it_learns_iris(tmp_path):
    result = bayesbench.run("$name", db=tmp_path / "results.db")
    assert result.winners["mean"][0] > 0.8
""",
    "README.md": """\
# $name

A classifier for bayesbench. The model is in `src/$module/__init__.py`.

```sh
pip install -e . pytest
pytest
bayesbench run --plugin $name,mqdf2 && bayesbench compare
```
""",
}


def write_package(name: str, parent: Path) -> Path:
    if not re.fullmatch(r"[A-Za-z]([A-Za-z0-9_-]{0,60}[A-Za-z0-9])?", name):
        raise BayesbenchError(f"{name!r} can't name a plugin. Start with a letter, and use letters, digits, - and _.")
    if name in installed()["classifier"]:
        raise BayesbenchError(f"A classifier named {name!r} is installed already. Pick another name.")
    folder, module = parent / name, "bayesbench_" + name.lower().replace("-", "_")
    if folder.exists() or find_spec(module) or name.lower() == "classify":
        raise BayesbenchError(f"The folder {folder} or the package for {name!r} exists already. Pick another name.")
    for path, content in _FILES.items():
        file = folder / Template(path).substitute(module=module)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(Template(content).substitute(name=name, module=module), encoding="utf-8")
    return folder
