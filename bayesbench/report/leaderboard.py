"""Winners and comparisons as tables for people, in the terminal and on the page alike."""

from typing import TYPE_CHECKING, Any

from bayesbench.text import show_params

if TYPE_CHECKING:
    from bayesbench.analysis.comparison import Comparison
    from bayesbench.analysis.correction import Correction
    from bayesbench.analysis.winner import Ranking

_HEADINGS = {
    "sweep_id": "sweep",
    "p_better": "P(better)",
    "p_equivalent": "P(equal)",
    "p_worse": "P(worse)",
    "p_holm": "p (Holm)",
}


def winner_row(ranking: "Ranking", correction: "Correction") -> dict[str, Any]:
    sweep, params = ranking.sweep, ranking.best_params
    scored = params is not None
    return {
        "sweep": sweep.sweep_id,
        "dataset": sweep.dataset,
        "classifier": sweep.model + f" [{sweep.marks}]" * bool(sweep.marks),
        "best": "no config has every fold" if params is None else show_params(params),
        ranking.metric: float(ranking.means[ranking.winner]) if scored else None,
        "std": float(ranking.stds[ranking.winner]) if scored and sweep.parts > 1 else None,
        "corrected": correction.score,
        "95% interval": correction.interval and "{:.3f} to {:.3f}".format(*correction.interval),
    }


def comparison_tables(comparison: "Comparison") -> list[list[dict[str, Any]]]:
    """The classifiers, and then the pairs."""

    def readable(row: dict[str, Any]) -> dict[str, Any]:
        hidden = ("scores", "p_holm") if len(comparison.pairs) == 1 else ("scores",)
        shown = {_HEADINGS.get(name, name.replace("_", " ")): v for name, v in row.items() if name not in hidden}
        return shown | {name + " " * (name in shown): score for name, score in row.get("scores", {}).items()}

    return [[readable(row) for row in rows] for rows in (comparison.classifiers, comparison.pairs)]
