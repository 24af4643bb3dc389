"""The default numbers of features for a step to keep."""

_ROUND = (1, 2, 3, 5, 10, 20, 30, 50, 100, 200)
_MOST_VALUES = 7


def feature_counts(most: int) -> list[int]:
    """The largest few round numbers up to `most`, and `most` itself where it is among them in size."""
    counts = [count for count in _ROUND if count < most]
    if most <= _ROUND[-1]:
        counts.append(most)
    return counts[-_MOST_VALUES:]


def whole(n: object, most: int, what: str) -> int:
    if isinstance(n, bool) or not isinstance(n, int | float) or n != int(n) or not 1 <= n <= most:
        raise ValueError(f"n must be a whole number from 1 to {most}, the {what}; got {n!r}.")
    return int(n)
