"""Charts of how one sweep's score depends on its parameters and folds."""

import numpy as np

from bayesbench.analysis.winner import NO_CONFIG, Ranking
from bayesbench.report.axes import category_axis, number_axis, short, value_axis
from bayesbench.report.charts import BLUE, GREY, RED, Axis, HeatMap, Level, Mark, Plot, Series
from bayesbench.text import show_params
from bayesbench.text.values import is_numeric


def title(ranking: Ranking) -> str:
    sweep = ranking.sweep
    marks = f"\n[{sweep.marks}]" if sweep.marks else ""
    return f"{short(sweep.model, 30)} on {short(sweep.dataset, 26)}{marks}"


def ceiling(ranking: Ranking) -> list[Level]:
    best = ranking.sweep.bayes_accuracy
    return [Level(f"Bayes-optimal ({best:.3f})", best)] if ranking.metric == "accuracy" and best is not None else []


def _winning(ranking: Ranking) -> str:
    return f"{short(show_params(ranking.best_params or {}), 40)} ({ranking.raw:.4g})"


def _star(ranking: Ranking, x: float, y: float) -> Series:
    return Series(f"raw best: {_winning(ranking)}", np.array([x]), np.array([y]), "star", RED)


def _metric_label(ranking: Ranking, *shown: str) -> str:
    others = ", ".join(name for name in ranking.axes if name not in shown)
    return f"{short(ranking.metric)}, at the best {short(others, 20)}" if others else short(ranking.metric)


def curve(ranking: Ranking, name: str) -> Plot:
    values, places = ranking.axes[name]
    line, profile = ranking.line(name), ranking.profile(name)
    if (line != NO_CONFIG).sum() < 2:  # Grids that were run at different times may leave no line.
        line = profile
    means, stds, best_means = ranking.means_at(line), ranking.stds[line], ranking.means_at(profile)
    numbers = [value for value in values if is_numeric(value)]
    mark: Mark
    if len(numbers) == len(values):
        x, axis, mark = np.array(numbers, dtype=float), number_axis(name, numbers), "line and points"
    else:
        x, axis, mark = np.arange(len(values)), value_axis(name, values), "points"
    spread = "score" if np.isnan(stds).all() else "mean ± 1 std across folds"
    series = [Series(spread, x, means, mark, BLUE, low=means - stds, high=means + stds)]
    label = _metric_label(ranking, name)
    if not np.array_equal(means, best_means, equal_nan=True):
        winning = ranking.best_params or {}
        others = {other: value for other, value in winning.items() if other in ranking.axes and other != name}
        series.append(Series(f"at the best {short(', '.join(others), 20)} for each", x, best_means, "dotted", GREY))
        label = f"{short(ranking.metric)}, at {short(show_params(others))}"
    series.append(_star(ranking, x[places[ranking.winner]], ranking.raw))
    if len(failed := np.unique(places[list(ranking.scores.reasons)])):
        series.append(Series("has a failed config", x[failed], np.full(len(failed), np.nan), "cross", "black"))
    return Plot(title(ranking), axis, Axis(label), series, ceiling(ranking))


def _colour_span(ranking: Ranking, means: np.ndarray) -> tuple[float, float]:
    """Spends the colours on the better three quarters, where the choice is made."""
    lowest, low, high, highest = np.nanquantile(means, [0, 0.25, 0.75, 1]).tolist()
    return (min(low, highest - 0.01), highest) if ranking.sign > 0 else (lowest, max(high, lowest + 0.01))


def heat_map(ranking: Ranking, across: str, up: str) -> HeatMap:
    (x_values, x_places), (y_values, y_places) = ranking.axes[across], ranking.axes[up]
    means = ranking.means_at(ranking.profile(up, across))
    failed = [at for at in ranking.scores.reasons if np.isnan(means[y_places[at], x_places[at]])]
    return HeatMap(
        title(ranking),
        value_axis(across, x_values),
        value_axis(up, y_values),
        name=_metric_label(ranking, across, up),
        values=means,
        colour_span=_colour_span(ranking, means),
        greater_is_better=ranking.sign > 0,
        best=_star(ranking, x_places[ranking.winner], y_places[ranking.winner]),
        failed=Series("failed", x_places[failed], y_places[failed], "cross", "black"),
    )


def fold_bars(ranking: Ranking) -> Plot:
    values, sweep = ranking.values[ranking.winner], ranking.sweep
    name, labels = "fold", [str(part) for part in range(len(values))]
    if ranking.is_pooled:
        name = "repeat, with its folds pooled"
    elif sweep.repeats > 1:
        name, labels = "repeat.fold", [f"{part // sweep.folds}.{part % sweep.folds}" for part in range(len(values))]
    notes = [f"{value:.3f}" for value in values] if len(values) <= 10 else None
    bars = Series("score", np.arange(len(values)), values, "bars", BLUE, notes=notes)
    levels = [Level(f"mean at {_winning(ranking)}", ranking.raw, RED), *ceiling(ranking)]
    return Plot(title(ranking), category_axis(name, labels), Axis(short(ranking.metric)), [bars], levels)
