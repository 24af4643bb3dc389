"""Classifiers that several tests run."""

from bayesbench_classifiers import MQDF1
from helpers import write

FAULTY = """
import ctypes, os, sys, time
import numpy as np

class Faulty:
    def __init__(self, fault="none"):
        self.fault = fault if not os.path.exists("mended") else "none"

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        print("chatter")
        os.write(1, b"more chatter")
        if self.fault == "raise": raise RuntimeError("on purpose")
        if self.fault == "exit": sys.exit(3)
        if self.fault == "crash": ctypes.string_at(0)
        if self.fault == "hang": time.sleep(600)
        if self.fault == "spoil": X[:] = 0

    def predict(self, X):
        assert X.any()
        if self.fault == "shape": return self.classes_
        return np.full(len(X), "tulip" if self.fault == "label" else self.classes_[0])

    def predict_proba(self, X):
        return np.full((len(X), 3), {"nan": np.nan, "sum": 0.5}.get(self.fault, 1 / 3))
"""


BATCHED = """
import numpy as np
from bayesbench import Batch, Classifier

class Scores(Batch):
    def __init__(self, model, tilts): self.model, self.tilts = model, np.array(tilts, dtype=float)
    def prepare(self, X): return -((X - self.model.means[:, None]) ** 2).sum(axis=2)
    def scores(self, prepared, configs):
        print("chatter")
        tilts = self.tilts[configs]
        if 7 in tilts: raise RuntimeError("seven")
        return prepared[:, None] + np.where(tilts == 8, np.nan, tilts)[:, None] * np.arange(3)[:, None, None]

class Tilted:
    batch_params = ("tilt",)
    def __init__(self, tilt=0): self.tilt = tilt
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.means = np.array([X[y == label].mean(axis=0) for label in self.classes_]) + NOISE
    def batch(self, configs): return Scores(self, [each["tilt"] * ERROR for each in configs])
    def predict(self, X):
        batch = Scores(self, [self.tilt])
        return self.classes_[batch.scores(batch.prepare(X), slice(0, 1))[:, 0].argmax(axis=0)]

plugin = Classifier(Tilted, grid={"tilt": [0, 1, 2]})
"""


def batched(error="1", noise="0"):
    return write("tilted.py", BATCHED.replace("ERROR", error).replace("NOISE", noise))


class Spy(MQDF1):
    seen = []

    def fit(self, X, y):
        Spy.seen.append(X.copy())
        return super().fit(X, y)


MODEL = """
from sklearn.neighbors import KNeighborsClassifier
{imports}
class Near:
    def __init__(self, k={default}):
        self.k = k
    def fit(self, X, y):
        self.inner = KNeighborsClassifier({k}).fit(X, y)
    def predict(self, X):
        return self.inner.predict(X)
"""


def model(k="self.k", imports="", default=1):
    return MODEL.format(k=k, imports=imports, default=default)
