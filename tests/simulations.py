"""Seeded simulations of intervals and tests. The suite runs a short form; the long one is: simulations.py --runs 200"""

import argparse
import logging
import tempfile
from contextlib import chdir
from pathlib import Path

import numpy as np
from scipy.stats import norm
from sklearn import metrics

import bayesbench


def grouped(generator, groups, apart, rows=30):
    """Each group has a class and a centre, and its rows lie close around that."""
    label = np.arange(groups) % 2
    centres = generator.normal(size=(groups, 3)) + np.outer(label, [apart, 0, 0])
    group = np.arange(groups).repeat(rows)
    return centres[group] + 0.15 * generator.normal(size=(len(group), 3)), label[group], group


def independent(generator, rows, positives, apart):
    y = generator.permutation(np.arange(rows) < positives).astype(int)
    return generator.normal(size=(rows, 3)) + np.outer(y, [apart, 0, 0]), y


def fresh_run(*arguments, **options):
    Path("results.db").unlink(missing_ok=True)
    return bayesbench.run(*arguments, jobs=1, **options)


def covers(result, truth):
    low, high = result.winners["interval"][0]
    return low <= truth <= high


def coverage_with_groups(runs, groups, apart):
    generator = np.random.default_rng(groups)
    fresh_X, fresh_y, _ = grouped(generator, 4000, apart, rows=2)
    covered = []
    for _ in range(runs):
        X, y, group = grouped(generator, groups, apart)
        result = fresh_run("lda", (X, y), {"gamma": [0, 0.5, 1]}, group=group)
        covered.append(covers(result, result.best_estimator.score(fresh_X, fresh_y)))
    return np.mean(covered)


def coverage_with_a_rare_class(runs, positives, metric, apart=2.0):
    generator = np.random.default_rng(positives)
    fresh_X, fresh_y = independent(generator, 10_000, 5000, apart)
    covered = []
    for _ in range(runs):
        result = fresh_run("lda", independent(generator, 200, positives, apart), {"gamma": [0, 0.5, 1]}, metric=metric)
        if metric == "roc_auc":
            truth = metrics.roc_auc_score(fresh_y, result.best_estimator.predict_proba(fresh_X)[:, 1])
        else:
            truth = metrics.balanced_accuracy_score(fresh_y, result.best_estimator.predict(fresh_X))
        covered.append(covers(result, truth))
    return np.mean(covered)


def width_ratio(accuracy, seed=0):
    """With 100 groups of independent rows, over the width without --group."""
    table = independent(np.random.default_rng(seed), 3000, 1500, 2 * norm.ppf(accuracy))
    widths = [
        np.ptp(fresh_run("lda", table, group=each).winners["interval"][0]) for each in (np.arange(3000) // 30, None)
    ]
    return widths[0] / widths[1]


def false_wins(runs, kind):
    """How often `compare` finds a classifier better on pure noise."""
    generator, wins = np.random.default_rng(1), []
    for _ in range(runs):
        if kind == "test column":
            X, y, group = grouped(generator, 40, 0)
            fresh_run(["lda", "qdf"], (X, y), {"gamma": 0}, group=group, fold_column=np.where(group < 20, -1, 0))
        elif kind == "groups left out":
            X, y, group = grouped(generator, 20, 0)
            fresh_run(["lda", "majority"], (X, y), {"gamma": 0}, group=group, cv="loo")
        else:
            fresh_run(["lda", "majority"], independent(generator, 40, 20, 0), {"gamma": 0}, cv="loo")
        wins.append(bayesbench.compare().pairs[0]["verdict"] == "better")
    return np.mean(wins)


def false_discoveries(runs, permutations=39):
    """How often the permutation test gives p < 0.05 on pure noise."""
    generator = np.random.default_rng(2)
    tables = (independent(generator, 40, 20, 0) for _ in range(runs))
    results = (fresh_run("mqdf1", table, {"h": [0.1, 1, 3]}, folds=2, permutations=permutations) for table in tables)
    return np.mean([result.winners["permutation_p"][0] < 0.05 for result in results])


def main(runs):
    for groups, apart in ((10, 4), (20, 4), (20, 2), (20, 0)):
        print(f"Coverage with {groups} groups, {apart} apart: {coverage_with_groups(runs, groups, apart):.1%}")
    for metric, positives in [(m, p) for m in ("balanced_accuracy", "roc_auc") for p in (5, 10, 100)]:
        print(f"Coverage of {metric}, {positives} positives: {coverage_with_a_rare_class(runs, positives, metric):.1%}")
    for accuracy in (0.7, 0.9, 0.99, 0.9999):
        print(f"Width with groups over that without, at an accuracy of {accuracy}: {width_ratio(accuracy):.2f}")
    for kind in ("test column", "groups left out", "rows left out"):
        print(f"False wins on noise, {kind}: {false_wins(runs, kind):.1%}")
    print(f"Permutation p below 0.05 on noise: {false_discoveries(runs):.1%}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    logging.getLogger("bayesbench").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main(parser.parse_args().runs)
