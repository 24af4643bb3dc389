"""Runs the code blocks of the README and the manual, each page in an empty folder and in order.

A block whose first line is a comment with a file name is saved as that file, and a block of text must be part of what
the command before it printed. Shell lines that install software or start a cluster are left to the tests of those
features.
"""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT, cli, query, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")), *sorted((ROOT / "examples").glob("*/README.md"))]
NOT_RUN = re.compile(r"(make|pip|dask|eval|source|cd|git|pytest)\b|.*--scheduler|.*\b(student|shrunk)\b")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_a_page_works_to_the_letter(page):
    shutil.copytree(ROOT / "examples", "examples")
    text, script = page.read_text(encoding="utf-8"), ""
    for link, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / link if link else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (link, anchor)
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", text, flags=re.MULTILINE | re.DOTALL):
        if named := re.match(r"# ([\w/]+\.\w+)\n", code):
            write(named[1], code)
        elif language == "python" and "dask_jobqueue" not in code:
            script += code
        elif language == "sql":
            assert query(code), code
        elif language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                printed = run_line(line)
        elif language == "text":
            assert code in printed
    if script:
        subprocess.run([sys.executable, write("page.py", script)], check=True)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), flags=re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def run_line(line):
    if line.startswith("make demo"):
        for words in re.findall(r"\$\(BIN\)/bayesbench (.*)", (ROOT / "Makefile").read_text()):
            cli(words)
        assert Path("report/index.html").exists()
    elif (words := shlex.split(line, comments=True)) and not NOT_RUN.match(line):
        if words[0] == "python":
            subprocess.run([sys.executable, *words[1:]], check=True)
        else:
            assert words[0] == "bayesbench", line
            return cli("", *words[1:]).stdout
    return ""
