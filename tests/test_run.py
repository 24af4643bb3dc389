import json
import os
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from pytest import approx
from sklearn import metrics, model_selection
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PowerTransformer, StandardScaler
from sklearn.svm import SVC

import bayesbench
from bayesbench.experiment.grid import axis_values
from bayesbench_classifiers import MQDF1
from helpers import COMMAND, blobs, cli, column, contents, error, one, process, query, run, write


def test_the_default_run():
    [result] = run("--plugin mqdf2")
    assert query("SELECT dataset, classifier, cv, folds, repeats, seed, nested, current FROM sweeps") == [
        ("iris", "mqdf2", "stratified", 5, 1, 17, 0, 1)
    ]
    assert result["mean"] == approx(one("SELECT max(mean) FROM summary WHERE metric = 'accuracy'"))
    assert result["corrected"] < result["mean"]
    assert one("SELECT count(*) FROM predictions") == result["computed"] * 30
    assert query("SELECT status, command FROM runs") == [("done", "bayesbench run --format json --plugin mqdf2")]


def test_a_second_run_computes_only_what_is_new():
    def counts(values, more=""):
        [result] = run(f"--plugin mqdf1 --param h={values} {more}")
        return result["sweep_id"], result["computed"], result["reused"]

    assert counts("0.5,1") == (1, 10, 0)
    assert counts("1.0,0.5") == (1, 0, 10)
    assert counts("0.5:2:0.5") == (1, 10, 10)
    assert counts("1", "--metric mcc") == (1, 5, 0)
    assert counts("1", "--posteriors") == (1, 5, 0)
    assert counts("1", "--force") == (1, 5, 0)
    assert counts("1", "--metric mcc --posteriors") == (1, 0, 5)
    assert one("SELECT count(*) FROM predictions") == 4 * 150
    assert run("--plugin mqdf1 --param h=2")[0]["best_params"] == {"h": 2}


def test_identity_is_contents_not_names():
    X, y = blobs(0)
    table = pd.DataFrame(X).add_prefix("x").assign(label=y)
    table.to_csv("one.csv", index=False)
    table.to_csv("two.csv", index=False, sep=";")
    assert [each["reused"] for each in run("--plugin qdf --dataset one.csv --dataset two.csv")] == [0, 5]
    table.assign(x0=table["x0"] + 1).to_csv("one.csv", index=False)
    changes = ["--dataset one.csv", "--dataset two.csv --seed 1", "--dataset two.csv --preprocess minmax"]
    assert [run(f"--plugin qdf {each}")[0]["sweep_id"] for each in changes] == [2, 3, 4]


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.integers(2, 4), st.booleans(), st.sampled_from([0.05, 1]))
def test_stored_metrics_equal_scikit_learns(seed, classes, rare, h):
    X, y = blobs(seed, classes=classes, apart=0.7)
    y[0] = classes if rare else y[0]
    y, labels = np.array(["b", "a", "10", "2", "z"])[y], np.unique(np.array(["b", "a", "10", "2", "z"])[y])
    result = bayesbench.run("mqdf1", (X, y), {"h": h}, cv="kfold", folds=3, metric="mcc" if rare else "mcc,roc_auc")
    stored = result.scores().set_index(["fold", "metric"])["value"]
    for fold, (train, test) in enumerate(model_selection.KFold(3, shuffle=True, random_state=17).split(X)):
        model = MQDF1(h=h).fit(X[train], y[train])
        actual, predicted, proba = y[test], model.predict(X[test]), np.zeros((len(test), len(labels)))
        proba[:, labels.searchsorted(model.classes_)] = model.predict_proba(X[test])
        with warnings.catch_warnings(action="ignore"):
            expected = {
                "accuracy": metrics.accuracy_score(actual, predicted),
                "balanced_accuracy": metrics.balanced_accuracy_score(actual, predicted),
                "f1_macro": metrics.f1_score(actual, predicted, average="macro"),
                "mcc": metrics.matthews_corrcoef(actual, predicted),
                "log_loss": metrics.log_loss(actual, proba, labels=labels),
                "brier": metrics.brier_score_loss(actual, proba, labels=labels),
            }
        if not rare:
            expected["roc_auc"] = metrics.roc_auc_score(
                actual, proba[:, 1] if classes == 2 else proba, multi_class="ovr"
            )
        assert stored[fold][list(expected)].to_dict() == approx(expected, abs=1e-9)
    summary = query(
        "SELECT mean, std FROM summary WHERE metric = 'brier' AND sweep_id = ? AND params->>'h' = ?", result.sweep_id, h
    )
    assert summary == [approx((stored[:, "brier"].mean(), stored[:, "brier"].std(ddof=1)))]


