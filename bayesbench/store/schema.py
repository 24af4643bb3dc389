"""The tables of format 2. A change here needs a new FORMAT and a migration."""

from sqlalchemy import (
    JSON,
    REAL,
    Boolean,
    CheckConstraint,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    UniqueConstraint,
)

FORMAT = 2
APPLICATION_ID = int.from_bytes(b"byb\x01")
PAGE_SIZE = 16384
# A chunk stays well inside a page, or SQLite would read all of it for each row of a view.
ROWS_PER_CHUNK = 1000
POSTERIORS_PER_CHUNK = 250
# A run that has not written for this long counts as dead.
SILENCE_SECONDS = 60

metadata = MetaData()


def _part_of(owner: str) -> ForeignKey:
    return ForeignKey(owner, ondelete="CASCADE")


run = Table(
    "_run",
    metadata,
    Column("run_id", Integer, primary_key=True),
    Column("uid", Text, nullable=False, unique=True),
    Column("started_at", Text, nullable=False),
    Column("finished_at", Text),
    Column("status", Text, nullable=False),
    Column("command", Text, nullable=False),
    Column("versions", JSON, nullable=False),
    Column("host", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("seen_at", REAL, nullable=False),
    CheckConstraint("status IN ('running', 'done', 'failed', 'interrupted', 'error', 'killed')"),
)

# A data set's labels under one set of folds, shared by every sweep on them. See records.SplitDetails.
split = Table(
    "_split",
    metadata,
    Column("split_id", Integer, primary_key=True),
    Column("identity", Text, nullable=False, unique=True),
    Column("data", Text, nullable=False),
    Column("rows", Integer, nullable=False),
    Column("features", Integer, nullable=False),
    Column("classes", Integer, nullable=False),
    Column("label_type", Text, nullable=False),
    Column("is_pooled", Boolean, nullable=False),
    Column("likeness", REAL),
    CheckConstraint("classes >= 2"),
)
label = Table(
    "_label",
    metadata,
    Column("split_id", Integer, _part_of("_split.split_id"), primary_key=True),
    Column("code", LargeBinary, primary_key=True),  # As it stands in the BLOBs: one byte, or two past 256 classes.
    Column("position", Integer, nullable=False),
    Column("label", Text, nullable=False),
    Column("size", Integer, nullable=False),
    sqlite_with_rowid=False,
)
fold = Table(
    "_fold",
    metadata,
    Column("split_id", Integer, _part_of("_split.split_id"), primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("samples", LargeBinary, nullable=False),
    Column("actual", LargeBinary, nullable=False),
    Column("groups", LargeBinary),
)
# Each fold's test rows once more, a row each, for the views to join.
sample = Table(
    "_sample",
    metadata,
    Column("split_id", Integer, _part_of("_split.split_id"), primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("chunk", Integer, primary_key=True),
    Column("slot", Integer, primary_key=True),
    Column("sample", Integer, nullable=False),
    Column("actual", LargeBinary, nullable=False),
    Index("_sample_by_number", "split_id", "sample", "part", "chunk", "actual"),
    sqlite_with_rowid=False,
)

# See records.SweepDetails and records.Sweep.
sweep = Table(
    "_sweep",
    metadata,
    Column("sweep_id", Integer, primary_key=True),
    Column("split_id", Integer, ForeignKey("_split.split_id"), nullable=False),
    Column("identity", Text, nullable=False),
    Column("revision", Integer, nullable=False),
    Column("lineage", Text, nullable=False),
    Column("used_at", REAL, nullable=False),
    Column("is_stale", Boolean, nullable=False),
    Column("data_edited", Boolean, nullable=False),
    Column("dataset", Text, nullable=False),
    Column("origin", Text, nullable=False),
    Column("file_key", Text),
    Column("classifier", Text, nullable=False),
    Column("plugin_key", Text),
    Column("model_key", Text, nullable=False),
    Column("code", JSON, nullable=False),
    Column("cv", Text, nullable=False),
    Column("folds", Integer, nullable=False),
    Column("repeats", Integer, nullable=False),
    Column("seed", Integer, nullable=False),
    Column("preprocess", Text, nullable=False),
    Column("imputed", Boolean, nullable=False),
    Column("train_size", Integer),  # Or a fraction, which SQLite keeps as it is.
    Column("train_rows", Integer, nullable=False),
    Column("test_share", REAL, nullable=False),
    Column("nested", Boolean, nullable=False),
    Column("nested_axes", JSON(none_as_null=True)),
    Column("nested_digest", Integer),
    Column("grid_size", Integer, nullable=False),
    Column("limits", JSON, nullable=False),
    Column("metric", Text, nullable=False),
    Column("metric_source", Text, nullable=False),
    Column("positive", Text),
    Column("cost", JSON(none_as_null=True)),
    Column("decides_by_cost", Boolean, nullable=False),
    Column("bayes_accuracy", REAL),
    Column("arguments", JSON, nullable=False),
    UniqueConstraint("identity", "revision"),
    CheckConstraint("cv IN ('stratified', 'kfold', 'group', 'loo', 'given', 'test')"),
    CheckConstraint("folds >= 1 AND repeats >= 1"),
    Index("_sweep_by_lineage", "lineage", "used_at"),
    Index("_sweep_by_dataset", "dataset"),
    sqlite_autoincrement=True,
)
config = Table(
    "_config",
    metadata,
    Column("config_id", Integer, primary_key=True),
    Column("sweep_id", Integer, _part_of("_sweep.sweep_id"), nullable=False),
    Column("canonical", Text, nullable=False),
    Column("params", Text, nullable=False),
    UniqueConstraint("sweep_id", "canonical"),
)
metric = Table(
    "_metric",
    metadata,
    Column("metric_id", Integer, primary_key=True),
    Column("name", Text, nullable=False),
    Column("version", Text, nullable=False),  # A plugin's code, the positive class or the cost matrix.
    Column("greater_is_better", Boolean, nullable=False),
    UniqueConstraint("name", "version"),
)

trial = Table(
    "_trial",
    metadata,
    Column("trial_id", Integer, primary_key=True),
    Column("config_id", Integer, _part_of("_config.config_id"), nullable=False),
    Column("staged", Boolean, nullable=False),  # From --force: unseen until the whole pass can replace the old ones.
    Column("part", Integer, nullable=False),
    Column("run_id", Integer, ForeignKey("_run.run_id"), nullable=False),
    Column("fit_id", Integer),
    Column("reason", Text),  # Why it failed.
    Column("digest", Integer, nullable=False),
    Column("chosen", Text),  # What the inner folds of a nested sweep picked.
    Column("evidence", Text, nullable=False),  # What `_evidence` holds. With 'none', the classifier gives no more.
    Column("class_counts", LargeBinary),  # Of the training rows, where the fit learned its priors from them.
    UniqueConstraint("config_id", "staged", "part"),
    CheckConstraint("evidence = 'dropped' OR evidence = 'none' OR evidence = 'posteriors' OR evidence = 'decisions'"),
)
score = Table(
    "_score",
    metadata,
    Column("trial_id", Integer, _part_of("_trial.trial_id"), primary_key=True),
    Column("metric_id", Integer, ForeignKey("_metric.metric_id"), primary_key=True),
    Column("value", REAL, nullable=False),
    Column("pooled", Boolean, nullable=False),  # Then it is the whole repeat's score, kept with its first fold.
    sqlite_with_rowid=False,
)
chunk = Table(
    "_chunk",
    metadata,
    Column("trial_id", Integer, _part_of("_trial.trial_id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("predicted", LargeBinary, nullable=False),
    Column("confidence", LargeBinary, nullable=False),
)
# Little-endian float64: for each row, a posterior or a decision value for each class; and log p(x).
evidence = Table(
    "_evidence",
    metadata,
    Column("trial_id", Integer, _part_of("_trial.trial_id"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("by_class", LargeBinary, nullable=False),
    Column("logp", LargeBinary),
)
# The finished rows of a leave-one-out trial that needs a fit for each. They go once the trial is whole.
piece = Table(
    "_piece",
    metadata,
    Column("config_id", Integer, _part_of("_config.config_id"), primary_key=True),
    Column("first_row", Integer, primary_key=True),
    Column("predicted", LargeBinary, nullable=False),
    Column("confidence", LargeBinary, nullable=False),
    Column("evidence", Text, nullable=False),
    Column("by_class", LargeBinary),
    Column("logp", LargeBinary),
    Column("chosen", JSON, nullable=False),
    Column("fit_seconds", REAL, nullable=False),
    Column("predict_seconds", REAL, nullable=False),
)

timing = Table(
    "_timing",
    metadata,
    Column("sweep_id", Integer, _part_of("_sweep.sweep_id"), primary_key=True),
    Column("part", Integer, primary_key=True),
    Column("fit_id", Integer, primary_key=True),
    Column("configs", Integer, nullable=False),
    Column("fit_seconds", REAL, nullable=False),
    Column("predict_seconds", REAL, nullable=False),
    sqlite_with_rowid=False,
)
selected_column = Table(
    "_selected_column",
    metadata,
    Column("sweep_id", Integer, _part_of("_sweep.sweep_id"), primary_key=True),
    Column("setting", Text, primary_key=True),  # The steps' parameters.
    Column("part", Integer, primary_key=True),
    Column("name", Text, primary_key=True),
    sqlite_with_rowid=False,
)
# The best score of a whole grid on shuffled labels. NULL where no config could be scored.
null_score = Table(
    "_null_score",
    metadata,
    Column("sweep_id", Integer, _part_of("_sweep.sweep_id"), primary_key=True),
    Column("grid_digest", Integer, primary_key=True),
    Column("metric_id", Integer, ForeignKey("_metric.metric_id"), primary_key=True),
    Column("permutation", Integer, primary_key=True),
    Column("value", REAL),
    sqlite_with_rowid=False,
)
