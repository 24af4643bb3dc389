"""Parquet, through pyarrow. Values keep the types that the file gives them."""

from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from bayesbench import limits
from bayesbench.data.numbers import shown_mark
from bayesbench.data.raw import Hints, RawTable, from_arrays
from bayesbench.data.readers.sizes import enforce_size
from bayesbench.data.reading import Reading
from bayesbench.errors import import_extra

if TYPE_CHECKING:
    from pyarrow.parquet import FileMetaData


def read(path: Path, reading: Reading, hints: Hints) -> RawTable:
    parquet = import_extra("pyarrow.parquet", "parquet", "Reading Parquet")
    from pyarrow import types

    about = parquet.read_metadata(path)
    fields = list(about.schema.to_arrow_schema())
    limits.enforce_shape(about.num_rows, len(fields) - 1, path.name)
    enforce_size(_unpacked_size(about), path)
    nested = [field.name for field in fields if types.is_nested(field.type)]
    flat = [field.name for field in fields if not types.is_nested(field.type)]
    with parquet.ParquetFile(path, read_dictionary=_dictionary_columns(about)) as file:
        frame = file.read(columns=flat, use_pandas_metadata=True).to_pandas()

    index = [name for name in frame.index.names if name is not None and name not in frame.columns]
    stored = [field.name for field in fields if field.name not in index]
    for name in nested:  # Never decoded: an empty list in each row is enough to have the column dropped or refused.
        position = min(stored.index(name), len(frame.columns))
        frame.insert(position, name, pd.Series([()] * len(frame), index=frame.index))
    raw = from_arrays(path.name, frame.reset_index(index) if index else frame)
    raw.index = set(raw.names[: len(index)])
    raw.declared &= {field.name.strip() for field in fields if types.is_dictionary(field.type)}
    raw.decimal = shown_mark(raw.frame, {*raw.declared, *hints.text_columns(raw.names, True)})
    return raw


def _unpacked_size(about: "FileMetaData") -> int:
    """A run of one value takes a few bytes in the file, and eight or more for each row in memory."""
    stored = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
    row_size = sum(max(8, about.schema.column(at).length) for at in range(about.num_columns))
    return int(max(stored, about.num_rows * row_size))


def _dictionary_columns(about: "FileMetaData") -> list[str]:
    """The columns of text that can be read with each distinct value held once, as the file holds it."""
    groups = [about.row_group(group) for group in range(about.num_row_groups)]
    names = []
    for at in range(about.num_columns):
        if about.schema.column(at).physical_type == "BYTE_ARRAY":
            encodings = {encoding for group in groups for encoding in group.column(at).encodings}
            if not any(encoding.startswith("DELTA") for encoding in encodings):
                names.append(about.schema.column(at).path)
    return names
