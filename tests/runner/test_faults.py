import json
from pathlib import Path

import pytest

from helpers import column, one, process, query, run, write
from sample_plugins import FAULTY, batched

REASONS = {
    "raise": "RuntimeError: on purpose",
    "exit": "SystemExit",
    "crash": "crashed",
    "hang": "--timeout",
    "shape": "shape (3,)",
    "label": "unknown label 'tulip'",
    "nan": "NaN",
    "sum": "sum to one",
}


def test_a_failed_config_never_wins_and_takes_no_other_with_it():
    [result] = run("--plugin mqdf2 --param h=0,0.3 --param k=1,4", status=1)
    assert (result["failed"], result["computed"], result["best_params"]) == (5, 15, {"h": 0.3, "k": 1})
    assert column("SELECT DISTINCT params FROM failures") == ['{"h":0,"k":1}']
    assert one("SELECT status FROM runs") == "failed"


def test_each_fault_fails_its_own_trials_and_is_tried_again():
    write("faulty.py", FAULTY)
    line = f"run --plugin faulty.py --param fault=spoil,none,{','.join(REASONS)} --folds 2 --timeout 2 --format json"
    [result] = json.loads(process(line, status=1).stdout)
    assert (result["computed"], result["failed"]) == (4, 16)
    for fault, reason in query("SELECT params->>'fault', reason FROM failures"):
        assert REASONS[fault] in reason
    Path("mended").touch()
    [result] = json.loads(process(line).stdout)
    assert (result["computed"], result["reused"], one("SELECT count(*) FROM failures")) == (16, 4, 0)
    Path("mended").unlink()
    run("--plugin faulty.py --param fault=raise --folds 2 --force", status=1)
    assert one("SELECT count(*) FROM predictions WHERE params->>'fault' = 'raise'") == 150


def test_a_strangers_batch_path_isolates_its_faults():
    [result] = json.loads(process("run --param tilt=0,7,8,1 --format json --plugin", batched(), status=1).stdout)
    assert (result["computed"], result["best_params"]) == (10, {"tilt": 0})
    assert query("SELECT DISTINCT params->>'tilt', substr(reason, 1, 19) FROM failures") == [
        (7, "RuntimeError: seven"),
        (8, "The scores hold NaN"),
    ]


@pytest.mark.parametrize(("end", "reason"), [("time.sleep(40)", "--timeout"), ("os._exit(3)", "exit status 3")])
def test_a_plugins_own_children_do_not_hide_its_end_or_outlive_it(end, reason):
    write(
        "parent.py",
        f"""
        import os, time
        from sklearn.naive_bayes import GaussianNB
        class Parent(GaussianNB):
            def fit(self, X, y):
                if not os.fork():
                    time.sleep(40)
                {end}
        """,
    )
    process("run --plugin parent.py --timeout 0.5 --folds 2", status=1, timeout=30)  # A child would hold stderr open.
    assert [reason in each for each in column("SELECT reason FROM failures")] == [True, True]
