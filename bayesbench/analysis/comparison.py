"""Does one classifier really beat another?"""

import itertools
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, NotRequired, TypedDict

import numpy as np
from scipy.stats import rankdata

from bayesbench.analysis import statistics
from bayesbench.analysis.contenders import Contender, Field, run_command
from bayesbench.analysis.held_out import observations
from bayesbench.analysis.score_table import ScoreTable, left_out
from bayesbench.analysis.standing import baseline_predictions
from bayesbench.analysis.statistics import Difference
from bayesbench.errors import BayesbenchError

Verdict = Literal["better", "no clear difference", "not settled"]
_WORSE_THAN_ANY = 1e100


class OnOneDataset(TypedDict):
    classifier: str
    sweep_id: int
    score: float
    """The result: the corrected score or, where `corrected` is None, the raw one. The rest is its working."""
    interval: list[float] | None
    corrected: float | None
    raw_best: float
    selection_bias: float | None
    held_out: float
    """At configs that were chosen on other rows. The tests run on this."""
    configs: int
    nested: bool


class AcrossDatasets(TypedDict):
    classifier: str
    mean_rank: float
    scores: dict[str, float | None]
    failed_on: list[str]


class Pair(TypedDict):
    first: str
    second: str
    difference: float | None
    t: NotRequired[float]
    only_first: NotRequired[int]
    only_second: NotRequired[int]
    wins: NotRequired[int]
    losses: NotRequired[int]
    p: float
    p_better: NotRequired[float]
    p_equivalent: NotRequired[float]
    p_worse: NotRequired[float]
    p_holm: NotRequired[float]
    verdict: NotRequired[Verdict]


class Friedman(TypedDict):
    statistic: float
    p: float


@dataclass
class Comparison:
    """`classifiers` and `pairs` are tables as lists of rows, best first."""

    metric: str
    datasets: list[str]
    method: str
    classifiers: list[OnOneDataset] | list[AcrossDatasets]
    pairs: list[Pair]
    conclusion: str
    friedman: Friedman | None = None
    notes: list[str] = field(default_factory=list)


class _Tested(NamedTuple):
    pair: Pair
    p_of_real_lead: float
    """For a lead in the first one's favour that is no artefact of the folds."""
    p_after_bias: float
    """With the leader's selection bias taken off too."""


def compare(contenders: Field, rope: float = 0.01, alpha: float = 0.05) -> Comparison:
    if not (0 <= rope < np.inf and 0 < alpha < 1):
        raise BayesbenchError("--rope must be at least 0, and --alpha between 0 and 1.")
    table = ScoreTable.of(contenders, fewest=2)
    if len(table.datasets) > 1:
        comparison = _across_datasets(table, alpha)
        comparison.notes = table.notes + table.failure_notes
        return comparison
    row = table.cells[0] if table.cells else []
    notes = table.notes + [left_out(each) for each in row if each.has_failed]
    if len(scored := [each for each in row if not each.has_failed]) < 2:
        raise BayesbenchError(" ".join(["A comparison needs two classifiers scored on the same data set.", *notes]))
    comparison = _on_one_dataset(table.datasets[0], scored, rope, alpha)
    comparison.notes = notes + list(dict.fromkeys(filter(None, (each.standing.correction.note for each in scored))))
    return comparison


def _on_one_dataset(dataset: str, contenders: list[Contender], rope: float, alpha: float) -> Comparison:
    contenders = sorted(contenders, key=lambda each: -each.standing.gain)
    ranking, sweep = contenders[0].ranking, contenders[0].sweep
    has_groups = contenders[0].reader.rows.groups is not None
    by_mcnemar = sweep.parts == 1 and ranking.metric == "accuracy" and not has_groups
    tested = [_test_pair(first, second, by_mcnemar, rope) for first, second in itertools.combinations(contenders, 2)]
    pairs = _with_verdicts(tested, alpha)
    if by_mcnemar:
        test = "McNemar's exact test"
    elif sweep.parts == 1:
        test = f"paired t-test over the {'groups' if has_groups else 'rows'}"
    else:
        test = "corrected t-test on the jackknife of the pooled folds" if ranking.is_pooled else "corrected t-test"
    method = f"{ranking.metric} on {dataset}, {sweep.split_text}: {test}, with {rope:g} as practically equivalent"
    conclusion = _conclusion(pairs, contenders[0].name, f"on {dataset}", contenders[:1])
    return Comparison(ranking.metric, [dataset], method, list(map(_describe, contenders)), pairs, conclusion)


