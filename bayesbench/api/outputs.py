"""No command may write over its input or a store."""

import os
from pathlib import Path

from bayesbench.errors import BayesbenchError

_SQLITE = b"SQLite format 3\0"


def check_output(out: Path, *inputs: object) -> None:
    """Call it before any work. Inputs that are no files are passed over."""
    if out.is_dir():
        raise BayesbenchError(f"{out} is a folder. Name a file to write.")
    if not out.parent.is_dir():
        raise BayesbenchError(f"The folder {out.parent} does not exist, so {out.name} can't be written.")
    if not out.is_file():
        return
    for each in inputs:
        path = os.path.expanduser(each) if isinstance(each, str | os.PathLike) else ""  # noqa: PTH111
        if os.path.exists(path) and out.samefile(path):  # noqa: PTH110 (Path.exists raises on long names)
            raise BayesbenchError(f"{out} is an input of this command. Write to another file.")
    with out.open("rb") as file:
        if file.read(len(_SQLITE)) == _SQLITE:
            raise BayesbenchError(f"{out} is a store or another database. Write to another file.")
