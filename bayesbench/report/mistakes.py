"""Figures of where a winner goes wrong."""

from typing import Any

import numpy as np

from bayesbench.analysis.diagnostics import Diagnostics
from bayesbench.report.style import BLUE, GREY, short


def confusion(ax: Any, found: Diagnostics, title: str) -> None:
    counts, size = found.confusion, len(found.labels)
    if size > 10:
        ax.figure.set_size_inches(4.2 + size / 8, 3.4 + size / 8)
    shares = counts / np.maximum([[row.rows] for row in found.per_class], 1)
    # The square root keeps rare confusions visible beside the diagonal.
    image = ax.imshow(np.sqrt(shares), cmap="Blues", vmin=0, vmax=1, interpolation="nearest")
    bar = ax.figure.colorbar(image, ax=ax, label="share of the actual class", shrink=0.8)
    bar.set_ticks(np.sqrt([0, 0.01, 0.1, 0.25, 0.5, 1]), labels=["0", "1%", "10%", "25%", "50%", "100%"])
    font = 9 if size <= 10 else 7
    for row, column in np.argwhere((counts > 0) if size <= 12 else (shares >= 0.02)):
        colour = "white" if shares[row, column] > 0.35 else "black"
        ax.text(
            column,
            row,
            f"{counts[row, column]:.3g}" if counts[row, column] < 100 else f"{counts[row, column]:.0f}",
            ha="center",
            va="center",
            color=colour,
            fontsize=font - 1 - (size > 12),
        )
    labels = [short(label, 18) for label in found.labels]
    slanted = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if sum(map(len, labels)) > max(26, 2 * size) else {}
    )
    ax.set_xticks(range(size), labels, fontsize=font, **slanted)
    ax.set_yticks(range(size), labels, fontsize=font)
    ax.set(xlabel="predicted", ylabel="actual", title=title)


def reliability(ax: Any, found: Diagnostics, title: str) -> None:
    confidence, correct, rows = found.reliability.T
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1, label="perfectly calibrated")
    ax.plot(confidence, correct, color=BLUE, marker="o", clip_on=False, label="each tenth of confidence, with its rows")
    for x, y, size in zip(confidence, correct, rows):
        offset = (3, 6) if y < 0.1 else (3, -11)
        ax.annotate(f"{size:,.0f}", (x, y), xytext=offset, textcoords="offset points", fontsize=7.5)
    ax.set(xlim=(0, 1.06), ylim=(0, 1.04), xlabel="confidence", ylabel="share correct", title=title)
    ax.grid(alpha=0.25)
    ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2)
