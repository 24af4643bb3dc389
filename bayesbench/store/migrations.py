"""Upgrades from each released format to the next. Each runs inside one transaction."""

import itertools
from collections.abc import Callable

from msgspec.structs import astuple

from bayesbench.store import creating, schema
from bayesbench.store.connection import Store

_FORMAT_1_TABLES = "run split label fold sample sweep config metric trial score chunk posterior power".split()  # noqa: SIM905
_STRIDE = 2**26  # Format 1 numbered its chunks and posteriors trial_id * _STRIDE + position.

_COPY_FROM_FORMAT_1 = f"""
INSERT INTO _run SELECT * FROM old_run;

INSERT INTO _split
SELECT p.split_id, p.identity, p.data,
    json_extract(s.details, '$.rows'), json_extract(s.details, '$.features'), json_extract(s.details, '$.classes'),
    (SELECT iif(min(CAST(CAST(label AS INTEGER) AS TEXT) = label), 'int', 'str')
     FROM old_label WHERE split_id = p.split_id),
    (SELECT count(*) FROM (SELECT DISTINCT part, actual FROM old_sample WHERE split_id = p.split_id))
        < s.folds * (SELECT count(*)
                     FROM (SELECT DISTINCT part / s.folds, actual FROM old_sample WHERE split_id = p.split_id)),
    NULL
FROM old_split p JOIN old_sweep s ON s.sweep_id = (SELECT min(sweep_id) FROM old_sweep WHERE split_id = p.split_id);

INSERT INTO _label
SELECT split_id, code, position, label, ifnull(size, 0) FROM old_label
LEFT JOIN (SELECT split_id, actual AS code, count(DISTINCT sample) AS size FROM old_sample GROUP BY split_id, actual)
    USING (split_id, code);

INSERT INTO _fold SELECT split_id, part, samples, actual, groups FROM old_fold;
INSERT INTO _sample SELECT * FROM old_sample;

INSERT INTO _sweep (
    sweep_id, split_id, identity, revision, lineage, used_at, is_stale, data_edited, dataset, origin, file_key,
    classifier, plugin_key, model_key, code, cv, folds, repeats, seed, preprocess, imputed, train_size, train_rows,
    test_share, nested, nested_digest, grid_size, limits, metric, metric_source, decides_by_cost,
    bayes_accuracy, arguments
)
SELECT sweep_id, split_id, identity, 0, lineage, used_at, 0, 0, dataset,
    ifnull(json_extract(details, '$.origin'), dataset), json_extract(details, '$.file'),
    classifier, json_extract(details, '$.plugin'), json_extract(details, '$.model'), code, cv, folds, repeats, seed,
    preprocess, json_extract(details, '$.imputed'), train_size, json_extract(details, '$.train_rows'),
    json_extract(details, '$.test_share'), nested, json_extract(details, '$.nested_grid'),
    json_extract(details, '$.grid_size'), json_extract(details, '$.limits'),
    json_extract(details, '$.metric'), json_extract(details, '$.metric'), 0,
    json_extract(details, '$.bayes_accuracy'), json_extract(details, '$.arguments')
FROM old_sweep;

UPDATE _sweep AS s SET data_edited = (SELECT data FROM _split WHERE split_id = s.split_id) <> (
    SELECT data FROM _sweep n JOIN _split USING (split_id)
    WHERE n.dataset = s.dataset AND n.origin = s.origin ORDER BY n.used_at DESC LIMIT 1
);

DELETE FROM sqlite_sequence WHERE name = '_sweep';
INSERT INTO sqlite_sequence SELECT '_sweep', seq FROM sqlite_sequence WHERE name = 'old_sweep';

INSERT INTO _config SELECT * FROM old_config;
INSERT INTO _metric SELECT * FROM old_metric;

INSERT INTO _trial (trial_id, config_id, staged, part, run_id, reason, digest, chosen, evidence)
SELECT trial_id, config_id, 0, part, run_id, reason, digest, chosen,
    iif(EXISTS (SELECT 1 FROM old_posterior WHERE place = trial_id * {_STRIDE}), 'posteriors', 'dropped')
FROM old_trial;

INSERT INTO _score SELECT trial_id, metric_id, value, 0 FROM old_score;
INSERT INTO _chunk SELECT place / {_STRIDE}, place % {_STRIDE}, predicted, confidence FROM old_chunk
"""


def _from_format_1(store: Store) -> None:
    execute = store.driver.execute
    # SQLite 3.37 can't parse one of the old views, and so can't drop it either.
    execute("PRAGMA writable_schema = ON")
    execute("DELETE FROM sqlite_master WHERE type = 'view' AND name IN ('sweeps')")
    execute("PRAGMA writable_schema = RESET")
    for view in ("runs", "scores", "summary", "predictions", "posteriors", "failures", "selections"):
        execute(f"DROP VIEW {view}")
    for index in ("_sample_by_number", "_sweep_by_lineage"):
        execute(f"DROP INDEX {index}")
    execute("PRAGMA legacy_alter_table = ON")  # Leaves a user's own views alone.
    for table in _FORMAT_1_TABLES:
        execute(f"ALTER TABLE _{table} RENAME TO old_{table}")
    for statement in [*creating.statements(), *_COPY_FROM_FORMAT_1.split(";\n")]:
        execute(statement)
    if execute("SELECT 1 FROM old_posterior").fetchone():
        _repack_posteriors(store)
    for table in _FORMAT_1_TABLES:
        execute(f"DROP TABLE old_{table}")


def _repack_posteriors(store: Store) -> None:
    """In format 1, a probability was ten digits in base 128: two of exponent, and eight of mantissa."""
    import numpy as np

    from bayesbench.store.packing import evidence_chunks

    rows = store.driver.execute("SELECT place, logp, probabilities FROM old_posterior ORDER BY place")
    for trial_id, its_rows in itertools.groupby(rows, key=lambda row: row[0] // _STRIDE):
        _, logp, packed = zip(*its_rows)
        digits = np.frombuffer(b"".join(packed), dtype=np.uint8).reshape(len(packed), -1, 10)
        exponent = digits[..., 0].astype(np.int32) * 128 + digits[..., 1]
        mantissa = digits[..., 2:] @ (1 << np.arange(49, -1, -7))
        chunks = evidence_chunks(np.ldexp(mantissa / 2.0**52, -exponent), np.array(logp, dtype=float))
        store.add_many(schema.evidence, ((trial_id, number, *astuple(chunk)) for number, chunk in enumerate(chunks)))


# MIGRATIONS[n - 1] takes format n to n + 1. The last one may use today's schema; when a format is added,
# give the one before it a copy of the statements that it needs.
MIGRATIONS: list[Callable[[Store], None]] = [_from_format_1]
