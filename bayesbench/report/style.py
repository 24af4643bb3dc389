"""How figures look, and how they become files."""

import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from bayesbench.errors import unknown
from bayesbench.text import for_terminal

FORMATS = ("png", "svg", "pdf")
# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#F0E442")
BLUE, RED, GREY = COLOURS[0], COLOURS[5], "#666666"
MARKERS = "osD^vP<X>"
_WIDE_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"),
    *("Droid Sans Fallback", "PingFang SC", "Hiragino Sans GB", "Arial Unicode MS", "Microsoft YaHei"),
)


@cache
def _settings() -> dict[Any, Any]:
    present = {font.name for font in font_manager.fontManager.ttflist}
    return {
        "font.family": ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in present)],
        "font.size": 9.5,
        "axes.titlesize": 10.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.formatter.use_mathtext": False,
        "axes.formatter.useoffset": False,
        "legend.frameon": False,
        "legend.fontsize": 8.5,
        "text.parse_math": False,  # A label such as $x$ is text.
        "text.usetex": False,
        "pdf.fonttype": 42,
        "svg.fonttype": "none",
        "svg.hashsalt": "bayesbench",
    }


@contextmanager
def applied() -> Iterator[None]:
    with matplotlib.rc_context(_settings()):
        yield


def new_axis() -> Any:
    from matplotlib import pyplot

    return pyplot.subplots(layout="constrained")[1]


def short(text: str, most: int = 28) -> str:
    text = for_terminal(text).replace("\n", " ").replace("\t", " ")
    return text if len(text) <= most else text[: most - 1] + "…"


def is_logarithmic(values: Sequence[float]) -> bool:
    """Whether these rising values are spread more evenly on a log axis."""
    return (
        len(values) > 2
        and values[0] > 0
        and values[-1] / values[0] >= 10
        and values[len(values) // 2] < values[-1] / 3.5
    )


def number_axis(ax: Any, values: Sequence[float]) -> None:
    """A log or linear x axis with plain numbers on it."""
    if is_logarithmic(values):
        ax.set_xscale("log")
        if values[-1] / values[0] < 2000:
            ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if values[-1] / values[0] < 150 else (1, 3)))
        ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
    elif all(float(value).is_integer() for value in values):
        ax.xaxis.set_major_locator(MaxNLocator(integer=True))


def render(draw: Callable[[Figure], None], formats: Sequence[str]) -> dict[str, bytes]:
    """The figure in each format. Where no font has some character, also as SVG, whose viewer finds one."""

    def as_bytes(kind: str) -> bytes:
        content = io.BytesIO()
        extra: Any = {"pil_kwargs": {"compress_level": 3}} if kind == "png" else {}
        figure.savefig(content, format=kind, dpi=200, **extra)
        return content.getvalue()

    check_formats(formats)
    with applied(), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        figure = Figure(figsize=(5.6, 3.8), layout="constrained")
        draw(figure)
        files = {kind: as_bytes(kind) for kind in formats}
        if any("missing from" in str(warning.message) for warning in caught):
            files["fallback"] = files.get("svg") or as_bytes("svg")
    return files


def check_formats(formats: Sequence[str]) -> None:
    for kind in formats:
        if kind not in FORMATS:
            raise unknown("figure format", kind, FORMATS)


def save(path: Path, draw: Callable[[Figure], None]) -> None:
    kind = path.suffix.lower().removeprefix(".")
    path.write_bytes(render(draw, [kind])[kind])
