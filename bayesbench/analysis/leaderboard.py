"""The table for a paper: on one data set, classifiers by metrics; on several, data sets by classifiers."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from bayesbench.analysis.contenders import Contender, Field
from bayesbench.analysis.correction import correct
from bayesbench.analysis.intervals import Interval
from bayesbench.analysis.score_table import ScoreTable, left_out
from bayesbench.analysis.winner import rank
from bayesbench.errors import BayesbenchError
from bayesbench.metrics.measure import Measure


@dataclass
class Cell:
    value: float | None = None
    interval: Interval | None = None
    is_best: bool = False
    is_uncorrected: bool = False
    has_failed: bool = False
    digits: int = 3


@dataclass
class Leaderboard:
    caption: str
    corner: str
    """What the rows are."""
    columns: list[str]
    rows: dict[str, list[Cell]]
    footer: dict[str, list[Cell]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def make_leaderboard(contenders: Field, measures: Sequence[Measure]) -> Leaderboard:
    """The contenders are ranked by the first measure, which therefore picks each one's config."""
    if len(contenders.datasets) == 1:
        [(dataset, found)] = contenders.datasets.items()
        return _on_one_dataset(dataset, found, measures, contenders.notes)
    if len(measures) > 1:
        raise BayesbenchError("A table of several data sets shows one metric. Pick one, or one --dataset.")
    table = ScoreTable.of(contenders, fewest=1)
    if not table.datasets:
        raise BayesbenchError(" ".join(["No classifier has a score.", *table.notes]))
    return across_datasets(table, measures[0])


def _on_one_dataset(
    dataset: str, contenders: list[Contender], measures: Sequence[Measure], notes: list[str]
) -> Leaderboard:
    rows, notes = {}, list(notes)
    for each in sorted(contenders, key=lambda each: -each.standing.gain):
        cells = [_cell(each, measure, notes) for measure in measures]
        rows[each.name] = [*cells, Cell(each.standing.seconds, digits=2)]
        if each.ranking.best is None:
            notes.append(left_out(each).replace("Left out", "No score for", 1))
    for at, measure in enumerate(measures):
        _mark_best([cells[at] for cells in rows.values()], measure.sign)
    caption = (
        f"Scores on {dataset} ({contenders[0].sweep.split_text}), corrected for selection bias, with 95% intervals."
    )
    if len(measures) > 1:
        caption += f" Each classifier is at its best config by {measures[0].name}."
    columns = [*(measure.name for measure in measures), "seconds"]
    return Leaderboard(caption, "classifier", columns, rows, notes=list(dict.fromkeys(notes)))


def _cell(contender: Contender, measure: Measure, notes: list[str]) -> Cell:
    ranking = contender.ranking
    if ranking.best is None:
        return Cell(has_failed=contender.has_failed)
    if measure.name == ranking.metric:
        reported, correction = ranking, contender.standing.correction
    else:
        reported = rank(contender.reader, measure, ranking.scores)
        correction = correct(contender.reader, ranking, reported)
    if correction.note:
        notes.append(correction.note)
    if ranking.winner not in reported.scored:
        notes.append(f"{contender.name} has no {measure.name} at its best config: {reported.why_no_winner}")
        return Cell()
    value = float(reported.means[ranking.winner]) if correction.score is None else correction.score
    return Cell(value, correction.interval, is_uncorrected=correction.score is None)


def across_datasets(table: ScoreTable, measure: Measure) -> Leaderboard:
    rows, notes = {}, table.notes + table.failure_notes
    for dataset, contenders in zip(table.datasets, table.cells):
        cells = [_cell(contenders[at], measure, notes) for at in table.order]
        for cell in cells:
            cell.interval = None
        rows[dataset] = _mark_best(cells, measure.sign)
    footer = {
        "mean": _mark_best([Cell(table.mean(at)) for at in table.order], measure.sign),
        "mean rank": _mark_best([Cell(float(table.mean_ranks[at]), digits=2) for at in table.order], -1),
    }
    caption = f"{measure.name} on {len(rows)} data sets, corrected for selection bias."
    return Leaderboard(
        caption, "dataset", [table.names[at] for at in table.order], rows, footer, list(dict.fromkeys(notes))
    )


def _mark_best(cells: list[Cell], sign: int) -> list[Cell]:
    """All that look the same as the best when rounded."""
    gains = [None if cell.value is None else sign * round(cell.value, cell.digits) for cell in cells]
    top = max((gain for gain in gains if gain is not None), default=None)
    for cell, gain in zip(cells, gains):
        cell.is_best = gain is not None and gain == top
    return cells
