"""Single operations beside the best peer for each."""

import shutil
import subprocess
import sys
import warnings
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

import bayesbench_classifiers as ours
from bayesbench.data.load import load_data
from bayesbench.data.reading import Reading
from bayesbench.experiment.options import make_study
from bayesbench.experiment.plan import plan_sweeps
from bayesbench.runner.job import Job, Unit
from bayesbench.runner.pool import LocalPool
from measure import BAYESBENCH, Row, Unavailable, call, fashion, fresh_store, process, side_by_side, table
from peers import KernelDensities, Parzen

_MASS = """
suppressMessages(library(MASS)); table <- read.csv("letter.csv"); X <- as.matrix(table[, -17]); y <- factor(table[, 17])
fit <- function() {model}(X, y, CV = TRUE)
writeLines(colnames(fit()$posterior)[max.col(fit()$posterior, "first")], "mass.txt")
cat(median(replicate(9, system.time(fit())[["elapsed"]])))
"""


def _fit_and_predict(model, X, y, Z):
    with warnings.catch_warnings(action="ignore"):
        return model.fit(X, y).predict(Z)


def fashion_fits():
    X, y, Z, _ = fashion()
    X, Z = X.astype(float), Z.astype(float)
    linear = {name: LinearDiscriminantAnalysis(solver=name) for name in ("lsqr", "eigen", "svd")}
    quadratic = {
        "svd": QuadraticDiscriminantAnalysis(reg_param=0.5),
        "eigen": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.5),
    }
    for title, model, peers in [
        ("`lda`, fit and predict on Fashion-MNIST", ours.LDA(), linear),
        ("`mqdf1`, the same, beside regularised QDA", ours.MQDF1(h=40), quadratic),
    ]:
        work = {name: partial(_fit_and_predict, each, X, y, Z) for name, each in (peers | {"ours": model}).items()}
        fastest = min(peers, key=lambda name: call(work[name], 1)[0])
        if peers is linear:  # With classes of one size, the divisor changes no label.
            assert np.array_equal(work["ours"](), work[fastest]())
        yield Row(title, *side_by_side(work["ours"], work[fastest], rounds=3), note=f"peer's solver: {fastest}")


def parzen_fit():
    X, y = table("satellite")
    split = X[:4435], y[:4435], X[4435:]
    own, exact, peer = (partial(_fit_and_predict, kind(h=8), *split) for kind in (ours.Parzen, Parzen, KernelDensities))
    assert np.array_equal(own(), exact())
    yield Row("`parzen`, fit and predict on satellite", *side_by_side(own, peer, rounds=5))


def _compute(plan):
    job = Job(plan.method, plan.data.table, plan.data.y, plan.classes, plan.split)
    with closing(LocalPool(2)) as pool:
        return pool.submit(job, Unit(0, [0], plan.grid.configs)).result().predictions


def leave_one_out_beside_mass():
    if not shutil.which("Rscript"):
        raise Unavailable("needs Debian's r-cran-mass")
    X, y = table("letter")
    pd.DataFrame(X).assign(label=y).to_csv("letter.csv", index=False)
    options = {"dataset": "letter", "cv": "loo"}
    for plugin, model, params in (("lda", "lda", {"gamma": 0}), ("qdf", "qda", {})):
        peer = float(subprocess.check_output(["Rscript", "-e", _MASS.format(model=model)], text=True))
        # MASS keeps the priors of all rows in every fold, so both sides get that vector.
        priors = [np.unique(y, return_counts=True)[1].tolist()]
        [plan] = plan_sweeps(make_study(options | {"plugin": plugin, "params": params | {"priors": priors}}, None))
        seconds, predictions = call(partial(_compute, plan), runs=9)
        predicted = plan.data.classes[predictions.predicted[0]]
        assert predicted.tolist() == Path("mass.txt").read_text().split()
        yield Row(f"`{plugin}`, leave-one-out on letter, computing only, beside MASS", seconds, peer)


def start_up():
    fresh_store()
    process(BAYESBENCH, "run", "--plugin", "mqdf2", runs=1)
    peer, _ = process(sys.executable, "-c", "import sklearn.model_selection", runs=9)
    for words in (["--help"], ["list"], ["sql", "SELECT * FROM summary LIMIT 5"]):
        seconds, megabytes = process(BAYESBENCH, *words, runs=9)
        yield Row(f"`{words[0]}`, beside importing scikit-learn", seconds, peer, megabytes)


def big_csv():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(1_000_000, 10)).round(6)).add_prefix("x")
    frame.assign(label=generator.choice(["oak", "elm", "ash"], len(frame))).to_csv("big.csv", index=False)
    seconds, peer = side_by_side(lambda: load_data("big.csv", Reading()), lambda: pd.read_csv("big.csv"), rounds=15)
    yield Row("Loading a million-row CSV, beside `read_csv`", seconds, peer, note=f"{seconds / peer:.2f} of its time")


ROWS = [fashion_fits, parzen_fit, leave_one_out_beside_mass, start_up, big_csv]