def _describe(contender: Contender) -> OnOneDataset:
    standing, ranking, sweep = contender.standing, contender.ranking, contender.sweep
    assert standing.score is not None
    return OnOneDataset(
        classifier=contender.name,
        sweep_id=sweep.sweep_id,
        score=standing.score,
        interval=standing.correction.interval and list(standing.correction.interval),
        corrected=standing.correction.score,
        raw_best=ranking.raw,
        selection_bias=standing.bias if standing.is_corrected else None,
        held_out=float(contender.held_out.mean()),
        configs=sweep.grid_size if sweep.nested else int(ranking.scores.is_whole.sum()),
        nested=sweep.nested,
    )


def _test_pair(first: Contender, second: Contender, by_mcnemar: bool, rope: float) -> _Tested:
    sign, overlap = first.ranking.sign, first.sweep.overlap
    leads = sign * (first.held_out - second.held_out)
    if len(leads) < 2:
        raise BayesbenchError("One test row or group is too few for a comparison.")

    def p_value(leads: np.ndarray, handicap: float = 0.0) -> float:
        """Two-sided, but 1 for a lead that the handicap uses up."""
        if leads.mean() <= handicap:
            return 1.0
        if by_mcnemar:
            return statistics.mcnemar(int((leads > 0).sum()) - round(handicap * len(leads)), int((leads < 0).sum()))
        return Difference.of(leads, overlap).p_value(handicap)

    rivals = [leads]
    if _may_be_an_artefact(first, second):
        rivals.append(
            sign * (first.held_out - observations(first.reader, first.ranking, baseline_predictions(first.reader)))
        )
    difference = Difference.of(leads, overlap)
    names = first.name, second.name
    in_own_units = round(sign * difference.mean, 15) + 0.0  # Equal scores can differ in their last bits.
    if by_mcnemar:
        wins, losses = int((leads > 0).sum()), int((leads < 0).sum())
        p = statistics.mcnemar(wins, losses)
        pair = Pair(first=names[0], second=names[1], difference=in_own_units, only_first=wins, only_second=losses, p=p)
    else:
        pair = Pair(first=names[0], second=names[1], difference=in_own_units, t=difference.t(), p=difference.p_value())
    pair["p_better"], pair["p_equivalent"], pair["p_worse"] = difference.probabilities(rope)
    return _Tested(pair, max(map(p_value, rivals)), max(p_value(each, first.standing.bias) for each in rivals))


def _may_be_an_artefact(first: Contender, second: Contender) -> bool:
    """Holding rows out lowers their own class's share, so a learned prior votes against them.

    That can push a classifier below the baseline, unless the folds keep the shares. A win must then beat the
    baseline too.
    """
    if first.sweep.cv in ("stratified", "test") or not second.standing.is_below_baseline:
        return False
    predicted = first.reader.predictions([first.ranking.scores.config_ids[first.ranking.winner]]).predicted
    is_the_baseline = (predicted == first.reader.split.class_sizes.argmax()).all()
    return not is_the_baseline


def _across_datasets(table: ScoreTable, alpha: float) -> Comparison:
    gains, count, metric = table.gains.clip(min=-_WORSE_THAN_ANY), len(table.datasets), table.cells[0][0].ranking.metric
    tested = []
    for first, second in itertools.combinations(table.order, 2):
        if _signed_ranks(gains[:, first] - gains[:, second]) < 0:
            first, second = second, first
        tested.append(_test_across(table, gains, first, second))
    friedman = None
    if len(table.names) > 2:
        statistic, p = statistics.friedman(gains)
        friedman = Friedman(statistic=statistic, p=p)
    pairs = _with_verdicts(tested, alpha, any_differ=friedman is None or friedman["p"] < alpha)
    classifiers = [
        AcrossDatasets(
            classifier=table.names[at],
            mean_rank=float(table.mean_ranks[at]),
            scores={dataset: row[at].standing.score for dataset, row in zip(table.datasets, table.cells)},
            failed_on=table.failures(at),
        )
        for at in table.order
    ]
    overall = (
        f"Friedman's test (chi-square {friedman['statistic']:.2f}, p {friedman['p']:.3g}), then " if friedman else ""
    )
    method = f"{metric} over {count} data sets: mean ranks, {overall}Wilcoxon tests with Holm's correction"
    leader = table.order[0]
    conclusion = _conclusion(
        pairs, table.names[leader], f"across these {count} data sets", [row[leader] for row in table.cells]
    )
    if len(pairs) * 2.0 ** (1 - count) >= alpha:
        conclusion = (
            f"There is no clear difference across these {count} data sets, which are so few that no ranking of "
            f"{len(table.names)} classifiers can reach p < {alpha:g}; add data sets, or compare on one with --dataset."
        )
    return Comparison(metric, table.datasets, method, classifiers, pairs, conclusion, friedman)


