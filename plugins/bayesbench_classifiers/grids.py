"""Round default values that follow the data's scale and dimension, without looking at labels."""

import numpy as np

_STEPS = (1, 1.5, 2, 3, 5, 7)


def round_numbers(lowest: float, highest: float) -> list[float]:
    """1, 1.5, 2, 3, 5 and 7 times powers of ten, thinned where the span is very wide."""
    powers = range(int(np.floor(np.log10(lowest))), int(np.ceil(np.log10(highest))) + 1)
    steps = _STEPS if len(powers) <= 7 else (1, 3)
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


def directions(X: np.ndarray, most: int) -> list[int]:
    """Every count up to 16, then round ones up to `most`, which stays below the row count."""
    most = max(1, min(most, len(X) - 1))
    larger = [20, 25, 30, 40, 50, 60, 80, 100, 150, 200]
    return [k for k in [*range(1, 17), *larger] if k <= most]
