"""Probabilities as bytes that plain SQL can decode exactly. views.sql holds the other decoder."""

import numpy as np

BYTES_PER_PROBABILITY = 10
_SHIFTS = np.arange(49, -1, -7)
_MANTISSA = 2.0**52
# The stored exponent e stands for 2**-e.
POWERS = [(exponent, 2.0**-exponent) for exponent in range(1075)]


def pack_probabilities(probabilities: np.ndarray) -> np.ndarray:
    """(rows, classes) of float64 in [0, 1] to (rows, classes * 10) of seven-bit digits."""
    fraction, power = np.frexp(probabilities)
    exponent, mantissa = 1 - power, (2 * _MANTISSA * fraction).astype(np.int64)
    digits = np.empty((*probabilities.shape, BYTES_PER_PROBABILITY), dtype=np.uint8)
    digits[..., 0], digits[..., 1] = exponent >> 7, exponent & 127
    for place, shift in enumerate(_SHIFTS, 2):
        digits[..., place] = (mantissa >> shift) & 127
    return digits.reshape(len(probabilities), -1)


def unpack_probabilities(packed: bytes, rows: int) -> np.ndarray:
    digits = np.frombuffer(packed, dtype=np.uint8).reshape(rows, -1, BYTES_PER_PROBABILITY)
    exponent = digits[..., 0].astype(np.int32) * 128 + digits[..., 1]
    return np.ldexp(digits[..., 2:] @ (1 << _SHIFTS) / _MANTISSA, -exponent)
