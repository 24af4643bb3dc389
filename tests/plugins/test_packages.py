import json
import os
import subprocess
import sys
from pathlib import Path

from helpers import ROOT, cli, error, process, write


def install(*folders):
    """A real pip install, into a folder of the test's own. Returns the environment that sees it."""
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", "site"]
    subprocess.run([sys.executable, "-m", "pip", "install", *options, *map(str, folders)], check=True)
    return {"PYTHONPATH": str(Path("site").resolve())}


def test_the_example_and_a_new_package_install_and_run():
    cli("plugin new my-model")
    env = install("./my-model", ROOT / "examples" / "bayesbench-student")
    line = "run --plugin my-model,student --dataset heavy_tails:rows=300 --metric worst_recall --format json"
    results = json.loads(process(line, env=env).stdout)
    assert [(each["classifier"], each["failed"]) for each in results] == [("my-model", 0), ("student", 0)]
    assert results[1]["mean"] > 0.6
    checks = json.loads(process("plugin check student --format json", env=env).stdout)
    assert [each["result"] for each in checks[:4]] == ["passed"] * 4
    subprocess.run([sys.executable, "-m", "pytest", "-q", "my-model"], env=os.environ | env, check=True)
    assert "exists already" in error("plugin new my-model")


def test_broken_and_clashing_packages_hurt_only_themselves():
    for name, code in (("broken", "import not_installed_anywhere"), ("clash", "")):
        cli(f"plugin new {name}")
        write(f"{name}/src/bayesbench_{name}/__init__.py", code)
    project = Path("clash/pyproject.toml")
    project.write_text(project.read_text().replace("\nclash =", "\nlda ="))
    env = install("./broken", "./clash")
    assert "broken" in process("list", env=env).stdout
    assert "not_installed_anywhere" in process("list classifiers --check", env=env, status=1).stdout
    assert "not_installed_anywhere" in process("run --plugin broken", env=env, status=2).stderr
    assert "bayesbench-clash and bayesbench-classify" in process("run --plugin lda", env=env, status=2).stderr
    assert "qdf" in process("run --plugin qdf", env=env).stdout
