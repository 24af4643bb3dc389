"""A sweep's Methods: a paragraph for a paper, and the command that gives the same result."""

import math
import shlex

from bayesbench.analysis.contenders import Contender, run_command
from bayesbench.analysis.winner import Ranking
from bayesbench.experiment.grid import axes_of
from bayesbench.report.blocks import Block, Text
from bayesbench.store import runs
from bayesbench.text import count, show_params, show_value
from bayesbench.text.values import Value, is_numeric

_MOST_VALUES_LISTED = 12


def _commands(ranking: Ranking) -> str:
    """Costs that were given only later scored the stored labels, and decided nothing."""
    sweep = ranking.sweep
    matrix = show_value(sweep.cost)
    if ranking.metric != "cost" or matrix in sweep.arguments:
        return run_command(ranking)
    return f"{run_command(ranking)}\n{shlex.join(['bayesbench', 'leaderboard', '--cost', matrix])}"


def methods(contender: Contender) -> list[Block]:
    ranking, sweep = contender.ranking, contender.sweep
    sentences = [*_design(ranking), *_grid(ranking), *_choice(contender)]
    blocks: list[Block] = [Text("Methods", "heading"), Text(" ".join(sentences)), Text(_commands(ranking), "command")]
    combinations = math.prod(len(axis.values) for axis in ranking.axes.values())
    if not sweep.nested and combinations > sweep.configs:
        partly = (
            f"The sweep holds {sweep.configs:,} of the {combinations:,} combinations of these values. The command runs "
            "all that the limits allow, and any that is new could win."
        )
        blocks.append(Text(partly, "quiet"))
    versions = (
        ", ".join(f"{name.replace('sklearn', 'scikit-learn')} {number}" for name, number in run.versions.items())
        for run in runs.runs_of(contender.reader.store, sweep.sweep_id)
    )
    return blocks + [Text(f"Computed with {text}.", "quiet") for text in dict.fromkeys(versions)]


def _design(ranking: Ranking) -> list[str]:
    sweep, split = ranking.sweep, ranking.sweep.split
    size = f"{count(split.rows, 'row')}, {count(split.features, 'feature')}, {count(split.classes, 'class')}"
    sentences = [f"{sweep.classifier} was evaluated on {sweep.dataset} ({size}) with {sweep.split_text}."]
    if sweep.train_size is not None:
        sentences.append(f"Each fit used a stratified sample of about {sweep.train_rows:,} training rows.")
    imputation = ["mean imputation"] if sweep.imputed else []
    if steps := [*imputation, *filter(None, sweep.preprocess.split(","))]:
        sentences.append(f"Preprocessing ({', '.join(steps)}) was fitted on the training rows of each fold alone.")
    return sentences


def _grid(ranking: Ranking) -> list[str]:
    axes = ranking.sweep.nested_axes or axes_of(ranking.scores.configs)
    described = "; ".join(f"{name}: {_show_axis(values)}" for name, values in axes.items())
    return [f"The grid was {described}."] if described else []


def _show_axis(values: list[Value]) -> str:
    numbers = [value for value in values if is_numeric(value)]
    if len(numbers) == len(values) > _MOST_VALUES_LISTED:
        return f"{len(values)} values from {show_value(min(numbers))} to {show_value(max(numbers))}"
    return ", ".join(map(show_value, values))


def _choice(contender: Contender) -> list[str]:
    ranking, sweep = contender.ranking, contender.sweep
    if ranking.best_params is None:
        return []
    winning = show_params(ranking.best_params)
    if sweep.nested:
        return [
            f"In each fold, an inner cross-validation chose one of {count(sweep.grid_size, 'config')} by "
            f"{sweep.metric}, most often {winning}, so the score has no selection bias."
        ]
    if not ranking.had_choice:
        return [f"One config was scored ({winning}), so the score has no selection bias."]
    among = count(sweep.configs, "config")
    if len(ranking.scored) < sweep.configs:
        among = f"the {len(ranking.scored):,} of {among} with a {ranking.metric}"
    chosen = (
        f"Of {among}, the winner ({winning}) had the best mean {ranking.metric}, with ties going to the lower log loss."
    )
    if contender.standing.is_corrected:
        return [chosen, "Its score was corrected by bootstrap bias correction (Tsamardinos et al., 2018)."]
    return [chosen, f"Its {ranking.metric} was not corrected for that choice, so it scores too well."]
