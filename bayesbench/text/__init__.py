"""Wording of values for people, and escapes that keep users' text plain text."""

import json
import os
import re
import zlib
from collections.abc import Iterable, Mapping

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?", re.ASCII)
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\n": " ",
    }
)


def is_number(text: str) -> bool:
    return _NUMBER.fullmatch(text) is not None


def for_terminal(text: str) -> str:
    """Show control characters instead of letting the terminal obey them."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def for_spreadsheet(text: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) and not is_number(text) else text


def for_latex(text: str) -> str:
    return for_terminal(text).translate(_LATEX)


def for_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|$&~])", r"\\\1", for_terminal(text)).replace("\n", " ")


def for_file_name(text: str) -> str:
    return re.sub(r"[^\w]+", "-", text).strip("-")[:40] or "unnamed"


def file_key(path: str | os.PathLike[str]) -> str:
    """Equal for two ways to write one file's path."""
    return f"{zlib.crc32(os.fsencode(os.path.realpath(os.path.expanduser(path)))):08x}"  # noqa: PTH111


def show_value(value: object) -> str:
    if isinstance(value, float):
        text = f"{value:.6g}"
        return "1.0" if text == "1" else text  # To scikit-learn, 1 can mean something else.
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def show_params(params: Mapping[str, object]) -> str:
    return ", ".join(f"{name}={show_value(value)}" for name, value in params.items()) or "defaults"


def show_some(items: Iterable[object], most: int = 8) -> str:
    texts = [str(item) for item in items]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def show_bytes(size: float) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"


def count(number: int, noun: str) -> str:
    plural = "" if number == 1 else "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{plural}"


def flag(option: str) -> str:
    """An option as it is written on the command line."""
    return "--" + option.replace("_", "-")
