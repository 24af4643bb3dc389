"""The `--param` syntax, and grids as lists of configs."""

import itertools
import json
import math
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import cast

from bayesbench import limits
from bayesbench.errors import BayesbenchError
from bayesbench.text import is_number
from bayesbench.text.values import Config, Value, parse_number, parse_value, split_commas

Axes = dict[str, list[Value]]
"""Each parameter's values."""

_SYNTAX = "Write a list (0.1,0.5), integers (1:16), steps (0.2:2.9:0.1) or log-spaced points (log:0.01:10:25)."
_SMALLER = "Use fewer values, or sweep in stages."
_encode = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False).encode


class Share(float):
    """A float for a parameter that reads 1.0 as a share and 1 as a count. The two are then different configs."""


def parse_param(text: str) -> tuple[str, str]:
    name, equals, values = text.partition("=")
    if not equals or not name.strip():
        raise BayesbenchError(f"--param needs NAME=VALUES, as in h=0.1,0.5; got {text!r}.")
    return name.strip(), values


def parse_values(text: str) -> list[Value]:
    """`0.1,0.5`, `1:16`, `0.2:2.9:0.1` or `log:0.01:10:25`. A list may hold ranges."""
    values: list[Value] = []
    for item in split_commas(text):
        if not item:
            raise BayesbenchError(f"{text!r} has an empty value. {_SYNTAX}")
        is_range = ":" in item and (item.startswith("log:") or re.match(r"[-+.:\d]", item))
        values.extend(_parse_range(item) if is_range else [parse_value(item)])
        limits.enforce("configs", len(values), "The grid", _SMALLER)
    return values


def _parse_range(text: str) -> list[Value]:
    logarithmic = text.startswith("log:")
    parts = [part.strip() for part in text.removeprefix("log:").split(":")]
    if not all(map(is_number, parts)) or len(parts) not in ((3,) if logarithmic else (2, 3)):
        raise BayesbenchError(f"Can't read the range {text!r}. {_SYNTAX}")
    numbers = [parse_number(part) for part in parts]
    if logarithmic:
        return _log_range(text, *numbers)
    whole = all(isinstance(number, int) for number in numbers)
    if len(parts) == 2 and not whole:
        raise BayesbenchError(f"The range {text!r} needs a step, as in {text}:0.1.")
    start, stop, step = (Decimal(part) for part in [*parts, "1"][:3])
    if step <= 0 or stop < start:
        raise BayesbenchError(f"The range {text!r} is empty. Write LOW:HIGH:STEP, with a positive step.")
    size = int((stop - start) / step) + 1
    limits.enforce("configs", size, f"The range {text}", _SMALLER)
    return [(int if whole else float)(start + index * step) for index in range(size)]


def _log_range(text: str, start: float, stop: float, size: float) -> list[Value]:
    if not (0 < start < stop and isinstance(size, int) and size >= 2):
        raise BayesbenchError(f"{text!r} needs log:LOW:HIGH:COUNT with 0 < LOW < HIGH and a whole COUNT above 1.")
    limits.enforce("configs", size, f"The range {text}", _SMALLER)
    low, high = math.log(start), math.log(stop)
    inner = (math.exp(low + (high - low) * index / (size - 1)) for index in range(1, size - 1))
    return [float(start), *(float(f"{value:.12g}") for value in inner), float(stop)]


def as_value(given: object) -> Value:
    """NumPy's numbers and arrays as Python's. `config_key` refuses whatever JSON can't hold."""
    return cast(Value, given.tolist() if hasattr(given, "tolist") else given)


def axis_values(name: str, given: object, keeps_floats: bool = False) -> list[Value]:
    """The distinct values of one axis, given as text in the `--param` syntax, a sequence or one value."""
    items: Iterable[object]
    if isinstance(given, str):
        items = parse_values(given)
    elif isinstance(given, Mapping) or not isinstance(given, Iterable):
        items = [given]
    else:
        items = given
    distinct: dict[str, Value] = {}
    for position, item in enumerate(items, 1):
        limits.enforce("configs", position, f"The axis {name}", _SMALLER)
        value = as_value(item)
        value = Share(value) if keeps_floats and isinstance(value, float) else value
        try:
            distinct.setdefault(config_key({name: value}), value)
        except (TypeError, ValueError, RecursionError) as error:
            raise BayesbenchError(
                f"{name}={value!r} can't be stored: grid values are finite numbers, text, booleans, null, "
                "or lists and tables of those. Set other objects on the estimator itself."
            ) from error
    if not distinct:
        raise BayesbenchError(f"The parameter {name!r} has no values.")
    return list(distinct.values())


def expand(axes: Mapping[str, list[Value]]) -> list[Config]:
    """Every combination, with the last axis changing fastest."""
    limits.enforce("configs", math.prod(map(len, axes.values())), "The grid", _SMALLER)
    return [dict(zip(axes, values)) for values in itertools.product(*axes.values())]


def config_key(config: Mapping[str, Value]) -> str:
    """Equal for equal configs: `1` and `1.0` are the same, and order does not count."""
    return _encode(_canonical(config))


def grid_digest(configs: Iterable[Config]) -> int:
    return zlib.crc32("".join(sorted(map(config_key, configs))).encode())


def most_common(configs: Iterable[Config]) -> Config:
    return dict(json.loads(Counter(sorted(map(json.dumps, configs))).most_common(1)[0][0]))


def _canonical(value: Value) -> Value:
    if isinstance(value, float) and not isinstance(value, Share):
        return int(value) if value.is_integer() else value
    if isinstance(value, dict):
        return {str(name): _canonical(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_canonical(item) for item in value]
    return value


def axes_of(configs: Iterable[Config]) -> Axes:
    """The distinct values of each parameter, in the order in which they first occur."""
    seen: dict[str, dict[str, Value]] = {}
    for config in configs:
        for name, value in config.items():
            seen.setdefault(name, {}).setdefault(repr(value), value)
    return {name: list(values.values()) for name, values in seen.items()}
