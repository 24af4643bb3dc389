"""How matplotlib's figures look, and how they become files."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import NamedTuple

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayesbench.errors import unknown

FORMATS = ("png", "svg", "pdf")
_WIDE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("Droid Sans Fallback", "PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "Microsoft YaHei"),
)


class Rendered(NamedTuple):
    files: dict[str, bytes]
    """Under each format."""
    lacks_font: bool


@cache
def _fonts() -> list[str]:
    present = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in present)]


@contextmanager
def applied() -> Iterator[None]:
    with matplotlib.rc_context():
        matplotlib.rc("font", family=_fonts(), size=9.5)
        matplotlib.rc("axes", titlesize=10.5)
        matplotlib.rc("axes.spines", top=False, right=False)
        matplotlib.rc("axes.formatter", use_mathtext=False, useoffset=False)
        matplotlib.rc("figure", autolayout=False)
        matplotlib.rc("figure.constrained_layout", use=False)
        matplotlib.rc("legend", frameon=False, fontsize=8.5)
        matplotlib.rc("text", parse_math=False, usetex=False)  # A label such as $x$ is text.
        matplotlib.rc("text", hinting="no_hinting")  # It is slow, and does not show at 200 dots an inch.
        matplotlib.rc("pdf", fonttype=42)
        matplotlib.rc("svg", fonttype="none", hashsalt="bayesbench")
        yield


def new_axis() -> Axes:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def render(draw: Callable[[Figure], None], formats: Sequence[str]) -> Rendered:
    """The figure in each format. Where no font has some character, also as SVG, whose viewer finds one."""

    def as_bytes(kind: str) -> bytes:
        content = io.BytesIO()
        if kind == "png":
            figure.savefig(content, format=kind, dpi=200, pil_kwargs={"compress_level": 2})
        else:
            figure.savefig(content, format=kind, dpi=200)
        return content.getvalue()

    check_formats(formats)
    with applied(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure()
        draw(figure)
        files = {kind: as_bytes(kind) for kind in formats}
        lacks_font = any("missing from" in str(warning.message) for warning in caught)
        if lacks_font and "svg" not in files:
            files["svg"] = as_bytes("svg")
    return Rendered(files, lacks_font)


def check_formats(formats: Sequence[str]) -> None:
    for kind in formats:
        if kind not in FORMATS:
            raise unknown("figure format", kind, FORMATS)


def save(path: Path, draw: Callable[[Figure], None]) -> None:
    kind = path.suffix.lower().removeprefix(".")
    path.write_bytes(render(draw, [kind]).files[kind])
