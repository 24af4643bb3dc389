"""Draws charts with matplotlib.

Margins come from the widths of the labels, because matplotlib's own layout takes longer than the drawing.
"""

import math
import textwrap
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib import axis as matplotlib_axis
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from matplotlib.transforms import blended_transform_factory
from mpl_toolkits.mplot3d import Axes3D

from bayesbench.report import style
from bayesbench.report.axes import told_apart
from bayesbench.report.charts import BLUE, COLOURS, Axis, Chart, Confusion, HeatMap, MeanRanks, Plot, Series

_SHAPES = "osD^vP<X>"
_DASHES = ("-", "--", "-.", ":")
_IN_LEGEND = "awaiting its name"
_LETTERS_UP = 44
# In inches.
_WIDTH, _HEIGHT, _LINE = 4.6, 2.7, 0.19


class _Room(NamedTuple):
    """An axis's size and the margins around it, in inches."""

    width: float = _WIDTH
    height: float = _HEIGHT
    left: float = 0.85
    right: float = 0.25
    below: float = 0.55


def render(chart: Chart, formats: Sequence[str]) -> style.Rendered:
    return style.render(lambda figure: fill(figure, chart), formats)


def fill(figure: Figure, chart: Chart) -> None:
    """Sizes an empty figure for the chart, and draws it there."""
    room, is_surface = _room(chart), isinstance(chart, HeatMap) and chart.is_surface
    ax = figure.add_axes(_make_room(figure, room, chart), projection="3d" if is_surface else None)
    draw(ax, chart)
    if is_surface or isinstance(chart, MeanRanks):
        return
    name_width = _LINE * len(ax.get_ylabel().splitlines())
    if chart.y.ticks is None:  # Only now is it known how long the numbers are.
        numbers = ax.yaxis.get_major_formatter().format_ticks(ax.get_yticks().tolist())
        ax.set_position(_make_room(figure, room._replace(left=0.28 + name_width + _inches(numbers)), chart))
    below = room.below - 0.24 if isinstance(chart, Confusion) else 0.3
    ax.xaxis.set_label_coords(0.5, -below / room.height)
    ax.yaxis.set_label_coords(0.06 + name_width, 0.5, blended_transform_factory(figure.dpi_scale_trans, ax.transAxes))


def _make_room(figure: Figure, room: _Room, chart: Chart) -> tuple[float, float, float, float]:
    """Sizes the figure. Returns the axis's place in it."""
    lines_above = 2 if isinstance(chart, MeanRanks) else len(chart.title.splitlines())
    width, height = room.left + room.width + room.right, room.below + room.height + 0.2 + _LINE * lines_above
    figure.set_size_inches(width, height)
    return room.left / width, room.below / height, room.width / width, room.height / height


def draw(ax: Axes, chart: Chart) -> None:
    match chart:
        case Plot():
            _plot(ax, chart)
        case HeatMap(is_surface=True):
            _surface(ax, chart)
        case HeatMap():
            _heat_map(ax, chart)
        case Confusion():
            _confusion(ax, chart)
        case MeanRanks():
            _mean_ranks(ax, chart)
    ax.set_title(chart.title, y=1, pad=22 if isinstance(chart, MeanRanks) else 8)  # A given y spares a search for room.


def _inches(texts: Iterable[str] | None, points: float = 9.5) -> float:
    """The width of the widest."""
    font, longest = FontProperties(size=points), sorted(texts or [""], key=len)[-8:]
    return max(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] for text in longest) / 72


def _room(chart: Chart) -> _Room:
    if isinstance(chart, MeanRanks):
        side = _inches(_rank_labels(chart)) + 0.55
        return _Room(3.6, 0.27 * (0.5 + len(chart.cliques) / 2 + math.ceil(len(chart.ranks) / 2)), side, side, 0.35)
    left = max(0.85, 0.5 + _inches(chart.y.ticks))
    if isinstance(chart, Confusion):
        cell = max(0.22, 0.05 + _inches((text for line in chart.counts for text in line), _count_points(chart)))
        side = max(3.0, cell * len(chart.counts))
        return _Room(1.25 * side, side, left, 0.5, 0.75 * left if _is_slanted(chart) else 0.55)
    names = _legend_names(chart)
    below = 0.66 + _LINE * math.ceil(len(names) / _legend_columns(names))
    if isinstance(chart, HeatMap):
        return _Room(5.2, 3.5, 0.2, 0.3, below - 0.2) if chart.is_surface else _Room(left=left, right=0.4, below=below)
    if chart.row_classifiers:
        return _Room(4.0, 0.3 + 0.28 * len(chart.row_classifiers), left - 0.2, 0.5, below)
    return _Room(left=left, below=below)


def _legend_names(chart: Plot | HeatMap) -> list[str]:
    """In the order of drawing."""
    if isinstance(chart, HeatMap):
        return [each.name for each in (chart.best, chart.failed) if len(each.x)]
    return told_apart([each.name for each in chart.series] + [each.name for each in chart.levels], 62)


