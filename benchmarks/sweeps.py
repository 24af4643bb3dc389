"""Whole sweeps beside GridSearchCV."""

import json
import statistics
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_predict

import bayesbench
import grid_search
from measure import BAYESBENCH, Row, call, fashion, first_release, fresh_store, once, process, side_by_side, table
from peers import ESTIMATORS, NUMBERS

BIG_GRID = {"h": "log:0.1:5:100", "k": "1:16"}
BANDWIDTHS = {"h": "log:0.1:7:25"}
_IMPORTS = "import gc; gc.disable(); import pandas, sklearn.model_selection, sqlalchemy; gc.freeze()"
_NESTED = """
import logging, pathlib, time, bayesbench
logging.getLogger("bayesbench").setLevel(logging.ERROR)
pathlib.Path("results.db").unlink(missing_ok=True)
bayesbench.run("lda", "iris", db="results.db")
start = time.perf_counter()
summary = bayesbench.run("lda", "embedded.npz", repeats=5, nested=True, db="results.db").summary
print(time.perf_counter() - start, summary[summary["metric"] == "accuracy"]["mean"].max())
"""


def run_command(plugin, dataset, params, *more):
    written = [word for name, values in params.items() for word in ("--param", f"{name}={values}")]
    return BAYESBENCH, "run", "--plugin", plugin, "--dataset", dataset, *written, *more


def run_afresh(*arguments, **options):
    fresh_store()
    return bayesbench.run(*arguments, db="results.db", **options)


def stored_configs():
    rows = bayesbench.sql("SELECT params FROM summary WHERE metric = 'accuracy' ORDER BY config_id", "results.db")
    return [json.loads(params) for params in rows["params"]]


