"""`auto` beside a random forest. `python benchmarks/uci.py FOLDER` prints the tables of docs/models.md.

FOLDER holds the tables of Fernández-Delgado, Cernadas, Barro and Amorim (2014) as NAME.csv.gz, each with the columns
split1 to split4, which say train or test, and then class.
"""

import os
import sys
import tempfile
from pathlib import Path

import bayesbench
from measure import BAYESBENCH, Row, Unavailable, process

CONTENDERS = [
    ["--plugin", "auto"],
    ["--plugin", "sklearn.ensemble:RandomForestClassifier", "--param", "n_estimators=500"],
]
RESULTS = """
SELECT dataset, iif(classifier = 'auto', 'auto', 'forest') AS contender,
       100 * max(iif(metric = 'accuracy', mean, NULL)) AS accuracy,
       max(iif(metric = 'log_loss', mean, NULL)) AS log_loss
FROM summary WHERE sweep_id IN (SELECT sweep_id FROM sweeps WHERE current) GROUP BY sweep_id
"""


def measure(folder, store):
    """The benchmarks' row, and the scores of each table in name order."""
    files = sorted(Path(folder).glob("*.csv.gz"))
    if not files:
        sys.exit(f"{folder} holds no .csv.gz file.")
    options = ["--dataset", *files, "--target", "class", "--fold-column", "split1,split2,split3,split4", "--db", store]
    (seconds, megabytes), (peer, _) = (process(BAYESBENCH, "run", *each, *options, runs=1) for each in CONTENDERS)
    results = bayesbench.sql(RESULTS, store).pivot(index="dataset", columns="contender").sort_index()
    assert len(results) == len(files) and results.notna().all(axis=None)
    ours, theirs = results["accuracy"].mean()
    assert ours >= theirs
    note = f"whole processes; accuracy {ours:.2f} against {theirs:.2f}"
    return Row(
        f"`auto`, {len(files)} UCI tables, beside a forest of 500 trees", seconds, peer, megabytes, note
    ), results


def auto_beside_a_forest():
    if not (folder := os.environ.get("BAYESBENCH_UCI")):
        raise Unavailable("needs the folder of the UCI tables in BAYESBENCH_UCI")
    yield measure(folder, "uci.db")[0]


ROWS = [auto_beside_a_forest]


def report(results):
    print("| Tables | Accuracy: `auto` | forest | Log loss: `auto` | forest |")
    print("|---|--:|--:|--:|--:|")
    for title, part in [("1st, 3rd, …", results[::2]), ("2nd, 4th, …", results[1::2]), ("All", results)]:
        cells = [
            *(f"{value:.2f}" for value in part["accuracy"].mean()),
            *(f"{value:.3f}" for value in part["log_loss"].mean()),
        ]
        print(f"| {title} ({len(part)}) | {' | '.join(cells)} |")
    lead = (results["accuracy", "auto"] - results["accuracy", "forest"]).round(6).sort_values()
    print(f"\n`auto` wins on {(lead > 0).sum()} tables and the forest on {(lead < 0).sum()}. The forest leads most on:")
    print(", ".join(f"{name} ({-points:.1f})" for name, points in lead[lead < 0][:10].items()))


def main(folder):
    with tempfile.TemporaryDirectory() as scratch:
        row, results = measure(folder, Path(scratch, "uci.db"))
    print(f"{Row.HEADER}\n{row}\n")
    report(results)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
