"""Steps that change the scale of each column, or of each row."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.preprocessing import MinMaxScaler, PowerTransformer, QuantileTransformer, StandardScaler
from sklearn.utils.validation import validate_data

from bayesbench import Preprocessor

_MOST_QUANTILES = 1000


class Rank(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Each value's quantile among its column's training values, from 0 to 1."""

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        X = validate_data(self, X, ensure_all_finite="allow-nan")
        self.quantiles_ = QuantileTransformer(n_quantiles=min(_MOST_QUANTILES, len(X)), subsample=None).fit(X)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return np.asarray(self.quantiles_.transform(validate_data(self, X, ensure_all_finite="allow-nan", reset=False)))


class SNV(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """The standard normal variate of spectroscopy: each row minus its mean, over its standard deviation."""

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        validate_data(self, X, ensure_min_features=2)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        X = validate_data(self, X, dtype=np.float64, reset=False)
        deviations = np.where(np.ptp(X, axis=1) > 0, X.std(axis=1, ddof=1), np.inf)
        return np.asarray((X - X.mean(axis=1, keepdims=True)) / deviations[:, None])


standardize = Preprocessor(StandardScaler, rescales=True)
minmax = Preprocessor(MinMaxScaler, rescales=True)
power = Preprocessor(PowerTransformer, rescales=True)
rank = Preprocessor(Rank, rescales=True)
snv = Preprocessor(SNV)
