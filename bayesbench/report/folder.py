"""The report's folder, in which only files that an earlier report wrote are replaced or removed.

A list of those files and their digests lies beside them. So one that has been edited since counts as the user's.
"""

import hashlib
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from bayesbench.errors import BayesbenchError, log
from bayesbench.report import style
from bayesbench.report.blocks import Figure
from bayesbench.report.painters import Painters
from bayesbench.text import for_file_name, show_some, tables

PAGE = "index.html"
_LIST = ".bayesbench-files.json"


class Folder:
    """Gathers the new files aside, so that a report that fails leaves the earlier one whole."""

    def __init__(self, draft: Path, painters: Painters) -> None:
        self.draft, self._painters = draft, painters
        self._stems: set[str] = set()

    def _stem(self, words: Sequence[object]) -> str:
        stem = "-".join(for_file_name(str(word)) for word in words).encode()[:200].decode(errors="ignore")
        while stem.casefold() in self._stems:
            stem += "_"
        self._stems.add(stem.casefold())
        return stem

    def add_figures(self, words: Sequence[object], figures: Sequence[Figure]) -> None:
        for figure in figures:
            self._painters.add(self._stem([*words, *figure.kind.split()]), figure.chart)

    def add_table(self, words: Sequence[object], records: Sequence[tables.Record]) -> None:
        if records:
            with (self.draft / f"{self._stem(words)}.csv").open("w", encoding="utf-8", newline="") as out:
                tables.write_records(out, "csv", records)

    def write_figures(self) -> None:
        lacks_font = False
        for stem, each in self._painters.finish():
            lacks_font |= each.lacks_font
            for kind, content in each.files.items():
                (self.draft / f"{stem}.{kind}").write_bytes(content)
        if lacks_font:
            log.warning(
                "No font that matplotlib knows has all the labels' characters. The page and the SVG files keep "
                "them; for PNG and PDF, install a font such as Noto Sans CJK and clear matplotlib's cache."
            )


@contextmanager
def replacing(path: Path, formats: Sequence[str]) -> Iterator[Folder]:
    style.check_formats(formats)
    if path.exists() and not path.is_dir():
        raise BayesbenchError(f"{path} is a file. Name a folder for the report.")
    path.mkdir(parents=True, exist_ok=True)
    _refuse_others(path, [PAGE], _our_files(path))
    painters = Painters(list(dict.fromkeys(formats)))
    with closing(painters), tempfile.TemporaryDirectory(prefix=".draft-", dir=path) as draft:
        yield (folder := Folder(Path(draft), painters))
        folder.write_figures()
        digests = {file.name: _digest(file) for file in Path(draft).iterdir()}
        earlier = _our_files(path)
        _refuse_others(path, list(digests), earlier)
        # In this order, an interruption leaves no file of ours off the list.
        for name in earlier:
            (path / name).unlink()
        Path(draft, _LIST).write_bytes(msgspec.json.encode(digests))
        for name in (_LIST, *digests):
            Path(draft, name).replace(path / name)


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _our_files(path: Path) -> set[str]:
    if not (path / _LIST).exists():
        return set()
    try:
        digests = msgspec.json.decode((path / _LIST).read_bytes(), type=dict[str, str])
    except msgspec.DecodeError:
        raise BayesbenchError(f"{path / _LIST} is no list of a report's files. Name another --out.") from None
    listed = (file for file in path.iterdir() if file.name in digests and file.is_file() and not file.is_symlink())
    return {file.name for file in listed if _digest(file) == digests[file.name]}


def _refuse_others(path: Path, names: Sequence[str], ours: set[str]) -> None:
    taken = {name for name in names if (path / name).exists() or (path / name).is_symlink()}
    if others := sorted(taken - ours):
        raise BayesbenchError(
            f"The report would write over {show_some(others, 3)} in {path}, which it did not write or which changed "
            "since. Move or delete what is in the way, or name another folder with --out."
        )
