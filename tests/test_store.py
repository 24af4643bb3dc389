import gzip
import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse
from scipy.io import savemat

import bayesbench
import stress
from helpers import (
    ROOT,
    SLOW_MODEL,
    cli,
    column,
    contents,
    error,
    has_trials,
    one,
    process,
    query,
    run,
    start,
    wait_until,
    write,
)

posix = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")
linux = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc and a cap on memory")
STORE = Path("results.db")


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def workers():
    return [int(path.stem.removeprefix("worker-")) for path in Path().glob("worker-*.pid")]


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)


@linux
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_keeps_its_trials_and_leaves_no_worker(stop):
    line = f"--plugin {write('slow.py', SLOW_MODEL)} --param step=1:10"
    sweep = start(f"run {line}", env=os.environ | {"FIT_SECONDS": "0.3"}, preexec_fn=hear_ctrl_c)
    wait_until(has_trials)
    sweep.send_signal(stop)
    _, notices = sweep.communicate(timeout=2)
    wait_until(lambda: not any(map(is_running, workers())), 2)
    if stop == signal.SIGINT:
        assert sweep.returncode == 130 and "the same command goes on" in notices
    assert "incomplete" in cli("list").stdout
    cli("report")
    assert "incomplete" in Path("report/index.html").read_text()
    kept = one("SELECT count(*) FROM scores WHERE metric = 'accuracy'")
    [result] = run(line)
    assert (result["reused"], result["computed"]) == (kept, 50 - kept)
    assert column("SELECT status FROM runs") == ["interrupted" if stop == signal.SIGINT else "killed", "done"]
    assert one("SELECT complete FROM sweeps") == 1


@posix
def test_ctrl_c_does_not_wait_for_a_long_fit_in_a_thread():
    model = (
        "import time\nfrom bayesbench_classifiers import QDF\nclass Stuck(QDF):\n    def fit(self, X, y):\n"
        "        open('began', 'w')\n        time.sleep(60)"
    )
    sweep = start("run --plugin", write("stuck.py", model), preexec_fn=hear_ctrl_c)
    wait_until(Path("began").exists)
    sweep.send_signal(signal.SIGINT)
    assert sweep.wait(2) == 130


@posix
def test_kills_and_simultaneous_starts(tmp_path):
    stress.survive_kills(4, tmp_path)
    stress.survive_starts(1, tmp_path)
    assert one("PRAGMA integrity_check", db="unbroken.db") == "ok"


def test_commands_wait_for_a_lock_and_say_so():
    run("--plugin qdf")
    with closing(sqlite3.connect(STORE, isolation_level=None)) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        waiting = [start("run --plugin lda"), start("sql 'SELECT 1'")]
        for each in waiting:
            assert any("Waiting for another command" in line for line in each.stderr)
    assert [each.wait(30) for each in waiting] == [0, 0]


def test_a_paused_reader_stalls_no_sweep_and_a_closed_pipe_is_quiet():
    run("--plugin mqdf2 --repeats 10")
    reader = start("sql 'SELECT * FROM predictions'")
    assert "sweep_id" in reader.stdout.readline()
    process("run --plugin qdf", timeout=60)
    assert reader.poll() is None
    reader.stdout.close()
    assert (reader.wait(10), reader.stderr.read()) == (0, "")


def test_an_endless_result_streams():
    run("--plugin qdf")
    reader = start("sql --format csv 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n'")
    assert [reader.stdout.readline() for _ in range(3)] == ["i\n", "1\n", "2\n"]
    reader.stdout.close()
    assert reader.wait(10) == 0


@posix
def test_a_store_is_read_from_a_read_only_folder(tmp_path):
    Path("shelf").mkdir()
    run("--plugin qdf --db shelf/a.db")
    Path("shelf/a.db").chmod(0o444)
    Path("shelf").chmod(0o555)
    # Root ignores permissions, unless it gives up that capability.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    if unprivileged and (not shutil.which("setpriv") or subprocess.run([*unprivileged, "true"]).returncode):
        pytest.skip("root can't give up its capabilities here")

    def command(*words):
        return subprocess.run(
            [*unprivileged, sys.executable, "-m", "bayesbench", *words, "--db", "shelf/a.db"],
            capture_output=True,
            text=True,
        )

    assert "150" in command("sql", "SELECT count(*) FROM predictions").stdout
    assert "read-only" in command("run", "--plugin", "lda").stderr


def change(statement):
    with closing(sqlite3.connect(STORE, isolation_level=None)) as connection:
        connection.execute(statement)


