"""Every released format opens whole."""

import gzip
import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from pytest import approx

import bayesbench
from helpers import ROOT, STORE, cli, column, contents, one, posix, query, run

FIXTURES = ROOT / "tests" / "fixtures"


def unpack(number, path=STORE):
    Path(path).write_bytes(gzip.decompress((FIXTURES / f"format-{number}.db.gz").read_bytes()))


def assert_holds_the_rows_of(number):
    """In the columns that each view had then."""
    for view, rows in json.loads(gzip.decompress((FIXTURES / f"format-{number}.json.gz").read_bytes())).items():
        # Versions of SQLite and of the C library differ in the last bits of sums and logarithms.
        rounded = {"mean", "std", *(["probability", "log_probability"] if number > 1 else [])} & set(rows[0])
        expected = [
            row
            | {
                name: approx(row[name], rel=1e-13, abs=1e-13 * (name == "std"))
                for name in rounded
                if isinstance(row[name], float)
            }
            for row in rows
        ]
        names = ", ".join(f'"{name}"' for name in rows[0])
        assert json.loads(cli("sql --format json", f"SELECT {names} FROM {view}").stdout) == expected


@pytest.mark.parametrize("number", [1, 2])
def test_reading_leaves_it_untouched(number):
    unpack(number)
    before = STORE.read_bytes()
    assert_holds_the_rows_of(number)
    for line in ("list", "leaderboard --sweep 1", "report --sweep 1 --sweep 2", "merge results.db --db copy.db"):
        assert "Upgraded" not in cli(line).stderr
    assert len(bayesbench.load().winners) == one("SELECT sum(current) FROM sweeps")
    cli("delete 1", input="n\n", status=2)
    assert STORE.read_bytes() == before
    assert contents("copy.db") == contents()


def test_the_first_write_upgrades_it_and_says_so():
    unpack(1)
    bayesbench.run("qdf", db="new.db")
    shutil.copy(STORE, "same.db")
    assert "from store format 1 to 2" in cli("merge same.db").stderr
    assert_holds_the_rows_of(1)
    assert (one("PRAGMA user_version"), one("PRAGMA integrity_check"), query("PRAGMA foreign_key_check")) == (
        2,
        "ok",
        [],
    )
    layout = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
    assert query(layout) == query(layout, db="new.db")
    assert run("--plugin qdf")[0]["sweep_id"] == 7


def test_new_stores_are_still_format_2():
    unpack(2, "old.db")
    bayesbench.run("qdf")
    tables = "SELECT m.name, c.* FROM sqlite_master m, pragma_table_info(m.name) c ORDER BY m.name, c.cid"
    assert query(tables) == query(tables, db="old.db")
    assert len(column("SELECT DISTINCT m.name FROM sqlite_master m, pragma_foreign_key_list(m.name)")) == 13


KILLED_AT = """
import os, sqlite3, sys
import bayesbench

def connect(*arguments, real=sqlite3.connect, **options):
    connection = real(*arguments, **options)
    connection.execute("PRAGMA cache_size = 1")  # So that changes reach the file before the commit.
    connection.set_trace_callback(lambda statement: sys.argv[1] in statement and os.kill(os.getpid(), 9))
    return connection

sqlite3.connect = connect
bayesbench.merge("empty.db")
"""


@posix
@pytest.mark.parametrize("statement", ["ALTER TABLE _sweep", "INSERT INTO _score", "DROP TABLE old_power"])
def test_a_kill_in_the_middle_of_the_upgrade_loses_nothing(statement):
    unpack(1)
    run("--plugin qdf --db empty.db")
    assert subprocess.run([sys.executable, "-c", KILLED_AT, statement]).returncode == -signal.SIGKILL
    assert Path("results.db-journal").exists()
    assert_holds_the_rows_of(1)
    assert (one("PRAGMA user_version"), one("PRAGMA integrity_check")) == (1, "ok")
