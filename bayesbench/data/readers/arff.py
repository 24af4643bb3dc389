"""ARFF, dense or sparse. liac-arff parses it, once the header is in the dialect that it knows."""

import re
from pathlib import Path

import pandas as pd

from bayesbench import limits
from bayesbench.data.raw import RawTable, TextColumns, distinct_names
from bayesbench.data.readers.delimited import opener, unpacked_size
from bayesbench.data.reading import Reading
from bayesbench.errors import import_extra

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_COMMENT = re.compile(rf"({_QUOTED})|%.*")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)", re.IGNORECASE)


def read(path: Path, reading: Reading, text_columns: TextColumns) -> RawTable:
    arff = import_extra("arff", "arff", "Reading ARFF")
    unpacked_size(path)
    with opener(path, reading)() as stream:
        lines = [_plain_line(line) for line in stream]
    columns = sum(line.startswith("@attribute") for line in lines)
    limits.enforce_shape(sum(map(bool, lines)) - columns - 2, columns - 1, path.name)
    content = arff.load(iter(lines))
    names = distinct_names(name for name, _ in content["attributes"])
    declared = {name for name, (_, kind) in zip(names, content["attributes"]) if isinstance(kind, list)}
    return RawTable(path.name, pd.DataFrame(content["data"], columns=names), declared=declared)


def _plain_line(line: str) -> str:
    """liac-arff cuts 1.9 to 1 in integer columns, and refuses dates, ranges, tabs and inline comments."""
    if "%" in line:
        line = _COMMENT.sub(lambda match: match[1] or "", line)
    line = line.strip()
    if not (match := _ATTRIBUTE.fullmatch(line)):
        return re.sub(r"\s+", " ", line) if line.startswith("@") else line
    name, kind = match.groups()
    if kind.lower().startswith(("integer", "real", "numeric")):
        kind = "numeric"
    return f"@attribute {name} {'string' if kind.lower().startswith('date') else kind}"
