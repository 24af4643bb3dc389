import json
from pathlib import Path

import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import bayesbench
from bayesbench.experiment.options import ALL, make_study
from bayesbench.experiment.plan import plan_sweeps
from bayesbench.experiment.study_file import read_study
from helpers import STORE, blobs, cli, error, one, run, write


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


def save_tables(count):
    for number in range(count):
        X, y = blobs(number, rows=40)
        write(f"tables/t{number}.csv", pd.DataFrame(X, columns=list("abc")).assign(kind=y).to_csv(index=False))
    return sorted(Path("tables").iterdir())


def test_each_data_set_has_its_own_options():
    save_tables(2)
    study = """
        plugin = "qdf"
        dataset = [
            { path = "tables/t0.csv", name = "north", drop = "a" },
            "tables/*1.csv",
            { path = "wine", name = "cellar" },
        ]
        """
    assert [each["dataset"] for each in run("", write("study.toml", study))] == ["north", "t1", "cellar"]
    assert run("--plugin qdf --dataset tables/t0.csv --drop a")[0]["reused"] == 5
    assert "Did you mean 'target'?" in error("run", write("bad.toml", '[[dataset]]\npath = "iris"\ntraget = "x"'))


def test_several_files_follow_one_flag_and_a_toml_file_is_still_the_study():
    results = run("--dataset", *save_tables(3), write("study.toml", 'plugin = "qdf"'))
    assert [each["dataset"] for each in results] == ["t0", "t1", "t2"]
    assert "put --dataset before it" in error("run --plugin qdf tables/t0.csv")


def test_every_file_is_checked_before_any_work():
    files = save_tables(3)
    write(files[0], "a,b,kind\n1,2,x\n3,4,x\n")
    message = error("run --plugin qdf --dataset", *files, "gone.csv")
    assert (
        "2 data sets of 4 can't be run" in message
        and "two classes are needed" in message
        and "no file gone.csv" in message
    )
    assert not STORE.exists()


def test_a_study_prints_a_screenful_with_failures_last():
    files = save_tables(12)
    pd.read_csv(files[3]).assign(a=lambda table: table["a"] * (table["kind"] > 0)).to_csv(files[3], index=False)
    result = cli("run --plugin qdf,lda,parzen --dataset", *files, status=1)
    lines = result.output.splitlines()
    assert len(lines) <= 30 and lines[-1].startswith("Notice: qdf on t11: 5 trials failed")
    assert [line.split()[:2] for line in lines if "failed " in line and line.startswith("t")] == [["t11", "failed"]]
    assert cli("run --plugin lda --verbose --dataset", *files).stderr.count("40 rows") == 12


def test_one_bar_covers_the_study():
    calls = []
    bayesbench.run(["qdf", "lda"], ["iris", "wine"], {"gamma": 0}, progress=lambda *call: calls.append(call))
    assert {total for _, _, total in calls} == {20} and calls[-1][1] == 20


toml_values = st.recursive(
    st.sampled_from(["qdf", "iris", "loo", "", "x.py", "a:b", "1:3", "pca:2", 0, 1, 3, -1, 0.5, True])
    | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)


@settings(max_examples=250)
@given(
    st.dictionaries(st.sampled_from([*ALL, "params.h", "x"]), toml_values, max_size=3),
    st.sampled_from(["", "", "[=\n"]),
)
def test_any_study_gives_plans_or_a_clear_error(entries, junk):
    lines = [f"{key} = {json.dumps(value)}" for key, value in ({"plugin": "mqdf1"} | entries).items()]
    try:
        assert plan_sweeps(make_study({}, read_study(write("s.toml", "\n".join([*lines, junk])))))
    except bayesbench.BayesbenchError as problem:
        assert not isinstance(problem.__cause__, LookupError | TypeError | AttributeError), problem
