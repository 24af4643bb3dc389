import pytest

import bayesbench
from helpers import cli, write
from sample_plugins import FAULTY, batched


@pytest.mark.parametrize(
    ("fault", "detail"), [("label", "tulip"), ("sum", "sum to one"), ("shape", "shape"), ("spoil", "changed X")]
)
def test_check_finds_faults(fault, detail):
    assert detail in cli(f"plugin check --param fault={fault}", write("faulty.py", FAULTY), status=1).stdout


def test_check_compares_the_batch_with_a_refit_and_one_fit_with_another():
    assert "failed" not in cli("plugin check", batched()).stdout
    assert "batch path and a refit" in cli("plugin check", batched(error="-1"), status=1).stdout
    assert "random_state" in cli("plugin check", batched(noise="np.random.rand(3, 4) * 3"), status=1).stdout


@pytest.mark.parametrize(
    "name",
    [each["name"] for each in bayesbench.list_plugins() if each["package"] == "bayesbench-classify"],
)
def test_our_own_plugins_pass_the_check(name):
    assert [each for each in bayesbench.check_plugin(name) if each["result"] == "failed"] == []
