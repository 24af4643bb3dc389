"""--force never blends old trials with new ones."""

import os

import pytest
from pytest import approx

import bayesbench
from bayesbench_classifiers import MQDF1
from helpers import column, one, query


class Drifting(MQDF1):
    def fit(self, X, y):
        return super().fit(X + float(os.environ.get("SHIFT", 0)), y)


def interrupt_after(trials):
    def progress(name, done, total):
        if done >= trials:
            raise KeyboardInterrupt

    return progress


def accuracy():
    return one("SELECT mean FROM summary JOIN sweeps USING (sweep_id) WHERE metric = 'accuracy' AND current")


@pytest.mark.parametrize("again_with_force", [True, False])
def test_an_interrupted_pass_leaves_the_old_results_and_goes_on(again_with_force, monkeypatch):
    options = {"params": {"h": 0.2}, "jobs": 1, "repeats": 4}
    old = bayesbench.run(Drifting, **options).winners["mean"][0]
    monkeypatch.setenv("SHIFT", "1")
    expected = bayesbench.run(Drifting, db="other.db", **options).winners["mean"][0]
    with pytest.raises(KeyboardInterrupt):
        bayesbench.run(Drifting, force=True, progress=interrupt_after(2), **options)
    assert (accuracy(), one("SELECT complete FROM sweeps")) == (approx(old), 0)
    winner = bayesbench.run(Drifting, force=again_with_force, **options).winners.iloc[0]
    assert 2 <= winner["reused"] < 20 and winner["reused"] + winner["computed"] == 20
    assert (winner["mean"], accuracy()) == approx((expected, expected)) and expected < old - 0.2
    assert query("SELECT sweep_id, complete FROM sweeps") == [(1, 1)]
    assert one("SELECT count(*) FROM timings") == 20


def test_other_results_for_part_of_a_grid_are_a_new_sweep(monkeypatch):
    bayesbench.run(Drifting, params={"h": [0.2, 0.4]})
    assert bayesbench.run(Drifting, params={"h": 0.2}, force=True).sweep_id == 1
    monkeypatch.setenv("SHIFT", "1")
    assert bayesbench.run(Drifting, params={"h": 0.2}, force=True).sweep_id == 2
    assert query("SELECT configs, current, complete FROM sweeps") == [(2, 0, 1), (1, 1, 1)]
    assert min(column("SELECT mean FROM summary WHERE metric = 'accuracy' AND sweep_id = 1")) > 0.9
