"""From a column of labels to class codes."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesbench import limits
from bayesbench.data.raw import RawTable
from bayesbench.data.reading import Spellings
from bayesbench.data.words import are_numbers, as_text, is_absent, look_alikes, shorten, show_clashes
from bayesbench.errors import BayesbenchError, log
from bayesbench.text import count, is_number, show_some

_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
_LONGEST_PADDED_LABEL = 64


@dataclass(frozen=True)
class LabelRules:
    is_typed: bool
    """Whether people may have typed the labels, so that two spellings may or may not mean one class."""
    is_file: bool
    choice: Spellings | None


def read_labels(raw: RawTable, labels: pd.Series, rules: LabelRules) -> tuple[np.ndarray, np.ndarray]:
    """Class codes, and the classes in sorted order. Rows with no label are removed from `raw`."""
    y, classes = _encode(labels, len(labels), rules, raw.name)
    return _drop_unlabelled(raw, y, classes, rules), classes


def read_test_labels(
    test: RawTable, labels: pd.Series, known: np.ndarray, rules: LabelRules, train_name: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The test rows' codes, the new code of each `known` class, and the classes of both tables."""
    both = pd.concat([pd.Series(known.tolist(), dtype=object), labels.astype(object)])
    codes, classes = _encode(both, len(known), rules, f"{train_name} and {test.name}")
    new_codes = codes[: len(known)]
    y = _drop_unlabelled(test, codes[len(known) :], classes, rules)
    if not np.isin(y, new_codes).any():
        theirs, ours = (show_some(map(repr, each.tolist()), 4) for each in (classes[np.unique(y)], known))
        raise BayesbenchError(
            f"{test.name} has the labels {theirs}, but {train_name} has {ours}. None match. "
            "If they differ only in spelling, use --labels merge."
        )
    return y, new_codes, classes


def without_empty_classes(y: np.ndarray, classes: np.ndarray, subject: str) -> tuple[np.ndarray, np.ndarray]:
    occurs = np.bincount(y, minlength=len(classes)) > 0
    if occurs.sum() < 2:
        only = shorten(str(classes[occurs][0]))
        raise BayesbenchError(f"At least two classes are needed, but {subject} has only {only!r}.")
    if occurs.all():
        return y, classes
    new_codes = occurs.cumsum() - 1
    return new_codes[y], classes[occurs]


def _encode(labels: pd.Series, deciding_rows: int, rules: LabelRules, source: str) -> tuple[np.ndarray, np.ndarray]:
    """Codes, -1 where there is no label, and classes. The first `deciding_rows` pick a merged spelling."""
    codes, values = _factorize(labels)
    limits.enforce("classes", len(values), source, "Is --target the right column?")
    if rules.is_typed or rules.choice == "merge":
        texts = [_tidy(as_text(value)) for value in values]
        spellings = _settle_spellings(texts, codes[:deciding_rows], rules.choice, source)
        values = _whole_numbers(spellings) if rules.is_typed else list(spellings)
    elif rules.is_file:
        values = [(_tidy(value) or None) if isinstance(value, str) else value for value in values]
    values = _of_one_type(values)
    classes = _sorted_classes(values)
    code_of = {label: code for code, label in enumerate(classes.tolist())}
    return np.array([*(code_of.get(value, -1) for value in values), -1])[codes], classes


def _drop_unlabelled(raw: RawTable, y: np.ndarray, classes: np.ndarray, rules: LabelRules) -> np.ndarray:
    """Removes the rows with no label from the table, and returns the others' codes."""
    if rules.is_typed:
        _unlabel_totals(raw, y, classes)
    labelled = y >= 0
    if labelled.all():
        return y
    if not labelled.any():
        raise BayesbenchError(f"No row of {raw.name} has a label. Is --target the right column?")
    first = raw.place(int(labelled.argmin()))
    log.warning(f"Left out {count(int((~labelled).sum()), 'row')} with no label, first at {first}.")
    raw.frame = raw.frame[labelled]
    return y[labelled]


def _factorize(labels: pd.Series) -> tuple[np.ndarray, list[object]]:
    try:
        codes, distinct = pd.factorize(labels)
    except TypeError as error:
        raise BayesbenchError("Each label must be one number or text, not a list or a record.") from error
    values = [value.item() if isinstance(value, np.generic) else value for value in distinct.tolist()]
    return codes, [as_text(value) if isinstance(value, bytes) else value for value in values]


def _tidy(label: str) -> str:
    return unicodedata.normalize("NFC", label.strip())


def _settle_spellings(texts: list[str], codes: np.ndarray, choice: Spellings | None, source: str) -> list[str | None]:
    """The label that each text stands for, or None. Merging keeps the spelling that is most common in `codes`."""
    if choice == "exact":
        return [text or None for text in texts]
    gaps = {text for text in texts if is_absent(text)} if are_numbers(texts) else {"", "?"}
    order = np.arange(len(texts))
    if choice == "merge":
        order = np.argsort(-np.bincount(codes[codes >= 0], minlength=len(texts)), kind="stable")
    sets = look_alikes(texts[index] for index in order if texts[index] not in gaps)
    if clashes := show_clashes(sets):
        if choice is None:
            raise BayesbenchError(
                f"In {source}, some labels differ only in letter case or width, spaces, number format or a final "
                f"full stop: {clashes}. Use --labels merge if each set is one class, or --labels exact if not."
            )
        log.warning(f"Merged each set of labels into its first, most common spelling: {clashes}.")
    chosen = {text: each[0] for each in sets for text in each}
    return [chosen.get(text) for text in texts]


def _whole_numbers(texts: list[str | None]) -> list[object]:
    """As integers, so that 10 sorts after 2, if that changes no label's spelling."""
    present = [text for text in texts if text is not None]
    if all(len(text) < 18 and is_number(text) and text == f"{float(text) + 0:.0f}" for text in present):
        return [None if text is None else int(text) for text in texts]
    return list(texts)


def _of_one_type(values: list[object]) -> list[object]:
    """scikit-learn takes whole numbers, truth values or text as classes. Anything else becomes text."""
    present = [value for value in values if value is not None]
    are_whole_floats = all(isinstance(value, float) and value.is_integer() for value in present)
    if are_whole_floats or {type(value) for value in present} in ({int}, {bool}):
        return values
    return [None if value is None else str(value) for value in values]


def _sorted_classes(labels: Sequence[object]) -> np.ndarray:
    distinct = np.array([label for label in set(labels) if label is not None], dtype=object)
    distinct.sort()
    # An array of text pads every row's label to the longest.
    if any(len(str(label)) > _LONGEST_PADDED_LABEL for label in distinct):
        return distinct
    return np.array(distinct.tolist())


def _unlabel_totals(raw: RawTable, y: np.ndarray, classes: np.ndarray) -> None:
    """A row of totals at the end has a heading where the others have a label."""
    for code, label in enumerate(map(str, classes.tolist())):
        if _TOTAL.fullmatch(label):
            rows = np.flatnonzero(y == code)
            if len(rows) == 1 and rows[0] >= max(10, len(y) - 3):
                y[rows] = -1
                log.warning(f"{raw.place(int(rows[0]))} is headed {label!r}, which is no label.")
