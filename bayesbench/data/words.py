"""Cells as text: which ones are gaps, and which look alike."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal, InvalidOperation

import numpy as np
import pandas as pd

from bayesbench.text import is_number, show_some

MISSING = ("", "?", "NA", "N/A", "n/a", "na", "NaN", "nan", "NAN", "null", "NULL", "#N/A", "<NA>")
MISSING_AMONG_WORDS = tuple(text for text in MISSING if text.upper() != "NA")
"""`NA` is also North America, Namibia and sodium."""

_ABSENT = {text.lower() for text in MISSING}
_LONGEST_SHOWN = 60


def as_text(value: object) -> str:
    """As a sheet shows it: the number 1 is `1`, not `1.0`."""
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's index into a list of the column's values as text; -1 where it has none."""
    codes, values = pd.factorize(column)
    return codes, [as_text(value).strip() for value in values.tolist()]


def as_shown(text: str) -> str:
    """Texts that look the same on a screen become the same."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def shorten(text: str) -> str:
    """For a message."""
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def is_absent(text: str) -> bool:
    return text.lower() in _ABSENT


def are_numbers(texts: Iterable[str]) -> bool:
    """Whether there is a value besides the gaps, and all are numbers, or all are true or false."""
    values = [text for text in texts if not is_absent(text)]
    return bool(values) and (all(map(is_number, values)) or all(text.lower() in ("true", "false") for text in values))


def without_gaps(texts: list[str]) -> list[str]:
    """`NA` is a word among words, and a gap among numbers or on its own."""
    values = [text for text in texts if not is_absent(text)]
    if not values or are_numbers(values):
        return values
    return [text for text in texts if text.upper() == "NA" or not is_absent(text)]


def spelling_key(text: str) -> str | Decimal:
    """Equal for texts that differ only in letter case or width, spaces, number format or a final full stop."""
    plain = as_shown(unicodedata.normalize("NFKC", text)).casefold().removesuffix(".")
    number = plain.replace(",", ".")
    try:
        return Decimal(number) if is_number(number) else plain
    except InvalidOperation:  # An exponent past all range.
        return plain


def look_alikes(texts: Iterable[str]) -> list[list[str]]:
    """The texts in sets with one `spelling_key`, in the order given."""
    sets = defaultdict(list)
    for text in dict.fromkeys(texts):
        sets[spelling_key(text)].append(text)
    return list(sets.values())


def show_clashes(sets: list[list[str]]) -> str:
    """The sets of more than one spelling; nothing, if there are none."""
    return show_some(" / ".join(repr(shorten(text)) for text in each) for each in sets if len(each) > 1)