DAMAGE = {
    "not a SQLite file": lambda: STORE.write_text("x1,x2,label\n" * 100),
    "not a SQLite file, so": lambda: STORE.write_text("x"),
    "another program's": lambda: (STORE.unlink(), change("CREATE TABLE notes (text)")),
    "truncated": lambda: os.truncate(STORE, STORE.stat().st_size // 2),
    "truncated or": lambda: os.truncate(STORE, STORE.stat().st_size - 100),
    "newer bayesbench": lambda: change("PRAGMA user_version = 99"),
}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damaged_and_foreign_files_are_named_and_left_alone(cause):
    run("--plugin qdf")
    shutil.copy(STORE, "good.db")
    DAMAGE[cause]()
    before = STORE.read_bytes()
    for line in (
        "run --plugin lda",
        "sql 'SELECT 1'",
        "list",
        "report",
        "delete 1 --yes",
        "merge good.db",
        "merge results.db --db good.db",
    ):
        assert cause in error(line)
    assert STORE.read_bytes() == before
    assert sorted(path.name for path in Path().iterdir()) == ["good.db", "results.db"]


def test_a_missing_folder_is_named():
    assert "does not exist" in error("run --plugin qdf --db nowhere/results.db")


def limit(name, size):
    import resource

    return lambda: resource.setrlimit(getattr(resource, name), (size, size))


@posix
@pytest.mark.parametrize("line", ["run --plugin mqdf2 --repeats 20", "merge other.db"])
def test_a_full_disk_loses_nothing(line):
    run("--plugin mqdf2 --repeats 20 --db other.db")
    run("--plugin qdf")
    before = contents()
    done = process(line, status=2, preexec_fn=limit("RLIMIT_FSIZE", STORE.stat().st_size + 2**14))
    assert "disk may be full" in done.stderr
    assert (one("PRAGMA integrity_check"), contents()) == ("ok", before)
    process(line)


def test_a_sweep_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(0, 0, 10**8))
    assert "GB on disk" in error("run --plugin mqdf2 --dataset letter --param h=log:0.1:1:2000")
    assert one("SELECT count(*) FROM sweeps") == 0


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM _score",
        "DROP VIEW summary",
        "CREATE TABLE t (a)",
        "CREATE TEMP TABLE t (a)",
        "ATTACH 'new.db' AS other",
        "VACUUM INTO 'new.db'",
        "VACUUM",
        "PRAGMA user_version = 7",
        "PRAGMA journal_mode = WAL",
        "PRAGMA query_only = 0",
        "COMMIT",
        "WITH t AS (SELECT 1) UPDATE _sweep SET seed = 0",
        "SELECT 1; DELETE FROM _score",
    ],
)
def test_sql_only_reads(statement):
    run("--plugin qdf")
    before = STORE.read_bytes()
    error("sql", statement)
    assert STORE.read_bytes() == before
    assert list(Path().iterdir()) == [STORE]


def test_sql_formats_and_mistakes():
    run("--plugin qdf")
    statement = "SELECT key, value, '=1+1' AS text, -1 AS number, NULL AS empty FROM json_each('[0.1]')"
    assert json.loads(cli("sql --format json", statement).stdout) == [
        {"key": 0, "value": 0.1, "text": "=1+1", "number": -1, "empty": None}
    ]
    assert cli("sql --format csv", statement).stdout.splitlines()[1] == "0,0.1,'=1+1,-1,"
    message = error("sql 'SELECT * FROM sumary'")
    assert "Did you mean 'summary'?" in message and "failures(sweep_id, dataset" in message


def test_delete_asks_and_gives_the_space_back():
    run("--plugin qdf")
    kept, size = contents(), STORE.stat().st_size
    run("--plugin mqdf2 --dataset wine --repeats 5 --posteriors --param k=1:3")
    assert "mqdf2 on wine" in cli("delete 2", input="n\n", status=2).stderr
    assert "no sweep 9" in error("delete 2 9 --yes")
    cli("delete 2", input="y\n")
    assert contents() == kept
    assert STORE.stat().st_size <= size + 2**16
    assert run("--plugin lda")[0]["sweep_id"] == 3


def test_merge_adds_what_is_missing_once():
    ours = ["--plugin lda --dataset wine", "--plugin parzen --param h=0.5,1"]
    theirs = ["--plugin parzen --param h=1,2 --metric mcc --posteriors", "--plugin qdf --cv loo"]
    for db, lines in (("results.db", ours), ("other.db", theirs), ("both.db", ours + theirs)):
        for line in lines:
            run(f"{line} --db {db}")
    assert "Added 1 sweep and 6 trials" in cli("merge other.db").stderr
    assert "Added 0 sweeps and 0 trials" in cli("merge other.db").stderr
    assert contents() == contents("both.db")
    posteriors = "SELECT params, sample, class, probability, logp FROM posteriors"
    assert query(posteriors) == query(posteriors, db="both.db")
    assert one("SELECT count(*) FROM runs") == 4
    assert "store itself" in error("merge results.db")


