"""What the runner hands to the store."""

import zlib
from dataclasses import dataclass, field
from typing import Any

NO_CONFIDENCE = 127


@dataclass(slots=True)
class Trial:
    """One config on one fold. `part` numbers the folds of all repeats in one sequence."""

    config: int
    part: int
    reason: str | None = None
    predicted: bytes = b""
    """A class code per test row: one byte, or two little-endian ones past 256 classes."""
    confidence: bytes = b""
    """The predicted class's posterior per test row, in hundredths, or NO_CONFIDENCE."""
    scores: dict[str, float] = field(default_factory=dict)
    probabilities: Any = None
    """Array (rows, classes), when posteriors were asked for and the classifier gives them."""
    logp: Any = None
    chosen: dict[str, Any] | None = None
    """The config that the inner folds picked, in a nested sweep."""

    def digest(self) -> int:
        """Tells whether two computations of a trial predicted the same."""
        return zlib.crc32(self.confidence, zlib.crc32(self.predicted))


def code_type(classes: int) -> str:
    return "u1" if classes <= 256 else "<u2"