@settings(max_examples=4)
@given(st.integers(0, 10**6), st.sampled_from(["mqdf2", "parzen", "lda"]))
def test_jobs_do_not_change_results(seed, plugin):
    table = blobs(seed, rows=3000, features=4, classes=20)
    results = [bayesbench.run(plugin, table, jobs=jobs, db=f"{seed}-{plugin}-{jobs}.db") for jobs in (1, 3)]
    pd.testing.assert_frame_equal(*(each.summary for each in results), check_exact=True)
    pd.testing.assert_frame_equal(*(each.predictions() for each in results), check_exact=True)


def test_processes_give_the_same_as_threads():
    run("--plugin mqdf2 --db threads.db")
    run("--plugin mqdf2 --db processes.db --timeout 60 --jobs 2")
    assert contents("threads.db") == contents("processes.db")


@pytest.mark.parametrize(
    ("options", "splitter"),
    [
        ({"repeats": 3}, model_selection.RepeatedStratifiedKFold(n_splits=4, n_repeats=3, random_state=5)),
        ({"cv": "kfold", "repeats": 2}, model_selection.RepeatedKFold(n_splits=4, n_repeats=2, random_state=5)),
        ({"group": np.arange(60) % 13}, model_selection.GroupKFold(4, shuffle=True, random_state=5)),
    ],
)
def test_folds_are_scikit_learns(options, splitter):
    X, y = blobs(0)
    stored = bayesbench.run("qdf", (X, y), folds=4, seed=5, **options).predictions()
    folds = [rows["sample"].tolist() for _, rows in stored.groupby(["repeat", "fold"])]
    assert folds == [test.tolist() for _, test in splitter.split(X, y, options.get("group"))]


@pytest.mark.skipif(not shutil.which("sqlite3"), reason="needs the sqlite3 shell")
def test_a_stock_shell_recomputes_accuracy():
    run("--plugin parzen --param h=0.5 --posteriors")
    script = """
        SELECT round(avg(actual = predicted), 6), round(avg(correct), 6) FROM predictions WHERE params->>'h' = 0.5;
        SELECT round(mean, 6), round(std, 6) FROM summary WHERE metric = 'accuracy';
        SELECT round(sum(probability), 6) FROM posteriors;"""
    lines = subprocess.check_output(["sqlite3", "results.db", script], text=True).split()
    assert lines == ["0.966667|0.966667", "0.966667|0.02357", "150.0"]  # 30, 28, 29, 29 and 29 of 30.


def test_posteriors_are_stored_to_the_last_bit():
    X, y = blobs(0, apart=12)
    bayesbench.run("mqdf1", (X, y), {"h": 0.1}, test=(X, y), posteriors=True)
    model = MQDF1(h=0.1).fit(X, y)
    assert (
        column("SELECT probability FROM posteriors ORDER BY sample, class") == model.predict_proba(X).ravel().tolist()
    )
    assert column("SELECT logp FROM posteriors WHERE class = '0' ORDER BY sample") == approx(model.logp(X))


def test_logp_picks_a_bandwidth_by_density_fit():
    X, y = np.random.default_rng(0).normal(size=(2000, 1)), np.arange(2000) % 2
    best = bayesbench.run("parzen", (X, y), {"h": [0.003, 0.03, 0.3, 3]}, metric="logp").winners.iloc[0]
    assert best["best_params"] == {"h": 0.3}
    assert best["mean"] == approx(-0.5 * np.log(2 * np.pi * np.e), abs=0.03)


