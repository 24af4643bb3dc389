import numpy as np

from bayesbench import Metric


def lowest_recall(actual: np.ndarray, predicted: np.ndarray) -> float:
    return min(float(np.mean(predicted[actual == label] == label)) for label in np.unique(actual))


worst_recall = Metric(lowest_recall, greater_is_better=True, needs_proba=False)
