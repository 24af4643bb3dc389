"""Values published by MathWorks, Octave, UCI and StatLog, and values from the dense formulas."""

import random

import numpy as np
import pytest
from pytest import approx
from sklearn.datasets import load_digits, load_iris
from sklearn.neighbors import KNeighborsClassifier

import bayesbench
from bayesbench_classifiers import LDA, MQDF1, MQDF2, QDF, RDA, KernelNaiveBayes, NaiveBayes, Parzen
from bayesbench_datasets.bundled import satellite
from helpers import column, csv_rows, one, run, write

X, y = load_iris(return_X_y=True)
MEAN = X.mean(axis=0, keepdims=True)


def test_mathworks_lda_and_qdf():
    lda = LDA().fit(X, y)
    assert lda.logp(MEAN) == approx([-1.7254], abs=5e-5)
    assert 1 - lda.score(X, y) == approx(0.02)
    assert lda.edge(X, y) == approx(0.9454, abs=5e-5)
    assert QDF().fit(X, y).mahal(MEAN)[0] == approx([220.0667, 5.0254, 30.5804], abs=5e-5)


def test_the_uci_copy_of_iris_differs():
    uci = X.copy()
    uci[[34, 37]] = 4.9, 3.1, 1.5, 0.1
    assert LDA().fit(uci, y).logp([uci.mean(axis=0)]) == approx([-1.7129], abs=5e-5)


def test_the_mean_iris_through_predict():
    write("mean.csv", ",".join(load_iris().feature_names) + "\n" + ",".join(map(str, MEAN[0])) + "\n")
    [row] = csv_rows("predict mean.csv --plugin lda")
    assert float(row["logp"]) == approx(-1.7254, abs=5e-5)


def test_mathworks_naive_bayes():
    logp = NaiveBayes(smoothing=0).fit(X, y).logp(X[[60, 117, 118, 131]])
    assert logp == approx([-7.8995, -8.4765, -6.9854, -7.8969], abs=5e-5)


@pytest.mark.parametrize(("model", "expected"), [(LDA(), 0.2532), (QDF(), 0.3359), (NaiveBayes(smoothing=0), 0.1609)])
def test_octave_posteriors(model, expected):
    assert model.fit(X, y).predict_proba(X)[70, 1] == approx(expected, abs=5e-5)


def test_octave_regularisation():
    assert 1 - LDA(delta=5).fit(X, y).score(X, y) == approx(0.08)
    assert 1 - LDA(gamma=0.25).fit(X, y).score(X, y) == approx(0.0267, abs=5e-5)
    assert LDA(pseudo=True).fit(X[:, [0, 1, 2, 2]], y).log_det_ == approx(-7.3470, abs=5e-5)


def test_rs_kernel_naive_bayes():
    model = KernelNaiveBayes(width=1).fit(X, y)
    assert np.count_nonzero(model.predict(X) != y) == 6
    assert model.predict_proba(X)[70, 1] == approx(0.186711, abs=5e-7)


def test_understanding_bayes_parzen():
    assert Parzen(h=0.35).fit(X[:, [2]], y).predict_proba([[4.7]])[0] == approx([0, 0.663, 0.337], abs=5e-4)


def test_wine_leave_one_out():
    run("--plugin qdf,lda --param lda.gamma=0 --dataset wine --cv loo")
    assert column("SELECT sum(correct) FROM predictions WHERE fold = 0 GROUP BY sweep_id") == [177, 176]


def test_statlog_satellite():
    features, labels = satellite.load()
    table = features.assign(label=labels)
    table[:4435].to_csv("train.csv", index=False)
    table[4435:].iloc[:, ::-1].to_csv("test.csv", index=False)
    run("--plugin lda --param gamma=0 --dataset train.csv --test test.csv")
    assert one("SELECT count(*) - sum(correct) FROM predictions") == 343
    assert column("SELECT sample FROM predictions") == list(range(2000))


@pytest.mark.parametrize(
    ("options", "model", "stratified", "kfold", "versicolor", "logp"),
    [
        ("qdf", QDF(), [29, 29, 30, 28, 30], [29, 29, 30, 29, 28], 0.335944, -2.503700),
        ("mqdf1 --param h=0.5", MQDF1(h=0.5), [30, 27, 29, 27, 29], [27, 28, 29, 30, 27], 0.550836, -3.031933),
        (
            "mqdf2 --param h=0.5 --param k=2",
            MQDF2(h=0.5, k=2),
            [29, 28, 29, 30, 30],
            [27, 27, 29, 30, 29],
            0.214698,
            -3.133530,
        ),
        ("parzen --param h=0.5", Parzen(h=0.5), [30, 28, 29, 29, 29], [27, 28, 29, 30, 27], 0.537773, -2.923113),
    ],
)
def test_iris_by_the_dense_formulas(options, model, stratified, kfold, versicolor, logp):
    run(f"--plugin {options}")
    run(f"--plugin {options} --cv kfold")
    assert column("SELECT sum(correct) FROM predictions GROUP BY sweep_id, fold") == stratified + kfold
    assert model.fit(X, y).predict_proba(X)[70, 1] == approx(versicolor, abs=5e-7)
    assert model.logp(X)[70] == approx(logp, abs=5e-7)


@pytest.mark.parametrize(
    ("model", "twin"),
    [(MQDF1(h=0), QDF()), (MQDF2(h=7, k=4), QDF()), (MQDF2(h=0, k=4), QDF()), (RDA(pooling=1, gamma=0), LDA())],
)
def test_identities(model, twin):
    assert model.fit(X, y).predict_joint_log_proba(X) == approx(twin.fit(X, y).predict_joint_log_proba(X), rel=1e-9)


def test_parzen_tends_to_the_nearest_neighbour():
    Z = X + np.random.default_rng(0).normal(size=X.shape)
    assert (Parzen(h=1e-4).fit(X, y).predict(Z) == KNeighborsClassifier(1).fit(X, y).predict(Z)).all()


def test_a_correct_qdf_on_the_folds_of_understanding_bayes():
    rows = list(range(150))
    random.Random(17).shuffle(rows)
    bayesbench.run("qdf", (X, y), fold_column=np.argsort(rows) // 30)
    assert column("SELECT sum(correct) FROM predictions GROUP BY fold") == [30, 29, 29, 30, 29]


def test_mqdf2_falls_near_the_rank_unless_floored():
    summary = bayesbench.run("mqdf2", "digits", {"h": 2, "k": [40, 55, 64], "floor": [False, True]}).summary
    accuracy = summary[summary["metric"] == "accuracy"].set_index(["floor", "k"])["mean"]
    assert accuracy[False].tolist() == approx([0.992, 0.961, 0.961], abs=0.003)
    assert accuracy[True].min() > 0.99


def test_parzen_is_exact_on_digits():
    assert run("--plugin parzen --dataset digits --param h=1")[0]["mean"] == approx(0.989, abs=0.002)


def test_default_grids_follow_the_scale():
    pixels, digit = load_digits(return_X_y=True)
    for table, useful in (((X, y), 0.3), ((pixels[:300] * 16, digit[:300]), 50)):
        assert useful in set(bayesbench.run("parzen", table).summary["h"])
