"""One sweep's section of the page, and its files."""

import itertools
from collections import Counter

import numpy as np
from msgspec.structs import replace

from bayesbench.analysis.contenders import Contender
from bayesbench.analysis.diagnostics import Diagnostics, diagnose, selected_columns
from bayesbench.analysis.standing import cautions
from bayesbench.analysis.winner import Ranking
from bayesbench.report import mistakes, sensitivity
from bayesbench.report.answers import show_score, sweep_id
from bayesbench.report.blocks import Block, Figure, Section, Table, Text, plain_table
from bayesbench.report.folder import Folder
from bayesbench.report.methods import methods
from bayesbench.report.winners import show_interval
from bayesbench.text import count, show_params
from bayesbench.text.tables import Record

_MOST_ROWS = 10
_MOST_COLUMNS = 30


def sweep_section(contender: Contender, folder: Folder, with_figure_files: bool, is_open: bool) -> Section:
    ranking, sweep = contender.ranking, contender.sweep
    title = f"{sweep.title}: {ranking.metric} {show_score(contender)}"
    if ranking.best_params is None:
        blocks: list[Block] = [Text(f"No {ranking.metric}: {ranking.why_no_winner}", "notice"), *_failures(ranking)]
    else:
        title += f" at {show_params(ranking.best_params)}"
        blocks = [*_result(contender), *_failures(ranking), *_winner(contender, folder, with_figure_files)]
    return Section(sweep_id(contender), title, [*blocks, *methods(contender)], is_open, sweep.classifier)


def _result(contender: Contender) -> list[Block]:
    ranking, standing = contender.ranking, contender.standing
    sentences = [f"Sweep {contender.sweep.sweep_id}, at its best config by {ranking.metric}."]
    if interval := show_interval(standing.correction.interval):
        sentences.append(f"The 95% interval is {interval}.")
    if ranking.had_choice:
        sentences.append(f"The charts show raw scores, of which the best is {ranking.raw:.4f}.")
    if ranges := ranking.show_values(standing.within_one_se):
        sentences.append(f"Within one standard error of the best: {ranges}.")
    warnings = filter(None, [standing.correction.note, *cautions(contender.reader, ranking)])
    return [Text(" ".join(sentences)), *(Text(text, "notice") for text in warnings)]


def _failures(ranking: Ranking) -> list[Table]:
    reasons = ranking.scores.reasons
    examples = {reason: ranking.scores.configs[at] for at, reason in reversed(reasons.items())}
    uses = Counter(reasons.values()).most_common(_MOST_ROWS)
    rows = [(reason, configs, show_params(examples[reason])) for reason, configs in uses]
    caption = count(len(reasons), "failed config")
    return [plain_table("failures", caption, ["reason", "configs", "such as"], rows)] if rows else []


def _winner(contender: Contender, folder: Folder, with_figure_files: bool) -> list[Block]:
    ranking, sweep = contender.ranking, contender.sweep
    found, columns = diagnose(contender.reader, ranking), selected_columns(contender.reader, ranking)
    figures = [*_sensitivity(ranking), *_mistakes(ranking, found)]
    words = [sweep.sweep_id, sweep.dataset, sweep.classifier]
    if with_figure_files:
        folder.add_figures(words, figures)
    folder.add_table([*words, "summary"], _summary(ranking))
    folder.add_table([*words, "confused-pairs"], [each._asdict() for each in found.confused_pairs])
    folder.add_table([*words, "selected-columns"], [each._asdict() for each in columns])
    blocks: list[Block] = [*figures, *_errors(ranking, found), _per_class(ranking, found)]
    if columns:
        note = _first_of(_MOST_COLUMNS, len(columns), "column")
        names = ["column", "folds", "share of folds"]
        blocks.append(plain_table("selected", "Selected columns", names, columns[:_MOST_COLUMNS], note))
    return blocks


