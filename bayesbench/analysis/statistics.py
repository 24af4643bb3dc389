"""Tests of a difference between classifiers."""

from dataclasses import dataclass

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Difference:
    """A mean difference as a Student distribution."""

    mean: float
    standard_error: float
    freedom: int

    @classmethod
    def of(cls, differences: np.ndarray, overlap: float = 0.0) -> "Difference":
        """Nadeau and Bengio (2003): folds share training rows, so add `overlap`, n_test / n_train, to 1/J."""
        variance = (1 / len(differences) + overlap) * differences.var(ddof=1)
        return cls(float(differences.mean()), float(np.sqrt(variance)), len(differences) - 1)

    def t(self, offset: float = 0.0) -> float:
        lead = self.mean - offset
        return lead / max(self.standard_error, 1e-15) if abs(lead) > 1e-15 else 0.0

    def p_value(self, offset: float = 0.0) -> float:
        return float(2 * stats.t.sf(abs(self.t(offset)), self.freedom))

    def probabilities(self, rope: float) -> tuple[float, float, float]:
        """Of lying above, inside and below the region of practical equivalence, -rope to rope."""
        if self.standard_error < 1e-15:  # Every fold gave the same difference.
            return float(self.mean > rope), float(abs(self.mean) <= rope), float(self.mean < -rope)
        better, worse = (float(stats.t.cdf(t, self.freedom)) for t in (self.t(rope), -self.t(-rope)))
        return better, max(0.0, 1 - better - worse), worse


def mcnemar(only_first: int, only_second: int) -> float:
    """The exact two-sided p, from the rows that only one of two classifiers gets right."""
    disputed = only_first + only_second
    return float(stats.binomtest(only_first, disputed).pvalue) if disputed else 1.0


def wilcoxon(differences: np.ndarray) -> float:
    differences = differences.round(12)
    return float(stats.wilcoxon(differences).pvalue) if differences.any() else 1.0


def friedman(scores: np.ndarray) -> tuple[float, float]:
    """The statistic and p for scores (data sets, classifiers), of three or more classifiers."""
    if not np.ptp(scores, axis=1).any():
        return 0.0, 1.0
    result = stats.friedmanchisquare(*scores.T)
    return float(result.statistic), float(result.pvalue)


def holm(p_values: list[float]) -> list[float]:
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    return [min(1.0, value) for value in adjusted.tolist()]
