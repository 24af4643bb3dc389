"""What the explorer's page is given. `explore.js` computes the densities, as the reader moves the controls."""

from pathlib import Path

import numpy as np
from msgspec import Struct

from bayesbench.report.charts import COLOURS
from bayesbench.report.html import write_page


class Feature(Struct, frozen=True):
    name: str
    values: np.ndarray
    """NaN for a gap."""
    span: tuple[float, float]
    """Holds all values but the far outliers."""


class Regions(Struct, frozen=True):
    across: int
    up: int
    cells: np.ndarray | None
    """The class predicted at the centre of each cell of the two features' spans, as (up, across)."""
    caption: str


class Exploration(Struct, frozen=True):
    summary: str
    model: str
    labels: list[str]
    short_labels: list[str]
    classes: np.ndarray
    """Each row's index into `labels`."""
    features: list[Feature]
    regions: list[Regions]
    colours: tuple[str, ...] = COLOURS


def write(exploration: Exploration, dataset: str, out: Path) -> Path:
    return write_page("explore.html", out, f"Exploring {dataset}", exploration)
