"""Columns of text that may be numbers."""

import re
import unicodedata

import numpy as np
import pandas as pd

from bayesbench.data.raw import MISSING, RawTable
from bayesbench.errors import BayesbenchError

_ABSENT = {text.lower() for text in MISSING}
_ABSENT_AMONG_NUMBERS = {"none", "-", "--", ".", "–", "—", "missing"}
_NUMBER = r"[+-]?((\d+|[1-9]\d{{0,2}}([{group} '\xa0\u202f]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)(e[+-]?\d+)?"
_STYLES = {"point": (".", ","), "comma": (",", ".")}
_PATTERNS = {style: re.compile(_NUMBER.format(mark=m, group=g), re.ASCII) for style, (m, g) in _STYLES.items()}
_WORDS = {"true": 1.0, "false": 0.0} | {
    sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")
}
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d(:\d\d)?)([ T].*)?")
_DRESSED = re.compile(r"[-(]?[$€£¥]\s*-?[\d.,]+\)?|-?[\d.,]+\s*[%$€£¥]|-?\d*[.,]\d+\s*[^\W\d]{1,5}|\([\d.,]+\)")


def distinct_texts(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's index into a list of the column's values as text; -1 where it has none."""
    codes, values = pd.factorize(column)
    return codes, [(repr(v).removesuffix(".0") if type(v) is float else str(v)).strip() for v in values.tolist()]


def as_shown(text: str) -> str:
    """Texts that look the same on a screen become the same."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def are_dates(texts: list[str]) -> bool:
    return 2 * sum(_DATE.fullmatch(text) is not None for text in texts[:100]) > len(texts[:100])


def is_absent(text: str) -> bool:
    return text.lower() in _ABSENT


def _parse(text: str, style: str) -> float | None:
    if text in _ABSENT or text in _ABSENT_AMONG_NUMBERS:
        return np.nan
    if not _PATTERNS[style].fullmatch(text):
        return _WORDS.get(text)
    mark, group = _STYLES[style]
    return float(re.sub(rf"[{group} '\xa0\u202f]", "", text).replace(mark, "."))


def as_numbers(
    table: RawTable, name: str, required: bool = False, may_be_categories: bool = False
) -> np.ndarray | None:
    """The column as floats, or None if it is words. A few words among numbers are an error."""
    codes, shown = distinct_texts(table.frame[name])
    texts = [text.lower().replace("−", "-") for text in shown]
    is_percent = all(text.endswith("%") or text in _ABSENT or text in _ABSENT_AMONG_NUMBERS for text in texts)
    texts = [text.removesuffix("%").rstrip() for text in texts] if is_percent else texts
    sizes = np.bincount(codes[codes >= 0], minlength=len(texts))

    def place(index: int) -> str:
        return f"{table.place(int(table.frame.index[np.argmax(codes == index)]), name)} holds {shown[index]!r}"

    styles = sorted(_STYLES, key=lambda style: style != table.decimal)
    readings = [[_parse(text, style) for text in texts] for style in styles]
    values = min(readings, key=lambda reading: reading.count(None))
    is_word = np.array([value is None for value in values], dtype=bool)
    numbers = np.array(values, dtype=float)
    if not is_word.any():
        if table.decimal is None and readings[0].count(None) == readings[1].count(None):
            other = np.array(readings[1], dtype=float)
            if unsure := [at for at, text in enumerate(texts) if "," in text and numbers[at] != other[at]]:
                raise BayesbenchError(
                    f"{place(unsure[0])}, where the comma may mark decimals or thousands. "
                    "Say which with --decimal comma or --decimal point."
                )
        return np.append(numbers / 100 if is_percent else numbers, np.nan)[codes]
    if may_be_categories:
        return None
    dressed = np.array([_DRESSED.fullmatch(text) is not None for text in texts])
    if required or sizes[~np.isnan(numbers) | dressed].sum() >= sizes[is_word & ~dressed].sum():
        remedy = "" if required else f" If the column is categories, use --keep {name}; to leave it out, --drop."
        raise BayesbenchError(
            f"{place(int(is_word.argmax()))}, which is not a plain number. Correct it, or empty the cell.{remedy}"
        )
    return None
