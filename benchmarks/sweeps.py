"""Whole sweeps beside GridSearchCV."""

import itertools
import json
import sys
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.model_selection import cross_val_predict

import bayesbench
import grid_search
from bayesbench.experiment.grid import parse_values
from measure import BAYESBENCH, Row, call, fashion, fresh_store, process, side_by_side, table
from peers import ESTIMATORS

BIG_GRID = {"h": "log:0.1:5:100", "k": "1:16"}
BANDWIDTHS = {"h": "log:0.1:7:25"}
_IMPORTS = "import gc; gc.disable(); import pandas, sklearn.model_selection, sqlalchemy; gc.freeze()"


def run_command(plugin, dataset, params, *more):
    written = [word for name, values in params.items() for word in ("--param", f"{name}={values}")]
    return BAYESBENCH, "run", "--plugin", plugin, "--dataset", dataset, *written, *more


def check_agreement(plugin, X, y, configs):
    """The stored predictions equal the peer's on the same folds, at the first, middle and last config."""
    stored = bayesbench.load("results.db")
    for config in (configs[0], configs[len(configs) // 2], configs[-1]):
        peer = ESTIMATORS[plugin]().set_params(**grid_search.peer_params(plugin, config))
        expected = cross_val_predict(peer, X, y, cv=grid_search.FOLDS).astype(str)
        same = stored.predictions(config).sort_values("sample")["predicted"].to_numpy() == expected
        # Letter's whole numbers make exact ties, which the peers break by rounding or by search order.
        if plugin == "parzen":
            ranked = np.sort(cross_val_predict(peer, X, y, cv=grid_search.FOLDS, method="predict_proba"))
            same |= ranked[:, -1] - ranked[:, -2] < 1e-9
        assert same.mean() >= (0.97 if plugin == "knn" else 1), (plugin, config, same.mean())


def sweep(title, plugin, dataset, params, target, every=1):
    """With `every`, the peer runs each n-th config. Its start-up is measured apart, and counted once."""
    X, y = table(dataset)
    np.savez("peer.npz", X=X, y=y)
    configs = [dict(zip(params, each)) for each in itertools.product(*map(parse_values, params.values()))]
    time_ours = partial(process, *run_command(plugin, dataset, params), before=fresh_store)
    before, megabytes = time_ours()
    check_agreement(plugin, X, y, configs)

    def time_peer(part, runs):
        return process(sys.executable, grid_search.__file__, plugin, "peer.npz", json.dumps(part), runs=runs)[0]

    part = configs[every // 2 :: every]
    peer, note = time_peer(part, 1 if len(part) > 20 else 3), ""
    if every > 1:
        small = part[:: len(part) // 2][:2]
        per_config = (peer - time_peer(small, 1)) / (len(part) - len(small))
        peer, note = peer + per_config * (len(configs) - len(part)), f"peer scaled from {len(part)} configs"
    return Row(title, (before + time_ours()[0]) / 2, peer, target, megabytes, note)


def mqdf2_letter():
    row = sweep("`mqdf2`, letter, 1,600 configs", "mqdf2", "letter", BIG_GRID, 50, every=7)
    row.note += f"; {Path('results.db').stat().st_size / 32e6:.2f} bytes a prediction"
    yield row
    again, megabytes = process(*run_command("mqdf2", "letter", BIG_GRID))
    imports, _ = process(sys.executable, "-c", _IMPORTS)
    yield Row(
        "The same command again, all reused", again, megabytes=megabytes, note=f"{imports:.2f} s of it is imports"
    )
    report, megabytes = process(BAYESBENCH, "report")
    yield Row(
        "`report` of that sweep", report, megabytes=megabytes, note=f"{report / row.ours:.2f} of the sweep's time"
    )
    result = bayesbench.load("results.db").sweeps[0]
    correction, _ = call(lambda: type(result)(result.db, result.ranking).correction)
    yield Row("Its bias correction alone", correction, note=f"adds {correction / (row.ours - correction):.0%}")
    query = "SELECT count(*), sum(correct), max(predicted), avg(confidence) FROM predictions"
    one, found = call(lambda: bayesbench.sql(f"{query} WHERE config_id = 800", "results.db"))
    assert found.iloc[0, 0] == 20_000
    scan, _ = process(BAYESBENCH, "sql", query, runs=1)
    yield Row("One config's predictions of 32 million, beside a full scan", one, scan, 200)
    one, _ = call(lambda: bayesbench.sql(f"{query} WHERE sample = 1234", "results.db"))
    yield Row("One sample across all configs, beside a full scan", one, scan)


def mqdf2_digits():
    grid = {"h": "log:0.5:10:40", "k": "1:40"}
    yield sweep("`mqdf2`, digits, 1,600 configs", "mqdf2", "digits", grid, 30, every=3)


def mqdf2_iris():
    X, y = table("iris")

    def ours():
        fresh_store()
        return bayesbench.run("mqdf2", "iris", db="results.db").summary

    summary = ours()
    accuracies = summary[summary["metric"] == "accuracy"]
    configs = [json.loads(params) for params in accuracies["params"]]
    search = partial(grid_search.search, "mqdf2", X, y, configs)
    assert np.allclose(search()["mean_test_accuracy"], accuracies["mean"])
    seconds, peer = side_by_side(ours, search, rounds=7, runs=9)
    yield Row(f"`mqdf2`, iris, its {len(configs)} default configs, inside Python", seconds, peer, 30)


def parzen_letter():
    yield sweep("`parzen`, letter, 25 bandwidths", "parzen", "letter", BANDWIDTHS, 25)


def parzen_jittered():
    X, y = table("letter")
    np.savez("jittered.npz", X=X + np.random.default_rng(0).uniform(-0.5, 0.5, X.shape), y=y)
    yield sweep("The same on letter plus noise, so no whole numbers", "parzen", "jittered.npz", BANDWIDTHS, None)


def rda_satellite():
    grid = {"pooling": "0:1:0.1", "gamma": "0:1:0.1"}
    yield sweep("`rda`, satellite, 11 by 11", "rda", "satellite", grid, 10)


def knn_letter():
    yield sweep("`knn`, letter, 25 values of k", "knn", "letter", {"k": "1:25"}, 10)


def plain_estimators():
    gnb, tree = "sklearn.naive_bayes:GaussianNB", "sklearn.tree:DecisionTreeClassifier"
    yield sweep("Plain `GaussianNB`, letter, 50 configs", gnb, "letter", {"var_smoothing": "log:1e-9:1:50"}, 2)
    yield sweep("Plain `GaussianNB`, letter, 1 config", gnb, "letter", {"var_smoothing": "1e-9"}, 1)
    yield sweep("Plain `DecisionTreeClassifier`, letter, 20 configs", tree, "letter", {"max_depth": "5:24"}, 1)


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
        yield sweep(f"`mqdf2`, {title}, 100 configs", "mqdf2", "shape.npz", grid, None, every=11)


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
    mqdf2_iris,
    parzen_letter,
    parzen_jittered,
    rda_satellite,
    knn_letter,
    plain_estimators,
    other_shapes,
    memory,
    leave_one_out_beside_folds,
]
