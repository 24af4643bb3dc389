import json
import shutil

import bayesbench
from helpers import STORE, blobs, cli, contents, error, one, query, run, write


def test_delete_asks_and_gives_the_space_back():
    run("--plugin qdf")
    kept, size = contents(), STORE.stat().st_size
    run("--plugin mqdf2 --dataset wine --repeats 5 --posteriors --param k=1:3")
    assert "mqdf2 on wine" in cli("delete 2", input="n\n", status=2).stderr
    assert "no sweep 9" in error("delete 2 9 --yes")
    cli("delete 2", input="y\n")
    assert contents() == kept
    assert STORE.stat().st_size <= size + 2**16
    assert run("--plugin lda")[0]["sweep_id"] == 3


def test_merge_adds_what_is_missing_once():
    ours = ["--plugin lda --dataset wine", "--plugin parzen --param h=0.5,1"]
    theirs = ["--plugin parzen --param h=0.5,1,2 --metric mcc --posteriors", "--plugin qdf --cv loo"]
    for db, lines in (("results.db", ours), ("other.db", theirs), ("both.db", ours + theirs)):
        for line in lines:
            run(f"{line} --db {db}")
    assert "Added 1 sweep and 6 trials" in cli("merge other.db").stderr
    assert "Added 0 sweeps and 0 trials" in cli("merge other.db").stderr
    assert contents() == contents("both.db")
    posteriors = "SELECT params, sample, class, probability, logp FROM posteriors"
    assert query(posteriors) == query(posteriors, db="both.db")
    assert one("SELECT count(*) FROM runs") == 4
    assert "store itself" in error("merge results.db")


def test_merge_reports_a_disagreement_and_keeps_ours(monkeypatch):
    model = (
        "import os\nfrom bayesbench_classifiers import QDF\nclass Moody(QDF):\n    def fit(self, X, y):\n"
        "        return super().fit(X + int(os.environ['MOOD']), y)"
    )
    for mood, db in enumerate(("results.db", "other.db")):
        monkeypatch.setenv("MOOD", str(mood))
        run(f"--folds 2 --db {db} --plugin", write("moody.py", model))
    before = contents()
    assert [each["fold"] for each in json.loads(cli("merge other.db --format json", status=1).stdout)] == [0, 1]
    assert contents() == before


def test_other_rows_of_the_same_name_are_no_edit_after_a_merge():
    for seed, db in enumerate(("results.db", "other.db")):
        bayesbench.run(["qdf", "lda"], blobs(seed), name="data", db=db)
    cli("merge other.db")
    assert query("SELECT dataset, current FROM sweeps") == [("data", 1)] * 2 + [("data (2)", 1)] * 2


def test_timings_are_no_disagreement_and_are_not_doubled():
    for db in ("results.db", "other.db"):
        run(f"--plugin qdf --db {db}")
    ours = query("SELECT * FROM timings")
    cli("merge other.db")
    assert query("SELECT * FROM timings") == ours
    cli("merge other.db --db new.db")
    assert query("SELECT * FROM timings", db="new.db") == query("SELECT * FROM timings", db="other.db")


def test_delete_works_in_steps_where_the_disk_is_nearly_full(monkeypatch):
    run("--plugin mqdf2 --repeats 3")
    run("--plugin qdf")
    size, kept = STORE.stat().st_size, query("SELECT * FROM predictions WHERE sweep_id = 2")
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(0, 0, 10**5))
    cli("delete 1 --yes")
    assert query("SELECT * FROM predictions") == kept and STORE.stat().st_size < size
