"""Single values and comma-separated lists, as people type them in options."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import TypeAlias, TypeGuard

from bayesbench.errors import BayesbenchError
from bayesbench.text import is_number

Value: TypeAlias = "bool | int | float | str | Sequence[Value] | Mapping[str, Value] | None"
"""Whatever JSON can hold."""
Config: TypeAlias = dict[str, Value]
"""One point of a grid."""


def is_numeric(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def parse_value(text: str) -> Value:
    if is_number(text):
        return parse_number(text)
    try:
        return json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        # Left as text, Python's "False" would count as true.
        return {"True": True, "False": False, "None": None}.get(text, text)


def split_commas(text: str) -> list[str]:
    """Split at the commas that are outside brackets and double quotes."""
    items, depth = [""], 0
    for token in re.findall(r'"(?:[^"\\]|\\.)*"|[^",\[\]{}]+|.', text, flags=re.DOTALL):
        depth += (token in ("[", "{")) - (token in ("]", "}"))
        if token == "," and depth <= 0:
            items.append("")
        else:
            items[-1] += token
    return [item.strip() for item in items]


def parse_number(text: str) -> int | float:
    if not math.isfinite(float(text)) or len(text) > 100 or re.search(r"[eE][+-]?\d{4}", text):
        raise BayesbenchError(f"The number {text[:40]} is out of range.")
    return int(text) if text.lstrip("+-").isdigit() else float(text)
