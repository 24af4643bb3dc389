"""The statements that make an empty store: the tables of schema.py, and views.sql with its blanks filled in."""

from functools import cache
from pathlib import Path

from sqlalchemy.dialects import sqlite
from sqlalchemy.schema import CreateIndex, CreateTable

from bayesbench.store import schema

_BYTES_FROM_1 = f"X'{bytes(range(1, 256)).hex()}'"


def _float_at(blob: str, index: str, expression: str = "value") -> str:
    """SQL for an expression of `value`, one little-endian float64 of a BLOB. SQLite has no function to decode it.

    A byte's value is its place in the list of all bytes, and `instr` gives 0 for the one that is not listed.
    OFFSET keeps SQLite from copying a subquery into each place that uses it.
    """
    eight_bytes = f"SELECT substr({blob}, ({index}) * 8 + 1, 8) AS raw, {_BYTES_FROM_1} AS bytes LIMIT 1 OFFSET 0"
    shifted = " | ".join(f"(instr(bytes, substr(raw, {at + 1}, 1)) << {8 * at})" for at in range(8))
    bits = f"SELECT {shifted} AS bits FROM ({eight_bytes}) LIMIT 1 OFFSET 0"
    exponent = "(bits >> 52 & 2047)"  # 0 marks zero, and numbers too small to have a leading 1.
    mantissa = f"((bits & {2**52 - 1}) + (({exponent} > 0) << 52))"
    value = f"SELECT iif(bits < 0, -1, 1) * {mantissa} * pow(2, max({exponent}, 1) - 1075) AS value FROM ({bits})"
    return f"(SELECT {expression} FROM ({value}))"


@cache
def statements() -> list[str]:
    tables = schema.metadata.sorted_tables
    definitions: list[CreateTable | CreateIndex] = [
        *map(CreateTable, tables),
        *(CreateIndex(index) for table in tables for index in table.indexes),
    ]
    return [
        *(str(each.compile(dialect=sqlite.dialect())) for each in definitions),
        *filter(str.strip, _views().split(";\n")),
        f"PRAGMA application_id = {schema.APPLICATION_ID}",
        f"PRAGMA user_version = {schema.FORMAT}",
    ]


def _views() -> str:
    row = f"(r.chunk * {schema.ROWS_PER_CHUNK} + r.slot)"
    rows_per_chunk = f"max(1, {schema.POSTERIORS_PER_CHUNK} / p.classes)"
    posterior = f"{row} % {rows_per_chunk} * p.classes + l.position"
    template = (Path(__file__).parent / "views.sql").read_text(encoding="utf-8")
    return template.format(
        key="s.sweep_id, s.dataset, s.classifier, c.config_id, c.params",
        place='t.part / s.folds AS "repeat", t.part % s.folds AS fold',
        trials="_sweep s\nCROSS JOIN _config c ON c.sweep_id = s.sweep_id\n"
        "CROSS JOIN _trial t ON t.config_id = c.config_id AND t.staged = 0",
        same_scores="_trial u CROSS JOIN _score w ON w.trial_id = u.trial_id "
        "WHERE u.config_id = c.config_id AND u.staged = 0 AND w.metric_id = v.metric_id",
        silence=schema.SILENCE_SECONDS,
        row=row,
        rows_per_chunk=rows_per_chunk,
        # A stored posterior is the probability or, if it is negative, its logarithm.
        probability=_float_at("e.by_class", posterior, "iif(value < 0, exp(value), value)"),
        log_probability=_float_at("e.by_class", posterior, "iif(value < 0, value, ifnull(ln(value), -9e999))"),
        logp=_float_at("e.logp", f"{row} % {rows_per_chunk}"),
    )
