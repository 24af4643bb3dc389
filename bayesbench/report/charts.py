"""What a figure shows, apart from how it is drawn: by matplotlib in `drawing.py`, and by plotly.js in `charts.js`."""

from typing import Literal

import numpy as np
from msgspec import Struct

# Okabe and Ito's colours, which colour-blind readers can tell apart. Their yellow is darkened to show on white.
COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#B8A900")
BLUE, RED, GREY = COLOURS[0], COLOURS[5], "#666666"

Mark = Literal["line", "dotted", "line and points", "points", "bars", "star", "cross"]


class Axis(Struct, frozen=True, omit_defaults=True):
    name: str
    scale: Literal["linear", "log", "integer"] = "linear"
    span: tuple[float, float] | None = None
    labels: list[str] | None = None
    """For categories, which stand at 0, 1, 2 and so on."""
    ticks: list[str] | None = None
    """The labels, short enough for an axis."""


class Series(Struct, frozen=True, omit_defaults=True):
    name: str
    x: np.ndarray
    y: np.ndarray
    """NaN leaves a gap. A cross without a height stands on the x axis."""
    mark: Mark
    colour: str
    variant: int = 0
    """Picks the dashes and the points' shape, so that more than colour sets a series apart."""
    low: np.ndarray | None = None
    high: np.ndarray | None = None
    """A band around a line, or whiskers on points."""
    notes: list[str] | None = None
    """A few words beside each point."""
    classifier: str | None = None
    """The page hides it along with this classifier."""


class Level(Struct, frozen=True):
    """A line across the whole plot, at one score."""

    name: str
    value: float
    colour: str = GREY


class Plot(Struct, frozen=True, tag=True, omit_defaults=True):
    title: str
    x: Axis
    y: Axis
    series: list[Series]
    levels: list[Level] = []
    row_classifiers: list[str] | None = None
    """Where each place on the y axis is a classifier's row. Whiskers and levels then refer to x."""


class HeatMap(Struct, frozen=True, tag=True):
    title: str
    x: Axis
    y: Axis
    name: str
    values: np.ndarray
    """(y, x), with NaN where there is no score."""
    colour_span: tuple[float, float]
    greater_is_better: bool
    best: Series
    failed: Series
    is_surface: bool = False


class Confusion(Struct, frozen=True, tag=True):
    title: str
    x: Axis
    y: Axis
    counts: list[list[str]]
    """(actual, predicted), empty for none."""
    shades: np.ndarray
    """The square root of the share of the actual class, which keeps rare confusions visible beside the diagonal."""


class MeanRanks(Struct, frozen=True, tag=True):
    title: str
    classifiers: Axis
    """Best first."""
    ranks: list[float]
    cliques: list[tuple[int, int]]
    """The first and last of each run of classifiers of which none is shown to be better."""


Chart = Plot | HeatMap | Confusion | MeanRanks


def colour_of(place: int) -> str:
    return COLOURS[place % len(COLOURS)]
