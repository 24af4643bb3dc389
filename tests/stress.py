"""Kills sweeps at random moments, and starts many writers at once: stress.py --kills 200 --starts 40"""

import argparse
import random
import subprocess
import tempfile
import time
from pathlib import Path

from helpers import column, contents, has_trials, one, process, start

# Each pooling is a fit of its own, so the trials arrive over many transactions.
SWEEP = "run --plugin rda --dataset gaussian:rows=400 --param pooling=0:1:0.02 --param gamma=0.1,0.5 --repeats 3"
WRITERS = [
    *["run --plugin mqdf2"] * 4,
    "run --plugin mqdf2 --param h=0.3,0.4",
    "run --plugin lda",
    "run --plugin qdf --dataset wine",
    "run --plugin qdf --posteriors",
]


def assert_whole(db):
    """Sound, and each trial there completely or not at all."""
    assert one("PRAGMA integrity_check", db=db) == "ok"
    if has_trials(db=db):
        trials = 'GROUP BY config_id, "repeat", fold'
        predictions, scores = (
            column(f"SELECT count(*) FROM {view} {trials}", db=db) for view in ("predictions", "scores")
        )
        assert set(predictions) == {80} and scores == [5] * len(predictions)


def survive_kills(kills, folder):
    """Returns how many of the kills left a journal, and so came in the middle of a write."""
    generator, mid_write, stores = random.Random(0), 0, 0
    began = time.monotonic()
    process(SWEEP, "--db", folder / "unbroken.db")
    duration, expected = time.monotonic() - began, contents(folder / "unbroken.db")
    while kills:
        db = folder / f"killed-{(stores := stores + 1)}.db"
        journal = Path(f"{db}-journal")
        for _ in range(min(kills, 4)):
            victim = start(SWEEP, "--db", db, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            # Half of the kills wait for a write, which chance alone would seldom hit.
            deadline, aims = time.monotonic() + generator.uniform(0.4, 0.9) * duration, generator.random() < 0.5
            while victim.poll() is None and (time.monotonic() < deadline or (aims and not journal.exists())):
                time.sleep(0.0002)
            victim.kill()
            if victim.wait() == 0:
                break
            kills, mid_write = kills - 1, mid_write + journal.exists()
            if db.exists():
                assert_whole(db)
        process(SWEEP, "--db", db)
        assert contents(db) == expected
        assert "running" not in column("SELECT status FROM runs", db=db)
        assert not journal.exists()
        db.unlink()
    return mid_write


def survive_starts(starts, folder):
    for line in dict.fromkeys(WRITERS):
        process(line, "--db", folder / "in-turn.db")
    expected = contents(folder / "in-turn.db")
    for number in range(starts):
        db = folder / f"shared-{number}.db"
        for writer in [start(line, "--db", db) for line in WRITERS]:
            assert writer.wait() == 0, writer.stderr.read()
        assert one("PRAGMA integrity_check", db=db) == "ok"
        assert contents(db) == expected
        assert list(folder.glob(f"{db.name}*")) == [db]
        db.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--starts", type=int, default=40)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        print(
            f"Survived {arguments.kills} kills, {survive_kills(arguments.kills, Path(scratch))} of them during a write."
        )
        survive_starts(arguments.starts, Path(scratch))
        print(f"Survived {arguments.starts} starts of {len(WRITERS)} writers at once.")
