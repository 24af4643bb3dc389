"""Prints the tables of `auto` beside a random forest in docs/models.md: python benchmarks/uci.py FOLDER [STORE]

FOLDER holds the tables of Fernández-Delgado, Cernadas, Barro and Amorim (2014) as NAME.csv.gz, each with the columns
split1 to split4, which say train or test, and then class. Given a STORE, a second call resumes.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import bayesbench
from measure import BAYESBENCH

CONTENDERS = [
    ["--plugin", "auto"],
    ["--plugin", "sklearn.ensemble:RandomForestClassifier", "--param", "n_estimators=500"],
]
RESULTS = """
SELECT dataset, iif(classifier = 'auto', 'auto', 'forest') AS contender,
       100 * max(iif(metric = 'accuracy', mean, NULL)) AS accuracy,
       max(iif(metric = 'log_loss', mean, NULL)) AS log_loss,
       (SELECT sum(fit_seconds + predict_seconds) FROM timings WHERE sweep_id = summary.sweep_id) AS seconds
FROM summary WHERE sweep_id IN (SELECT sweep_id FROM sweeps WHERE current) GROUP BY sweep_id
"""


def measure(files, store):
    """A row for each table, in name order. One job, so that each fit has a core to itself."""
    splits = ["--target", "class", "--fold-column", "split1,split2,split3,split4"]
    for contender in CONTENDERS:
        command = [BAYESBENCH, "run", *contender, "--dataset", *files, *splits, "--jobs", "1", "--db", store]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    results = bayesbench.sql(RESULTS, store).pivot(index="dataset", columns="contender").sort_index()
    assert len(results) == len(files) and results.notna().all(axis=None)
    return results


def report(results):
    print("| Tables | Accuracy: `auto` | forest | Log loss: `auto` | forest | Seconds: `auto` | forest |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for title, part in [("1st, 3rd, …", results[::2]), ("2nd, 4th, …", results[1::2]), ("All", results)]:
        cells = [
            *(f"{value:.2f}" for value in part["accuracy"].mean()),
            *(f"{value:.3f}" for value in part["log_loss"].mean()),
            *(f"{value:.0f}" for value in part["seconds"].sum()),
        ]
        print(f"| {title} ({len(part)}) | {' | '.join(cells)} |")
    lead = (results["accuracy", "auto"] - results["accuracy", "forest"]).round(6).sort_values()
    print(f"\n`auto` wins on {(lead > 0).sum()} tables and the forest on {(lead < 0).sum()}. The forest leads most on:")
    print(", ".join(f"{name} ({-points:.1f})" for name, points in lead[lead < 0][:10].items()))


def main(folder, store=None):
    files = sorted(Path(folder).glob("*.csv.gz"))
    if not files:
        sys.exit(f"{folder} holds no .csv.gz file.")
    with tempfile.TemporaryDirectory() as scratch:
        report(measure(files, store or Path(scratch, "uci.db")))


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
