from helpers import one, run


def test_a_second_run_computes_only_what_is_new():
    def counts(values, more=""):
        [result] = run(f"--plugin mqdf1 --param h={values} {more}")
        return result["sweep_id"], result["computed"], result["reused"]

    assert counts("0.5,1") == (1, 10, 0)
    assert counts("1.0,0.5") == (1, 0, 10)
    assert counts("0.5:2:0.5") == (1, 10, 10)
    assert counts("1", "--metric mcc") == (1, 0, 5)
    assert counts("2", "--posteriors") == (1, 5, 0)
    assert counts("2", "--force") == (1, 5, 0)
    assert counts("2", "--metric mcc --posteriors") == (1, 0, 5)
    assert one("SELECT count(*) FROM predictions") == 4 * 150
    assert run("--plugin mqdf1 --param h=2")[0]["best_params"] == {"h": 2}
