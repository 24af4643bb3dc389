"""Puts the report together, from the store alone."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from bayesbench.analysis.comparison import Comparison
from bayesbench.analysis.contenders import Contender, Field
from bayesbench.analysis.curves import CURVES, Curve, winner_predictions
from bayesbench.errors import BayesbenchError, log
from bayesbench.metrics.measure import Measure
from bayesbench.report import answers, curves, overview
from bayesbench.report.blocks import Block, ByMetric, Figure, Report, Section, Text, notices
from bayesbench.report.boards import Board, make_boards, titles
from bayesbench.report.curves import Entrant
from bayesbench.report.folder import PAGE, Folder, replacing
from bayesbench.report.html import write_page
from bayesbench.report.sweep_section import sweep_section
from bayesbench.report.winners import winner_row
from bayesbench.store.connection import Store
from bayesbench.store.records import Sweep
from bayesbench.text import count, show_some

MOST_WITH_FIGURE_FILES = 30
_MOST_BOARDS_OPEN = 3
# Past either, correcting every other metric too would take longer than the rest of the report.
_MOST_SWEEPS_CORRECTED, _MOST_PREDICTIONS_CORRECTED = 100, 10_000_000


@dataclass(frozen=True)
class Request:
    store: Store
    sweeps: list[Sweep]
    measure: Measure
    measure_named: Callable[[str], Measure]
    """For the other metrics that the sweeps hold."""
    all_figures: bool

    def has_figure_files(self, sweeps_or_datasets: int) -> bool:
        return self.all_figures or sweeps_or_datasets <= MOST_WITH_FIGURE_FILES


@dataclass(frozen=True)
class _View:
    """What the page shows under one metric, of one board or across the boards."""

    blocks: list[Block]
    comparison: Comparison | str | None = None

    @property
    def figures(self) -> list[Figure]:
        return [block for block in self.blocks if isinstance(block, Figure)]

    def add_files(self, folder: Folder, words: list[str], with_figures: bool = True) -> None:
        if with_figures:
            folder.add_figures(words, self.figures)
        if isinstance(self.comparison, Comparison):
            folder.add_table([*words, "comparison"], self.comparison.pairs)


def write(request: Request, out: Path, formats: Sequence[str]) -> Path:
    with replacing(out, [kind.lower() for kind in formats]) as folder:
        page = _Page(request, folder)
        for metric in page.metrics[1:]:
            page.add_metric(request.measure_named(metric))
        write_page("report.html", folder.draft / PAGE, "bayesbench report", page.report())
    if not request.has_figure_files(len(request.sweeps)):
        log.warning(f"Past {MOST_WITH_FIGURE_FILES} sweeps, their figures get files only with --all-figures.")
    return out / PAGE


class _Page:
    """Starts with the report's own metric, which alone has files, curves and the sweeps' sections."""

    def __init__(self, request: Request, folder: Folder) -> None:
        self.request, self.metric = request, request.measure.name
        self.boards, self.notes = make_boards(request.store, request.sweeps, request.measure)
        everyone = [each for board in self.boards for each in board.everyone]
        stored = (name for each in everyone for name in each.ranking.scores.metrics)
        self.metrics = list(dict.fromkeys([self.metric, *stored]))
        self.places = {model: at for at, model in enumerate(dict.fromkeys(each.model for each in request.sweeps))}
        self.across = ByMetric({}) if len(self.boards) > 1 else None
        self.answers = [ByMetric({}) for _ in self.boards]
        self.details: list[list[Block]] = []
        folder.add_table(["leaderboard"], [winner_row(each.standing) for each in everyone])
        if self.across is not None:
            view = self._across(self.boards, [], corrected=True)
            view.add_files(folder, [])
            self.across.views[self.metric] = view.blocks
        for board, answer in zip(self.boards, self.answers):
            view, overlays = self._answer(board, corrected=True), _View(self._overlays(board))
            for each in (view, overlays):
                each.add_files(folder, [board.name], request.has_figure_files(len(self.boards)))
            answer.views[self.metric] = view.blocks
            with_files, is_open = request.has_figure_files(len(everyone)), len(everyone) == 1
            sections = [sweep_section(each, folder, with_files, is_open) for each in board.everyone]
            self.details.append([*overlays.blocks, Text("Sweeps", "heading"), *sections])

    def add_metric(self, measure: Measure) -> None:
        sweeps = self.request.sweeps
        predictions = sum(each.configs * each.split.rows * each.repeats for each in sweeps)
        corrected = len(sweeps) <= _MOST_SWEEPS_CORRECTED and predictions <= _MOST_PREDICTIONS_CORRECTED
        stays = Text(
            f"The curves and sweeps below stay on {self.metric}, and on the configs that win by it. "
            f"{answers.report_command(measure.name)} writes them for {measure.name}.",
            "notice",
        )
        boards, refusals = [], []
        for board, answer in zip(self.boards, self.answers):
            try:
                boards.append(board.under(measure, corrected))
            except BayesbenchError as error:
                refusals.append(str(error))
                answer.views[measure.name] = [Text(str(error), "notice"), stays]
            else:
                answer.views[measure.name] = [*self._answer(boards[-1], corrected).blocks, stays]
        if self.across is not None:
            self.across.views[measure.name] = self._across(boards, refusals, corrected).blocks

    def report(self) -> Report:
        has_grid = sum(board.is_compared for board in self.boards) > 1
        sections: list[Section] = []
        for board, title, answer, details in zip(self.boards, titles(self.boards), self.answers, self.details):
            split = board.sweep.split
            size = f"{count(split.rows, 'row')}, {count(split.features, 'feature')}, {count(split.classes, 'class')}"
            blocks = [Text(f"{size}; {board.sweep.split_text}.", "quiet"), answer, *details]
            is_open = not has_grid and len(sections) < _MOST_BOARDS_OPEN
            sections.append(Section(board.section_id, title, blocks, is_open))
        classifiers = list(dict.fromkeys(each.classifier for each in self.request.sweeps))
        return Report(self.metrics, classifiers, self.across, sections)

    def _entrant(self, contender: Contender) -> Entrant:
        return Entrant(contender.name, contender.sweep.classifier, self.places[contender.sweep.model])

    def _across(self, boards: list[Board], refusals: list[str], corrected: bool) -> _View:
        compared = [board for board in boards if board.is_compared]
        field = Field({board.name: board.rivals for board in compared}, self.notes + refusals)
        if len(compared) < 2:
            return _View(notices(field.notes, "notices"))
        table, notes = answers.grid(field, {board.name: board.section_id for board in compared})
        found = _compared(field, corrected)
        blocks = [*answers.conclusion(found), table, *notices(notes, "notices")]
        if isinstance(found, Comparison):
            if len(found.datasets) > 1:
                chart = overview.mean_ranks(found)
                caption = f"{chart.title}. A bar joins classifiers of which none is shown to be better."
                blocks.append(Figure("critical-difference", caption, chart))
            blocks.append(answers.tests(found, field, "tests"))
        return _View(blocks, found)

    def _answer(self, board: Board, corrected: bool) -> _View:
        field, metric = Field({board.name: board.rivals}), board.rivals[0].ranking.metric
        found = _compared(field, corrected)
        notes = board.notes + (self.notes if self.across is None else [])
        for each in board.best_first:
            if each.ranking.best is None:
                notes.append(f"{each.name} has no {metric}: {each.ranking.why_no_winner}")
            elif each.standing.correction.note:
                notes.append(each.standing.correction.note)
        blocks = [answers.leaderboard(board), *answers.conclusion(found)]
        blocks += notices(notes, f"{board.section_id}-notices")
        if isinstance(found, Comparison):
            blocks.append(answers.tests(found, field, f"{board.section_id}-tests"))
        return _View([*blocks, *self._score_figures(board, metric)], found)

    def _score_figures(self, board: Board, metric: str) -> list[Figure]:
        figures = []
        scored = [each for each in board.best_first if each.ranking.best is not None]
        if len(scored) > 1:
            figures.append(Figure("leaderboard", f"Each winner's {metric}", overview.leaderboard(scored)))
        if timed := {self._entrant(each): each.standing for each in scored if each.standing.seconds}:
            figures.append(Figure("time", f"{metric} against time", curves.score_against_time(timed, board.name)))
        rankings = [each.ranking for each in board.rivals + board.others if each.ranking.best is not None]
        if learners := {each.sweep.lineage for each in rankings if each.sweep.train_size is not None}:
            chart = overview.learning_curves([each for each in rankings if each.sweep.lineage in learners], self.places)
            figures.append(Figure("learning", f"Learning curves: the raw best {metric} at each training size", chart))
        return figures

    def _overlays(self, board: Board) -> list[Block]:
        found: dict[str, dict[Entrant, Curve]] = {kind: {} for kind in CURVES}
        scored = [each for each in board.best_first if each.ranking.best is not None]
        for each in scored:
            predictions = winner_predictions(each.reader, each.ranking)
            for kind, make in CURVES.items():
                if (curve := make(predictions)) is not None:
                    found[kind][self._entrant(each)] = curve
        blocks: list[Block] = [Text(f"Curves of the winners by {self.metric}", "heading")] if scored else []
        for kind in CURVES:
            lacking = [each.name for each in scored if self._entrant(each) not in found[kind]]
            why = f"No curve for {show_some(lacking)}: it needs the winner's posteriors in the store."
            if found[kind]:
                caption = f"{curves.TITLES[kind]}: {next(iter(found[kind].values())).subject}."
                chart = curves.overlay(kind, found[kind], board.name)
                blocks.append(Figure(kind, f"{caption} {why}" if lacking else caption, chart))
            elif lacking:
                blocks.append(Text(f"{curves.TITLES[kind]}. {why}", "quiet"))
        return blocks


def _compared(field: Field, corrected: bool) -> Comparison | str | None:
    if corrected:
        return answers.try_to_compare(field)
    metric = next(iter(field.datasets.values()))[0].ranking.metric
    return (
        f"These are raw scores, as a report this large corrects and compares only its own metric. "
        f"{answers.report_command(metric)} does so for {metric}."
    )