def test_a_failed_config_never_wins_and_takes_no_other_with_it():
    [result] = run("--plugin mqdf2 --param h=0,0.3 --param k=1,4", status=1)
    assert (result["failed"], result["computed"], result["best_params"]) == (5, 15, {"h": 0.3, "k": 1})
    assert column("SELECT DISTINCT params FROM failures") == ['{"h":0,"k":1}']
    assert one("SELECT status FROM runs") == "failed"


def test_ties_go_to_log_loss_then_grid_order():
    table = blobs(0, apart=8)
    assert bayesbench.run("mqdf1", table, {"h": [4, 1, 3]}).best_params == {"h": 1}
    assert bayesbench.run("mqdf2", table, {"h": [4, 1, 3], "k": 3}).best_params == {"h": 4, "k": 3}


def test_an_edge_gets_a_notice_unless_it_is_a_limit():
    assert "h=2 is on the edge" in cli("run --plugin parzen --param h=2,3,4").stderr
    assert "edge" not in cli("run --plugin lda --param gamma=0,0.5,1").stderr
    assert "edge" not in cli("run --plugin mqdf2 --param h=5,6 --param k=3,4").stderr


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.1,0.5,1", [0.1, 0.5, 1]),
        ("1:4", [1, 2, 3, 4]),
        ("0.1:0.4:0.1", [0.1, 0.2, 0.3, 0.4]),
        ("log:0.01:10:4", [0.01, 0.1, 1, 10]),
        ("true,null,uniform,[1,1,5]", [True, None, "uniform", [1, 1, 5]]),
        ("1,1.0,1:2,.5", [1, 2, 0.5]),
        ("__import__('os')", ["__import__('os')"]),
    ],
)
def test_value_syntax(text, values):
    assert axis_values("x", text) == values


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("rnu", "Did you mean 'run'?"),
        ("run", "--plugin"),
        ("run --plugin mqfd2", "Did you mean 'mqdf2'?"),
        ("run --plugin lda --dataset irs", "Did you mean 'iris'?"),
        ("run --plugin lda --dataset gone.csv", "no file gone.csv"),
        ("run --plugin lda --param gama=0", "Did you mean 'gamma'?"),
        ("run --plugin lda --param mqdf2.k=1", "Unknown plugin"),
        ("run --plugin lda --metric acuracy", "Did you mean 'accuracy'?"),
        ("run --plugin lda --cv stratifed", "Did you mean 'stratified'?"),
        ("run --plugin lda --preprocess standardise", "Did you mean 'standardize'?"),
        ("run --plugin lda --preprocess pca:5", "1 to 4"),
        ("run --plugin mqdf2 --param k=1:5", "at most 4"),
        ("run --plugin mqdf2 --param h=0.1:1", "needs a step"),
        ("run --plugin mqdf2 --folds 51", "too few for 51 folds"),
        ("run --plugin mqdf2 --folds 0", "--folds must be"),
        ("run --plugin mqdf2 --cv group", "--group"),
        ("run --plugin mqdf2 --cv loo --repeats 2", "can't go with --repeats"),
        ("run --plugin mqdf2 --train-size 500", "2 to 120"),
        ("report", "no store"),
        ("sql 'select 1'", "no store"),
    ],
)
def test_mistakes_are_named_and_store_nothing(line, message, tmp_path):
    assert message in error(line)
    assert list(tmp_path.iterdir()) == []


def test_params_go_to_the_plugins_that_have_them():
    run("--plugin mqdf2,qdf --plugin parzen --param h=0.5 --param k=2 --param parzen.h=1")
    assert column("SELECT DISTINCT params FROM summary") == ['{"h":0.5,"k":2}', "{}", '{"h":1}']


def test_the_store_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("BAYESBENCH_DB", "other.db")
    run("--plugin qdf")
    assert [path.name for path in Path().iterdir()] == ["other.db"]
    assert json.loads(cli("list --format json").stdout)["sweeps"][0]["classifier"] == "qdf"


