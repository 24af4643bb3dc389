"""The report's folder: each figure and table is written as a file, and handed back for the page."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from matplotlib.figure import Figure

from bayesbench.errors import log
from bayesbench.report import style
from bayesbench.text import for_file_name, tables


@dataclass(frozen=True)
class Picture:
    source: str
    caption: str


class Folder:
    def __init__(self, path: Path, formats: Sequence[str]) -> None:
        style.check_formats(formats)
        path.mkdir(parents=True, exist_ok=True)
        self.path, self.formats = path, list(dict.fromkeys(formats))
        self._stems: set[str] = set()
        self._lacks_font = False

    def _stem(self, words: Sequence[object]) -> str:
        stem = "-".join(for_file_name(str(word)) for word in words).encode()[:200].decode(errors="ignore")
        while stem.casefold() in self._stems:
            stem += "_"
        self._stems.add(stem.casefold())
        return stem

    def figure(self, words: Sequence[object], caption: str, draw: Callable[[Figure], None]) -> Picture:
        shown = "png" if "png" in self.formats else "svg"
        files, stem = style.render(draw, list(dict.fromkeys([*self.formats, shown]))), self._stem(words)
        for kind in self.formats:
            (self.path / f"{stem}.{kind}").write_bytes(files[kind])
        if "fallback" in files:
            shown, files["svg"] = "svg", files["fallback"]
            (self.path / f"{stem}.svg").write_bytes(files["svg"])
            if not self._lacks_font:
                log.warning(
                    "No font that matplotlib knows has all the labels' characters. The page and the SVG files keep "
                    "them; for PNG and PDF, install a font such as Noto Sans CJK and clear matplotlib's cache."
                )
            self._lacks_font = True
        media = {"png": "image/png", "svg": "image/svg+xml"}[shown]
        return Picture(f"data:{media};base64,{base64.b64encode(files[shown]).decode()}", caption)

    def table(self, words: Sequence[object], records: Sequence[tables.Record]) -> None:
        with (self.path / f"{self._stem(words)}.csv").open("w", encoding="utf-8", newline="") as out:
            tables.write_records(out, "csv", records)
