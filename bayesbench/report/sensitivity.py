"""How one sweep's score depends on its parameters and folds. Each function draws onto an axis."""

from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator

from bayesbench.analysis.winner import Ranking
from bayesbench.report import style
from bayesbench.report.style import BLUE, GREY, RED, short
from bayesbench.text import show_params, show_value
from bayesbench.text.values import is_numeric

_STAR = {"marker": "*", "markersize": 14, "color": RED, "markeredgecolor": "white", "linestyle": "none", "zorder": 5}
_CROSS = {"marker": "x", "color": "black", "linestyle": "none", "clip_on": False}


def title(ranking: Ranking) -> str:
    sweep = ranking.sweep
    return f"{short(sweep.model, 30)} on {short(sweep.dataset, 26)}" + f"\n[{sweep.marks}]" * bool(sweep.marks)


def _best_label(ranking: Ranking) -> str:
    return f"best: {short(show_params(ranking.best_params or {}), 40)} ({ranking.means[ranking.winner]:.4g})"


def _metric_label(ranking: Ranking, *shown: str) -> str:
    others = [name for name in ranking.axes if name not in shown]
    return short(ranking.metric) + f", at the best {short(', '.join(others), 20)}" * bool(others)


def _mark_values(axis: Any, values: list[Any], most: int) -> None:
    """Ticks for values that stand at 0, 1, 2 and so on."""
    places = range(0, len(values), -(-len(values) // most))
    labels = [
        f"{values[at]:.3g}" if isinstance(values[at], float) else short(show_value(values[at]), 14) for at in places
    ]
    axis.set_ticks(places, labels, parse_math=False)


def ceiling(ax: Any, ranking: Ranking) -> None:
    if ranking.metric == "accuracy" and (best := ranking.sweep.bayes_accuracy) is not None:
        ax.axhline(best, color=GREY, linestyle="--", linewidth=1, label=f"Bayes-optimal ({best:.3f})")


def _legend(ax: Any) -> None:
    longest = max(map(len, ax.get_legend_handles_labels()[1]))
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2 if longest < 38 else 1)


def curve(ax: Any, ranking: Ranking, name: str) -> None:
    values, places = ranking.axes[name]
    line, profile = ranking.line(name), ranking.profile(name)
    if (line >= 0).sum() < 2:  # Grids that were run at different times may leave no line.
        line = profile
    means, stds = ranking.means_at(line), ranking.stds[line]
    spread = "mean ± 1 std across folds" if not np.isnan(stds).all() else "score"
    if all(map(is_numeric, values)):
        x = np.array(values, dtype=float)
        style.number_axis(ax, x.tolist())
        ax.fill_between(x, means - stds, means + stds, color=BLUE, alpha=0.18, linewidth=0)
        ax.plot(x, means, color=BLUE, marker="o", markersize=3.5 if len(x) <= 40 else 1.5, label=spread)
    else:
        x = np.arange(len(values))
        ax.errorbar(x, means, stds, color=BLUE, marker="o", linestyle="none", capsize=3, label=spread)
        _mark_values(ax.xaxis, values, 8)
        ax.set_xlim(-0.5, len(x) - 0.5)
    others = {
        other: value for other, value in (ranking.best_params or {}).items() if other in ranking.axes and other != name
    }
    is_slice = not np.array_equal(means, ranking.means_at(profile), equal_nan=True)
    if is_slice:
        ax.plot(
            x, ranking.means_at(profile), ":", color=GREY, label=f"at the best {short(', '.join(others), 20)} for each"
        )
    ax.plot(x[places[ranking.winner]], ranking.means[ranking.winner], label=_best_label(ranking), **_STAR)
    if len(failed := np.unique(places[list(ranking.scores.reasons)])):
        on_axis = ax.get_xaxis_transform()
        ax.plot(x[failed], np.zeros(len(failed)), transform=on_axis, label="has a failed config", **_CROSS)
    ceiling(ax, ranking)
    label = f"{short(ranking.metric)}, at {short(show_params(others))}" if is_slice else _metric_label(ranking, name)
    ax.set(xlabel=short(name), ylabel=label, title=title(ranking))
    ax.grid(alpha=0.25)
    _legend(ax)


def _colour_range(ranking: Ranking, means: np.ndarray) -> dict[str, Any]:
    """Spends the colours on the better three quarters, where the choice is made."""
    if ranking.sign > 0:
        return {
            "cmap": "viridis",
            "vmin": min(np.nanquantile(means, 0.25), np.nanmax(means) - 0.01),
            "vmax": np.nanmax(means),
        }
    return {
        "cmap": "viridis_r",
        "vmin": np.nanmin(means),
        "vmax": max(np.nanquantile(means, 0.75), np.nanmin(means) + 0.01),
    }


def _failed_cells(ranking: Ranking, means: np.ndarray, x_places: np.ndarray, y_places: np.ndarray) -> list[int]:
    return [at for at in ranking.scores.reasons if np.isnan(means[y_places[at], x_places[at]])]


def heat_map(ax: Any, ranking: Ranking, across: str, up: str) -> None:
    (x_values, x_places), (y_values, y_places) = ranking.axes[across], ranking.axes[up]
    means = ranking.means_at(ranking.profile(up, across))
    ax.set_facecolor("#dddddd")
    image = ax.imshow(means, origin="lower", aspect="auto", interpolation="nearest", **_colour_range(ranking, means))
    ax.figure.colorbar(
        image, ax=ax, label=_metric_label(ranking, across, up), extend="min" if ranking.sign > 0 else "max"
    )
    ax.plot(x_places[ranking.winner], y_places[ranking.winner], label=_best_label(ranking), clip_on=False, **_STAR)
    if failed := _failed_cells(ranking, means, x_places, y_places):
        ax.plot(x_places[failed], y_places[failed], label="failed", markersize=min(6, 200 / max(means.shape)), **_CROSS)
    _mark_values(ax.xaxis, x_values, 8)
    _mark_values(ax.yaxis, y_values, 12)
    ax.set(xlabel=short(across), ylabel=short(up), title=title(ranking))
    _legend(ax)


def surface(ax: Any, ranking: Ranking, across: str, up: str) -> None:
    """Needs a 3-D axis."""
    (x_values, x_places), (y_values, y_places) = ranking.axes[across], ranking.axes[up]
    means = ranking.means_at(ranking.profile(up, across))
    x, y = np.meshgrid(np.arange(len(x_values)), np.arange(len(y_values)))
    ax.computed_zorder = False
    ax.plot_surface(x, y, means, edgecolor="#00000030", linewidth=0.2, **_colour_range(ranking, means))
    best = [x_places[ranking.winner]], [y_places[ranking.winner]], [ranking.means[ranking.winner]]
    ax.plot(*best, label=_best_label(ranking), **_STAR)
    if failed := _failed_cells(ranking, means, x_places, y_places):
        floor = np.full(len(failed), np.nanmin(means))
        ax.plot(x_places[failed], y_places[failed], floor, label="failed", markersize=4, **_CROSS)
    _mark_values(ax.xaxis, x_values, 4)
    _mark_values(ax.yaxis, y_values, 5)
    ax.zaxis.set_major_locator(MaxNLocator(5))
    ax.set(xlabel=short(across), ylabel=short(up), zlabel=short(ranking.metric), title=title(ranking))
    # From the worst corner, so that the ridge hides nothing.
    corners = np.nan_to_num(ranking.sign * means[[0, 0, -1, -1], [0, -1, -1, 0]], nan=-np.inf)
    lowest = corners.argmin() if ranking.sign > 0 else corners.argmax()
    ax.view_init(elev=26, azim=(-130, -50, 50, 130)[lowest])
    ax.set_box_aspect((1.3, 1.3, 0.85), zoom=0.95)
    ax.figure.legend(loc="outside lower center")


def fold_bars(ax: Any, ranking: Ranking) -> None:
    values, sweep = ranking.values[ranking.winner], ranking.sweep
    bars = ax.bar(range(len(values)), values, color=BLUE, width=0.7)
    if len(values) <= 10:
        ax.bar_label(bars, fmt="%.3f", color="white", padding=-13, fontsize=8 if len(values) <= 7 else 6.5)
    ax.axhline(values.mean(), color=RED, linewidth=1.2, label=_best_label(ranking).replace("best:", "mean at"))
    ceiling(ax, ranking)
    names = [
        f"{part // sweep.folds}.{part % sweep.folds}" if sweep.repeats > 1 else part for part in range(len(values))
    ]
    xlabel = "repeat.fold" if sweep.repeats > 1 else "fold"
    if ranking.is_pooled:
        names, xlabel = list(range(len(values))), "repeat, with its folds pooled"
    _mark_values(ax.xaxis, names, 10)
    ax.set_xlim(min(-0.6, len(values) / 2 - 2), max(len(values) - 0.4, len(values) / 2 + 1))
    ax.set(xlabel=xlabel, ylabel=short(ranking.metric), title=title(ranking))
    _legend(ax)
