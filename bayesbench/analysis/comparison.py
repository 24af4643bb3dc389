"""Does one classifier really beat another?"""

import itertools
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import rankdata

from bayesbench.analysis import statistics
from bayesbench.analysis.contenders import Contender, gather
from bayesbench.analysis.statistics import Difference
from bayesbench.errors import BayesbenchError
from bayesbench.store.catalog import Sweep
from bayesbench.store.connection import Store
from bayesbench.text import show_some

BETTER, UNCLEAR, UNSETTLED = "better", "no clear difference", "not settled"


@dataclass
class Comparison:
    """`classifiers` and `pairs` are tables as lists of rows, best first."""

    metric: str
    datasets: list[str]
    method: str
    classifiers: list[dict[str, Any]]
    pairs: list[dict[str, Any]]
    conclusion: str
    friedman: dict[str, float] | None = None
    notes: list[str] = field(default_factory=list)


def compare(store: Store, sweeps: list[Sweep], metric: str, rope: float = 0.01, alpha: float = 0.05) -> Comparison:
    if not (0 <= rope < np.inf and 0 < alpha < 1):
        raise BayesbenchError("--rope must be at least 0, and --alpha between 0 and 1.")
    gathered, notes = gather(store, sweeps, metric)
    table = {dataset: {each.name: each for each in found} for dataset, found in gathered.items() if len(found) > 1}
    notes += [f"Left out {dataset}: it has fewer than two classifiers." for dataset in gathered if dataset not in table]
    if not table:
        raise BayesbenchError(" ".join(["A comparison needs two classifiers scored on the same data set.", *notes]))
    if len(table) == 1:
        [(dataset, found)] = table.items()
        comparison = _on_one_dataset(dataset, list(found.values()), metric, rope, alpha)
    else:
        every_name = list(dict.fromkeys(name for found in table.values() for name in found))
        names = [name for name in every_name if all(name in found for found in table.values())]
        if len(names) < 2:
            raise BayesbenchError(
                f"No two classifiers were run on all of {show_some(table)}. Narrow it with --dataset or --plugin."
            )
        notes += [f"Left out {name}: it lacks some of the data sets." for name in every_name if name not in names]
        comparison = _across_datasets(
            {key: [found[name] for name in names] for key, found in table.items()}, metric, alpha
        )
    comparison.notes += notes
    return comparison


def _on_one_dataset(dataset: str, contenders: list[Contender], metric: str, rope: float, alpha: float) -> Comparison:
    sign, sweep = contenders[0].ranking.sign, contenders[0].ranking.sweep
    contenders.sort(key=lambda each: -sign * each.scores.mean())
    uses_mcnemar = sweep.parts == 1 and metric == "accuracy"
    share = sweep.details["test_share"]
    pairs, p_after_bias = [], []
    for first, second in itertools.combinations(contenders, 2):
        leads = sign * (first.scores - second.scores)
        if len(leads) < 2:
            raise BayesbenchError("One test row is too few for a comparison.")
        difference = Difference.of(leads, share / (1 - share) if sweep.parts > 1 else 0.0)
        bias = min(first.bias, max(difference.mean, 0.0))
        test: dict[str, Any] = {"t": difference.t(), "p": difference.p_value()}
        p_after_bias.append(difference.p_value(bias))
        if uses_mcnemar:
            wins, losses = int((leads > 0).sum()), int((leads < 0).sum())
            test = {"only_first": wins, "only_second": losses, "p": statistics.mcnemar(wins, losses)}
            p_after_bias[-1] = statistics.mcnemar(wins - round(bias * len(leads)), losses)
        chances = dict(zip(("p_better", "p_equivalent", "p_worse"), difference.probabilities(rope)))
        pairs.append(
            {"first": first.name, "second": second.name, "difference": sign * difference.mean} | test | chances
        )
    _add_verdicts(pairs, p_after_bias, alpha)
    classifiers = [
        {
            "classifier": each.name,
            "sweep_id": each.ranking.sweep.sweep_id,
            "score": float(each.scores.mean()),
            "raw_best": float(each.ranking.means[each.ranking.winner]),
            "selection_bias": float(each.bias) if np.isfinite(each.bias) else None,
            "configs": each.ranking.sweep.details["grid_size"]
            if each.ranking.sweep.nested
            else len(each.ranking.scored),
            "nested": bool(each.ranking.sweep.nested),
        }
        for each in contenders
    ]
    name = "McNemar's exact test" if uses_mcnemar else "paired t-test" if sweep.parts == 1 else "corrected t-test"
    method = f"{metric} on {dataset}, {sweep.split_text}: {name}, with {rope:g} as practically equivalent"
    conclusion = _conclusion(pairs, f"on {dataset}", contenders[:1])
    return Comparison(metric, [dataset], method, classifiers, pairs, conclusion)


