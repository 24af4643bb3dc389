import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import bayesbench
from helpers import COMMAND, cli, error, process, run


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
        ("run --plugin lda --preprocess pca:5", "pca__n=5 is out of range"),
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


def test_the_store_comes_from_the_environment(monkeypatch):
    monkeypatch.setenv("BAYESBENCH_DB", "other.db")
    run("--plugin qdf")
    assert [path.name for path in Path().iterdir()] == ["other.db"]
    assert json.loads(cli("list --format json").stdout)["sweeps"][0]["classifier"] == "qdf"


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
