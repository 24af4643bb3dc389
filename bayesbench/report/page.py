"""Puts the report together, from the store alone."""

import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from bayesbench.analysis.comparison import compare
from bayesbench.analysis.contenders import gather
from bayesbench.analysis.correction import Correction
from bayesbench.analysis.diagnostics import diagnose
from bayesbench.analysis.standing import Standing, assess
from bayesbench.analysis.winner import Ranking, rank
from bayesbench.errors import BayesbenchError
from bayesbench.metrics.measure import Measure
from bayesbench.report import mistakes, overview, sensitivity
from bayesbench.report.folder import Folder, Picture
from bayesbench.report.html import write_page
from bayesbench.report.winners import comparison_tables, winner_row
from bayesbench.store import runs
from bayesbench.store.connection import Store
from bayesbench.store.reader import SweepReader
from bayesbench.store.records import Sweep
from bayesbench.text import count, show_params

_MOST_PAIRS = 3
Entry = tuple[Ranking, Standing]


def write(store: Store, sweeps: list[Sweep], measure: Measure, out: Path, formats: Sequence[str]) -> Path:
    folder = Folder(out, [kind.lower() for kind in formats])
    metric, rankings = measure.name, [rank(SweepReader(store, sweep), measure) for sweep in sweeps]
    entries = sorted(((each, assess(SweepReader(store, each.sweep), each)) for each in rankings), key=_standing)
    by_split: dict[int, list[Entry]] = defaultdict(list)
    for entry in entries:
        by_split[entry[0].sweep.split_id].append(entry)
    folder.table(["leaderboard"], [winner_row(entry[1]) for entry in entries])
    names = list(dict.fromkeys(sweep.dataset for sweep in sweeps))
    return write_page(
        "report.html",
        out / "index.html",
        metric=metric,
        metrics=list(dict.fromkeys([metric, *(name for each in rankings for name in each.scores.metrics)])),
        datasets=names,
        classifiers=sorted({sweep.classifier for sweep in sweeps}),
        boards=[_board(store, folder, by_split[split_id]) for split_id in sorted(by_split)],
        across=_comparison(store, folder, sweeps, measure, ["comparison"]) if len(names) > 1 else None,
        sweeps=[_section(store, folder, *entry) for split_id in sorted(by_split) for entry in by_split[split_id]],
    )


def _standing(entry: Entry) -> tuple[bool, float]:
    """Best first, by the corrected score where there is one. The points of learning curves come last."""
    return entry[0].sweep.train_size is not None, -entry[1].gain


def _board(store: Store, folder: Folder, entries: list[Entry]) -> dict[str, Any]:
    """The sweeps that share a data set and folds."""
    sweep, metric = entries[0][0].sweep, entries[0][0].metric
    scored = [entry for entry in entries if entry[0].best is not None]
    pictures = []
    if len(full := [entry for entry in scored if entry[0].sweep.train_size is None]) > 1:
        caption = "Each winner's score, corrected for selection bias."
        pictures.append(
            folder.figure(
                [sweep.dataset, "leaderboard"],
                caption,
                lambda f: overview.leaderboard(f, [(each, standing.correction) for each, standing in full]),
            )
        )
    if learners := {each.sweep.lineage for each, _ in scored if each.sweep.train_size is not None}:
        points = [each for each, _ in scored if each.sweep.lineage in learners]
        caption = "Learning curves: the best raw score at each training size."
        pictures.append(
            folder.figure([sweep.dataset, "learning"], caption, lambda f: overview.learning_curves(f, points))
        )
    tables = {metric: [(each.sweep, winner_row(standing)) for each, standing in entries]}
    stored = {name: held.metric for each, _ in entries for name, held in each.scores.metrics.items() if name != metric}
    for name, version in stored.items():
        other = Measure(name, version.version, version.greater_is_better, None)
        rankings = [Ranking(each.sweep, each.scores, other) for each, _ in entries if name in each.scores.metrics]
        raw = sorted(((each, Standing(each, Correction(), None, None, None, {})) for each in rankings), key=_standing)
        tables[name] = [(each.sweep, winner_row(standing)) for each, standing in raw]
    whole = [each.sweep for each, _ in full]
    has_rivals = len({each.lineage for each in whole}) > 1
    return {
        "sweep": sweep,
        "tables": tables,
        "pictures": pictures,
        "notes": list(dict.fromkeys(each.correction.note for _, each in entries if each.correction.note)),
        "comparison": _comparison(store, folder, whole, entries[0][0].measure, [sweep.dataset, "comparison"])
        if has_rivals
        else None,
    }


