"""What the page opens with: a leaderboard or a grid of data sets by classifiers, and the conclusion."""

import shlex
from collections.abc import Mapping

from msgspec.structs import replace

from bayesbench.analysis.comparison import Comparison, compare
from bayesbench.analysis.contenders import Contender, Field
from bayesbench.analysis.score_table import ScoreTable
from bayesbench.errors import BayesbenchError
from bayesbench.report.blocks import Block, Cell, Column, Row, Section, Table, Text, plain_table
from bayesbench.report.boards import Board
from bayesbench.report.winners import comparison_tables, show_interval
from bayesbench.text import show_params
from bayesbench.text.tables import show_cell

_UNCORRECTED = "† Uncorrected: the raw best of many configs, which scores too well."


def sweep_id(contender: Contender) -> str:
    return f"sweep-{contender.sweep.sweep_id}"


def report_command(metric: str) -> str:
    return f"“{shlex.join(['bayesbench', 'report', '--metric', metric])}”"


def show_score(contender: Contender, digits: int = 4) -> str:
    standing = contender.standing
    if standing.score is None:
        return "failed" if contender.has_failed else "no score"
    text = show_cell(standing.score, f".{digits}f")
    return text if standing.is_corrected else f"{text}†"


def _is_best(contender: Contender, rivals: list[Contender], digits: int) -> bool:
    """All that look the same as the best when rounded."""
    top = max(each.standing.gain for each in rivals)
    return contender.standing.score is not None and round(contender.standing.gain, digits) == round(top, digits)


def _key(contenders: list[Contender]) -> str:
    corrected = {each.standing.is_corrected for each in contenders if each.standing.score is not None}
    sentences = ["The best is in bold."] if corrected else []
    if corrected == {True}:
        sentences.append("Scores are corrected for the bias of picking the best of many configs.")
    elif False in corrected:
        sentences.append(_UNCORRECTED)
    return " ".join(sentences)


def leaderboard(board: Board) -> Table:
    contenders = board.best_first
    has_permutations = any(each.standing.permutation_p is not None for each in contenders)
    numbers = ["baseline", "raw best", "seconds", *(["permutation p"] if has_permutations else [])]
    rows = []
    for each in contenders:
        standing, params = each.standing, each.ranking.best_params
        interval = show_interval(standing.correction.interval) or ""
        cells: list[Cell | str] = [
            Cell(each.name, each.sweep.marks if each.sweep.marks not in each.name else "", sweep_id(each)),
            Cell(show_score(each), interval, is_best=_is_best(each, contenders, 4)),
            show_cell(standing.baseline),
            "" if params is None else show_cell(each.ranking.raw),
            show_cell(standing.seconds, ".3g"),
        ]
        if has_permutations:
            cells.append(show_cell(standing.permutation_p))
        rows.append(Row([*cells, "" if params is None else show_params(params)], [each.sweep.classifier]))
    metric = contenders[0].ranking.metric
    has_intervals = any(each.standing.correction.interval for each in contenders)
    result = Column(f"{metric}, 95% interval" if has_intervals else metric)
    columns = [Column("classifier"), result, *(Column(name, is_number=True) for name in numbers), Column("at")]
    return Table("leaderboard", "", columns, rows, _key(contenders))


def grid(field: Field, links: Mapping[str, str]) -> tuple[Table, list[str]]:
    """Data sets by classifiers, and notes on what its means leave out. `links` leads to each data set's section."""
    everyone = [each for rivals in field.datasets.values() for each in rivals]
    classifiers = {each.name: each.sweep.classifier for each in everyone}
    means, ranks = {}, {}
    try:
        table = ScoreTable.of(field, fewest=min(2, len(classifiers)))
        notes = table.notes + table.failure_notes
        for at in table.order if table.datasets else ():
            means[table.names[at]] = show_cell(table.mean(at), ".3f")
            ranks[table.names[at]] = f"{table.mean_ranks[at]:.2f}"
    except BayesbenchError as error:
        notes = [*field.notes, str(error)]
    names = list(dict.fromkeys([*ranks, *classifiers]))
    summary = {"mean rank": ranks, "mean": means} if ranks else {}
    rows = [Row([label, *(values.get(name, "") for name in names)]) for label, values in summary.items()]
    for dataset, rivals in field.datasets.items():
        cells = {
            each.name: Cell(show_score(each, 3), link=sweep_id(each), is_best=_is_best(each, rivals, 3))
            for each in rivals
        }
        rows.append(Row([Cell(dataset, link=links[dataset]), *(cells.get(name, "not run") for name in names)]))
    columns = [Column("data set"), *(Column(name, True, classifiers[name]) for name in names)]
    caption = f"{everyone[0].ranking.metric} on {len(field.datasets)} data sets"
    return Table("grid", caption, columns, rows, f"{_key(everyone)} Each score leads to its sweep."), notes


def try_to_compare(field: Field) -> Comparison | str | None:
    """The comparison, or why there is none. A lone classifier needs neither."""
    if len({each.name for rivals in field.datasets.values() for each in rivals}) < 2:
        return None
    try:
        return compare(field)
    except BayesbenchError as error:
        return f"No comparison. {error}"


def conclusion(found: Comparison | str | None) -> list[Block]:
    if found is None:
        return []
    text = found if isinstance(found, str) else f"By {found.metric}: {found.conclusion}"
    covers = (
        "Conclusions, ranks, tests and the bold type still cover the hidden classifiers. To leave those out, give "
        "--plugin to “bayesbench compare” or “bayesbench report”."
    )
    return [Text(text, "conclusion"), Text(covers, "covers")]


def tests(found: Comparison, field: Field, section_id: str) -> Section:
    classifiers = {each.name: each.sweep.classifier for rivals in field.datasets.values() for each in rivals}
    blocks: list[Block] = [Text(f"{found.method}.", "quiet")]
    if len(found.datasets) == 1:
        blocks.append(Text("The tests run on the held-out scores: at configs that were chosen on other rows.", "quiet"))
    for records in comparison_tables(found):
        names = list(dict.fromkeys(name for record in records for name in record))
        table = plain_table("tests", "", names, [[record.get(name) for name in names] for record in records])
        for at, record in enumerate(records):
            named = (str(record[key]) for key in ("classifier", "first", "second") if key in record)
            table.rows[at] = replace(table.rows[at], classifiers=[classifiers[name] for name in named])
        blocks.append(table)
    return Section(section_id, "The tests behind the conclusion", blocks)
