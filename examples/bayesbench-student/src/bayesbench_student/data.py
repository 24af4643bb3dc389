import numpy as np

from bayesbench import Dataset


def load(rows: int = 600, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Two classes in four dimensions, with Student noise on three degrees of freedom."""
    y = np.arange(rows) % 2
    return np.random.default_rng(seed).standard_t(3, size=(rows, 4)) + 1.5 * y[:, None], y


heavy_tails = Dataset(load)
