"""ARFF, dense or sparse, and KEEL's dialect of it. liac-arff parses it, once it is in the form that it knows."""

import re
from pathlib import Path

import pandas as pd

from bayesbench import limits
from bayesbench.data.raw import Hints, RawTable, distinct_names, find_column
from bayesbench.data.readers.delimited import opener
from bayesbench.data.readers.sizes import unpacked_size
from bayesbench.data.reading import Reading
from bayesbench.errors import import_extra

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_COMMENT = re.compile(rf"({_QUOTED})|%.*")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)
_KEEL_ROLES = re.compile(r"@(input|output)s?\s+(.*)", re.IGNORECASE)
_VALUE = re.compile(rf"{_QUOTED}|[^\s,]+")


def read(path: Path, reading: Reading, hints: Hints) -> RawTable:
    arff = import_extra("arff", "arff", "Reading ARFF")
    unpacked_size(path)
    with opener(path, reading)() as stream:
        lines = [_without_comment(line) for line in stream]
    attributes = [match for line in lines if line.startswith("@") and (match := _ATTRIBUTE.fullmatch(line))]
    limits.enforce_shape(sum(map(bool, lines)) - len(attributes) - 2, len(attributes) - 1, path.name)
    written = [match[1] for match in attributes]
    group = (
        find_column(reading.group, [name.strip("'\"") for name in written]) if isinstance(reading.group, str) else None
    )

    content = arff.load(
        _header_line(line, group) if line.startswith("@") else _data_line(line, len(attributes)) for line in lines
    )
    names = distinct_names(name for name, _ in content["attributes"])
    declared = {name for name, (_, kind) in zip(names, content["attributes"]) if isinstance(kind, list)}
    frame = pd.DataFrame(content["data"], columns=names)
    return RawTable(path.name, frame, targets=_keel_outputs(lines, names), declared=declared)


def _without_comment(line: str) -> str:
    if "%" in line:
        line = _COMMENT.sub(lambda match: match[1] or "", line)
    return line.strip()


def _header_line(line: str, group: str | None) -> str:
    """liac-arff cuts 1.9 to 1 in integer columns, rounds long IDs, and refuses dates, ranges and tabs."""
    if _KEEL_ROLES.fullmatch(line):
        return ""
    if not (match := _ATTRIBUTE.fullmatch(line)):
        return re.sub(r"\s+", " ", line)
    name, kind = match.groups()
    if kind.lower().startswith(("integer", "real", "numeric")):
        kind = "string" if name.strip("'\"") == group else "numeric"
    elif kind.lower().startswith("date"):
        kind = "string"
    elif kind.startswith("{") and "," not in kind:
        kind = "{" + ",".join(_VALUE.findall(kind.strip("{}"))) + "}"
    return f"@attribute {name} {kind}"


def _data_line(line: str, width: int) -> str:
    """Weka also takes spaces or tabs between values, and KEEL writes a gap as <null>."""
    line = line.replace("<null>", "?")
    if " " not in line and "\t" not in line:
        return line
    if line.startswith("{") and line.endswith("}"):
        parts = _VALUE.findall(line[1:-1])
        pairs = [f"{index} {value}" for index, value in zip(parts[::2], parts[1::2])]
        return "{" + ",".join(pairs) + "}" if len(parts) % 2 == 0 else line
    values = _VALUE.findall(line)
    has_all_commas = re.sub(_QUOTED, "", line).count(",") == width - 1
    return ",".join(values) if len(values) == width and not has_all_commas else line


def _keel_outputs(lines: list[str], names: list[str]) -> list[str]:
    for line in lines:
        if line.startswith("@") and (match := _KEEL_ROLES.fullmatch(line)) and match[1].lower() == "output":
            return [name for name in map(str.strip, match[2].split(",")) if name in names]
    return []
