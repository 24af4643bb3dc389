import shutil
import sqlite3
from contextlib import closing

import pytest

import stress
from helpers import STORE, contents, error, limit, one, posix, process, run, start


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
