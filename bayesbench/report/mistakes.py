"""Charts of where a winner goes wrong."""

import numpy as np
from msgspec.structs import replace

from bayesbench.analysis.diagnostics import Diagnostics
from bayesbench.report.axes import category_axis
from bayesbench.report.charts import BLUE, GREY, Axis, Confusion, Plot, Series


def show_rows(rows: float) -> str:
    """With repeats, a count is a mean. However small, it never reads as none."""
    return f"{rows:.0f}" if rows >= 10 else f"{rows:.1g}" if rows < 1 else f"{rows:.2g}"


def confusion(found: Diagnostics, title: str) -> Confusion:
    counts = [[show_rows(rows) if rows else "" for rows in line] for line in found.confusion.tolist()]
    shares = found.confusion / np.maximum([[each.rows] for each in found.per_class], 1)
    predicted = category_axis("predicted", found.labels)
    return Confusion(title, predicted, replace(predicted, name="actual"), counts, np.sqrt(shares).round(4))


def reliability(found: Diagnostics, title: str) -> Plot:
    confidence, correct, rows = found.reliability.T
    notes = [show_rows(each) for each in rows]
    series = [
        Series("perfectly calibrated", np.arange(2), np.arange(2), "dotted", GREY),
        Series("each tenth of confidence, with its rows", confidence, correct, "line and points", BLUE, notes=notes),
    ]
    return Plot(title, Axis("confidence", span=(0, 1.06)), Axis("share correct", span=(-0.03, 1.1)), series)
