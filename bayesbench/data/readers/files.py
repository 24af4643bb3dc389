"""Picks a reader by the file's ending or its first lines, and words what goes wrong."""

import codecs
import gzip
import re
from importlib import import_module
from pathlib import Path

from bayesbench.data.raw import Hints, RawTable
from bayesbench.data.reading import Reading
from bayesbench.errors import BayesbenchError

# Any other ending is text. Readers are imported on use.
READERS = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), ("spreadsheet", "read")),
    ".arff": ("arff", "read"),
    **dict.fromkeys((".parquet", ".pq"), ("parquet", "read")),
    ".dta": ("stata", "read"),
    **dict.fromkeys((".svmlight", ".libsvm", ".svm"), ("libsvm", "read")),
    ".npz": ("arrays", "read_npz"),
    ".mat": ("arrays", "read_mat"),
}
_IN_PANDAS = 'In Python, save it as CSV: pandas.{}(FILE).to_csv("table.csv", index=False)'
_NOT_READ = {
    (".sav", ".zsav", ".por"): ("an SPSS file", "In SPSS, use File > Export > CSV Data, with value labels"),
    (".sas7bdat", ".xpt"): ("a SAS file", "In SAS, save it as CSV with PROC EXPORT and DBMS=CSV"),
    (".rds",): ("an R data file", 'In R, save it as CSV: write.csv(readRDS(FILE), "table.csv")'),
    (".rda", ".rdata"): ("an R data file", 'In R, save it as CSV: write.csv(get(load(FILE)[1]), "table.csv")'),
    (".json", ".jsonl"): ("JSON", _IN_PANDAS.format("read_json")),
    (".feather",): ("a Feather file", _IN_PANDAS.format("read_feather")),
    (".h5", ".hdf5"): ("an HDF5 file", _IN_PANDAS.format("read_hdf")),
    (".zip", ".bz2", ".xz", ".7z", ".tar", ".zst"): ("an archive", "Unpack it first"),
    (".npy",): (
        "a single NumPy array",
        'Save the features and the labels together: numpy.savez("table.npz", X=X, y=y)',
    ),
    (".pkl", ".pickle"): ("a pickle", "Loading one can run any code, so save the table as CSV or Parquet"),
    (".db", ".sqlite"): ("a database", "Export the table as CSV"),
}
_KEEL = re.compile(rb"(\xef\xbb\xbf)?(\s|%[^\n]*\n)*+@relation\s", re.IGNORECASE)
_LIBSVM = re.compile(rb"(\s|#[^\n]*\n)*+[+-]?[\d.]+([ \t]+qid:\d+)?([ \t]+\d+:[+-]?[\d.]+([eE][+-]?\d+)?){2}")
_NOT_IN_TEXT = re.compile(rb"[\x01-\x08\x0e-\x19\x1c-\x1f]|\0{4}")


def without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def read_table(path: Path, reading: Reading, hints: Hints) -> RawTable:
    if not path.is_file():
        raise BayesbenchError(f"{path} is a folder, not a file." if path.is_dir() else f"There is no file {path}.")
    ending = without_gz(path).suffix.lower()
    for endings, (kind, remedy) in _NOT_READ.items():
        if ending in endings:
            raise BayesbenchError(f"{path.name} is {kind}, which can't be read as it is. {remedy}.")
    try:
        module, function = READERS.get(ending) or (_kind_of_text(_first_bytes(path)), "read")
        raw: RawTable = getattr(import_module(f"bayesbench.data.readers.{module}"), function)(path, reading, hints)
    except BayesbenchError:
        raise
    except UnicodeError as error:
        raise _not_text(path, reading) from error
    except Exception as error:  # Each parser has its own errors for a damaged file.
        raise BayesbenchError(f"Can't read {path.name}: {str(error).rstrip('.') or type(error).__name__}.") from error
    raw.is_file = True
    if raw.labels is not None and raw.labels.dtype.kind == "f" and (raw.labels.dropna() % 1 == 0).all():
        raw.labels = raw.labels.astype("Int64")  # MATLAB stores the label 1 as 1.0.
    return raw


def _first_bytes(path: Path) -> bytes:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
        return stream.read(2**16)


def _kind_of_text(start: bytes) -> str:
    """KEEL's and LIBSVM's files have no ending of their own."""
    if _KEEL.match(start):
        return "arff"
    return "libsvm" if _LIBSVM.match(start) else "delimited"


def _not_text(path: Path, reading: Reading) -> BayesbenchError:
    start = _first_bytes(path)
    if _NOT_IN_TEXT.search(start) and not start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return BayesbenchError(
            f"{path.name} is a binary file, and can't be read as its ending says. Save it as CSV or, if it is in one "
            f"of these formats, give it that ending: {', '.join(READERS)}, .csv.gz."
        )
    return BayesbenchError(
        f"{path.name} is not {reading.encoding or 'UTF-8'} text. Name its encoding, as in --encoding cp1252 "
        "or --encoding utf-16, or save it as UTF-8."
    )
