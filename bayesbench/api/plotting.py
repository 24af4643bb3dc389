"""`Result.plot`."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from bayesbench.analysis.curves import CURVES, Curve, CurveKind, winner_predictions
from bayesbench.errors import BayesbenchError, log, unknown
from bayesbench.report import curves, drawing, sensitivity, style
from bayesbench.report.charts import Chart
from bayesbench.report.curves import Entrant

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from bayesbench.api.result import Result


def plot(result: "Result", names: Sequence[str] | None, ax: "Axes | None") -> "Axes":
    is_parameter = names is None or any(name in each.ranking.axes for name in names for each in result.sweeps)
    kind = next((kind for kind in CURVES if not is_parameter and list(names or ()) == [kind]), None)
    chart: Chart
    if kind:
        chart = curves.overlay(kind, _curves(result, kind), _datasets(result))
    elif not is_parameter and list(names or ()) == ["time"]:
        standings = dict(zip(_entrants(result), (each.standing for each in result.sweeps)))
        chart = curves.score_against_time(standings, _datasets(result))
    else:
        chart = _of_parameters(result, names)
    with style.applied():
        ax = ax or style.new_axis()
        drawing.draw(ax, chart)
    return ax


def _datasets(result: "Result") -> str:
    return ", ".join(dict.fromkeys(each.ranking.sweep.dataset for each in result.sweeps))


def _entrants(result: "Result") -> list[Entrant]:
    sweeps = [each.ranking.sweep for each in result.sweeps]
    labels = [sweep.marked_model if len({s.dataset for s in sweeps}) == 1 else sweep.title for sweep in sweeps]
    return [
        Entrant(label if labels.count(label) == 1 else f"{label} #{sweep.sweep_id}", sweep.classifier, place)
        for place, (label, sweep) in enumerate(zip(labels, sweeps))
    ]


def _curves(result: "Result", kind: CurveKind) -> dict[Entrant, Curve]:
    found, lacking = {}, []
    for entrant, each in zip(_entrants(result), result.sweeps):
        curve = None
        if each.ranking.best is not None:
            with each.reading() as reader:
                curve = CURVES[kind](winner_predictions(reader, each.ranking))
        if curve is None:
            lacking.append(entrant.name)
        else:
            found[entrant] = curve
    why = f"No {kind} curve for {', '.join(lacking)}: it needs a winner with its posteriors in the store."
    if not found:
        raise BayesbenchError(f"{why} --posteriors keeps them, if the classifier gives any.")
    if lacking:
        log.warning(why)
    return found


def _of_parameters(result: "Result", names: Sequence[str] | None) -> Chart:
    ranking = result.only.ranking
    result.only.require_winner()
    names = list(ranking.axes)[:1] if names is None else names
    for name in names:
        if name not in ranking.axes:
            raise unknown("swept parameter or curve", name, [*ranking.axes, *CURVES, "time"])
    if len(names) > 2:
        raise BayesbenchError("A plot shows one parameter or two.")
    if len(names) == 2:
        return sensitivity.heat_map(ranking, *names)
    return sensitivity.curve(ranking, names[0]) if names else sensitivity.fold_bars(ranking)
