"""Each classifier's scores for a comparison, at configs that were not chosen on the rows being scored."""

import json
import shlex
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayesbench.analysis.correction import correct
from bayesbench.analysis.resampling import NotRecomputable, Rescorer
from bayesbench.analysis.winner import Ranking
from bayesbench.errors import BayesbenchError
from bayesbench.experiment.grid import grid_digest
from bayesbench.metrics import pick_best
from bayesbench.store import catalog
from bayesbench.store.catalog import Sweep
from bayesbench.store.connection import Store, store_path
from bayesbench.store.reading import read_scores, read_tested

_PARTS_OF_ONE_FOLD = 5


@dataclass
class Contender:
    name: str
    store: Store
    ranking: Ranking

    @cached_property
    def scores(self) -> np.ndarray:
        """A score per fold; or, where there is one fold, a value per test row."""
        ranking, sweep = self.ranking, self.ranking.sweep
        if sweep.parts == 1:
            return self._row_values()
        values = ranking.values[ranking.scored]
        losses = ranking.scores.values.get("log_loss", ranking.values * np.nan)[ranking.scored]
        scores = np.empty(sweep.parts)
        for part in range(sweep.parts):
            first = part - part % sweep.folds
            others = [each for each in range(first, first + sweep.folds) if each != part]
            best = pick_best(values[:, others].mean(axis=1), ranking.sign > 0, losses[:, others].mean(axis=1))
            scores[part] = values[best, part]
        return scores

    def _row_values(self) -> np.ndarray:
        ranking = self.ranking
        tested = read_tested(self.store, ranking.sweep.split_id)
        try:
            rescorer = Rescorer(self.store, ranking, tested)
            if not rescorer.is_mean:
                raise NotRecomputable(f"{ranking.metric} is not a mean over rows; use accuracy, or k folds.")
            loaded = rescorer.load(ranking.scored)
        except NotRecomputable as error:
            raise BayesbenchError(f"With {ranking.sweep.split_text}, rows are compared one by one. {error}") from error
        part = np.random.default_rng(ranking.sweep.seed).permutation(len(tested.part)) % _PARTS_OF_ONE_FOLD
        gains = ranking.sign * rescorer.score(loaded, part != np.arange(_PARTS_OF_ONE_FOLD)[:, None])
        return np.asarray(loaded[gains.argmax(axis=1)[part], np.arange(len(part))], dtype=float)

    @cached_property
    def bias(self) -> float:
        """Raw minus corrected, towards the better side. Infinite where it can't be known."""
        ranking = self.ranking
        if len(ranking.scored) == 1:
            return 0.0
        corrected = correct(self.store, ranking).score
        return np.inf if corrected is None else max(0.0, ranking.sign * (ranking.means[ranking.winner] - corrected))

    def nested_command(self) -> str:
        sweep, configs = self.ranking.sweep, self.ranking.scores.configs
        words = ["bayesbench", "run", *sweep.details["arguments"]]
        for name in dict.fromkeys(name for config in configs for name in config):
            values = dict.fromkeys(json.dumps(each[name], separators=(",", ":")) for each in configs if name in each)
            words += ["--param", f"{name}={','.join(values)}"]
        words += ["--metric", self.ranking.metric] * (self.ranking.metric != "accuracy")
        words += ["--train-size", str(sweep.train_size)] * (sweep.train_size is not None)
        words += ["--db", str(self.store.path)] * (self.store.path != store_path(None))
        return shlex.join([*words, "--nested"])