def _comparison(
    store: Store, folder: Folder, sweeps: list[Sweep], measure: Measure, words: list[str]
) -> dict[str, Any] | None:
    try:
        found = compare(gather(store, sweeps, measure))
    except BayesbenchError as error:
        return {"conclusion": f"No comparison. {error}", "method": "", "tables": [], "pictures": [], "notes": []}
    pictures = []
    if len(found.datasets) > 1:
        caption = "Critical-difference diagram."
        pictures.append(
            folder.figure(["critical-difference"], caption, lambda f: overview.critical_difference(f, found))
        )
    folder.table(words, found.pairs)
    return vars(found) | {"tables": comparison_tables(found), "pictures": pictures}


def _section(store: Store, folder: Folder, ranking: Ranking, standing: Standing) -> dict[str, Any]:
    sweep, scores = ranking.sweep, ranking.scores
    words = [sweep.sweep_id, sweep.dataset, sweep.classifier]
    reasons = Counter(scores.reasons.values())
    examples = {reason: show_params(scores.configs[at]) for at, reason in reversed(scores.reasons.items())}
    section: dict[str, Any] = {
        "sweep": sweep,
        "row": winner_row(standing),
        "ranges": ranking.show_values(standing.within_one_se),
        "notices": ranking.edge_notices(),
        "failures": [{"configs": n, "such as": examples[why], "reason": why} for why, n in reasons.most_common(10)],
        "methods": _methods(ranking),
        "runs": runs.runs_of(store, sweep.sweep_id),
        "pictures": [],
        "found": None,
    }
    if ranking.best is None:
        return section
    means = {name: scores.means(name).tolist() for name in scores.metrics}
    folder.table(
        [*words, "summary"],
        [
            {"config_id": scores.config_ids[at], "params": scores.configs[at]}
            | {name: values[at] for name, values in means.items() if not np.isnan(values[at])}
            for at in ranking.scored
        ],
    )

    def picture(
        name: list[str], caption: str, draw: Callable[..., None], *arguments: Any, projection: Any = None
    ) -> Picture:
        return folder.figure([*words, *name], caption, lambda f: draw(f.add_subplot(projection=projection), *arguments))

    pictures = [
        picture(["curve", name], f"Sensitivity to {name}.", sensitivity.curve, ranking, name) for name in ranking.axes
    ]
    longest_first = sorted(ranking.axes, key=lambda name: -len(ranking.axes[name][0]))
    for pair in itertools.islice(itertools.combinations(longest_first[:3], 2), _MOST_PAIRS):
        both = " and ".join(pair)
        pictures.append(picture(["heatmap", *pair], f"{both} together.", sensitivity.heat_map, ranking, *pair))
        pictures.append(
            picture(["surface", *pair], f"{both} as a surface.", sensitivity.surface, ranking, *pair, projection="3d")
        )
    pictures.append(picture(["folds"], "The winner on each fold.", sensitivity.fold_bars, ranking))
    found, title = diagnose(SweepReader(store, sweep), ranking), sensitivity.title(ranking)
    pictures.append(picture(["confusion"], "The winner's confusion matrix.", mistakes.confusion, found, title))
    if len(found.reliability):
        pictures.append(
            picture(["reliability"], "Whether its confidence is earned.", mistakes.reliability, found, title)
        )
    per_class, hardest = [each._asdict() for each in found.per_class], [each._asdict() for each in found.hardest]
    return section | {"pictures": pictures, "found": found, "per_class": per_class, "hardest": hardest}


def _methods(ranking: Ranking) -> str:
    sweep = ranking.sweep
    nouns = {"rows": "row", "features": "feature", "classes": "class"}
    size = ", ".join(count(getattr(sweep.split, key), noun) for key, noun in nouns.items())
    sentences = [f"{sweep.classifier} was evaluated on {sweep.dataset} ({size}) with {sweep.split_text}."]
    if sweep.train_size is not None:
        sentences.append(f"Each fit used a stratified sample of about {sweep.train_rows:,} training rows.")
    if steps := ["mean imputation"] * sweep.imputed + list(filter(None, sweep.preprocess.split(","))):
        sentences.append(f"Preprocessing ({', '.join(steps)}) was fitted on the training rows of each fold alone.")
    if sweep.nested:
        sentences.append(
            f"In each fold, an inner cross-validation chose one of {count(sweep.grid_size, 'config')} "
            f"by {sweep.metric}, so the score has no selection bias."
        )
    elif sweep.configs > 1:
        sentences.append(
            f"Of {count(sweep.configs, 'config')}, the winner has the best mean {ranking.metric}, with ties "
            "going to the lower log loss. Corrected scores use bootstrap bias correction "
            "(Tsamardinos et al., 2018)."
        )
    return " ".join(sentences)
