"""Axes for numbers and for categories, and names that fit on them."""

from collections import Counter
from collections.abc import Sequence

from bayesbench.report.charts import Axis
from bayesbench.text import for_terminal, show_value
from bayesbench.text.values import Value

_HEAD = 6


def _on_one_line(text: str) -> str:
    return for_terminal(text).replace("\n", " ").replace("\t", " ")


def short(text: str, most: int = 28) -> str:
    text = _on_one_line(text)
    return text if len(text) <= most else text[: most - 1] + "…"


def told_apart(names: Sequence[str], most: int) -> list[str]:
    """Shortened so that each keeps the part in which it differs from the name most like it."""
    names = [_on_one_line(name) for name in names]
    shared: Counter[str] = Counter()
    in_order = sorted(set(names))
    for pair in zip(in_order, in_order[1:]):
        for name in pair:
            shared[name] = max(shared[name], _letters_in_common(*pair))
    texts = [_keeping(name, shared[name], most) for name in names]
    uses = Counter(texts)
    return [text if uses[text] == 1 else f"{text} ({at + 1})" for at, text in enumerate(texts)]


def _letters_in_common(one: str, other: str) -> int:
    """At the start."""
    return next((at for at, (a, b) in enumerate(zip(one, other)) if a != b), min(len(one), len(other)))


def _keeping(name: str, place: int, most: int) -> str:
    if len(name) <= most or place < most - 4:
        return short(name, most)
    room = most - _HEAD - 1
    word_start = name.rfind(" ", 0, place) + 1
    start = min(max(word_start, place - room // 2), len(name) - room)
    return f"{name[:_HEAD]}…{short(name[start:], room)}"


def category_axis(name: str, labels: Sequence[str], most: int = 22) -> Axis:
    return Axis(name, labels=list(labels), ticks=told_apart(labels, most))


def value_axis(name: str, values: Sequence[Value]) -> Axis:
    """A parameter's values, evenly spaced whatever their size."""
    labels = [show_value(value) for value in values]
    rounded = [f"{value:.3g}" if isinstance(value, float) else label for value, label in zip(values, labels)]
    ticks = rounded if len(set(rounded)) == len(rounded) else labels
    return Axis(short(name), labels=labels, ticks=told_apart(ticks, 16))


def number_axis(name: str, values: Sequence[float]) -> Axis:
    """Logarithmic, if these rising values are spread more evenly that way."""
    is_wide = len(values) > 2 and values[0] > 0 and values[-1] / values[0] >= 10
    if is_wide and values[len(values) // 2] < values[-1] / 3.5:
        return Axis(short(name), "log")
    return Axis(short(name), "integer" if all(float(value).is_integer() for value in values) else "linear")