def _across_datasets(table: dict[str, list[Contender]], metric: str, alpha: float) -> Comparison:
    rows = list(table.values())
    sign = rows[0][0].ranking.sign
    gains = sign * np.array([[each.scores.mean() for each in row] for row in rows]).round(12)
    ranks = rankdata(-gains, axis=1).mean(axis=0)
    order = np.argsort(ranks, kind="stable").tolist()
    names = [each.name for each in rows[0]]
    pairs, p_after_bias = [], []
    for first, second in itertools.combinations(order, 2):
        if _signed_ranks(gains[:, first] - gains[:, second]) < 0:
            first, second = second, first
        leads = gains[:, first] - gains[:, second]
        reduced = leads - [min(row[first].bias, 1e9) for row in rows]
        p_after_bias.append(statistics.wilcoxon(reduced) if _signed_ranks(reduced) > 0 else 1.0)
        pairs.append(
            {"first": names[first], "second": names[second], "difference": float(sign * leads.mean())}
            | {"wins": int((leads > 0).sum()), "losses": int((leads < 0).sum()), "p": statistics.wilcoxon(leads)}
        )
    friedman = dict(zip(("statistic", "p"), statistics.friedman(gains))) if len(names) > 2 else None
    _add_verdicts(pairs, p_after_bias, alpha, any_differ=friedman is None or friedman["p"] < alpha)
    classifiers = [
        {
            "classifier": names[at],
            "mean_rank": float(ranks[at]),
            "scores": dict(zip(table, (sign * gains[:, at]).tolist())),
        }
        for at in order
    ]
    overall = (
        f"Friedman's test (chi-square {friedman['statistic']:.2f}, p {friedman['p']:.3g}), then " if friedman else ""
    )
    method = f"{metric} over {len(rows)} data sets: mean ranks, {overall}Wilcoxon tests with Holm's correction"
    leaders = [each for row in rows for each in row if each.name == pairs[0]["first"]]
    conclusion = _conclusion(pairs, f"across these {len(rows)} data sets", leaders)
    if len(pairs) * 2.0 ** (1 - len(rows)) >= alpha:
        conclusion = (
            f"There is no clear difference across these {len(rows)} data sets, which are so few that no ranking of "
            f"{len(names)} classifiers can reach p < {alpha:g}; add data sets, or compare on one with --dataset."
        )
    return Comparison(metric, list(table), method, classifiers, pairs, conclusion, friedman)


def _signed_ranks(leads: np.ndarray) -> float:
    return float(np.sign(leads) @ rankdata(np.abs(leads)))


def _add_verdicts(
    pairs: list[dict[str, Any]], p_after_bias: list[float], alpha: float, any_differ: bool = True
) -> None:
    """A win counts only if it survives taking the leader's selection bias off its lead."""
    adjusted = statistics.holm([pair["p"] for pair in pairs])
    for pair, p, p_reduced in zip(pairs, adjusted, statistics.holm(p_after_bias)):
        pair["p_holm"] = p
        pair["verdict"] = UNCLEAR if p >= alpha or not any_differ else BETTER if p_reduced < alpha else UNSETTLED


def _conclusion(pairs: list[dict[str, Any]], where: str, leader_sweeps: list[Contender]) -> str:
    leader = pairs[0]["first"]
    rivals: dict[str, list[str]] = {BETTER: [], UNCLEAR: [], UNSETTLED: []}
    for pair in pairs:
        if pair["first"] == leader:
            rivals[pair["verdict"]].append(pair["second"])
        elif pair["second"] == leader:
            rivals[UNCLEAR].append(pair["first"])
    beaten, level, unsettled = (_and(names) for names in rivals.values())
    clauses = [f"{leader} is better than {beaten} {where}"] if beaten else []
    if level:
        others = "any of " * (len(rivals[UNCLEAR]) > 1) + level
        clauses.append(f"there is no clear difference between {leader} and {others}" + f" {where}" * (not beaten))
    if not unsettled:
        sentence = "; ".join(clauses) + "."
    else:
        commands = " && ".join(each.nested_command() for each in leader_sweeps if each.bias > 0)
        clauses.append(
            f"the lead of {leader} over {unsettled} is not settled, as it may come from trying more configs; "
            f"to settle it, run: {commands}"
        )
        sentence = "; ".join(clauses)
    return sentence if beaten else sentence[0].upper() + sentence[1:]


def _and(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