def test_merge_reports_a_disagreement_and_keeps_ours(monkeypatch):
    model = (
        "import os\nfrom bayesbench_classifiers import QDF\nclass Moody(QDF):\n    def fit(self, X, y):\n"
        "        return super().fit(X + int(os.environ['MOOD']), y)"
    )
    for mood, db in enumerate(("results.db", "other.db")):
        monkeypatch.setenv("MOOD", str(mood))
        run(f"--folds 2 --db {db} --plugin", write("moody.py", model))
    before = contents()
    assert [each["fold"] for each in json.loads(cli("merge other.db --format json", status=1).stdout)] == [0, 1]
    assert contents() == before


def gzip_bomb():
    Path("t.csv.gz").write_bytes(gzip.compress(b"1,2,a\n" * 2**22) * 200)
    return "--dataset t.csv.gz"


def zip_that_claims_a_huge_member():
    with zipfile.ZipFile("t.npz", "w") as archive:
        archive.writestr("X.npy", b"")
        archive.filelist[0].file_size = 2**33
    return "--dataset t.npz"


def huge_sparse_matrix():
    savemat("t.mat", {"X": sparse.csc_matrix((10**6, 10**5)), "y": np.zeros(10**6, np.uint8)}, do_compression=True)
    return "--dataset t.mat"


@linux
@pytest.mark.parametrize(
    ("options", "what"),
    [
        (lambda: "--param h=0:1:1e-12", "configs"),
        (lambda: "--param h=log:1:2:1000 --param k=1:1000", "configs"),
        (lambda: "--param h=log:1:2:1000 --repeats 1000", "trials"),
        (lambda: "--dataset twonorm:rows=100000000000", "rows"),
        (lambda: "--dataset twonorm:rows=10000000,features=1000", "cells"),
        (lambda: f"--dataset {write('t.csv', ('1,' * 1_100_000 + 'a' + chr(10)) * 3)}", "features"),
        (
            lambda: f"--dataset {write('t.csv', 'x,label' + ''.join(f'{chr(10)}1,c{n // 2}' for n in range(50_000)))}",
            "classes",
        ),
        (gzip_bomb, "bytes"),
        (zip_that_claims_a_huge_member, "bytes"),
        (huge_sparse_matrix, "cells"),
    ],
)
def test_past_a_limit_is_refused_in_little_time_and_memory(options, what):
    line = f"run --plugin mqdf2 {options()}"
    done = process(
        line, status=2, timeout=30, preexec_fn=limit("RLIMIT_DATA", 2**30), env={"OPENBLAS_NUM_THREADS": "1"}
    )
    assert f"{what}; the limit is" in done.stderr
    assert not STORE.exists()


def steps(statement):
    """SQLite's own count of work, in hundreds of instructions."""
    counted = []
    with closing(sqlite3.connect(STORE)) as connection:
        connection.execute("SELECT * FROM runs")
        connection.set_progress_handler(lambda: counted.append(1), 100)
        connection.execute(statement).fetchall()
    return len(counted)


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


def test_a_format_1_store_opens_whole():
    fixtures = ROOT / "tests" / "fixtures"
    STORE.write_bytes(gzip.decompress((fixtures / "format-1.db.gz").read_bytes()))
    for view, expected in json.loads(gzip.decompress((fixtures / "format-1.json.gz").read_bytes())).items():
        assert expected
        rows = expected
        if view == "summary":  # Newer versions of SQLite add up with less rounding.
            rows = [row | {name: pytest.approx(row[name], abs=1e-13) for name in ("mean", "std")} for row in rows]
        assert json.loads(cli(f"sql --format json 'SELECT * FROM {view}'").stdout) == rows
    cli("report")
    cli("merge results.db --db copy.db")
    assert contents("copy.db") == contents()
    assert run("--plugin qdf")[0]["computed"] == 5


def test_new_stores_are_still_format_1():
    Path("old.db").write_bytes(gzip.decompress((ROOT / "tests" / "fixtures" / "format-1.db.gz").read_bytes()))
    bayesbench.run("qdf")
    layout = (
        "SELECT m.name, c.name, c.type, c.pk FROM sqlite_master m, pragma_table_info(m.name) c WHERE m.type = "
        "'table' ORDER BY 1, c.cid"
    )
    assert query(layout) == query(layout, db="old.db")
