"""The options that say how to read one data set."""

from typing import Literal

from msgspec import Struct

DecimalMark = Literal["point", "comma"]
Spellings = Literal["exact", "merge"]


class Reading(Struct, frozen=True):
    target: str | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    group: object = None
    """A column's name, or an array with a value for each row."""
    fold_column: object = None
    """Likewise, or several names, in a list or with commas between them. Each is one repeat.

    A name may end in `:folds` or `:test=VALUE`, which says what its values mean.
    """
    test: object = None
    """A second source, whose rows are a fixed test set."""
    encoding: str | None = None
    sheet: str | None = None
    header: Literal["yes", "no"] | None = None
    decimal: DecimalMark | None = None
    labels: Spellings | None = None
    missing: Literal["impute", "drop", "error"] = "impute"
    name: str | None = None
    """What to call the data set, in place of its file's name."""