def _first_of(shown: int, total: int, noun: str) -> str:
    return f"The first {shown} of {count(total, noun)}; the CSV file has them all." if total > shown else ""


def _summary(ranking: Ranking) -> list[Record]:
    scores = ranking.scores
    means = {name: scores.means(name).tolist() for name in scores.metrics}
    return [
        {"config_id": scores.config_ids[at], "params": scores.configs[at]}
        | {name: values[at] for name, values in means.items() if not np.isnan(values[at])}
        for at in ranking.scored
    ]


def _sensitivity(ranking: Ranking) -> list[Figure]:
    metric = ranking.metric
    swept = list(ranking.axes) if len(ranking.scored) > 1 else []
    figures = [
        Figure(f"curve {name}", f"Raw {metric} against {name}", sensitivity.curve(ranking, name)) for name in swept
    ]
    longest_first = sorted(swept, key=lambda name: -len(ranking.axes[name].values))
    for across, up in itertools.combinations(longest_first[:3], 2):
        chart, caption = sensitivity.heat_map(ranking, across, up), f"Raw {metric} against {across} and {up}"
        figures.append(Figure(f"heatmap {across} {up}", caption, chart))
        figures.append(Figure(f"surface {across} {up}", f"{caption}, as a surface", replace(chart, is_surface=True)))
    return [*figures, Figure("folds", f"The winner's {metric} on each fold", sensitivity.fold_bars(ranking))]


def _counting(ranking: Ranking) -> str:
    repeats = ranking.sweep.repeats
    return f" Each row counts once, so a count is a mean over the {repeats} repeats." if repeats > 1 else ""


def _classes_shown(ranking: Ranking, found: Diagnostics) -> str:
    shown, classes = len(found.labels), ranking.sweep.split.classes
    return f" Of {classes:,} classes, these are the {shown} with the most errors." if shown < classes else ""


def _mistakes(ranking: Ranking, found: Diagnostics) -> list[Figure]:
    title, figures = sensitivity.title(ranking), []
    if len(found.reliability):
        figures.append(Figure("reliability", "Whether its confidence is earned", mistakes.reliability(found, title)))
    caption = f"The winner's confusion matrix.{_counting(ranking)}{_classes_shown(ranking, found)}"
    return [*figures, Figure("confusion", caption, mistakes.confusion(found, title))]


def _per_class(ranking: Ranking, found: Diagnostics) -> Table:
    names = ["class", "rows", "precision", "recall", "F1"]
    return plain_table("per-class", "Per-class scores", names, found.per_class, _classes_shown(ranking, found))


def _errors(ranking: Ranking, found: Diagnostics) -> list[Block]:
    if not found.hardest:
        return [Text("The winner made no error.")]
    pairs = [
        (each.actual, each.predicted, mistakes.show_rows(each.rows), f"{each.share:.1%}")
        for each in found.confused_pairs[:_MOST_ROWS]
    ]
    pairs_note = _first_of(_MOST_ROWS, len(found.confused_pairs), "pair") + _counting(ranking)
    samples = [
        (each.sample, each.actual, each.predicted, f"{each.times_wrong} of {each.times_tested}")
        + (f"{each.share_of_configs:.0%}", "" if each.confidence is None else f"{each.confidence:.2f}")
        for each in found.hardest
    ]
    ties = f"{found.tied_for_hardest:,} samples tie" if found.tied_for_hardest > 1 else "No other sample ties"
    samples_note = (
        f"{ties} for first place. The order is by the winner's errors, then by how often the best "
        f"{count(found.configs_asked, 'config')} err, then by confidence."
    )
    sample_names = ["sample", "actual", "predicted", "wrong", "configs", "confidence"]
    return [
        plain_table("pairs", "Most confused pairs", ["actual", "predicted", "rows", "of the class"], pairs, pairs_note),
        plain_table("hardest", "Samples most often wrong", sample_names, samples, samples_note),
    ]
