"""Single operations beside the best peer for each."""

import shutil
import subprocess
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

import bayesbench_classifiers as ours
from bayesbench.data.load import load_data
from bayesbench.options import Options
from bayesbench.runner.pool import open_pool
from bayesbench.sweep.planning import plan_sweeps
from measure import BAYESBENCH, Row, Unavailable, call, fashion, fresh_store, process, table
from peers import KernelDensities, Parzen

_MASS = """
suppressMessages(library(MASS)); table <- read.csv("letter.csv"); X <- as.matrix(table[, -17]); y <- factor(table[, 17])
fit <- function() {model}(X, y, CV = TRUE)
writeLines(colnames(fit()$posterior)[max.col(fit()$posterior, "first")], "mass.txt")
cat(median(replicate(9, system.time(fit())[["elapsed"]])))
"""


def _fit_and_predict(model, X, y, Z, runs=3):
    with warnings.catch_warnings(action="ignore"):
        return call(lambda: model.fit(X, y).predict(Z), runs)


def fashion_fits():
    X, y, Z, _ = fashion()
    X, Z = X.astype(float), Z.astype(float)
    seconds, predicted = _fit_and_predict(ours.LDA(), X, y, Z, runs=5)
    peers = {
        name: _fit_and_predict(LinearDiscriminantAnalysis(solver=name), X, y, Z) for name in ("lsqr", "eigen", "svd")
    }
    fastest = min(peers, key=lambda name: peers[name][0])
    assert np.array_equal(predicted, peers[fastest][1])  # With classes of one size, the divisor changes no label.
    yield Row(
        "`lda`, fit and predict on Fashion-MNIST", seconds, peers[fastest][0], 2, note=f"peer's solver: {fastest}"
    )
    seconds, _ = _fit_and_predict(ours.MQDF1(h=40), X, y, Z, runs=5)
    models = {
        "svd": QuadraticDiscriminantAnalysis(reg_param=0.5),
        "eigen": QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.5),
    }
    times = {name: _fit_and_predict(model, X, y, Z)[0] for name, model in models.items()}
    fastest = min(times, key=times.get)
    yield Row("`mqdf1`, the same, beside regularised QDA", seconds, times[fastest], 2, note=f"peer's solver: {fastest}")


def parzen_fit():
    X, y = table("satellite")
    split = X[:4435], y[:4435], X[4435:]
    seconds, predicted = _fit_and_predict(ours.Parzen(h=8), *split, runs=9)
    assert np.array_equal(predicted, Parzen(h=8).fit(*split[:2]).predict(split[2]))
    yield Row("`parzen`, fit and predict on satellite", seconds, _fit_and_predict(KernelDensities(h=8), *split)[0], 3)


def _compute(plan):
    units = plan.job.units(plan.configs, np.ones((1, 1), dtype=bool))
    with open_pool(plan.job, units, None, None) as pool:
        return pool.submit(units[0]).result()[0][0]


def leave_one_out_beside_mass():
    if not shutil.which("Rscript"):
        raise Unavailable("needs Debian's r-cran-mass")
    X, y = table("letter")
    pd.DataFrame(X).assign(label=y).to_csv("letter.csv", index=False)
    for plugin, model, params in (("lda", "lda", {"gamma": 0}), ("qdf", "qda", {})):
        peer = float(subprocess.check_output(["Rscript", "-e", _MASS.format(model=model)], text=True))
        # MASS keeps the priors of all rows in every fold, so both sides get that vector.
        priors = [np.unique(y, return_counts=True)[1].tolist()]
        [plan] = plan_sweeps(Options(plugin, "letter", params | {"priors": priors}, cv="loo"))
        seconds, trial = call(partial(_compute, plan), runs=9)
        predicted = plan.data.classes[np.frombuffer(trial.predicted, np.uint8)]
        assert predicted.tolist() == Path("mass.txt").read_text().split()
        yield Row(f"`{plugin}`, leave-one-out on letter, computing only, beside MASS", seconds, peer, 2)


def start_up():
    fresh_store()
    process(BAYESBENCH, "run", "--plugin", "mqdf2", runs=1)
    peer, _ = process(sys.executable, "-c", "import sklearn.model_selection", runs=9)
    for words in (["--help"], ["list"], ["sql", "SELECT * FROM summary LIMIT 5"]):
        seconds, megabytes = process(BAYESBENCH, *words, runs=9)
        yield Row(f"`{words[0]}`, beside importing scikit-learn", seconds, peer, 2, megabytes)


def big_csv():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(1_000_000, 10)).round(6)).add_prefix("x")
    frame.assign(label=generator.choice(["oak", "elm", "ash"], len(frame))).to_csv("big.csv", index=False)
    seconds, _ = call(lambda: load_data("big.csv", Options()))
    peer, _ = call(lambda: pd.read_csv("big.csv"))
    yield Row("Loading a million-row CSV, beside `read_csv`", seconds, peer, note=f"{seconds / peer:.2f} of its time")


ROWS = [fashion_fits, parzen_fit, leave_one_out_beside_mass, start_up, big_csv]