def _test_across(table: ScoreTable, gains: np.ndarray, first: int, second: int) -> _Tested:
    def p_value(leads: np.ndarray) -> float:
        return statistics.wilcoxon(leads) if _signed_ranks(leads) > 0 else 1.0

    leads = gains[:, first] - gains[:, second]
    real_leads, biases = leads.copy(), np.zeros(len(leads))
    for at, row in enumerate(table.cells):
        if row[first].has_failed or row[second].has_failed:
            continue
        biases[at], baseline = min(row[first].standing.bias, 1e9), row[first].standing.baseline
        if baseline is not None and _may_be_an_artefact(row[first], row[second]):
            real_leads[at] = gains[at, first] - table.sign * baseline
    both_scored = np.isfinite(table.gains[:, [first, second]]).all(axis=1)
    pair = Pair(
        first=table.names[first],
        second=table.names[second],
        difference=float(table.sign * leads[both_scored].mean()) if both_scored.any() else None,
        wins=int((leads > 0).sum()),
        losses=int((leads < 0).sum()),
        p=statistics.wilcoxon(leads),
    )
    return _Tested(pair, p_value(real_leads), p_value(real_leads - biases))


def _signed_ranks(leads: np.ndarray) -> float:
    return float(np.sign(leads) @ rankdata(np.abs(leads)))


def _with_verdicts(tested: list[_Tested], alpha: float, any_differ: bool = True) -> list[Pair]:
    """A win counts only if it survives taking the leader's selection bias off its lead."""
    pairs = [each.pair for each in tested]
    plain = statistics.holm([pair["p"] for pair in pairs])
    real = statistics.holm([each.p_of_real_lead for each in tested])
    after_bias = statistics.holm([each.p_after_bias for each in tested])
    for at, pair in enumerate(pairs):
        pair["p_holm"] = plain[at]
        if max(plain[at], real[at]) >= alpha or not any_differ:
            pair["verdict"] = "no clear difference"
        else:
            pair["verdict"] = "better" if after_bias[at] < alpha else "not settled"
    return pairs


def _conclusion(pairs: list[Pair], leader: str, where: str, its_sweeps: list[Contender]) -> str:
    rivals: dict[Verdict, list[str]] = {"better": [], "no clear difference": [], "not settled": []}
    beaten_by: list[str] = []
    for pair in pairs:
        if pair["first"] == leader:
            rivals[pair["verdict"]].append(pair["second"])
        elif pair["second"] == leader:
            (beaten_by if pair["verdict"] == "better" else rivals["no clear difference"]).append(pair["first"])
    beaten, level, unsettled = rivals.values()
    clauses = [f"{leader} is better than {_and(beaten)} {where}"] if beaten else []
    if beaten_by:
        clauses.append(f"{leader} has the best mean rank, but taken alone loses to {_and(beaten_by)}")
    if level:
        others = f"any of {_and(level)}" if len(level) > 1 else level[0]
        clauses.append(f"there is no clear difference between {leader} and {others}{'' if beaten else f' {where}'}")
    if unsettled:
        biased = [each for each in its_sweeps if not each.has_failed and each.standing.bias > 0]
        commands = [run_command(each.ranking, each.reader.store.path, nested=True) for each in biased]
        remedy = f"run: {' && '.join(commands)}" if len(commands) <= 3 else "run it again with --nested."
        clauses.append(
            f"the lead of {leader} over {_and(unsettled)} is not settled, as it may come from trying more configs; "
            f"to settle it, {remedy}"
        )
    sentence = "; ".join(clauses) + ("" if unsettled else ".")
    return sentence if beaten or beaten_by else sentence[0].upper() + sentence[1:]


def _and(names: list[str]) -> str:
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