def test_preprocessing_equals_a_pipeline_per_fold():
    X, y = blobs(1, rows=90, features=5)
    X[[3, 40], [1, 2]] = np.nan
    result = bayesbench.run("mqdf1", (X, y), {"h": 0.2}, preprocess="power,minmax,standardize,pca:3", posteriors=True)
    pipeline = make_pipeline(
        SimpleImputer(), PowerTransformer(), MinMaxScaler(), StandardScaler(), PCA(3), MQDF1(h=0.2)
    )
    folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=17)
    expected = model_selection.cross_val_predict(pipeline, X, y, cv=folds, method="predict_proba")
    assert result.posteriors().sort_values(["sample", "class"])["probability"].to_numpy() == approx(
        expected.ravel(), abs=1e-7
    )


class Spy(MQDF1):
    seen = []

    def fit(self, X, y):
        Spy.seen.append(X.copy())
        return super().fit(X, y)


def test_a_test_fold_changes_nothing_that_is_fitted():
    X, y = blobs(1, features=4)
    X[5, 1] = np.nan
    is_test = np.arange(60) >= 45
    for table in (X, np.where(is_test[:, None], X * 50 + 1000, X)):
        bayesbench.run(
            Spy, (table, y), {"h": [1, 2]}, fold_column=is_test - 1, preprocess="power,standardize,minmax,pca:2"
        )
    first, second = Spy.seen
    assert np.array_equal(first, second)


def test_grids_follow_the_scale_after_preprocessing():
    assert "--preprocess standardize" in cli("run --plugin parzen --dataset wine").stderr
    assert "--preprocess" not in cli("run --plugin lda --dataset wine").stderr
    assert "--preprocess" not in cli("run --plugin parzen --dataset wine --preprocess standardize").stderr
    assert column("SELECT max(params->>'h') FROM summary WHERE classifier = 'parzen' GROUP BY sweep_id") == [
        200,
        approx(2.5, abs=0.5),
    ]


def test_training_sizes_are_sweeps_on_the_same_test_rows():
    Spy.seen.clear()
    result = bayesbench.run(Spy, "iris", train_size=[12, 0.5, 1], folds=2, jobs=1)
    assert [len(X) for X in Spy.seen] == [12, 12, 38, 38, 75, 75]
    assert {tuple(row) for row in Spy.seen[0]} <= {tuple(row) for row in Spy.seen[2]}
    assert column("SELECT train_size FROM sweeps") == [12, 0.5, 1]
    assert len({tuple(each.predictions()["sample"]) for each in result}) == 1


def test_nested_equals_a_grid_search_in_each_fold():
    X, y = blobs(4, rows=90, apart=0.7)
    grid, folds = {"h": [0.1, 0.5, 1, 3]}, model_selection.StratifiedKFold(5, shuffle=True, random_state=17)
    result = bayesbench.run("mqdf1", (X, y), grid, nested=True, metric="log_loss")
    search = model_selection.GridSearchCV(MQDF1(), grid, cv=folds, scoring="neg_log_loss")
    expected = model_selection.cross_validate(search, X, y, cv=folds, scoring="neg_log_loss", return_estimator=True)
    assert result.winners["mean"][0] == approx(-expected["test_score"].mean())
    assert column("SELECT params->>'h' FROM selections") == [each.best_params_["h"] for each in expected["estimator"]]
    assert bayesbench.run("mqdf1", (X, y), {"h": [1, 3]}, nested=True, metric="log_loss").sweep_id == 2


def test_a_study_file_has_its_own_folder():
    X, y = blobs(0)
    write(
        "study/s.toml",
        'plugin = ["mqdf2"]\ndataset = "d.csv"\nfolds = 3\ndb = "s.db"\n[params]\nh = [0.5, 1]\nmqdf2.k = "1:2"',
    )
    pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv("study/d.csv", index=False)
    assert run("study/s.toml")[0]["computed"] == 12
    assert run("study/s.toml --folds 2 --param h=1")[0]["computed"] == 4
    assert one("SELECT count(*) FROM sweeps", db="study/s.db") == 2
    assert "'fold'. Did you mean 'folds'?" in error("run", write("bad.toml", "fold = 3"))


