import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest
from pytest import approx

import bayesbench
from bayesbench_classifiers import MQDF1
from helpers import STORE, blobs, column, run


def steps(statement):
    """SQLite's own count of work, in hundreds of instructions."""
    counted = []
    with closing(sqlite3.connect(STORE)) as connection:
        connection.execute("SELECT * FROM runs")
        connection.set_progress_handler(lambda: counted.append(1), 100)
        connection.execute(statement).fetchall()
    return len(counted)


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


def test_a_query_on_one_sweep_does_no_more_work_as_others_are_added():
    run("--plugin parzen --posteriors")
    statements = [
        f"SELECT * FROM {view} WHERE sweep_id = 1"
        for view in ("sweeps", "scores", "summary", "predictions", "posteriors", "failures")
    ]
    alone = [steps(each) for each in statements]
    run("--plugin mqdf2,lda,rda --dataset iris --dataset wine --posteriors")
    assert [steps(each) for each in statements] == pytest.approx(alone, rel=0.01, abs=2)
    assert 20 * steps("SELECT * FROM predictions WHERE sample = 7") < steps("SELECT * FROM predictions")
