-- The public SQL interface. CROSS JOIN fixes the join order, which keeps a filter on sweep_id,
-- config_id or sample fast with no statistics. Labels are subqueries, so they cost only when asked for.

CREATE VIEW runs AS
SELECT run_id, started_at, finished_at,
    CASE WHEN status = 'running' AND seen_at < (julianday('now') - 2440587.5) * 86400 - {silence}
        THEN 'killed' ELSE status END AS status,
    command, versions
FROM _run;

CREATE VIEW sweeps AS
SELECT s.sweep_id, s.dataset, s.classifier, s.cv, s.folds, s.repeats, s.seed, s.preprocess, s.train_size, s.nested,
    NOT s.is_stale AND NOT s.data_edited
        AND s.code = (SELECT n.code FROM _sweep n WHERE n.lineage = s.lineage ORDER BY n.used_at DESC LIMIT 1)
        AS "current",
    (SELECT count(*) FROM _config c WHERE c.sweep_id = s.sweep_id) AS configs,
    (SELECT count(*) * s.folds * s.repeats FROM _config c WHERE c.sweep_id = s.sweep_id)
        = (SELECT iif(max(t.staged), -1, count(*)) FROM _config c CROSS JOIN _trial t ON t.config_id = c.config_id
           WHERE c.sweep_id = s.sweep_id) AS complete,
    s.bayes_accuracy
FROM _sweep s;

CREATE VIEW scores AS
SELECT {key}, t.part / s.folds AS "repeat", iif(v.pooled, NULL, t.part % s.folds) AS fold, m.name AS metric, v.value
FROM {trials}
CROSS JOIN _score v ON v.trial_id = t.trial_id
CROSS JOIN _metric m ON m.metric_id = v.metric_id;

-- Deviations are taken from the first fold's score, which keeps the one-pass variance precise.
CREATE VIEW summary AS
SELECT {key}, m.name AS metric,
    (SELECT avg(w.value) FROM {same_scores}) AS mean,
    (SELECT sqrt(max(0.0, sum((w.value - v.value) * (w.value - v.value))
                          - sum(w.value - v.value) * avg(w.value - v.value)) / nullif(count(*) - 1, 0))
     FROM {same_scores} AND NOT v.pooled) AS std,
    s.folds * s.repeats AS folds
FROM {trials} AND t.part = 0
CROSS JOIN _score v ON v.trial_id = t.trial_id
CROSS JOIN _metric m ON m.metric_id = v.metric_id
WHERE iif(v.pooled, 1, s.folds) * s.repeats = (SELECT count(*) FROM {same_scores});

CREATE VIEW predictions AS
SELECT {key}, {place}, r.sample,
    (SELECT l.label FROM _label l WHERE l.split_id = s.split_id AND l.code = r.actual) AS actual,
    (SELECT l.label FROM _label l
     WHERE l.split_id = s.split_id
       AND l.code = substr(k.predicted, r.slot * length(r.actual) + 1, length(r.actual))) AS predicted,
    r.actual = substr(k.predicted, r.slot * length(r.actual) + 1, length(r.actual)) AS correct,
    nullif(ifnull(unicode(substr(k.confidence, r.slot + 1, 1)), 0), 127) / 100.0 AS confidence
FROM {trials}
CROSS JOIN _chunk k ON k.trial_id = t.trial_id
CROSS JOIN _sample r ON r.split_id = s.split_id AND r.part = t.part AND r.chunk = k.number;

CREATE VIEW posteriors AS
SELECT {key}, {place}, r.sample, l.label AS class,
    {probability} AS probability,
    {logp} AS logp,
    {log_probability} AS log_probability
FROM {trials} AND t.evidence = 'posteriors'
CROSS JOIN _split p ON p.split_id = s.split_id
CROSS JOIN _sample r ON r.split_id = s.split_id AND r.part = t.part
CROSS JOIN _evidence e ON e.trial_id = t.trial_id AND e.number = {row} / {rows_per_chunk}
CROSS JOIN _label l ON l.split_id = s.split_id;

CREATE VIEW failures AS
SELECT {key}, {place}, t.reason
FROM {trials}
WHERE t.reason IS NOT NULL;

CREATE VIEW selections AS
SELECT s.sweep_id, s.dataset, s.classifier, {place}, t.chosen AS params
FROM {trials}
WHERE t.chosen IS NOT NULL;

CREATE VIEW timings AS
SELECT s.sweep_id, s.dataset, s.classifier, {place}, t.configs, t.fit_seconds, t.predict_seconds
FROM _sweep s
CROSS JOIN _timing t ON t.sweep_id = s.sweep_id;

CREATE VIEW selected_columns AS
SELECT s.sweep_id, s.dataset, s.classifier, t.setting AS params, {place}, t.name
FROM _sweep s
CROSS JOIN _selected_column t ON t.sweep_id = s.sweep_id;

CREATE VIEW permutations AS
SELECT s.sweep_id, s.dataset, s.classifier, n.grid_digest AS grid, m.name AS metric, n.permutation, n.value
FROM _sweep s
CROSS JOIN _null_score n ON n.sweep_id = s.sweep_id
CROSS JOIN _metric m ON m.metric_id = n.metric_id;