@pytest.mark.parametrize(
    ("name", "plugin", "published"),
    [("twonorm", "lda", 0.977), ("ringnorm", "qdf", 0.985), ("waveform", "lda", 0.865), ("gaussian", "lda", None)],
)
def test_generators_store_their_ceiling(name, plugin, published):
    [result] = run(f"--plugin {plugin} --dataset {name}:rows=20000,seed=2")
    ceiling = one("SELECT bayes_accuracy FROM sweeps")
    assert result["mean"] == approx(ceiling, abs=0.01)
    assert published is None or ceiling == approx(published, abs=0.004)
    ax = bayesbench.load().plot(ax=Figure().subplots())
    assert f"Bayes-optimal ({ceiling:.3f})" in ax.get_legend_handles_labels()[1]


def test_python_results_equal_the_views():
    X, y = blobs(0)
    frame = pd.DataFrame(X, columns=list("abc"), index=range(100, 160)).assign(kind=np.array(["NA", "x", "X"])[y])
    result = bayesbench.run(["mqdf2", SVC(kernel="linear")], frame, {"h": np.array([0, 0.3]), "C": 2.0}, repeats=2)
    for ours, view in ((result.predictions(), "predictions"), (result.summary, "summary")):
        theirs = bayesbench.sql(f"SELECT * FROM {view}")
        pd.testing.assert_frame_equal(ours[theirs.columns].astype(theirs.dtypes), theirs)
    assert len(result.failures()) == 20
    stored = bayesbench.load("results.db", plugin="mqdf2")
    assert stored.best_params == result[0].best_params
    assert len(stored.predictions("best")) == 120
    assert stored.plot("k", Figure().subplots()).get_xlabel() == "k"


def test_fixed_arguments_are_part_of_the_identity():
    first = GaussianNB(var_smoothing=0.5)
    ids = [bayesbench.run(model, jobs=1).sweep_id for model in (first, GaussianNB(var_smoothing=0.1), clone(first))]
    assert ids == [1, 2, 1]
    assert column("SELECT current FROM sweeps") == [1, 1]


def test_a_script_needs_no_main_guard_and_its_own_classes_are_fingerprinted():
    script = """
        import bayesbench, numpy as np
        print("once")
        INDEX = {index}
        class Constant:
            def fit(self, X, y): self.label = np.unique(y)[INDEX]
            def predict(self, X): return [self.label] * len(X)
        result = bayesbench.run(Constant())
        print(result.sweep_id, result.predictions()["predicted"][0])
    """
    outputs = [
        subprocess.check_output([sys.executable, write("script.py", script.format(index=index))], text=True)
        for index in (0, 1, 0)
    ]
    assert outputs == ["once\n1 setosa\n", "once\n2 versicolor\n", "once\n1 setosa\n"]


@pytest.mark.parametrize("words", [["--help"], ["list"], ["sql", "SELECT * FROM summary"], ["run", "--help"]])
def test_quick_commands_import_nothing_heavy(words):
    run("--plugin qdf")
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *words], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert not imported & {"sklearn", "pandas", "matplotlib", "numpy", "bayesbench_classifiers"}


def test_version_and_completion():
    assert process("--version").stdout == f"bayesbench {bayesbench.__version__}\n"
    words = {"_BAYESBENCH_COMPLETE": "bash_complete", "COMP_WORDS": "bayesbench run --plugin mq", "COMP_CWORD": "3"}
    assert process("", env=words).stdout.split() == ["plain,mqdf1", "plain,mqdf2"]


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_bar_with_the_time_left():
    ours, theirs = os.openpty()
    done = subprocess.run(
        [*COMMAND, "run", "--plugin", "qdf"], stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}
    )
    shown = os.read(ours, 2**16).decode()
    assert "qdf on iris" in shown and "left" in shown
    assert b"\x1b" not in done.stdout