def gather(store: Store, sweeps: list[Sweep], metric: str) -> tuple[dict[str, list[Contender]], list[str]]:
    """For each data set, one contender per classifier, all on the same folds. Also notes on what was left out."""
    whole = [sweep for sweep in sweeps if sweep.train_size is None]
    by_dataset: dict[str, dict[int, list[Sweep]]] = defaultdict(lambda: defaultdict(list))
    # The same rows may be stored under two names.
    names = {sweep.data: sweep.dataset for sweep in reversed(sweeps)}
    compared = whole if len(whole) > 1 else sweeps
    latest = {names[sweep.data]: sweep.data for sweep in sorted(compared, key=lambda each: each.used_at)}
    newest = {each.details.get("plugin"): each for each in sorted(catalog.sweeps(store), key=lambda s: s.used_at)}
    gathered, notes = {}, []
    for sweep in compared:
        if sweep.data == latest[names[sweep.data]]:
            by_dataset[names[sweep.data]][sweep.split_id].append(sweep)
        else:
            notes.append(f"Left out {sweep.title} (sweep {sweep.sweep_id}): the data has changed since.")
    for dataset, splits in by_dataset.items():
        models = {sweep.model for each in splits.values() for sweep in each}
        shared = [each for each in splits.values() if {sweep.model for sweep in each} == models]
        if not shared or (len(models) == 1 < len(splits) and len(sweeps) == 2):
            listed = "; ".join(
                f"sweep {s.sweep_id}, {s.model}: {s.split_text}" for each in splits.values() for s in each
            )
            raise BayesbenchError(
                f"The sweeps on {dataset} were scored on different folds or rows, so they can't be compared "
                f"({listed}). Run them with the same split, or pick some with --plugin or --sweep."
            )
        chosen = max(shared, key=lambda each: max(sweep.used_at for sweep in each))
        if len(splits) > 1:
            notes.append(
                f"{dataset} is stored under several splits; this is the latest that all share: {chosen[0].split_text}."
            )
        gathered[dataset] = _contenders(store, chosen, metric, newest, notes)
    return gathered, notes


def _contenders(
    store: Store, sweeps: list[Sweep], metric: str, newest: dict[str | None, Sweep], notes: list[str]
) -> list[Contender]:
    """`newest` holds each plugin's last used sweep in the whole store."""
    rankings: dict[tuple[object, ...], Ranking] = {}
    # Later ones replace earlier ones, so that the newest nested sweep stands for its classifier.
    for sweep in sorted(sweeps, key=lambda each: (each.nested, each.used_at)):
        ranking = Ranking(sweep, read_scores(store, sweep), metric)
        if ranking.best is None:
            notes.append(f"Left out {sweep.title} (sweep {sweep.sweep_id}): no config has {metric} on every fold.")
            continue
        if not sweep.complete:
            notes.append(f"{sweep.title} (sweep {sweep.sweep_id}): only configs with every fold count.")
        key = sweep.lineage, sweep.train_size, sweep.current or sweep.sweep_id
        if (plain := rankings.get(key)) and _outdates(plain, sweep):
            notes.append(f"Left out {sweep.title} (sweep {sweep.sweep_id}): it has an earlier, different grid.")
            continue
        if sweep.current and (plugin := sweep.details.get("plugin")) and newest[plugin].code != sweep.code:
            notes.append(
                f"{sweep.title} (sweep {sweep.sweep_id}) has older code than sweep {newest[plugin].sweep_id}, "
                "which is on other data or folds. Run it again to compare the new code."
            )
        rankings[key] = ranking
    names = {
        each.sweep.sweep_id: each.sweep.model + f" [{each.sweep.marks}]" * (each.sweep.train_size is not None)
        for each in rankings.values()
    }
    uses = Counter(names.values())
    names = {sweep_id: name + f" #{sweep_id}" * (uses[name] > 1) for sweep_id, name in names.items()}
    return [
        Contender(names[each.sweep.sweep_id], store, each)
        for each in sorted(rankings.values(), key=lambda each: each.sweep.sweep_id)
    ]


def _outdates(plain: Ranking, nested: Sweep) -> bool:
    if plain.sweep.nested or plain.sweep.used_at < nested.used_at:
        return False
    return nested.details.get("nested_grid") not in (None, grid_digest(plain.scores.configs))