def check_agreement(model, X, y, configs):
    """The stored predictions equal the peer's on the same folds, at the first, middle and last config."""
    stored = bayesbench.load("results.db")
    for config in (configs[0], configs[len(configs) // 2], configs[-1]):
        peer = ESTIMATORS[model]().set_params(**grid_search.peer_params(model, config))
        expected = cross_val_predict(peer, X, y, cv=grid_search.FOLDS, n_jobs=2).astype(str)
        same = stored.predictions(config).sort_values("sample")["predicted"].to_numpy() == expected
        # Letter's whole numbers make exact ties, which the peers break by rounding or by search order.
        if model == "parzen" and not same.all():
            ranked = np.sort(cross_val_predict(peer, X, y, cv=grid_search.FOLDS, method="predict_proba", n_jobs=2))
            same |= ranked[:, -1] - ranked[:, -2] < 1e-9
        assert same.mean() >= (0.97 if model == "knn" else 1), (model, config, same.mean())


def sweep(title, plugin, dataset, params, every=1, preprocess=None):
    """With `every`, the peer runs each n-th config. Its start-up is measured apart, and counted once."""
    X, y = table(dataset)
    model, steps = (f"{preprocess},{plugin}", ["--preprocess", preprocess]) if preprocess else (plugin, [])
    ours = partial(run_afresh, plugin, dataset, params, preprocess=preprocess)
    before, _ = call(ours, runs=2)
    configs = stored_configs()
    check_agreement(model, X, y, configs)

    part = configs[every // 2 :: every]
    first, _ = call(partial(grid_search.search, model, X, y, part[:1]), runs=1)
    peer = once(partial(grid_search.search, model, X, y, part)) * len(configs) / len(part)
    seconds = (before + statistics.median(once(ours) for _ in range(2))) / 2

    np.savez("peer.npz", X=X, y=y)
    start_up = process(sys.executable, grid_search.__file__, model, "peer.npz", json.dumps(part[:1]), runs=1)[0] - first
    whole, megabytes = process(*run_command(plugin, dataset, params, *steps), runs=2, before=fresh_store)
    note = f"peer scaled from {len(part)} configs" if every > 1 else ""
    return Row(title, seconds, peer, megabytes, note, (whole, peer + start_up))


def mqdf2_letter():
    row = sweep("`mqdf2`, letter, 1,600 configs", "mqdf2", "letter", BIG_GRID, every=19)
    row.note += f"; {Path('results.db').stat().st_size / 32e6:.2f} bytes a prediction"
    yield row
    again, megabytes = process(*run_command("mqdf2", "letter", BIG_GRID))
    imports, _ = process(sys.executable, "-c", _IMPORTS)
    yield Row(
        "The same command again, all reused", again, megabytes=megabytes, note=f"{imports:.2f} s of it is imports"
    )
    correction, _ = call(lambda: bayesbench.load("results.db").sweeps[0].standing)
    yield Row("Loading it, with its bias correction", correction)
    query = "SELECT count(*), sum(correct), max(predicted), avg(confidence) FROM predictions"
    one, found = call(lambda: bayesbench.sql(f"{query} WHERE config_id = 800", "results.db"))
    assert found.iloc[0, 0] == 20_000
    scan, _ = process(BAYESBENCH, "sql", query, runs=1)
    yield Row("One config's predictions of 32 million, beside a full scan", one, scan)
    one, _ = call(lambda: bayesbench.sql(f"{query} WHERE sample = 1234", "results.db"))
    yield Row("One sample across all configs, beside a full scan", one, scan)


def mqdf2_digits():
    grid = {"h": "log:0.5:10:40", "k": "1:40"}
    yield sweep("`mqdf2`, digits, 1,600 configs", "mqdf2", "digits", grid, every=9)


def pca_digits():
    grid = {"pca__n": "10,20,30,40", "h": "log:0.5:10:10", "k": "1:5"}
    yield sweep("`pca` and `mqdf2`, digits, 4 by 50 configs", "mqdf2", "digits", grid, preprocess="pca")


def mqdf2_iris():
    X, y = table("iris")

    def ours():
        return run_afresh("mqdf2", "iris").summary

    summary = ours()
    accuracies = summary[summary["metric"] == "accuracy"]
    configs = [json.loads(params) for params in accuracies["params"]]
    search = partial(grid_search.search, "mqdf2", X, y, configs)
    assert np.allclose(search()["mean_test_accuracy"], accuracies["mean"])
    seconds, peer = side_by_side(ours, search, rounds=7, runs=9)
    yield Row(f"`mqdf2`, iris, its {len(configs)} default configs", seconds, peer)


def parzen_letter():
    yield sweep("`parzen`, letter, 25 bandwidths", "parzen", "letter", BANDWIDTHS, every=3)


def parzen_jittered():
    X, y = table("letter")
    np.savez("jittered.npz", X=X + np.random.default_rng(0).uniform(-0.5, 0.5, X.shape), y=y)
    yield sweep("The same on letter plus noise, so no whole numbers", "parzen", "jittered.npz", BANDWIDTHS, every=3)


def rda_satellite():
    grid = {"pooling": "0:1:0.1", "gamma": "0:1:0.1"}
    yield sweep("`rda`, satellite, 11 by 11", "rda", "satellite", grid)


def knn_letter():
    yield sweep("`knn`, letter, 25 values of k", "knn", "letter", {"k": "1:25"}, every=3)


def mixed_table(rows, decimals):
    generator = np.random.default_rng(0)
    y = generator.integers(3, size=rows)
    frame = pd.DataFrame({f"x{j}": (generator.normal(size=rows) + y * j / 10).round(decimals) for j in range(NUMBERS)})
    for j in range(8):
        codes = (generator.geometric(0.4, rows) + y * (generator.random(rows) < 0.2)) % (3 + j)
        frame[f"c{j}"] = pd.Categorical.from_codes(codes, list("abcdefghij"[: 3 + j]))
    return frame.mask(generator.random(frame.shape) < 0.03).assign(label=y)


def mixed_tables():
    mixed_table(100_000, decimals=2).to_parquet("mixed.parquet")
    for plugin in ("naive_bayes", "kernel_nb", "aode"):
        row = sweep(f"`{plugin}`, 100,000 mixed rows", plugin, "mixed.parquet", {})
        row.work += f", its {len(stored_configs())} default configs"
        yield row


def kernels_at_finer_numbers():
    mixed_table(100_000, decimals=3).to_parquet("finer.parquet")
    yield sweep("`kernel_nb`, the same rows with three decimals", "kernel_nb", "finer.parquet", {}, every=3)


def lda_nested():
    generator, y = np.random.default_rng(0), np.arange(20_000) % 10
    np.savez("embedded.npz", X=generator.normal(size=(len(y), 384)) + generator.normal(0, 0.1, (10, 384))[y], y=y)

    def timed(python):
        return [float(word) for word in subprocess.check_output([python, "-c", _NESTED], text=True).split()[-2:]]

    rounds = [[timed(python) for python in (first_release(), sys.executable)] for _ in range(3)]
    (peer, peers_accuracy), (seconds, accuracy) = np.median(rounds, axis=0)
    assert np.isclose(accuracy, peers_accuracy)
    words = run_command("lda", "embedded.npz", {}, "--repeats", "5", "--nested")
    whole, megabytes = process(*words, runs=1, before=fresh_store)
    peers_whole, _ = process(first_release(), "-m", "bayesbench", *words[1:], runs=1, before=fresh_store)
    title = "`lda`, 20,000 rows by 384, five repeats, nested, beside 0.1.0"
    yield Row(title, seconds, peer, megabytes, whole_process=(whole, peers_whole))


def plain_estimators():
    gnb, tree = "sklearn.naive_bayes:GaussianNB", "sklearn.tree:DecisionTreeClassifier"
    yield sweep("Plain `GaussianNB`, letter, 50 configs", gnb, "letter", {"var_smoothing": "log:1e-9:1:50"})
    yield sweep("Plain `GaussianNB`, letter, 1 config", gnb, "letter", {"var_smoothing": "1e-9"})
    yield sweep("Plain `DecisionTreeClassifier`, letter, 20 configs", tree, "letter", {"max_depth": "5:24"})


def other_shapes():
    generator = np.random.default_rng(0)
    for title, rows, features, classes, grid in [
        ("2 classes, 500,000 rows", 500_000, 10, 2, {"h": "log:0.3:3:20", "k": "1:5"}),
        ("1,000 classes, 20,000 rows", 20_000, 10, 1000, {"h": "log:0.3:3:20", "k": "1:5"}),
        ("200 rows, 1,000 features", 200, 1000, 2, {"h": "log:0.3:3:20", "k": "1:5"}),
    ]:
        y = np.arange(rows) % classes
        np.savez(
            "shape.npz", X=generator.normal(size=(rows, features)) + generator.normal(size=(classes, features))[y], y=y
        )
        yield sweep(f"`mqdf2`, {title}, 100 configs", "mqdf2", "shape.npz", grid, every=21)


def memory():
    train, train_labels, test, test_labels = fashion()
    np.savez("fashion.npz", X=np.concatenate([train, test]), y=np.concatenate([train_labels, test_labels]))
    grid = {"h": "log:10:100:20", "k": "5:100:5"}
    seconds, megabytes = process(*run_command("mqdf2", "fashion.npz", grid), runs=1, before=fresh_store)
    yield Row("`mqdf2`, all of Fashion-MNIST, 400 configs", seconds, megabytes=megabytes)
    np.savez("wide.npz", X=np.random.default_rng(0).normal(size=(200, 20_000)), y=np.arange(200) % 2)
    seconds, megabytes = process(*run_command("mqdf2", "wide.npz", {}), runs=1, before=fresh_store)
    yield Row("`mqdf2`, 200 rows by 20,000 features, default grid", seconds, megabytes=megabytes)


def leave_one_out_beside_folds():
    for plugin in ("lda", "qdf", "parzen"):
        folds, _ = process(*run_command(plugin, "letter", {}), before=fresh_store)
        seconds, megabytes = process(*run_command(plugin, "letter", {}, "--cv", "loo"), before=fresh_store)
        note = f"{seconds / folds:.2f} of five folds' time"
        yield Row(f"`{plugin}`, letter, `--cv loo`, default grid", seconds, megabytes=megabytes, note=note)


ROWS = [
    mqdf2_letter,
    mqdf2_digits,
    pca_digits,
    mqdf2_iris,
    parzen_letter,
    parzen_jittered,
    rda_satellite,
    knn_letter,
    mixed_tables,
    kernels_at_finer_numbers,
    lda_nested,
    plain_estimators,
    other_shapes,
    memory,
    leave_one_out_beside_folds,
]
