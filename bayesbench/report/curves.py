"""Charts that overlay several classifiers: ROC and other curves, and score against time."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from bayesbench.analysis.curves import Curve, CurveKind
from bayesbench.analysis.standing import Standing
from bayesbench.report.axes import short
from bayesbench.report.charts import GREY, Axis, Mark, Plot, Series, colour_of

TITLES: dict[CurveKind, str] = {
    "roc": "ROC",
    "pr": "Precision and recall",
    "calibration": "Calibration",
    "reject": "Error against rejection",
}
_SHARES = (-0.02, 1.02)
_DECIMALS = 4  # Curves hold most of a page's numbers.


class Entrant(NamedTuple):
    """One of the sweeps in an overlay."""

    name: str
    classifier: str
    place: int
    """Picks its colour and shape, which stay the same from chart to chart."""

    def series(
        self, x: np.ndarray, y: np.ndarray, mark: Mark, low: np.ndarray | None = None, high: np.ndarray | None = None
    ) -> Series:
        return Series(self.name, x, y, mark, colour_of(self.place), self.place, low, high, classifier=self.classifier)


def _corners(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The same line, without the points in the middle of a level stretch."""
    is_kept = np.ones(len(x), dtype=bool)
    is_kept[1:-1] = (y[:-2] != y[1:-1]) | (y[1:-1] != y[2:])
    return x[is_kept], y[is_kept]


def overlay(kind: CurveKind, curves: Mapping[Entrant, Curve], dataset: str) -> Plot:
    first = next(iter(curves.values()))
    series = [] if first.reference is None else [Series(first.reference_name, *first.reference, "dotted", GREY)]
    for entrant, curve in curves.items():
        x, y = (values.round(_DECIMALS) for values in curve.points)
        if kind == "calibration":
            series.append(entrant.series(x, y, "line and points"))
        else:
            series.append(entrant.series(*_corners(x, y), "line"))
    return Plot(
        f"{TITLES[kind]} on {short(dataset, 30)}\n{short(first.subject, 50)}",
        Axis(first.x_name, span=_SHARES),
        Axis(first.y_name, span=None if kind == "reject" else _SHARES),
        series,
    )


def score_against_time(standings: Mapping[Entrant, Standing], dataset: str) -> Plot:
    series = []
    for entrant, each in standings.items():
        if each.seconds and each.score is not None:
            low, high = np.array(each.correction.interval or (np.nan, np.nan))[:, None]
            named = entrant if each.is_corrected else entrant._replace(name=f"{entrant.name} (uncorrected)")
            series.append(named.series(np.array([each.seconds]), np.array([each.score]), "points", low, high))
    seconds = [float(each.x[0]) for each in series] or [1.0]
    span = min(seconds) / 3.2, max(seconds) * 3.2  # So that at least one power of ten is in view.
    metric = short(next(iter(standings.values())).ranking.metric)
    has_intervals = any(each.correction.interval for each in standings.values())
    return Plot(
        f"Score against time on {short(dataset, 30)}",
        Axis("seconds for the whole sweep", "log", span),
        Axis(f"{metric}, with its 95% interval" if has_intervals else metric),
        series,
    )
