"""Round default values that follow the data's scale and dimension, without looking at labels."""

import numpy as np

from bayesbench_classifiers.table_coding import Table, category_columns

ALPHAS = [0.01, 0.1, 0.3, 1, 3, 10]
_FINE_STEPS = (1, 1.5, 2, 3, 5, 7)
_COARSE_STEPS = (1, 3)
_MOST_LEVELS = 3000


def round_numbers(lowest: float, highest: float, coarse: bool = False) -> list[float]:
    """1, 1.5, 2, 3, 5 and 7 times powers of ten, or 1 and 3 if `coarse` or the span is very wide."""
    powers = range(int(np.floor(np.log10(lowest))), int(np.ceil(np.log10(highest))) + 1)
    steps = _COARSE_STEPS if coarse or len(powers) > 7 else _FINE_STEPS
    values = (float(f"{step}e{power}") for power in powers for step in steps)
    return [value for value in values if lowest <= value <= highest]


def deviations(X: np.ndarray) -> np.ndarray:
    """The standard deviations of the columns that vary, from an even sample of rows."""
    sample = X[:: max(1, len(X) // 5000)]
    spread = (sample - sample[0]).std(axis=0)
    return spread[spread > 0] if spread.any() else np.ones(1)


def bandwidths(X: np.ndarray) -> list[float]:
    """From a thirtieth of a typical column's spread to three times the overall spread."""
    spread = deviations(X)
    overall = float(np.sqrt(np.mean(spread**2)))
    return round_numbers(min(float(np.median(spread)), overall) / 30, 3 * overall)


def ridges(X: np.ndarray) -> list[float]:
    """The bandwidths, and coarser steps down to where h² is small beside the narrowest column's variance too."""
    usual = bandwidths(X)
    lowest = max(float(deviations(X).min()) / 40, usual[0] / 1000)
    return sorted({*round_numbers(lowest, usual[0], coarse=True), *usual})


def directions(X: np.ndarray, most: int) -> list[int]:
    """Every count up to 16, then round ones up to `most`, which stays below the row count."""
    most = max(1, min(most, len(X) - 1))
    larger = [20, 25, 30, 40, 50, 60, 80, 100, 150, 200]
    return [k for k in [*range(1, 17), *larger] if k <= most]


def by_kind(
    X: Table, for_numbers: dict[str, list[float]], for_categories: dict[str, list[float]]
) -> dict[str, list[float]]:
    """Only the parameters that change something on this table."""
    categories = len(category_columns(X))
    grid = {}
    if categories < X.shape[1]:
        grid.update(for_numbers)
    if categories > 0:
        grid.update(for_categories)
    return grid


def bins_and_alphas(X: Table) -> dict[str, list[float]]:
    """For models of pairs of columns. Finer bins need more rows, and their pairs more memory."""
    rows, columns = X.shape
    finer = [bins for bins in (5, 8, 12, 20) if bins**2 <= rows and bins * columns <= _MOST_LEVELS]
    return by_kind(X, for_numbers={"bins": [2, 3, *finer]}, for_categories={}) | {"alpha": ALPHAS}
