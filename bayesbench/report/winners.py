"""Winners and comparisons as tables for people, in the terminal and on the page alike."""

from collections.abc import Mapping

from bayesbench.analysis.comparison import Comparison
from bayesbench.analysis.intervals import Interval
from bayesbench.analysis.standing import Standing
from bayesbench.text import show_params
from bayesbench.text.tables import Record

_HEADINGS = {
    "sweep_id": "sweep",
    "interval": "95% interval",
    "p_better": "P(better)",
    "p_equivalent": "P(equal)",
    "p_worse": "P(worse)",
    "p_holm": "p (Holm)",
}


def show_interval(interval: Interval | None) -> str | None:
    return None if interval is None else "{:.3f} to {:.3f}".format(*interval)


def winner_row(standing: Standing) -> Record:
    """The result first, and then its working."""
    ranking, params = standing.ranking, standing.ranking.best_params
    row: dict[str, object] = {
        "sweep": ranking.sweep.sweep_id,
        "dataset": ranking.sweep.dataset,
        "classifier": ranking.sweep.marked_model,
        ranking.metric: standing.correction.score if standing.is_corrected or params is None else "uncorrected",
        "95% interval": show_interval(standing.correction.interval),
        "baseline": standing.baseline,
        "raw best": None if params is None else ranking.raw,
        "at": "no winner" if params is None else show_params(params),
    }
    if standing.permutation_p is not None:
        row["permutation p"] = standing.permutation_p
    return row


def comparison_tables(comparison: Comparison) -> list[list[Record]]:
    """The classifiers, and then the pairs."""
    hidden = {"scores", "failed_on", "corrected", *(["p_holm"] if len(comparison.pairs) == 1 else [])}

    def readable(row: Mapping[str, object]) -> Record:
        shown = {
            _HEADINGS.get(name, name.replace("_", " ")): value for name, value in row.items() if name not in hidden
        }
        if isinstance(interval := row.get("interval"), list):
            shown["95% interval"] = show_interval((interval[0], interval[1]))
        if "corrected" in row and row["corrected"] is None:
            shown["selection bias"] = "unknown"
        if isinstance(failed := row.get("failed_on"), list) and failed:
            shown["failed on"] = len(failed)
        return shown

    return [[readable(row) for row in comparison.classifiers], [readable(row) for row in comparison.pairs]]
