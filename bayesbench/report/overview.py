"""Figures that set several sweeps side by side."""

from collections import defaultdict
from typing import Any, cast

import numpy as np
from matplotlib.figure import Figure

from bayesbench.analysis.comparison import AcrossDatasets, Comparison
from bayesbench.analysis.correction import Correction
from bayesbench.analysis.winner import Ranking
from bayesbench.report import style
from bayesbench.report.sensitivity import ceiling
from bayesbench.report.style import BLUE, COLOURS, GREY, MARKERS, RED, short


def leaderboard(figure: Figure, entries: list[tuple[Ranking, Correction]]) -> None:
    figure.set_size_inches(5.6, 1.5 + 0.28 * len(entries))
    ax, first = figure.subplots(), entries[0][0]
    for place, (_, correction) in enumerate(entries):
        if correction.interval:
            ax.plot(correction.interval, [place, place], color=BLUE)
    places = range(len(entries))
    corrected = [np.nan if each.score is None else each.score for _, each in entries]
    ax.plot(corrected, places, "o", color=BLUE, label="corrected, with its 95% interval")
    ax.plot([each.means[each.winner] for each, _ in entries], places, "x", color=RED, label="raw best")
    if first.metric == "accuracy" and (best := first.sweep.bayes_accuracy) is not None:
        ax.axvline(best, color=GREY, linestyle="--", linewidth=1, label="Bayes-optimal")
    ax.set_yticks(places, [f"{short(each.sweep.model, 34)} {each.sweep.marks}".strip() for each, _ in entries])
    ax.set(ylim=(len(entries) - 0.4, -0.6), xlabel=short(first.metric), title=short(first.sweep.dataset, 50))
    ax.grid(axis="x", alpha=0.25)
    figure.legend(loc="outside lower center", ncols=3)


def learning_curves(figure: Figure, rankings: list[Ranking]) -> None:
    ax, by_model = figure.subplots(), defaultdict(list)
    for each in sorted(rankings, key=lambda each: each.sweep.train_rows):
        by_model[each.sweep.model + " nested" * each.sweep.nested].append(each)
    style.number_axis(ax, sorted({each.sweep.train_rows for each in rankings}))
    for index, (model, its) in enumerate(by_model.items()):
        sizes = [each.sweep.train_rows for each in its]
        means, stds = np.array([(each.means[each.winner], each.stds[each.winner]) for each in its]).T
        colour = COLOURS[index % len(COLOURS)]
        ax.fill_between(sizes, means - stds, means + stds, color=colour, alpha=0.15, linewidth=0)
        # A leading underscore would hide the entry from the legend.
        ax.plot(
            sizes, means, color=colour, marker=MARKERS[index % len(MARKERS)], markersize=4, label=" " + short(model)
        )
    first = rankings[0]
    ceiling(ax, first)
    ax.set(xlabel="training rows", ylabel=f"best {short(first.metric)} ± 1 std", title=short(first.sweep.dataset, 50))
    ax.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=3)


def _cliques(comparison: Comparison) -> list[tuple[int, int]]:
    """The longest runs of neighbouring ranks within which no classifier beats another."""
    names = [row["classifier"] for row in comparison.classifiers]
    apart = {frozenset((pair["first"], pair["second"])) for pair in comparison.pairs if pair["verdict"] == "better"}
    runs: list[tuple[int, int]] = []
    for start in range(len(names)):
        end = start
        while end + 1 < len(names) and not any({name, names[end + 1]} in apart for name in names[start : end + 1]):
            end += 1
        if end > start and (not runs or end > runs[-1][1]):
            runs.append((start, end))
    return runs


def critical_difference(figure: Figure, comparison: Comparison) -> None:
    """Demšar's diagram, with bars from the pairwise tests."""
    rows, cliques = cast(list[AcrossDatasets], comparison.classifiers), _cliques(comparison)
    size, half, first_label = len(rows), (len(rows) + 1) // 2, 1 + 0.5 * len(cliques)
    figure.set_size_inches(7.2, 1.3 + 0.27 * (first_label + half))
    ax: Any = figure.subplots()
    for place, row in enumerate(rows):
        is_left = place < half
        depth, edge = first_label + (place if is_left else size - 1 - place), 0.9 if is_left else size + 0.1
        ax.plot([row["mean_rank"]] * 2 + [edge], [0, depth, depth], color="black", linewidth=0.8, clip_on=False)
        text = f" {short(row['classifier'], 30)} ({row['mean_rank']:.2f}) "
        ax.text(edge, depth, text, ha="right" if is_left else "left", va="center")
    for level, (start, end) in enumerate(cliques):
        span = [rows[start]["mean_rank"] - 0.03, rows[end]["mean_rank"] + 0.03]
        ax.plot(span, [0.5 + 0.5 * level] * 2, color=BLUE, linewidth=3.5, clip_on=False)
    ax.set(xlim=(1, size), ylim=(first_label + half - 0.5, 0), xticks=range(1, size + 1), yticks=[])
    ax.xaxis.tick_top()
    ax.spines[["left", "bottom"]].set_visible(False)
    ax.spines["top"].set_visible(True)
    ax.set_title(f"Mean rank by {short(comparison.metric)} over {len(comparison.datasets)} data sets")
    ax.set_xlabel("A bar joins classifiers of which none is shown to be better.", fontsize=8.5)
