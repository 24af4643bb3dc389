import gzip
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

import bayesbench
from bayesbench.store import opening
from bayesbench.store.connection import as_uri
from helpers import ROOT, STORE, column, error, one, posix, run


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


@posix
@pytest.mark.parametrize("is_format_1", [False, True])
def test_a_store_is_read_from_a_read_only_folder(is_format_1):
    Path("shelf").mkdir()
    run("--plugin qdf --db shelf/a.db")
    if is_format_1:
        Path("shelf/a.db").write_bytes(gzip.decompress((ROOT / "tests/fixtures/format-1.db.gz").read_bytes()))
    predictions = one("SELECT count(*) FROM predictions", db="shelf/a.db")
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

    assert command("sql", "SELECT count(*) FROM predictions").stdout.split()[-1] == str(predictions)
    assert "read-only" in command("run", "--plugin", "lda").stderr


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


def test_too_old_a_sqlite_is_told_which_version_it_needs(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    assert "needs SQLite 3.37 or newer" in error("run --plugin qdf")


def test_the_views_use_nothing_that_sqlite_3_37_lacks():
    run("--plugin qdf")
    assert not any("->" in statement for statement in column("SELECT sql FROM sqlite_master WHERE sql NOTNULL"))


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\a b.db"), "file:////server/share/a%20b.db"),
        (PureWindowsPath(r"C:\data\r.db"), "file:///C:/data/r.db"),
    ],
)
def test_a_windows_path_becomes_a_uri_without_a_host(path, uri):
    assert as_uri(path) == uri


@posix
def test_a_path_like_a_share_with_marks_of_a_uri_opens(tmp_path):
    run("--plugin qdf --db", f"/{tmp_path}/a?b#c%20.db")
    assert [path.name for path in tmp_path.iterdir()] == ["a?b#c%20.db"]


def test_the_views_work_without_sqlites_mathematics(monkeypatch):
    run("--plugin qdf")
    statement = "SELECT * FROM posteriors JOIN summary USING (config_id)"
    expected = bayesbench.sql(statement)
    monkeypatch.setattr(opening, "_has_mathematics", lambda: False)
    assert bayesbench.sql(statement).equals(expected)
