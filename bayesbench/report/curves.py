"""Figures that overlay several classifiers: ROC and other curves, and score against time."""

from collections.abc import Mapping

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, NullFormatter

from bayesbench.analysis.curves import Curve, CurveKind
from bayesbench.analysis.standing import Standing
from bayesbench.report.style import COLOURS, GREY, MARKERS, short

TITLES: dict[CurveKind, str] = {
    "roc": "ROC",
    "pr": "Precision and recall",
    "calibration": "Calibration",
    "reject": "Error against rejection",
}
_DASHES = ("-", "--", "-.", ":")


def overlay(ax: Axes, kind: CurveKind, curves: Mapping[str, Curve], dataset: str) -> None:
    first = next(iter(curves.values()))
    if first.reference is not None:
        ax.plot(*first.reference, color=GREY, linestyle=":", linewidth=1, label=first.reference_name)
    for index, (name, curve) in enumerate(curves.items()):
        ax.plot(
            *curve.points,
            color=COLOURS[index % len(COLOURS)],
            linestyle=_DASHES[index // len(COLOURS) % len(_DASHES)],
            marker=MARKERS[index % len(MARKERS)] if kind == "calibration" else "",
            markersize=4,
            label=f" {short(name, 34)}",  # A leading underscore would hide the entry from the legend.
        )
    ax.set(xlabel=first.x_name, ylabel=first.y_name, xlim=(-0.02, 1.02))
    ax.set_title(f"{TITLES[kind]} on {short(dataset, 30)}\n{short(first.subject, 50)}")
    if kind != "reject":
        ax.set_ylim(-0.02, 1.02)
    ax.grid(alpha=0.25)
    ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1))


def score_against_time(ax: Axes, standings: Mapping[str, Standing], dataset: str) -> None:
    timed = {name: each for name, each in standings.items() if each.seconds and each.score is not None}
    for index, (name, each) in enumerate(timed.items()):
        assert each.seconds and each.score is not None
        colour, marker = COLOURS[index % len(COLOURS)], MARKERS[index % len(MARKERS)]
        if each.correction.interval:
            ax.plot([each.seconds] * 2, each.correction.interval, color=colour, linewidth=1)
        ax.plot(each.seconds, each.score, marker=marker, color=colour, linestyle="none", label=f" {short(name, 34)}")
    ax.set_xscale("log")
    low, high = ax.get_xlim()
    ax.set_xlim(low / 3.2, high * 3.2)  # So that at least one power of ten is in view.
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    ax.xaxis.set_minor_formatter(NullFormatter())
    metric = short(next(iter(standings.values())).ranking.metric)
    ax.set(xlabel="seconds for the whole sweep", ylabel=f"{metric}, with its 95% interval")
    ax.set_title(f"Score against time on {short(dataset, 30)}")
    ax.grid(alpha=0.25)
    if timed:
        ax.legend(loc="upper left", bbox_to_anchor=(1.01, 1))
