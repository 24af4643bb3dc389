"""Refuses a file that unpacks to more than the limit, without holding it in memory."""

import gzip
import zipfile
from pathlib import Path

from bayesbench import limits


def enforce_size(size: int, path: Path) -> None:
    limits.enforce("bytes", size, f"{path.name}, unpacked,", "Use a sample of the rows.")


def enforce_zip_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        enforce_size(sum(member.file_size for member in archive.infolist()), path)


def unpacked_size(path: Path) -> int:
    """Of a plain or gzipped file that is within the limit."""
    size = path.stat().st_size
    if path.suffix.lower() == ".gz":
        size = 0
        with gzip.open(path) as stream:
            while size <= limits.LIMITS["bytes"] and (piece := stream.read(2**22)):
                size += len(piece)
    enforce_size(size, path)
    return size
