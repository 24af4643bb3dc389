"""The baseline that ignores the features."""

from collections.abc import Mapping, Sequence

import numpy as np
from sklearn.dummy import DummyClassifier

from bayesbench import Batch, Classifier


class Majority(DummyClassifier):
    """P(c|x) = P(c), the class's share of the training rows. Its batch path spares it a worker process."""

    batch_params = ()

    def __init__(self) -> None:
        super().__init__(strategy="prior")

    def batch(self, configs: Sequence[Mapping[str, object]]) -> Batch:
        return _Priors(np.log(self.class_prior_))


class _Priors(Batch):
    def __init__(self, log_priors: np.ndarray) -> None:
        self.log_priors = log_priors

    def scores(self, prepared: np.ndarray, configs: slice) -> np.ndarray:
        return np.tile(self.log_priors[:, None, None], (1, configs.stop - configs.start, len(prepared)))


majority = Classifier(Majority)