def _legend_columns(names: list[str]) -> int:
    return int(np.clip(_WIDTH // (_inches(names, 8.5) + 0.45), 1, 4))


def _legend(ax: Axes, chart: Plot | HeatMap, points_below: float = 35) -> None:
    if names := _legend_names(chart):
        handles = [line for line in ax.get_lines() if line.get_label() == _IN_LEGEND]
        labels = [f" {name}" if name.startswith("_") else name for name in names]  # Or matplotlib would hide it.
        for handle, label in zip(handles, labels):
            handle.set_label(label)
        columns, gap = _legend_columns(names), points_below / 8.5
        ax.legend(handles, labels, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=columns, borderaxespad=gap)


def _set_up(target: matplotlib_axis.Axis, axis: Axis, most_ticks: int) -> None:
    target.set_label_text(axis.name)
    if axis.ticks is not None:
        places = range(0, len(axis.ticks), math.ceil(len(axis.ticks) / most_ticks))
        target.set_ticks(places, [axis.ticks[at] for at in places], parse_math=False)
    elif axis.scale == "integer":
        target.set_major_locator(MaxNLocator(integer=True))
    elif axis.scale == "log":
        low, high = target.get_view_interval()
        if high / low < 3000:
            target.set_major_locator(LogLocator(subs=(1, 2, 5) if high / low < 200 else (1, 3)))
        target.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        target.set_minor_locator(NullLocator())


def _ticks_across(axis: Axis, inches: float) -> int:
    return int(np.clip(inches // (_inches(axis.ticks) + 0.2), 2, 10))


def _plot(ax: Axes, chart: Plot) -> None:
    has_rows = chart.row_classifiers is not None
    if chart.x.scale == "log":
        ax.set_xscale("log")
    for series in chart.series:
        _spread(ax, series, has_rows)
        _series(ax, series)
    for level in chart.levels:
        rule = ax.axvline if has_rows else ax.axhline
        rule(level.value, color=level.colour, linestyle="--", linewidth=1.1, label=_IN_LEGEND)
    if chart.x.ticks is not None:
        middle, half = (len(chart.x.ticks) - 1) / 2, max(len(chart.x.ticks), 3) / 2
        ax.set_xlim(middle - half, middle + half)
    if chart.x.span:
        ax.set_xlim(*chart.x.span)
    if chart.y.span:
        ax.set_ylim(*chart.y.span)
    rows = len(chart.row_classifiers or ())
    _set_up(ax.xaxis, chart.x, _ticks_across(chart.x, _WIDTH))
    _set_up(ax.yaxis, chart.y, rows)
    ax.set_ylabel(textwrap.fill(chart.y.name, _LETTERS_UP))
    if has_rows:
        ax.set_ylim(rows - 0.4, -0.6)
        ax.xaxis.set_major_locator(MaxNLocator(5))
    ax.set_axisbelow(True)
    ax.grid(axis="x" if has_rows else "both", color="#ebebeb")
    _legend(ax, chart)


def _spread(ax: Axes, series: Series, has_rows: bool) -> None:
    if series.low is None or series.high is None:
        return
    if has_rows:
        ax.hlines(series.y, series.low, series.high, color=series.colour)
    elif series.mark == "points":
        ax.vlines(series.x, series.low, series.high, color=series.colour, linewidth=1)
    else:
        ax.fill_between(series.x, series.low, series.high, color=series.colour, alpha=0.17, linewidth=0)


def _series(ax: Axes, series: Series, *depth: np.ndarray) -> None:
    if series.mark == "bars":
        bars = ax.bar(series.x, series.y, color=series.colour, width=0.7)
        ax.plot([], [], "s", color=series.colour, label=_IN_LEGEND)
        if series.notes:
            ax.bar_label(bars, series.notes, label_type="center", color="white", fontsize=8 if len(bars) <= 7 else 6.5)
        return
    [line] = ax.plot(series.x, series.y, *depth, color=series.colour, linestyle="none", label=_IN_LEGEND)
    if series.mark in ("line", "line and points"):
        line.set(linestyle=_DASHES[series.variant // len(COLOURS) % len(_DASHES)])
    if series.mark in ("points", "line and points"):
        size = 6 if series.mark == "points" else 3.5 if len(series.x) <= 40 else 1.5
        line.set(marker=_SHAPES[series.variant % len(_SHAPES)], markersize=size)
    elif series.mark == "dotted":
        line.set(linestyle=":", linewidth=1.2)
    elif series.mark == "star":
        line.set(marker="*", markersize=14, markeredgecolor="white", zorder=5, clip_on=False)
    elif series.mark == "cross":
        line.set(marker="x", markersize=6 if len(series.x) <= 30 else 3, clip_on=False)
        if np.isnan(series.y).all():
            ax.update_datalim(np.column_stack([series.x, series.x]), updatey=False)
            line.set(ydata=np.zeros(len(series.x)), transform=ax.get_xaxis_transform())
    for x, y, note in zip(series.x, series.y, series.notes or ()):
        ax.annotate(note, (x, y), xytext=(0, 5), textcoords="offset points", ha="center", fontsize=7.5)


def _colour_map(chart: HeatMap) -> str:
    return "viridis" if chart.greater_is_better else "viridis_r"


def _heat_map(ax: Axes, chart: HeatMap) -> None:
    ax.set_facecolor("#dddddd")
    x, y = (np.arange(size + 1) - 0.5 for size in chart.values.shape[::-1])
    low, high = chart.colour_span
    cells = ax.pcolormesh(x, y, chart.values, cmap=_colour_map(chart), vmin=low, vmax=high, rasterized=True)
    ax.figure.colorbar(cells, ax=ax, label=chart.name, extend="min" if chart.greater_is_better else "max")
    for series in (chart.best, chart.failed):
        if len(series.x):
            _series(ax, series)
    _set_up(ax.xaxis, chart.x, _ticks_across(chart.x, 0.8 * _WIDTH))
    _set_up(ax.yaxis, chart.y, 12)
    _legend(ax, chart)


def _surface(ax: Axes3D, chart: HeatMap) -> None:
    values, (low, high) = chart.values, chart.colour_span
    x, y = np.meshgrid(np.arange(values.shape[1]), np.arange(values.shape[0]))
    ax.computed_zorder = False
    ax.plot_surface(x, y, values, edgecolor="#00000030", linewidth=0.2, cmap=_colour_map(chart), vmin=low, vmax=high)
    _series(ax, chart.best, values[chart.best.y, chart.best.x])
    if len(chart.failed.x):
        _series(ax, chart.failed, np.full(len(chart.failed.x), np.nanmin(values)))
    _set_up(ax.xaxis, chart.x, 4)
    _set_up(ax.yaxis, chart.y, 5)
    ax.zaxis.set_major_locator(MaxNLocator(5))
    ax.set_zlabel(chart.name)
    # From the lowest corner, so that the ridge hides nothing.
    corners = np.nan_to_num(values[[0, 0, -1, -1], [0, -1, -1, 0]], nan=-np.inf)
    ax.view_init(elev=26, azim=(-130, -50, 50, 130)[corners.argmin()])
    ax.set_box_aspect((1.3, 1.3, 0.85))
    _legend(ax, chart, points_below=14)


def _count_points(chart: Confusion) -> float:
    return 9 if len(chart.counts) <= 12 else 7.5


def _is_slanted(chart: Confusion) -> bool:
    return _inches(chart.x.ticks) > max(0.2, 2.7 / len(chart.counts))


def _confusion(ax: Axes, chart: Confusion) -> None:
    size = len(chart.counts)
    edges = np.arange(size + 1) - 0.5
    cells = ax.pcolormesh(edges, edges, chart.shades, cmap="Blues", vmin=0, vmax=1, rasterized=True)
    ax.invert_yaxis()
    bar = ax.figure.colorbar(cells, ax=ax, label="share of the actual class", shrink=0.8)
    bar.set_ticks([0, 0.1, 0.5, 1], labels=["0", "1%", "25%", "100%"])
    for row, column in np.argwhere(np.array(chart.counts) != ""):
        colour = "white" if chart.shades[row, column] > 0.6 else "black"
        text = chart.counts[row][column]
        ax.text(column, row, text, ha="center", va="center", color=colour, fontsize=_count_points(chart))
    _set_up(ax.xaxis, chart.x, size)
    _set_up(ax.yaxis, chart.y, size)
    if _is_slanted(chart):
        for label in ax.get_xticklabels():
            label.set(rotation=45, ha="right", rotation_mode="anchor")


def _rank_labels(chart: MeanRanks) -> list[str]:
    return [f" {name} ({rank:.2f}) " for name, rank in zip(chart.classifiers.ticks or (), chart.ranks)]


def _mean_ranks(ax: Axes, chart: MeanRanks) -> None:
    size, half, first_label = len(chart.ranks), math.ceil(len(chart.ranks) / 2), 1 + 0.5 * len(chart.cliques)
    for place, (rank, text) in enumerate(zip(chart.ranks, _rank_labels(chart))):
        is_left = place < half
        depth = first_label + (place if is_left else size - 1 - place)
        edge = 0.9 if is_left else size + 0.1
        ax.plot([rank, rank, edge], [0, depth, depth], color="black", linewidth=0.8, clip_on=False)
        ax.text(edge, depth, text, ha="right" if is_left else "left", va="center")
    for level, (start, end) in enumerate(chart.cliques):
        span = [chart.ranks[start] - 0.03, chart.ranks[end] + 0.03]
        ax.plot(span, [0.5 + 0.5 * level] * 2, color=BLUE, linewidth=3.5, clip_on=False)
    ticks = range(1, size + 1, math.ceil(size / 15))
    ax.set(xlim=(1, size), ylim=(first_label + half - 0.5, 0), xticks=ticks, yticks=[])
    ax.xaxis.tick_top()
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.set_xlabel("A bar joins classifiers of which none is shown to be better.", fontsize=8.5)
