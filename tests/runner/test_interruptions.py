import os
import signal
from pathlib import Path

import pytest

from helpers import SLOW_MODEL, cli, column, has_trials, hear_ctrl_c, linux, one, posix, run, start, wait_until, write


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def workers():
    return [int(path.stem.removeprefix("worker-")) for path in Path().glob("worker-*.pid")]


@linux
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_sweep_keeps_its_trials_and_leaves_no_worker(stop):
    line = f"--plugin {write('slow.py', SLOW_MODEL)} --param step=1:10 --jobs 1"
    sweep = start(f"run {line}", env=os.environ | {"FIT_SECONDS": "0.3"}, preexec_fn=hear_ctrl_c)
    wait_until(has_trials)
    sweep.send_signal(stop)
    _, notices = sweep.communicate(timeout=2)
    wait_until(lambda: not any(map(is_running, workers())), 2)
    if stop != signal.SIGKILL:
        assert sweep.returncode == 128 + stop and "the same command goes on" in notices
    assert "incomplete" in cli("list").stdout
    kept = one("SELECT count(*) FROM scores WHERE metric = 'accuracy'")
    [result] = run(line)
    assert (result["reused"], result["computed"]) == (kept, 50 - kept)
    assert column("SELECT status FROM runs") == ["killed" if stop == signal.SIGKILL else "interrupted", "done"]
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
