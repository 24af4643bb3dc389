"""Picks a reader by the file's ending, and words what goes wrong."""

from importlib import import_module
from pathlib import Path

from bayesbench.data.raw import RawTable, TextColumns
from bayesbench.data.reading import Reading
from bayesbench.errors import BayesbenchError

# Any other ending is delimited text. Readers are imported on use.
READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), ("spreadsheet", "read")),
    ".arff": ("arff", "read"),
    ".parquet": ("binary", "read_parquet"),
    ".pq": ("binary", "read_parquet"),
    ".npz": ("binary", "read_npz"),
    ".mat": ("binary", "read_mat"),
}
_UNSUPPORTED = (".json", ".jsonl", ".zip", ".bz2", ".xz", ".npy", ".pkl", ".h5", ".hdf5", ".db", ".rds", ".feather")


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_table(path: Path, reading: Reading, text_columns: TextColumns) -> RawTable:
    if not path.is_file():
        raise BayesbenchError(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    ending = without_gz(path).suffix.lower()
    if ending in _UNSUPPORTED:
        raise BayesbenchError(f"{path.name} is not in a format that can be read: text, {', '.join(READERS)}.")
    module, function = READERS.get(ending, ("delimited", "read"))
    try:
        table: RawTable = getattr(import_module(f"bayesbench.data.readers.{module}"), function)(
            path, reading, text_columns
        )
    except BayesbenchError:
        raise
    except UnicodeError as error:
        raise BayesbenchError(
            f"{path.name} is not {reading.encoding or 'UTF-8'} text. Name its encoding, as in --encoding cp1252 "
            "or --encoding utf-16, or save it as UTF-8."
        ) from error
    except Exception as error:  # Each parser has its own errors for a damaged file.
        raise BayesbenchError(f"Can't read {path.name}: {str(error).rstrip('.') or type(error).__name__}.") from error
    if table.labels is not None and table.labels.dtype.kind == "f" and (table.labels.dropna() % 1 == 0).all():
        table.labels = table.labels.astype("Int64")  # MATLAB stores the label 1 as 1.0.
    return table
