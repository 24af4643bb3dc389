import json
import re
from pathlib import Path

import pytest

from helpers import STORE, cli, error, process, run, start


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
    assert re.search("only reads|one statement at a time", error("sql", statement))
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


def test_a_carriage_return_cannot_start_a_new_row_of_csv():
    run("--plugin qdf")
    written = cli("sql --format csv", "SELECT 'a' || char(13) || '=1+1' AS text, 2 AS number").stdout_bytes
    assert written == b'text,number\n"a\r=1+1",2\n'
