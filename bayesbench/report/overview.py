"""Charts that set several sweeps side by side."""

from collections import defaultdict
from collections.abc import Mapping
from typing import cast

import numpy as np
from matplotlib.figure import Figure

from bayesbench.analysis.comparison import AcrossDatasets, Comparison
from bayesbench.analysis.contenders import Contender
from bayesbench.analysis.winner import Ranking
from bayesbench.report import drawing
from bayesbench.report.axes import category_axis, number_axis, short
from bayesbench.report.charts import BLUE, RED, Axis, MeanRanks, Plot, Series
from bayesbench.report.curves import Entrant
from bayesbench.report.sensitivity import ceiling


def leaderboard(contenders: list[Contender]) -> Plot:
    """Of contenders that have a winner, best first."""
    first, places = contenders[0].ranking, np.arange(len(contenders))
    corrections = [each.standing.correction for each in contenders]
    series = [Series("raw best", np.array([each.ranking.raw for each in contenders]), places, "cross", RED)]
    if any(each.score is not None for each in corrections):
        scores = np.array([each.score for each in corrections], dtype=float)
        low, high = np.array([each.interval or (np.nan, np.nan) for each in corrections]).T
        name = "corrected" if np.isnan(low).all() else "corrected, with its 95% interval"
        series.insert(0, Series(name, scores, places, "points", BLUE, low=low, high=high))
    return Plot(
        short(first.sweep.dataset, 50),
        Axis(short(first.metric)),
        category_axis("", [each.name for each in contenders], 26),
        series,
        ceiling(first),
        row_classifiers=[each.sweep.classifier for each in contenders],
    )


def learning_curves(rankings: list[Ranking], places: Mapping[str, int]) -> Plot:
    """`places` holds each model's place among the colours."""
    lines: dict[Entrant, list[Ranking]] = defaultdict(list)
    for each in sorted(rankings, key=lambda each: each.sweep.train_rows):
        name = f"{each.sweep.model} nested" if each.sweep.nested else each.sweep.model
        lines[Entrant(name, each.sweep.classifier, places[each.sweep.model])].append(each)
    series = []
    for entrant, its in lines.items():
        sizes, means, stds = np.array([(each.sweep.train_rows, each.raw, each.stds[each.winner]) for each in its]).T
        series.append(entrant.series(sizes, means, "line and points", means - stds, means + stds))
    first = rankings[0]
    return Plot(
        short(first.sweep.dataset, 50),
        number_axis("training rows", sorted({each.sweep.train_rows for each in rankings})),
        Axis(f"raw best {short(first.metric)} ± 1 std"),
        series,
        ceiling(first),
    )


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


def mean_ranks(comparison: Comparison) -> MeanRanks:
    rows = cast(list[AcrossDatasets], comparison.classifiers)
    return MeanRanks(
        f"Mean rank by {short(comparison.metric)} over {len(comparison.datasets)} data sets",
        category_axis("", [row["classifier"] for row in rows], 26),
        [row["mean_rank"] for row in rows],
        _cliques(comparison),
    )


def critical_difference(figure: Figure, comparison: Comparison) -> None:
    """Demšar's diagram, with bars from the pairwise tests."""
    drawing.fill(figure, mean_ranks(comparison))
